"""Matrix products in 8-bit integers, for tagging. They have no gradient.

Each column of W is quantised once, to a scale times integers B in -127..127. Each row of x is quantised as it
arrives, to 256 even steps from its minimum to its maximum. So a row's result does not depend on other rows:

    x[r] @ W[:, j] ≈ (low[r] + step[r] * a[r]) @ (scale[j] * B[:, j])
                   = step[r] * scale[j] * (a[r] @ B[:, j]) + low[r] * scale[j] * sum(B[:, j])
"""

import weakref
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from minicrf.backends.cpu import matmul, threads
from minicrf.backends.cpu.integer_tile import GROUP, INPUT, OFFSET, WIDTH, tile
from minicrf.backends.cpu.jit import kernel, subroutine
from minicrf.backends.cpu.rows import extremes
from minicrf.util.arrays import Array

MIN_SIZE = 2**14  # a matrix with fewer numbers is not worth quantising
MIN_COLUMNS = 64  # a narrower layer gives a model's final scores, which stay in float32
_ROWS_AT_ONCE = 48  # few enough to stay in the first-level cache
_WORK_PER_THREAD = 30_000_000  # multiply-adds

_six_rows, _three_rows, _one_row = (tile(height) for height in (6, 3, 1))
_HALF, _TINY = np.float32(0.5), np.float32(1e-30)
_TOP, _FINE_TOP = np.float32(255), np.float32(1020)  # the maximum of `a`, in 8 bits and in 16


class Int8Matrix(NamedTuple):
    """A quantised matrix, laid out for `multiply`."""

    panels: Array  # B in int8, (panels, depth / GROUP, WIDTH * GROUP), with each group's numbers adjacent
    columns: Array  # (4, padded columns): scale, scale * sum(B), a bias, and OFFSET * sum(B)


_packed: dict[int, Int8Matrix] = {}  # a cache, keyed by the id of each matrix that is still alive


def pack(W: Array) -> Int8Matrix:
    """W in int8. The result is cached, so W must not change afterwards."""
    if id(W) not in _packed:
        shape = -(-W.shape[1] // WIDTH), -(-len(W) // GROUP), WIDTH * GROUP
        memory = np.zeros(np.prod(shape) + 64, np.int8)
        panels = memory[-memory.ctypes.data % 64 :][: np.prod(shape)].reshape(shape)  # begin on a cache line
        scales = np.maximum(np.maximum(W.max(axis=0), -W.min(axis=0)), _TINY) / np.float32(127)
        B = np.zeros((shape[1] * GROUP, shape[0] * WIDTH), np.int8)
        B[: len(W), : W.shape[1]] = np.rint(W / scales)
        for g in range(GROUP):
            panels[:, :, g::GROUP] = B[g::GROUP].reshape(shape[1], shape[0], WIDTH).transpose(1, 0, 2)
        sums, columns = B.sum(axis=0, dtype=np.int32), np.zeros((4, B.shape[1]), np.float32)
        columns[:2, : len(scales)] = scales, scales * sums[: len(scales)]
        columns[3] = OFFSET * sums  # exact in float32, since OFFSET is 0 or a power of 2
        _packed[id(W)] = Int8Matrix(panels, columns)
        weakref.finalize(W, _packed.pop, id(W), None)
    return _packed[id(W)]


def linear(x: Array, W: Array, b: Array, top: np.float32 = _TOP) -> Array:
    """x @ W + b, with the rows divided among threads. x is quantised to the integers 0..`top`."""
    x = np.ascontiguousarray(x, np.float32)
    if W.size < MIN_SIZE or W.shape[1] < MIN_COLUMNS:
        return matmul.row_by_row(x, W) + b
    panels, columns = pack(W)
    columns = columns.copy()
    columns[2, : len(b)] = b
    out = np.empty((len(x), columns.shape[1]), np.float32)
    jobs = min(threads.count(), len(x) * W.size // _WORK_PER_THREAD)
    if jobs < 2:
        _multiply(out, x, panels, columns, top)
    else:
        cuts = pairwise(len(x) * i // jobs for i in range(jobs + 1))
        threads.run([partial(_multiply, out[a:z], x[a:z], panels, columns, top) for a, z in cuts])
    return np.ascontiguousarray(out[:, : len(b)])


def fine_linear(x: Array, W: Array, b: Array) -> Array:
    """`linear` with x quantised more finely. Inputs of 16 bits allow that; bytes need a second product."""
    if INPUT is np.int16:
        return linear(x, W, b, _FINE_TOP)
    coarse = _quantised(np.ascontiguousarray(x, np.float32))
    out = linear(coarse, W, b)
    out += linear(x - coarse, W, np.zeros_like(b))
    return out


@subroutine
def allocate_product(rows: int, W: Int8Matrix) -> Array:
    """As `matmul.allocate_product`."""
    return np.empty((rows, W.columns.shape[1]), np.float32)


@subroutine
def multiply(out: Array, x: Array, start: int, stop: int, W: Int8Matrix, reverse: bool) -> None:
    """As `matmul.multiply`. W fits in the cache, so the order of its panels does not matter."""
    _multiply(out, x[start:stop], W.panels, W.columns, _TOP)


@kernel
def _multiply(out: Array, x: Array, panels: Array, columns: Array, top: np.float32) -> None:
    a = np.zeros((min(len(x), _ROWS_AT_ONCE), panels.shape[1] * GROUP), INPUT)
    grids = np.empty((len(a), 2), np.float32)
    for first in range(0, len(x), _ROWS_AT_ONCE):
        own, count = out[first:], min(len(x) - first, _ROWS_AT_ONCE)
        for row in range(count):
            grids[row, 0], grids[row, 1] = _quantise(x[first + row], a[row], top)
        for index in range(len(panels)):
            row = 0
            while row < count:
                if count - row >= 6:
                    _six_rows(own, a, grids, panels, columns, row, index)
                    row += 6
                elif count - row >= 3:
                    _three_rows(own, a, grids, panels, columns, row, index)
                    row += 3
                else:
                    _one_row(own, a, grids, panels, columns, row, index)
                    row += 1


@kernel
def _quantised(x: Array) -> Array:
    """x after quantising each row and converting it back to float32."""
    out, a = np.empty_like(x), np.empty(x.shape[1], INPUT)
    for row in range(len(x)):
        step, low = _quantise(x[row], a, _TOP)
        for j in range(len(a)):
            out[row, j] = low + step * np.float32(a[j] + OFFSET)
    return out


@subroutine
def _quantise(x: Array, a: Array, top: np.float32) -> tuple[Array, Array]:
    """Fill `a` with integers in 0..`top` such that x ≈ low + step * a, less OFFSET. Returns (step, low)."""
    low, high = extremes(x)
    step = max(high - low, _TINY) / top
    inverse = np.float32(1) / step
    for j in range(len(x)):
        a[j] = np.int32((x[j] - low) * inverse + _HALF) - OFFSET
    return step, low
