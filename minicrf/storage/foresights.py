"""The layer that a built-in model adds for live tagging, in a small file beside the model's own."""

from pathlib import Path

from minicrf.model.model import Model
from minicrf.model.stream import Foresight
from minicrf.storage import archives
from minicrf.storage.checks import checked
from minicrf.storage.compact import in_fewer_bits

FORMAT = 1


def beside(model: Path) -> Path:
    """Where the layer for the model in that file is kept."""
    return model.with_stem(f"{model.stem}-foresight")


def save_foresight(foresight: Foresight, path: Path) -> None:
    archives.write(path, "foresight", FORMAT, {}, in_fewer_bits(foresight._asdict()))


def load_foresight(path: Path, model: Model) -> Foresight:
    shape = model.parameters["emission.W"].shape
    with archives.read(path, "foresight", FORMAT) as (_, arrays):
        return Foresight(checked(arrays, "W", shape), checked(arrays, "b", shape[1:]))
