"""A stand-in for CuPy on Numba's simulator: NumPy arrays that follow CuPy's rules.

With plain NumPy arrays, code that mixes host and device data would pass on the simulator and fail on a
GPU. These arrays refuse that, offer only what the back end needs, and record every copy.
"""

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
import scipy.special

# A test may set this to a list, to which each copy adds ("in" or "out", the NumPy array).
copies: list[tuple[str, Any]] | None = None


def _values(operand: Any) -> Any:
    if isinstance(operand, ndarray):
        return operand._values
    if isinstance(operand, int | float | np.number):
        return operand
    raise TypeError(f"Expected an array on the device or a number, not {type(operand).__name__}")


def _index(index: Any) -> tuple[Any, ...]:
    parts = index if isinstance(index, tuple) else (index,)
    return tuple(part if isinstance(part, slice | None) else _values(part) for part in parts)


def _operation(function: Any) -> Any:
    return lambda *operands: ndarray(function(*map(_values, operands)))


def _method(name: str) -> Callable[..., "ndarray"]:
    return lambda self, *args, **kwargs: ndarray(getattr(self._values, name)(*args, **kwargs))


class ndarray:
    """An array in the simulated device's memory."""

    __cuda_array_interface__ = None  # the mark of such an array, though there is no pointer to give
    __array_ufunc__ = None

    def __init__(self, values: Any) -> None:
        self._values = values = np.asarray(values)
        self.shape, self.dtype, self.flags = values.shape, values.dtype, values.flags
        self.ndim, self.size = values.ndim, values.size
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("An array on the device is not converted to NumPy implicitly")

    def __len__(self) -> int:
        return len(self._values)

    def __bool__(self) -> bool:
        return bool(asnumpy(self))

    def __getitem__(self, index: Any) -> "ndarray":
        return ndarray(self._values[_index(index)])

    def __setitem__(self, index: Any, values: Any) -> None:
        self._values[_index(index)] = _values(values)

    def take(self, rows: "ndarray", axis: int) -> "ndarray":
        return ndarray(self._values.take(_values(rows), axis))

    def __iadd__(self, other: Any) -> "ndarray":  # type: ignore[misc]
        self._values += _values(other)
        return self

    @property
    def T(self) -> "ndarray":
        return ndarray(self._values.T)

    __add__ = __radd__ = _operation(operator.add)
    __mul__ = __rmul__ = _operation(operator.mul)
    __sub__, __truediv__ = _operation(operator.sub), _operation(operator.truediv)
    __neg__, __lt__, __ge__ = map(_operation, [operator.neg, operator.lt, operator.ge])
    dot = _operation(np.dot)
    astype, max, sum, reshape, transpose = map(_method, ["astype", "max", "sum", "reshape", "transpose"])


exp, tanh, where, ascontiguousarray = map(_operation, [np.exp, np.tanh, np.where, np.ascontiguousarray])
sqrt, erf = map(_operation, [np.sqrt, scipy.special.erf])


def asarray(array: Any) -> ndarray:
    if isinstance(array, ndarray):
        return array
    if copies is not None:
        copies.append(("in", array))
    return ndarray(np.array(array))


def from_dlpack(tensor: Any) -> ndarray:
    """An array that shares its memory with another library's. Here, that one is on the CPU."""
    return ndarray(np.from_dlpack(tensor))


def asnumpy(array: Any) -> Any:
    if not isinstance(array, ndarray):
        return np.asarray(array)
    if copies is not None:
        copies.append(("out", array._values))
    return array._values.copy()


def empty(shape: Any, dtype: Any) -> ndarray:
    """An "uninitialised" array, filled with NaN or a huge integer, so that reading it too early shows."""
    return ndarray(np.full(shape, np.nan if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max, dtype))


def zeros(shape: Any, dtype: Any) -> ndarray:
    return ndarray(np.zeros(shape, dtype))


def concatenate(arrays: Sequence[ndarray], axis: int) -> ndarray:
    return ndarray(np.concatenate([_values(array) for array in arrays], axis))


def run(kernel: Callable[..., None], arguments: Sequence[Any]) -> None:
    """Launch a simulated kernel. Other layouts would make a GPU compile the kernel again, and slow it."""
    if not all(each.size and each.flags.c_contiguous for each in arguments if isinstance(each, ndarray)):
        raise ValueError("A kernel's arrays must be contiguous, and not empty")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a GPU overflows in silence
        kernel(*map(_values, arguments))
