"""The model file. `docs/architecture.md` describes its format."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from minicrf.arrays import Array
from minicrf.model.config import Config
from minicrf.model.encoders import encoder_for
from minicrf.model.model import Model
from minicrf.model.parameters import parameters_of
from minicrf.model.weights import Parameters
from minicrf.storage import additions, archives
from minicrf.storage.built_in import path_of
from minicrf.storage.checks import LARGEST, checked, strings
from minicrf.storage.compact import fetched, in_fewer_bits, is_on_hub, left_out
from minicrf.text import TOKENISER_VERSION, Vocabulary
from minicrf.text.subwords import Subwords

FORMAT = 3
BUNDLED = path_of("bundled")


def save_model(model: Model, path: Path, compact: bool = False) -> None:
    """Write the model: whole, or in the small form of `compact.py`."""
    header, arrays = take_apart(model)
    if compact and is_on_hub(model.config):
        header["left_out"] = left_out(model.config, arrays)
    archives.write(path, "model", FORMAT, header, in_fewer_bits(arrays) if compact else arrays)


def load_model(path: Path = BUNDLED, pretrained: Path | None = None, *, fetch: bool = True) -> Model:
    """Read a model, in float32, or say what is wrong with the file.

    Words that it leaves out come from the folder `pretrained`, or the Hub. Without `fetch`, it has none.
    """
    with archives.read(path, "model", FORMAT) as (header, arrays):
        model = put_together(header, arrays)
        if "left_out" not in header or not fetch:
            return model
        words, embeddings = fetched(header["left_out"], model.config, pretrained)
        if embeddings.shape != (len(words), model.config.embedding_size):
            raise ValueError("its word table is not as wide as its layers")
        return replace(model, vocabulary=words, embeddings=embeddings)


def take_apart(model: Model) -> tuple[dict[str, Any], dict[str, Array]]:
    """The model as a header and arrays."""
    header, arrays = additions.take_apart(model)
    header |= {
        "config": asdict(model.config),
        "labels": model.labels,
        "tokeniser": TOKENISER_VERSION,
        "change_rate": model.change_rate,
        "training": model.training,
    }
    arrays |= {"embeddings": model.embeddings, **model.parameters}
    if isinstance(model.vocabulary, Subwords):
        return header, arrays | {"subwords": np.frombuffer(model.vocabulary.definition, np.uint8)}
    return header | {"words": model.vocabulary.words}, arrays


def put_together(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    """The reverse of `take_apart`. Kernels check no bounds, so every shape is checked here."""
    config, labels = Config(**header["config"]), strings(header, "labels")
    if header["tokeniser"] != TOKENISER_VERSION:
        raise ValueError(f"it needs tokeniser {header['tokeniser']!r}, which this minicrf lacks")
    if not 0 <= header["change_rate"] <= 1:
        raise ValueError("its rate of speaker changes is not between 0 and 1")

    words = _vocabulary(header, arrays, config)
    shape = len(words), config.embedding_size
    embeddings = checked(arrays, "embeddings", shape) if len(words) else np.zeros(0, np.float32)
    model = Model(
        config=config,
        labels=labels,
        vocabulary=words,
        embeddings=embeddings,
        parameters=parameters_in(arrays, config, len(labels)),
        change_rate=float(header["change_rate"]),
        training=dict(header["training"]),
    )
    return additions.added(model, header, arrays)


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
