"""Which version of each layer makes up each back end. No other part of this package imports a layer.

Imports are inside the functions because Numba and CuPy are slow to load. The Transformer and the
second-order CRF load later still, on first use, since most models have neither.
"""

from dataclasses import replace
from types import ModuleType
from typing import Any

from minicrf.backends.backend import Backend


def reference() -> Backend:
    """The plain equations, differentiated by autograd. They are slow, and are the oracle for the others."""
    from minicrf.backends import adam, host
    from minicrf.crf import one_by_one as crf
    from minicrf.crf.second_order import one_by_one as second_order
    from minicrf.lstm.reference import bilstm, linear, lstm

    def transformer(*arguments: Any) -> Any:
        from minicrf.transformer.reference import encode

        return encode(*arguments)

    return Backend(
        "reference", host, linear, lstm, bilstm, transformer, crf, lambda: second_order, adam.update
    )


def cpu() -> Backend:
    """Numba kernels, in the precision of their inputs."""
    from minicrf.backends.cpu import adam, arrays
    from minicrf.crf import cpu as crf
    from minicrf.lstm.cpu import bilstm, linear, lstm

    def transformer(*arguments: Any) -> Any:
        from minicrf.transformer.cpu import encode

        return encode(*arguments)

    def second_order() -> ModuleType:
        from minicrf.crf.second_order import cpu

        return cpu

    return Backend("cpu", arrays, linear, lstm, bilstm, transformer, crf, second_order, adam.update)


def int16() -> Backend:
    """`cpu`, with a 16-bit copy of the BiLSTM's recurrent matrix. It is for training."""
    from minicrf.lstm.int16 import bilstm

    return replace(cpu(), name="int16", bilstm=bilstm)


def bfloat16() -> Backend:
    """`cpu`, with the LSTMs' products in bfloat16. It is for training."""
    from minicrf.lstm.bfloat16 import bilstm, lstm

    return replace(cpu(), name="bfloat16", lstm=lstm, bilstm=bilstm)


def int8() -> Backend:
    """`cpu`, with matrix products in 8-bit integers. It has no gradients, so it is only for tagging."""
    from minicrf.lstm.int8 import bilstm, linear, lstm

    def transformer(*arguments: Any) -> Any:
        from minicrf.transformer.int8 import encode

        return encode(*arguments)

    return replace(cpu(), name="int8", linear=linear, lstm=lstm, bilstm=bilstm, transformer=transformer)


def cuda() -> Backend:
    """CUDA kernels and CuPy, on an NVIDIA GPU."""
    from minicrf.backends.cuda import adam, arrays
    from minicrf.crf import cuda as crf
    from minicrf.crf.second_order import cuda as second_order
    from minicrf.lstm.cuda import bilstm, linear, lstm

    def transformer(*arguments: Any) -> Any:
        from minicrf.transformer.cuda import encode

        return encode(*arguments)

    return Backend("cuda", arrays, linear, lstm, bilstm, transformer, crf, lambda: second_order, adam.update)
