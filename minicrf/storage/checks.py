"""Checks on what a file holds. Kernels check no bounds, so every array must pass them."""

from typing import Any

import numpy as np

from minicrf.arrays import Array
from minicrf.storage.compact import scales_of

LARGEST = 1e6  # no trained weight comes near this, and below it no layer overflows


def strings(header: dict[str, Any], name: str) -> list[str]:
    if not (isinstance(header[name], list) and set(map(type, header[name])) == {str}):
        raise ValueError(f"its {name} are not a list of strings")
    return header[name]


def checked(arrays: dict[str, Array], name: str, shape: tuple[int, ...], largest: float = LARGEST) -> Array:
    array = arrays[name]
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, where {shape} is needed")
    if array.dtype.kind not in "fi":
        raise ValueError(f"{name} holds {array.dtype}, not numbers")
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.ascontiguousarray(array, np.float32)
        if (scales := arrays.get(scales_of(name))) is not None:
            array *= scales
    if not -largest <= array.min() <= array.max() <= largest:  # NaN fails too
        raise ValueError(f"{name} holds numbers that are not finite, or far too large")
    return array
