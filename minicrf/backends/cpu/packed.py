"""`multiply` and `allocate_product` for a packed matrix of any precision, so one kernel serves them all.

Numba picks the implementation from the matrix's type, at compile time.
"""

from typing import Any

from numba import types
from numba.extending import overload

from minicrf.backends.cpu import bfloat16, integers, matmul
from minicrf.backends.cpu.jit import INNER
from minicrf.util.arrays import Array


def multiply(out: Array, a: Array, start: int, stop: int, b: Any, reverse: bool) -> None:
    """As `matmul.multiply`. Only kernels may call it."""
    raise TypeError("only a kernel may call this")


def allocate_product(rows: int, b: Any) -> Array:
    """As `matmul.allocate_product`. Only kernels may call it."""
    raise TypeError("only a kernel may call this")


def _functions_for(b: Any) -> tuple[Any, Any]:
    if isinstance(b, types.Array):
        return matmul.multiply, matmul.allocate_product
    if b.instance_class is matmul.Int16Matrix:
        return matmul.multiply_int16, matmul.allocate_int16_product
    if b.instance_class is bfloat16.Bfloat16Matrix:
        return bfloat16.multiply, bfloat16.allocate_product
    return integers.multiply, integers.allocate_product


@overload(multiply, INNER, strict=False)  # type: ignore[arg-type]
def _multiply(out: Any, a: Any, start: Any, stop: Any, b: Any, reverse: Any) -> Any:
    return _functions_for(b)[0].py_func  # not a call to it, which would compile its tiles once more


@overload(allocate_product, INNER, strict=False)  # type: ignore[arg-type]
def _allocate_product(rows: Any, b: Any) -> Any:
    return _functions_for(b)[1].py_func
