"""The LSTM of `cpu.py`, for training, with a 16-bit copy of the BiLSTM's U inside the time loop.

One conversation takes one row through all of U at each step, so it waits on memory unless U fits in the
cache. The parameters, their gradients and all the arithmetic stay in float32.
"""

from functools import partial

from minicrf.backends.cpu.matmul import pack_in_16_bits
from minicrf.lstm import cpu

linear, lstm = cpu.linear, cpu.lstm
bilstm = partial(cpu.bilstm, products=cpu.Products(linear, pack_in_16_bits))
