"""The LSTM's time loop over a prefix tree, forward and backward, as Numba kernels.

The first five arguments of each are the fields of a `Tree`. A row of gates is i, f, g, o, each H long.
"""

import numpy as np

from minicrf.backends.cpu.activations import sigmoid, tanh
from minicrf.backends.cpu.jit import kernel, subroutine
from minicrf.backends.cpu.packed import allocate_product, multiply
from minicrf.util.arrays import Array, Indices

_ONE = np.float32(1)  # a plain 1 would turn float32 arithmetic into float64
_PARENTS_AT_ONCE = 48  # so that their products are still in the cache when their cells need them


@kernel
def forward(
    rows: Indices,
    parents: Indices,
    states: Indices,
    cell_bounds: Indices,
    parent_bounds: Indices,
    projected: Array,  # (R, 4H) x W + b for each distinct input
    U: Array,  # packed
    h: Array,  # (N + 1, H) the state to start from, and then rows to be filled
    c: Array,  # (N + 1, H) likewise
    gates: Array,  # (N, 4H) to be filled, or one row of scratch space
) -> None:
    """Fill `h`, `c` and `gates` for every cell, one level of the tree at a time."""
    recurrent = allocate_product(_PARENTS_AT_ONCE, U)
    first = stop = 0  # `recurrent` has h U for the parents first:stop
    for level in range(len(cell_bounds) - 1):
        for cell in range(cell_bounds[level], cell_bounds[level + 1]):
            parent, state = parents[cell], states[cell]
            if parent >= stop:
                first, stop = parent, min(parent + _PARENTS_AT_ONCE, parent_bounds[level + 1])
                multiply(recurrent, h, first, stop, U, level % 2 == 1)
            own_gates = gates[min(cell, len(gates) - 1)]
            _cell(projected[rows[cell]], recurrent[parent - first], c[parent], own_gates, c[state], h[state])


@subroutine
def _cell(projected: Array, recurrent: Array, c_before: Array, gates: Array, c: Array, h: Array) -> None:
    """i, f, o = sigmoid(z);  g = tanh(z);  c = f c_before + i g;  h = o tanh(c)."""
    H = len(h)
    for j in range(4 * H):
        gates[j] = projected[j] + recurrent[j]
    i, f, g, o = gates[:H], gates[H : 2 * H], gates[2 * H : 3 * H], gates[3 * H :]
    for j in range(2 * H):  # i and f
        gates[j] = sigmoid(gates[j])
    for j in range(H):
        g[j] = tanh(g[j])
    for j in range(H):
        o[j] = sigmoid(o[j])
    for j in range(H):
        c[j] = f[j] * c_before[j] + i[j] * g[j]
    for j in range(H):
        h[j] = o[j] * tanh(c[j])


@kernel
def backward(
    rows: Indices,
    parents: Indices,
    states: Indices,
    cell_bounds: Indices,
    parent_bounds: Indices,
    U_transposed: Array,  # packed
    c: Array,
    gates: Array,
    d_h: Array,  # (N + 1, H) the gradient that reaches each state from outside; children add theirs
    d_c: Array,  # (N + 1, H) zeros
    d_projected: Array,  # (R, 4H) zeros, to become the gradient of x W + b
    d_recurrent: Array,  # (parents, 4H) to become the gradient of h U
) -> None:
    """Backpropagation through time. Where cells shared a state or an input, their gradients add up."""
    d_z = np.empty(gates.shape[1], gates.dtype)
    passed_up = allocate_product(_widest(parent_bounds), U_transposed)
    for level in range(len(cell_bounds) - 2, -1, -1):
        first, stop = parent_bounds[level], parent_bounds[level + 1]
        for parent in range(first, stop):
            _clear(d_recurrent[parent])
        for cell in range(cell_bounds[level], cell_bounds[level + 1]):
            parent, state = parents[cell], states[cell]
            _cell_backward(gates[cell], c[parent], c[state], d_h[state], d_c[state], d_c[parent], d_z)
            _add(d_projected[rows[cell]], d_z)
            _add(d_recurrent[parent], d_z)
        multiply(passed_up, d_recurrent, first, stop, U_transposed, level % 2 == 1)
        for parent in range(first, stop):
            _add(d_h[parent], passed_up[parent - first])


@subroutine
def _cell_backward(
    gates: Array, c_before: Array, c: Array, d_h: Array, d_c: Array, d_c_before: Array, d_z: Array
) -> None:
    """The chain rule through `_cell`, with sigmoid' = s (1 - s) and tanh' = 1 - t²."""
    H = len(c)
    i, f, g, o = gates[:H], gates[H : 2 * H], gates[2 * H : 3 * H], gates[3 * H :]
    d_i, d_f, d_g, d_o = d_z[:H], d_z[H : 2 * H], d_z[2 * H : 3 * H], d_z[3 * H :]
    for j in range(H):  # h = o tanh(c)
        t = tanh(c[j])
        d_o[j] = d_h[j] * t * o[j] * (_ONE - o[j])
        d_c[j] += d_h[j] * o[j] * (_ONE - t * t)
    for j in range(H):  # c = ... + i g
        d_i[j] = d_c[j] * g[j] * i[j] * (_ONE - i[j])
        d_g[j] = d_c[j] * i[j] * (_ONE - g[j] * g[j])
    for j in range(H):  # c = f c_before + ...
        d_f[j] = d_c[j] * c_before[j] * f[j] * (_ONE - f[j])
        d_c_before[j] += d_c[j] * f[j]


@kernel
def copy_states(out: Array, direction: int, steps: Indices, h: Array, results: Indices) -> None:
    """out[steps, direction] = h[results], in one pass."""
    for m in range(len(steps)):
        target, source = out[steps[m], direction], h[results[m]]
        for j in range(len(source)):
            target[j] = source[j]


@subroutine
def _add(total: Array, term: Array) -> None:
    for j in range(len(total)):
        total[j] += term[j]


@subroutine
def _clear(row: Array) -> None:
    for j in range(len(row)):
        row[j] = 0


@subroutine
def _widest(bounds: Indices) -> int:
    widest = 0
    for level in range(len(bounds) - 1):
        widest = max(widest, bounds[level + 1] - bounds[level])
    return widest
