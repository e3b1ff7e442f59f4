"""The LSTM of `cpu.py`, with its products in 8-bit integers. It is for tagging, and has no gradient."""

from functools import partial

import numpy as np

from minicrf.backends.cpu import integers
from minicrf.lstm import Weights, cpu
from minicrf.util.arrays import Array, Indices

_PRODUCTS = cpu.Products(integers.linear, integers.pack)

linear = integers.linear
lstm = partial(cpu.lstm, products=_PRODUCTS)


def bilstm(inputs: Array, forward: Weights, backward: Weights, rows: Indices, lengths: Indices) -> Array:
    """`cpu.bilstm`, with equal inputs multiplied only once. A quarter of a call's utterances are repeats."""
    firsts, numbers = _distinct(inputs)
    return cpu.bilstm(inputs[firsts], forward, backward, numbers[rows], lengths, _PRODUCTS)


def _distinct(x: Array) -> tuple[Indices, Indices]:
    """`firsts` and `numbers` such that x[firsts][numbers] is x, and `firsts` leaves out repeated rows."""
    checksums = np.ascontiguousarray(x).view(np.uint32).sum(axis=1, dtype=np.uint32)
    _, firsts, numbers = np.unique(checksums, return_index=True, return_inverse=True)
    same = firsts[numbers]  # for each row, the first that has its checksum
    repeats = np.flatnonzero(same != np.arange(len(x)))
    unequal = repeats[(x[repeats] != x[same[repeats]]).any(axis=1)]
    same[unequal] = unequal
    return np.unique(same, return_inverse=True)
