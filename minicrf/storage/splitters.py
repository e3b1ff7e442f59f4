"""A splitter in a file: by itself, as the built-in ones are, or inside a model's."""

from functools import cache
from pathlib import Path
from typing import Any

from minicrf.arrays import Array
from minicrf.model.splitter import Splitter, splitter_parameters
from minicrf.storage import archives, built_in
from minicrf.storage.checks import checked, strings
from minicrf.storage.compact import in_fewer_bits
from minicrf.text import Vocabulary

FORMAT = 1


def save_splitter(splitter: Splitter, path: Path) -> None:
    """Write it in the small form of `compact.py`."""
    header, arrays = take_apart(splitter)
    archives.write(path, "splitter", FORMAT, header, in_fewer_bits(arrays))


def load_splitter(path: Path) -> Splitter:
    with archives.read(path, "splitter", FORMAT) as (header, arrays):
        return put_together(header, arrays)


@cache
def built_in_splitter(is_open: bool) -> Splitter:
    """The better one, or the one that has learnt from no non-commercial data."""
    return load_splitter(built_in.FOLDER / ("open-splitter.npz" if is_open else "splitter.npz"))


def take_apart(splitter: Splitter, prefix: str = "") -> tuple[dict[str, Any], dict[str, Array]]:
    """The splitter as a header, and arrays whose names start with `prefix`."""
    header = {"words": splitter.vocabulary.words, "training": splitter.training}
    return header, {prefix + name: value for name, value in splitter.parameters.items()}


def put_together(header: dict[str, Any], arrays: dict[str, Array], prefix: str = "") -> Splitter:
    """The reverse of `take_apart`."""
    words = strings(header, "words")
    parameters = {
        name: checked(arrays, prefix + name, parameter.shape)
        for name, parameter in splitter_parameters(len(words)).items()
    }
    return Splitter(vocabulary=Vocabulary(words), parameters=parameters, training=dict(header["training"]))
