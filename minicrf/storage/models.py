"""The model file. `docs/architecture.md` describes its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minicrf.corpora import CREDITED
from minicrf.model.config import Config
from minicrf.model.encoders import encoder_for
from minicrf.model.model import Model
from minicrf.model.parameters import parameters_of
from minicrf.model.weights import Parameters
from minicrf.storage import archives, migrations
from minicrf.storage.built_in import path_of
from minicrf.storage.checks import LARGEST, checked, strings, unscaled
from minicrf.storage.compact import fetched, in_fewer_bits, is_on_hub, left_out, scales_of, without_folder
from minicrf.text import TOKENISER_VERSION, Vocabulary
from minicrf.text.subwords import Subwords
from minicrf.util.arrays import Array

FORMAT = 4
BUNDLED = path_of("bundled")
_OWN_KEYS = {
    "format",
    "version",
    "config",
    "labels",
    "tokeniser",
    "change_rate",
    "corpora",
    "training",
    "words",
}


class Attachments(NamedTuple):
    """What a file holds beside the paper's model. Whoever attached it knows what it means."""

    header: dict[str, Any]
    arrays: dict[str, Array]


def save_model(model: Model, path: Path, compact: bool = False, attached: Attachments | None = None) -> None:
    """Write the model: whole, or in the small form of `compact.py`."""
    header, arrays = serialize(model)
    if attached:
        header, arrays = attached.header | header, attached.arrays | arrays
    if compact and is_on_hub(model.config):
        header["left_out"] = left_out(model.config, arrays)
    archives.write(path, "model", FORMAT, header, in_fewer_bits(arrays) if compact else arrays)


def load_model(path: Path = BUNDLED, pretrained: Path | None = None) -> Model:
    """Read a model, in float32, without its attachments; or say what is wrong with the file."""
    with opened(path, pretrained) as (model, _):
        return model


@contextmanager
def opened(
    path: Path, pretrained: Path | None = None, fetch: bool = True
) -> Iterator[tuple[Model, Attachments]]:
    """A file's model and attachments. An ill-formed item that is met inside the block is reported as damage.

    Words that the file leaves out come from the folder `pretrained`, or the Hub. Without `fetch`, none do.
    """
    with archives.read(path, "model", FORMAT) as (header, arrays):
        model = deserialize(migrations.model_header(header), arrays)
        if (missing := header.pop("left_out", None)) and fetch:
            words, embeddings = fetched(missing, model.config, pretrained)
            if embeddings.shape != (len(words), model.config.embedding_size):
                raise ValueError("its word table is not as wide as its layers")
            model = replace(model, vocabulary=words, embeddings=embeddings)
        own = {"embeddings", "subwords", *model.parameters}
        others = arrays.keys() - own - set(map(scales_of, arrays))
        attached = Attachments(
            {key: value for key, value in header.items() if key not in _OWN_KEYS},
            {name: unscaled(arrays, name) for name in sorted(others)},
        )
        yield model, attached


def serialize(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """The model as a header and arrays."""
    header = {
        "config": asdict(without_folder(model.config)),
        "labels": model.labels,
        "tokeniser": TOKENISER_VERSION,
        "change_rate": model.change_rate,
        "corpora": model.corpora,
        "training": model.training,
    }
    arrays = {"embeddings": model.embeddings, **model.parameters}
    if isinstance(model.vocabulary, Subwords):
        return header, arrays | {"subwords": np.frombuffer(model.vocabulary.definition, np.uint8)}
    return header | {"words": model.vocabulary.words}, arrays


def deserialize(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    """The reverse of `serialize`. Kernels check no bounds, so every shape is checked here."""
    config, labels = Config(**header["config"]), strings(header, "labels")
    if header["tokeniser"] != TOKENISER_VERSION:
        raise ValueError(f"it needs tokeniser {header['tokeniser']!r}, which this minicrf lacks")
    if not 0 <= header["change_rate"] <= 1:
        raise ValueError("its rate of speaker changes is not between 0 and 1")

    words = _vocabulary(header, arrays, config)
    shape = len(words), config.embedding_size
    embeddings = checked(arrays, "embeddings", shape) if len(words) else np.zeros(0, np.float32)
    return Model(
        config=config,
        labels=labels,
        vocabulary=words,
        embeddings=embeddings,
        parameters=parameters_in(arrays, config, len(labels)),
        change_rate=float(header["change_rate"]),
        corpora=tuple(name for name in CREDITED if name in header["corpora"]),
        training=dict(header["training"]),
    )


def parameters_in(
    arrays: dict[str, Array], config: Config, K: int, prefix: str = "", largest: float = LARGEST
) -> Parameters:
    """One whole set of parameters, stored under `prefix`."""
    return {
        name: checked(arrays, prefix + name, parameter.shape, largest)
        for name, parameter in parameters_of(config, K).items()
    }


def _vocabulary(header: dict[str, Any], arrays: dict[str, Array], config: Config) -> Vocabulary:
    if config.encoder != "transformer":
        return Vocabulary(strings(header, "words"), encoder_for(config).tokenise)
    return (
        Vocabulary([]) if "left_out" in header else Subwords(arrays["subwords"].tobytes(), config.positions)
    )
