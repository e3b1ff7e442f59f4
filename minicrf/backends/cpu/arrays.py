"""The array functions of `host.py`, with kernels for those that NumPy is slow at."""

import numpy as np
from autograd.extend import defvjp, primitive

from minicrf.backends.cpu.jit import kernel
from minicrf.backends.host import *  # noqa: F403
from minicrf.util.arrays import Array, Indices, bounds_of


@primitive  # type: ignore[no-redef]
def take(x: Array, rows: Indices) -> Array:
    """The rows of x at these indices."""
    return x[rows]


def _take_backward(d_taken: Array, x: Array, rows: Indices) -> Array:
    d_x, indices = np.zeros(x.shape, d_taken.dtype), np.arange(len(x))[rows].ravel()
    width = d_x[:1].size
    add_rows(d_x.reshape(len(x), width), indices, np.ascontiguousarray(d_taken).reshape(len(indices), width))
    return d_x


defvjp(take, lambda _, x, rows: lambda d_taken: _take_backward(d_taken, x, rows))


@kernel
def add_rows(totals: Array, indices: Indices, rows: Array) -> None:
    """totals[indices] += rows, where an index may come more than once."""
    for m in range(len(indices)):
        total, row = totals[indices[m]], rows[m]
        for j in range(len(total)):
            total[j] += row[j]


def reduce_rows(function: np.ufunc, x: Array, lengths: Indices) -> Array:  # type: ignore[no-redef]
    """The sum (`np.add`) or maximum (`np.maximum`) of the rows of each sequence: (L, H) to (B, H)."""
    bounds = bounds_of(lengths)
    out = x[bounds[:-1]]  # the first row of each sequence
    _reduce_rows(np.ascontiguousarray(x), bounds, function is np.maximum, out)
    return out


@kernel
def _reduce_rows(x: Array, bounds: Indices, maximum: bool, out: Array) -> None:
    for sequence in range(len(out)):
        for row in range(bounds[sequence] + 1, bounds[sequence + 1]):
            for j in range(x.shape[1]):
                out[sequence, j] = (
                    max(out[sequence, j], x[row, j]) if maximum else out[sequence, j] + x[row, j]
                )
