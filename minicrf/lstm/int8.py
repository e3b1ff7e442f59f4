"""The LSTM of `cpu.py`, with its products in 8-bit integers. It is for tagging, and has no gradient."""

from functools import partial

from minicrf.backends.cpu import integers
from minicrf.lstm import cpu

_PRODUCTS = cpu.Products(integers.linear, integers.pack)

linear = integers.linear
lstm = partial(cpu.lstm, products=_PRODUCTS)
bilstm = partial(cpu.bilstm, products=_PRODUCTS)
