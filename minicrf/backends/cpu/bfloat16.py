"""Matrix products with both factors rounded to bfloat16, for training. The sums stay in float32.

A bfloat16 is the upper half of a float32: it has the same range, and 8 significant bits. Two of them fit in
the place of one float32, and one instruction, `vdpbf16ps`, multiplies such a pair by another:

    total += x.upper * y.upper + x.lower * y.lower

So a product of depth D becomes one of depth D / 2, which `tile.py` computes as it would any other.
Here number k is paired with number k + D / 2, in both factors.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from minicrf.backends.cpu import matmul as plain
from minicrf.backends.cpu import threads
from minicrf.backends.cpu.jit import kernel, subroutine
from minicrf.backends.cpu.target import has
from minicrf.backends.cpu.tile import Semiring
from minicrf.util.arrays import Array

IS_POSSIBLE = has("avx512bf16")
# Some Xeons have the instruction too, but its gain has been measured only on AMD's, which alone have SSE4a.
IS_FAST = IS_POSSIBLE and has("sse4a")

_LANES = 16  # float32 totals in a register
_ROWS_AT_ONCE = 96  # few enough that their results are still in the cache when they are copied out
_WORK_PER_THREAD = 30_000_000  # multiply-adds
_HALF_STEP, _UPPER, _BITS = np.uint32(0x8000), np.uint32(0xFFFF0000), np.uint32(16)


def _add_pairs(builder: ir.IRBuilder, total: ir.Value, factors: tuple[ir.Value, ir.Value]) -> ir.Value:
    """`vdpbf16ps` on each register's worth of a wide vector."""
    floats, bits = ir.VectorType(ir.FloatType(), _LANES), ir.VectorType(ir.IntType(32), _LANES)
    kind = ir.FunctionType(floats, [floats, bits, bits])
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")

    def lanes(first: ir.Value, second: ir.Value, start: int, count: int) -> ir.Value:
        chosen = ir.VectorType(ir.IntType(32), count)(list(range(start, start + count)))
        return builder.shuffle_vector(first, second, chosen)

    parts = []
    for start in range(0, total.type.count, _LANES):
        own, x, y = (lanes(vector, vector, start, _LANES) for vector in (total, *factors))
        parts.append(builder.call(instruction, [own, builder.bitcast(x, bits), builder.bitcast(y, bits)]))
    while len(parts) > 1:
        parts = [lanes(x, y, 0, 2 * x.type.count) for x, y in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


_multiply_pairs, _ = plain.products_in(Semiring(zero=0.0, plus=_add_pairs, times=lambda _, x, y: (x, y)))


class Bfloat16Matrix(NamedTuple):
    """A matrix in pairs, laid out for `multiply`."""

    panels: Array  # (panels, depth / 2, width), which are float32 only in name


def pack(b: Array) -> Bfloat16Matrix:
    """As `matmul.pack`."""
    return Bfloat16Matrix(plain.pack(_in_pairs(b.T).T))


def matmul(a: Array, b: Array, bias: Array | None = None) -> Array:
    """As `matmul.matmul`. The columns are divided among threads."""
    out = np.empty((len(a), b.shape[1]), np.float32)
    bias = np.zeros(b.shape[1], np.float32) if bias is None else bias
    pairs, panels = _in_pairs(a), pack(b).panels
    jobs = max(1, min(threads.count(), out.size * len(b) // _WORK_PER_THREAD))
    cuts = pairwise(len(panels) * i // jobs for i in range(jobs + 1))
    threads.run([partial(_fill_columns, out, pairs, panels, bias, *cut) for cut in cuts])
    return out


@kernel
def _fill_columns(out: Array, pairs: Array, panels: Array, bias: Array, first: int, last: int) -> None:
    """The columns of `out` that come from panels[first:last]."""
    width = panels.shape[2]
    block = np.empty((_ROWS_AT_ONCE, width), np.float32)
    for start in range(0, len(out), _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, len(out))
        for index in range(first, last):
            _multiply_pairs(block, pairs, start, stop, panels[index : index + 1], False)
            own_bias = bias[index * width : (index + 1) * width]
            for row in range(start, stop):
                target, source = out[row, index * width :], block[row - start]
                for j in range(len(own_bias)):
                    target[j] = source[j] + own_bias[j]


@subroutine
def allocate_product(rows: int, b: Bfloat16Matrix) -> Array:
    """As `matmul.allocate_product`."""
    return plain.allocate_product(rows, b.panels)


@subroutine
def multiply(out: Array, a: Array, start: int, stop: int, b: Bfloat16Matrix, reverse: bool) -> None:
    """As `matmul.multiply`."""
    _multiply_pairs(out, _pair_halves(a[start:stop], b.panels.shape[1]), 0, stop - start, b.panels, reverse)


def _in_pairs(x: Array) -> Array:
    """x (R, D) as (R, D / 2) pairs. It is read in the order in which it lies in memory."""
    R, half = len(x), (x.shape[1] + 1) // 2
    if x.flags.f_contiguous:
        return _pair_halves(x.T.reshape(1, -1), half * R).reshape(half, R).T
    return _pair_halves(np.ascontiguousarray(x), half)


@kernel
def _pair_halves(x: Array, half: int) -> Array:
    """Each row's number k, paired with its number `half` + k, or with 0 where the row has none."""
    pairs = np.empty((len(x), half), np.uint32)
    for row in range(len(x)):
        bits, own = x[row].view(np.uint32), pairs[row]
        first, second = bits[:half], bits[half:]
        for k in range(len(second)):  # adding half a step rounds to the nearest
            own[k] = (first[k] + _HALF_STEP) & _UPPER | np.uint32(second[k] + _HALF_STEP) >> _BITS
        for k in range(len(second), half):
            own[k] = (first[k] + _HALF_STEP) & _UPPER
    return pairs.view(np.float32)
