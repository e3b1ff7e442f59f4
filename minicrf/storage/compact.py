"""The small form of a model, in which the built-in ones ship.

Large matrices take a byte a number. A pretrained word table and tokeniser, which training never changes,
are left out: the file names them by their repository on the Hub, and by their SHA-256 hashes.
"""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from minicrf.model.config import Config
from minicrf.storage.built_in import FOLDER_VARIABLE
from minicrf.text.subwords import Subwords
from minicrf.training import pretrained
from minicrf.util import hub
from minicrf.util.arrays import Array
from minicrf.util.errors import MinicrfError

A_FOLDER = "an encoder from a folder"
LARGE = 2**16  # numbers in a matrix; a smaller one would save little
_NOT_THE_SAME = "its SHA-256 hash is not that of the one that the model was trained with"
# `save_pretrained` writes the same tokeniser in other bytes. So this gives the `_behaviour` of
# all-MiniLM-L6-v2's, by the hash of its published file.
_BEHAVIOURS = {
    "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037": (
        "9c8386edc940dc1d11114db95012a7c87100b68d8b622700b499374dcb38ae08"
    )
}


def scales_of(name: str) -> str:
    """The name under which an int8 array's scales are stored."""
    return "embedding_scales" if name == "embeddings" else f"scales/{name}"


def in_fewer_bits(arrays: dict[str, Array]) -> dict[str, Array]:
    """The arrays, quantised: large ones to int8 with a scale for each word or unit, the rest to float16."""
    stored = {}
    for name, array in arrays.items():
        if name == "embeddings" or (array.ndim == 2 and array.size >= LARGE):
            largest = np.abs(array).max(axis=1 if name == "embeddings" else 0, keepdims=True)
            scales = stored[scales_of(name)] = np.maximum(largest, 1e-12) / 127
            stored[name] = np.rint(array / scales).astype(np.int8)
        else:
            stored[name] = array.astype(np.float16) if array.dtype.kind == "f" else array
    return stored


def is_on_hub(config: Config) -> bool:
    """Whether the encoder came from the Hub. One from a folder has nowhere to be fetched from."""
    return without_folder(config).pretrained not in ("", A_FOLDER)


def without_folder(config: Config) -> Config:
    """The configuration as a file holds it: with no path of the user's, since the file may be shared."""
    return replace(config, pretrained=A_FOLDER) if Path(config.pretrained).is_absolute() else config


def left_out(config: Config, arrays: dict[str, Array]) -> dict[str, str]:
    """Take the tokeniser and the word table out of the arrays, and return what the header says of them."""
    hashes = {name: _sha256(arrays.pop(name)) for name in ("subwords", "embeddings")}
    return {"repository": config.pretrained, **hashes}


def fetched(named: dict[str, str], config: Config, folder: Path | None) -> tuple[Subwords, Array]:
    """What was `left_out`: from the folder, or from the one in the environment, or else from the Hub."""
    repository = named["repository"]
    if folder is None and os.environ.get(FOLDER_VARIABLE):
        folder = Path(os.environ[FOLDER_VARIABLE])
    remedy = (
        f"Put tokenizer.json and model.safetensors from https://huggingface.co/{repository} in a folder, "
        f"and name it with `pretrained` or in {FOLDER_VARIABLE}."
    )
    if folder and not folder.is_dir():
        raise MinicrfError(f"There is no folder {folder}. {remedy}")

    def tokeniser(path: Path) -> Subwords:
        definition = path.read_bytes()
        if _sha256(definition) == named["subwords"]:
            return Subwords(definition, config.positions)
        saved_again = Subwords(definition, config.positions)
        if _behaviour(saved_again) != _BEHAVIOURS.get(named["subwords"]):
            raise ValueError(_NOT_THE_SAME)
        return saved_again

    def table(path: Path) -> Array:
        if _sha256(vectors := pretrained.word_table(path, len(words))) != named["embeddings"]:
            raise ValueError(_NOT_THE_SAME)
        return vectors

    words = hub.read(folder or repository, "tokenizer.json", tokeniser, remedy)
    return words, hub.read(folder or repository, "model.safetensors", table, remedy)


def _behaviour(words: Subwords) -> str:
    """A hash of the tokeniser's pieces, and of how it splits some awkward text."""
    return _sha256(repr([words.words, words.encode("Naïve re-runs don't cost £3.50, 東京!")]).encode())


def _sha256(content: Array | bytes) -> str:
    return hashlib.sha256(content).hexdigest()
