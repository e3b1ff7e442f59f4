"""Matrix products: NumPy's for large ones, and our own for the small ones inside a recurrence.

A BLAS library copies the right-hand matrix into a cache-friendly order on every call. A recurrence
multiplies a handful of rows by the same matrix at each step, so that copy would cost more than the
arithmetic. Here `pack` makes the copy once, and `multiply` uses it many times.
"""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from minicrf.backends.cpu import threads
from minicrf.backends.cpu.jit import kernel, subroutine
from minicrf.backends.cpu.rows import extremes
from minicrf.backends.cpu.tile import MAX_SUM, PANEL_BYTES, PANELS_AT_ONCE, SUM_PRODUCT, Semiring, tile
from minicrf.util.arrays import Array

_WORK_PER_THREAD = 15_000_000  # multiply-adds; fewer take less time than waking a thread

_one_row_max_sum = tile(1, MAX_SUM)


def matmul(a: Array, b: Array, bias: Array | None = None) -> Array:
    """a @ b + bias for large matrices. The longer side of the result is divided among threads."""
    out = np.empty((len(a), b.shape[1]), np.result_type(a, b))

    def compute(rows: slice, columns: slice) -> None:
        np.matmul(a[rows], b[:, columns], out=out[rows, columns])
        if bias is not None:
            out[rows, columns] += bias[columns]

    jobs = max(1, min(threads.count(), out.size * len(b) // _WORK_PER_THREAD))
    cuts = [slice(*cut) for cut in pairwise(max(out.shape) * i // jobs for i in range(jobs + 1))]
    blocks = [(cut, slice(None)) if len(a) >= b.shape[1] else (slice(None), cut) for cut in cuts]
    threads.run([partial(compute, *block) for block in blocks])
    return out


def pack(b: Array) -> Array:
    """`b` (depth, columns), cut into panels of adjacent columns: (panels, depth, width), zero-padded."""
    return pack_each((b if b.flags.forc else np.ascontiguousarray(b))[None])[0]


def row_by_row(a: Array, b: Array) -> Array:
    """a @ b. Unlike BLAS, it rounds each row in the same way whatever the number of rows."""
    return _product(a, pack(b))[:, : b.shape[1]]


@kernel
def _product(a: Array, panels: Array) -> Array:
    out = allocate_product(len(a), panels)
    multiply(out, a, 0, len(a), panels, False)
    return out


@kernel
def pack_each(matrices: Array) -> Array:
    """`pack` for each of a stack of matrices."""
    depth, columns = matrices.shape[1:]
    width = PANEL_BYTES // matrices.itemsize
    shape = (len(matrices), (columns + width - 1) // width, depth, width)
    size = shape[0] * shape[1] * depth * width
    memory = np.empty(size + width, matrices.dtype)
    start = (64 - np.int64(memory.ctypes.data) % 64) // matrices.itemsize  # begin on a cache line
    panels = memory[start : start + size].reshape(shape)
    for m in range(len(matrices)):
        for index in range(shape[1]):
            first = np.uint64(index * width)  # unsigned, which spares Numba a test for negative indices
            filled = min(width, columns - index * width)
            for k in range(depth):
                for j in range(filled):
                    panels[m, index, k, j] = matrices[m, k, first + np.uint64(j)]
                for j in range(filled, width):
                    panels[m, index, k, j] = 0
    return panels


@subroutine
def allocate_product(rows: int, panels: Array) -> Array:
    """An empty array for that many rows of a product. It is padded on the right, as the panels are."""
    return np.empty((rows, panels.shape[0] * panels.shape[2]), panels.dtype)


def products_in(semiring: Semiring) -> tuple[Any, Any]:
    """The subroutines `multiply` and `row_product`, with that meaning of "plus" and "times"."""
    six_rows, four_rows, three_rows, two_rows, one_row = (tile(rows, semiring) for rows in (6, 4, 3, 2, 1))
    one_wide_row = tile(1, semiring, panel_count=PANELS_AT_ONCE)

    @subroutine
    def multiply(out: Array, a: Array, start: int, stop: int, panels: Array, reverse: bool) -> None:
        """out[: stop - start] = a[start:stop] @ b, given `pack(b)`. `allocate_product` makes `out`.

        When `b` is a little larger than the cache, alternate `reverse` between calls: each then
        starts with the panels that the one before left there.
        """
        a = a[start:stop]
        if len(a) == 1:
            row_product(out, a, 0, panels, reverse)
            return
        for turn in range(len(panels)):
            index = len(panels) - 1 - turn if reverse else turn
            row = 0
            while row < len(a):
                left = len(a) - row
                if left == 6 or left > 8:  # 7 and 8 go as 4 + 3 and 4 + 4, since small tiles are slower
                    six_rows(out, a, panels, row, index)
                    row += 6
                elif left == 4 or left > 6:
                    four_rows(out, a, panels, row, index)
                    row += 4
                elif left >= 3:
                    three_rows(out, a, panels, row, index)
                    row += 3
                elif left == 2:
                    two_rows(out, a, panels, row, index)
                    row += 2
                else:
                    one_row(out, a, panels, row, index)
                    row += 1

    @subroutine
    def row_product(out: Array, a: Array, row: int, panels: Array, reverse: bool) -> None:
        """out[row, j] = the sum over i of a[row, i] * b[i, j]."""
        groups = len(panels) // PANELS_AT_ONCE
        for turn in range(groups):
            one_wide_row(out, a, panels, row, PANELS_AT_ONCE * (groups - 1 - turn if reverse else turn))
        for index in range(PANELS_AT_ONCE * groups, len(panels)):
            one_row(out, a, panels, row, index)

    return multiply, row_product


multiply, row_product = products_in(SUM_PRODUCT)


@subroutine
def row_max_sum(out: Array, a: Array, row: int, panels: Array) -> None:
    """out[row, j] = the maximum over i of a[row, i] + b[i, j]."""
    for index in range(len(panels)):
        _one_row_max_sum(out, a, panels, row, index)


class Int16Matrix(NamedTuple):
    """A packed matrix in half the memory of float32: it is `scale` times the int16 `panels`."""

    panels: Array
    scale: float


def pack_in_16_bits(b: Array) -> Int16Matrix:
    """`pack`, with each number rounded to one of 65,535 steps."""
    return Int16Matrix(*_round_to_int16(pack(b)))


@kernel
def _round_to_int16(panels: Array) -> tuple[Array, Array]:
    numbers = panels.reshape(-1)
    low, high = extremes(numbers)
    scale = np.float32(max(high, -low, 1e-30) / 32767)
    inverse, rounded = np.float32(1) / scale, np.empty(len(numbers), np.int16)
    for j in range(len(numbers)):
        rounded[j] = np.int32(np.rint(numbers[j] * inverse))
    return rounded.reshape(panels.shape), scale


@subroutine
def allocate_int16_product(rows: int, b: Int16Matrix) -> Array:
    """`allocate_product`, for an `Int16Matrix`."""
    return np.empty((rows, b.panels.shape[0] * b.panels.shape[2]), np.float32)


@subroutine
def multiply_int16(out: Array, a: Array, start: int, stop: int, b: Int16Matrix, reverse: bool) -> None:
    """`multiply`, for an `Int16Matrix`."""
    multiply(out, a, start, stop, b.panels, reverse)
    for row in range(stop - start):
        for j in range(out.shape[1]):
            out[row, j] *= np.float32(b.scale)
