"""The models that ship with minicrf. Each has its licence beside it."""

from pathlib import Path

from minicrf.util.files import StrPath

NAMES = ("bundled", "transformer", "open")
FOLDER = Path(__file__).parent
FOLDER_VARIABLE = "MINICRF_PRETRAINED"  # names a folder with the words that a Transformer here leaves out


def path_of(model: StrPath | None) -> Path:
    """A model's file. None means "bundled", and a `Path` is never taken for one of the names."""
    model = "bundled" if model is None else model
    return FOLDER / f"{model}.npz" if model in NAMES else Path(model)


def file_beside(model: Path, component: str) -> Path:
    """Where a component of the built-in model in that file is kept, such as its "kinds"."""
    return model.with_stem(f"{model.stem}-{component}")


def name_of(model: StrPath | None) -> str:
    """What messages call the model."""
    model = "bundled" if model is None else model
    if model in NAMES:
        return f"the {model} model"
    return f"./{model}" if str(model) in NAMES else str(model)
