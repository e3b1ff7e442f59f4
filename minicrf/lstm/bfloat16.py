"""The LSTM of `cpu.py`, for training, with the factors of its products rounded to bfloat16.

The parameters, their gradients, the states and the gates stay in float32.
"""

from functools import partial

from minicrf.backends.cpu import bfloat16
from minicrf.lstm import cpu

_PRODUCTS = cpu.Products(partial(cpu.linear, matmul=bfloat16.matmul), bfloat16.pack, bfloat16.matmul)

lstm = partial(cpu.lstm, products=_PRODUCTS)
bilstm = partial(cpu.bilstm, products=_PRODUCTS)
