"""`tile.py` for 8-bit integers: the same loop, with the totals converted back to float32 at the end.

One instruction multiplies a group of neighbouring pairs and adds them into a 32-bit lane:

    x86 with VNNI    vpdpbusd   four bytes; the inputs are unsigned, and the weights signed
    x86 with AVX2    vpmaddwd   two 16-bit numbers, since AVX2's instruction for bytes can overflow
    ARM              sdot       four bytes, all signed

For `sdot`, inputs in 0..255 are stored less an OFFSET of 128. Each total then starts from 128 times the sum
of its column of weights, which makes up for that. The sums are exact, so every form gives the same ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from minicrf.backends.cpu.target import has, has_sdot
from minicrf.backends.cpu.tile import broadcast

HAS_VNNI, HAS_SDOT = has("avx512vnni") or has("avxvnni"), has_sdot()
IS_FAST = HAS_VNNI or HAS_SDOT or has("avx2")  # on any other processor, minicrf stays in float32
GROUP, INPUT, OFFSET = (4, np.int8, 128) if HAS_SDOT else (4, np.uint8, 0) if HAS_VNNI else (2, np.int16, 0)
# The totals in a register, and the registers in a panel's row.
LANES, VECTORS = (4, 4) if HAS_SDOT else (16, 4) if has("avx512bw") else (8, 2)
WIDTH = LANES * VECTORS

_I32 = ir.IntType(32)
_SUMS, _FLOATS = ir.VectorType(_I32, LANES), ir.VectorType(ir.FloatType(), LANES)
_WEIGHTS = _SUMS if HAS_VNNI else ir.VectorType(ir.IntType(8), GROUP * LANES)  # as they are loaded


def _add_products(builder: ir.IRBuilder, total: ir.Value, inputs: ir.Value, weights: ir.Value) -> ir.Value:
    def call(name: str, *arguments: ir.Value) -> ir.Value:
        kind = ir.FunctionType(_SUMS, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    if HAS_SDOT:
        return call("llvm.aarch64.neon.sdot.v4i32.v16i8", total, weights, builder.bitcast(inputs, _WEIGHTS))
    if HAS_VNNI:
        return call(f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", total, inputs, weights)
    shorts = ir.VectorType(ir.IntType(16), 2 * LANES)
    name = "llvm.x86.avx512.pmaddw.d.512" if LANES == 16 else "llvm.x86.avx2.pmadd.wd"
    return builder.add(total, call(name, builder.bitcast(inputs, shorts), builder.sext(weights, shorts)))


def tile(height: int) -> Any:
    """A function (out, a, grids, panels, columns, row, index) for kernels to call. See `integers.py`.

    out[r, j] = total[r, j] * step[r] * scale[j] + low[r] * sums[j] + bias[j], where grids[r] is
    (step, low) and `columns` is (scale, sums, bias, the total to start from).
    """

    def write(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        kinds = signature.args[:5]
        arrays = [context.make_array(kinds[i])(context, builder, arguments[i]) for i in range(5)]
        out, a, grids, panels, columns = range(5)
        row, index = arguments[5:]
        integer = row.type

        def at(array: int, kind: ir.Type, *indices: ir.Value | int) -> ir.Value:
            values = [integer(i) if isinstance(i, int) else i for i in indices]
            pointer = cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], values)
            return builder.bitcast(pointer, kind.as_pointer())

        def load(array: int, kind: ir.Type, *indices: ir.Value | int) -> ir.Value:
            return builder.load(at(array, kind, *indices), align=1)

        def fused(x: ir.Value, y: ir.Value, z: ir.Value) -> ir.Value:
            kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
            fma = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
            return builder.call(fma, [x, y, z])

        rows = [builder.add(row, integer(r)) for r in range(height)]
        js = [builder.add(builder.mul(index, integer(WIDTH)), integer(v * LANES)) for v in range(VECTORS)]
        starts = [builder.fptosi(load(columns, _FLOATS, 3, j), _SUMS) if OFFSET else _SUMS(None) for j in js]
        totals = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[panels].shape, 1)) as k:
            b = [load(panels, _WEIGHTS, index, k.index, v * LANES * GROUP) for v in range(VECTORS)]
            for r, own in zip(rows, totals, strict=True):
                group = broadcast(builder, load(a, _I32, r, builder.mul(k.index, integer(GROUP))), LANES)
                for total, weights in zip(own, b, strict=True):
                    builder.store(_add_products(builder, builder.load(total), group, weights), total)

        for r, own in zip(rows, totals, strict=True):
            step, low = (broadcast(builder, load(grids, ir.FloatType(), r, i), LANES) for i in range(2))
            for j, total in zip(js, own, strict=True):
                scale, sums, bias = (load(columns, _FLOATS, i, j) for i in range(3))
                product = builder.fmul(builder.sitofp(builder.load(total), _FLOATS), step)
                builder.store(fused(product, scale, fused(low, sums, bias)), at(out, _FLOATS, r, j), align=1)

    def typed(
        typing_context: Any, out: Any, a: Any, grids: Any, panels: Any, columns: Any, row: Any, index: Any
    ) -> Any:
        if out.dtype == types.float32 and out.layout == a.layout == panels.layout == columns.layout == "C":
            return types.void(out, a, grids, panels, columns, types.intp, types.intp), write
        return None

    return intrinsic(typed)
