"""The innermost loop of a matrix product, spelled out in vector instructions.

For a few rows of `a`, and a panel of `b` that is a few vector registers wide, a tile computes

    total = zeros((height, width))
    for k in range(depth):
        for r in range(height):
            total[r, :] += a[row + r, k] * panel[k, :]
    out[row : row + height, column : column + width] = total

It is fast only if `total` stays in registers for the whole loop. Numba cannot be asked for that,
so this file writes those five lines in LLVM's instructions, which suit any processor. You can
follow every other kernel without reading further.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from minicrf.backends.cpu.target import IS_ARM, has

# Six rows of totals and one of the panel fill the registers: 28 of AVX-512's or NEON's 32, 14 of AVX2's 16.
PANEL_BYTES = 256 if has("avx512f") else 64
# A single row of a narrow panel has so few totals that each addition would wait for the one before it.
# So a single row goes through several panels at once.
PANELS_AT_ONCE = 1 if has("avx512f") else 3


class Semiring(NamedTuple):
    """What "plus" and "times" mean in a matrix product. Each is a function that emits LLVM instructions."""

    zero: float
    plus: Callable[[ir.IRBuilder, ir.Value, Any], ir.Value]  # adds what `times` gave to a total
    times: Callable[[ir.IRBuilder, ir.Value, ir.Value], Any]


SUM_PRODUCT = Semiring(
    zero=0.0,
    plus=lambda builder, x, y: builder.fadd(x, y, flags=["contract"]),  # "contract" fuses the two
    times=lambda builder, x, y: builder.fmul(x, y, flags=["contract"]),
)
MAX_SUM = Semiring(  # Viterbi's
    zero=float("-inf"),
    plus=lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y),
    times=lambda builder, x, y: builder.fadd(x, y),
)


def broadcast(builder: ir.IRBuilder, value: ir.Value, width: int) -> ir.Value:
    """A vector of `width` copies of `value`."""
    register = ir.VectorType(value.type, 2 if value.type == ir.DoubleType() else 4)  # of 16 bytes
    lanes = builder.insert_element(register(ir.Undefined), value, ir.IntType(32)(0))
    if IS_ARM:
        # NEON can multiply a vector by one lane of another, so it needs no copies. LLVM would still make
        # them as it loads the value (ld1r), unless this fence, which is no instruction, comes between.
        floats = ir.VectorType(ir.FloatType(), 4)
        kind = ir.FunctionType(floats, [floats])
        fence = cgutils.get_or_insert_function(builder.module, kind, "llvm.arithmetic.fence.v4f32")
        lanes = builder.bitcast(builder.call(fence, [builder.bitcast(lanes, floats)]), register)
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), width)(None))


def tile(
    height: int, semiring: Semiring = SUM_PRODUCT, panel_bytes: int = PANEL_BYTES, panel_count: int = 1
) -> Any:
    """A function (out, a, panels, row, index) for kernels to call.

    It multiplies `height` rows of `a`, from `row` on, by `panels[index : index + panel_count]`. The panels
    may be int16 where `a` is float32.
    """

    def write(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        kinds = signature.args[:3]
        arrays = [context.make_array(kinds[i])(context, builder, arguments[i]) for i in range(3)]
        out, a, panels = range(3)
        row, index = arguments[3:]
        integer = row.type
        width = panel_bytes * 8 // kinds[out].dtype.bitwidth
        vector = ir.VectorType(context.get_value_type(kinds[out].dtype), width)

        def element(array: int, *indices: ir.Value) -> ir.Value:
            return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], indices)

        def vector_at(array: int, *indices: ir.Value) -> ir.Value:
            pointer = element(array, *indices)
            stored = ir.VectorType(context.get_value_type(kinds[array].dtype), width)
            return builder.bitcast(pointer, stored.as_pointer())

        rows = [builder.add(row, integer(r)) for r in range(height)]
        indices = [builder.add(index, integer(p)) for p in range(panel_count)]
        zeros = vector([semiring.zero] * width)
        totals = [[cgutils.alloca_once_value(builder, zeros) for _ in rows] for _ in indices]
        with cgutils.for_range(builder, builder.extract_value(arrays[panels].shape, 1)) as k:
            for p, own in zip(indices, totals, strict=True):
                b = builder.load(vector_at(panels, p, k.index, integer(0)), align=1)
                b = builder.sitofp(b, vector) if kinds[panels].dtype == types.int16 else b
                for r, total in zip(rows, own, strict=True):
                    x = broadcast(builder, builder.load(element(a, r, k.index)), width)
                    term = semiring.times(builder, x, b)
                    builder.store(semiring.plus(builder, builder.load(total), term), total)
        for p, own in zip(indices, totals, strict=True):
            column = builder.mul(p, integer(width))
            for r, total in zip(rows, own, strict=True):
                builder.store(builder.load(total), vector_at(out, r, column), align=1)

    def typed(typing_context: Any, out: Any, a: Any, panels: Any, row: Any, index: Any) -> Any:
        if (
            out.dtype == a.dtype
            and panels.dtype in (a.dtype, types.int16)
            and out.layout == panels.layout == "C"
        ):
            return types.void(out, a, panels, types.intp, types.intp), write
        return None

    return intrinsic(typed)
