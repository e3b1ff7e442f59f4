"""Back ends: the code that does the arithmetic. One is chosen at the start, and passed down as `backend`.

backend.py    `Backend`, the interface
assembly.py   which version of each layer makes up each back end
host.py       the array functions that the network uses, in NumPy
adam.py       Adam's update, in NumPy
gradients.py  how a hand-written backward pass is registered with autograd
cpu/          the building blocks of the Numba kernels
cuda/         the building blocks of the CUDA kernels, and the array functions on a GPU
"""

import copyreg
import logging
from functools import cache

from minicrf.backends import assembly
from minicrf.backends.backend import Backend
from minicrf.backends.cuda import find
from minicrf.util.errors import ArgumentError, MinicrfError

__all__ = ["DEVICES", "Backend", "choose", "named"]

log = logging.getLogger("minicrf")

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "float32", "int8")
TRAINING_PRECISIONS = ("auto", "float32", "bfloat16", "int16")
_BUILDERS = {
    "reference": assembly.reference,
    "cpu": assembly.cpu,
    "int16": assembly.int16,
    "bfloat16": assembly.bfloat16,
    "int8": assembly.int8,
    "cuda": assembly.cuda,
}


def named(backend: Backend | str) -> Backend:
    """The back end of that name, such as "reference", "cpu" or "cuda". A `Backend` is returned as it is."""
    return backend if isinstance(backend, Backend) else _assemble(backend)


copyreg.pickle(Backend, lambda backend: (named, (backend.name,)))  # by name: modules cannot be pickled


@cache
def _assemble(name: str) -> Backend:
    if name not in _BUILDERS:
        raise ValueError(f"backend must be one of {', '.join(_BUILDERS)}, not {name!r}")
    if name == "cuda":
        find.describe()  # raises an error that says what is missing
    if name == "int8":
        from minicrf.backends.cpu.integer_tile import IS_FAST

        if not IS_FAST:  # checked here, since a pickled tagger may be loaded on another processor
            return _assemble("cpu")
    if name == "bfloat16":
        from minicrf.backends.cpu.bfloat16 import IS_POSSIBLE

        if not IS_POSSIBLE:
            return _assemble("cpu")
    return _BUILDERS[name]()


def choose(device: str | None = None, reference: bool = False) -> Backend:
    """The back end for one of DEVICES; None is the CPU. A GPU is first checked against the CPU's results."""
    if device not in (None, *DEVICES):
        raise ValueError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if reference and device == "cuda":
        raise MinicrfError('`backend="reference"` runs only on the CPU. Leave out `device="cuda"`.')
    if reference or device in (None, "cpu"):
        return named("reference" if reference else "cpu")
    try:
        gpu = find.describe()
        if device == "auto" and gpu == find.SIMULATOR:
            raise MinicrfError(f"{gpu} is on, and is only for tests.")
        _check(gpu)
    except MinicrfError as error:
        if device == "cuda":
            raise
        log.info("Using the CPU. %s", error)
        return named("cpu")
    log.info("Using %s.", gpu)
    return named("cuda")


def for_tagging(precision: str | None, is_measured: bool) -> Backend:
    """The CPU back end for one of PRECISIONS.

    "auto" means int8 only if `is_measured`: the model is one whose accuracy in int8 has been measured.
    """
    if precision not in (None, *PRECISIONS):
        raise ArgumentError(f"`precision` is {precision!r}, but must be one of {', '.join(PRECISIONS)}.")
    if precision == "float32" or not (is_measured or precision == "int8"):
        return named("cpu")
    if precision == "int8" and named("int8") is named("cpu"):
        log.info("Using float32, since the int8 kernels need AVX2, or ARM's dot-product instructions.")
    return named("int8")


def for_training(precision: str) -> Backend:
    """The CPU back end for one of TRAINING_PRECISIONS. "auto" means the fastest on this processor."""
    if precision == "auto":
        from minicrf.backends.cpu.bfloat16 import IS_FAST

        return named("bfloat16" if IS_FAST else "int16")
    if precision == "bfloat16" and named("bfloat16") is named("cpu"):
        log.info("Using float32, since the bfloat16 kernels need a processor with AVX-512 BF16.")
    return named("cpu" if precision == "float32" else precision)


@cache
def _check(gpu: str) -> None:
    log.info("Checking %s against the CPU. The first time, this compiles its kernels.", gpu)
    try:
        from minicrf.backends.cuda import check

        check.compare(named("cuda"), named("cpu"))
    except Exception as error:  # a driver, a compiler and two libraries can each fail in their own way
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise MinicrfError(f'The GPU failed its check ({reason}). To skip it, use `device="cpu"`.') from error
