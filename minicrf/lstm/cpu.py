"""The fast LSTM: autograd primitives around the kernels of `cells.py`.

A cell's gates are z = (x W + b) + h U. The first term is computed once for each distinct input,
by `linear`, and the second once for each distinct prefix, by `_recur`.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from autograd.extend import defvjp, primitive
from autograd.tracer import isbox

from minicrf.backends.cpu import threads
from minicrf.backends.cpu.arrays import add_rows
from minicrf.backends.cpu.matmul import matmul, pack
from minicrf.backends.gradients import backward_of
from minicrf.lstm import Weights, cells
from minicrf.lstm.tree import Tree, build_trees
from minicrf.util.arrays import Array, Indices, bounds_of

# Steps for one tree. A smaller tree is not worth a thread, and a larger one outgrows the cache.
_MIN_STEPS, _MAX_STEPS = 256, 4096
_CHUNK_STEPS = 4096  # when tagging, a longer sequence is run in chunks of this many steps, to save memory


@primitive
def linear(inputs: Array, W: Array, b: Array, matmul: Callable[..., Array] = matmul) -> Array:
    """A dense layer: (R, D) to (R, K)."""
    return matmul(inputs, W, b)


defvjp(
    linear,
    lambda _, inputs, W, b, matmul=matmul: lambda d_out: matmul(d_out, W.T),
    lambda _, inputs, W, b, matmul=matmul: lambda d_out: matmul(inputs.T, d_out),
    lambda _, inputs, W, b, matmul=matmul: lambda d_out: d_out.sum(axis=0),
)


class Products(NamedTuple):
    """How to compute x W + b, h U and U's gradient. Other files here supply versions in fewer bits."""

    linear: Callable[[Array, Array, Array], Array]
    pack: Callable[[Array], Any]  # makes U ready for the kernels
    matmul: Callable[[Array, Array], Array] = matmul


_PLAIN = Products(linear, pack)


def lstm(
    inputs: Array,
    weights: Weights,
    rows: Indices,
    lengths: Indices,
    last: bool = False,
    products: Products = _PLAIN,
) -> Array:
    """An LSTM over many sequences. See the package's docstring."""
    return _layer(inputs, [weights], rows, lengths, last, products)


def bilstm(
    inputs: Array,
    forward: Weights,
    backward: Weights,
    rows: Indices,
    lengths: Indices,
    products: Products = _PLAIN,
) -> Array:
    """A BiLSTM over many sequences, with its two directions side by side on different threads."""
    if max(lengths, default=0) > _CHUNK_STEPS and not any(map(isbox, [inputs, *forward, *backward])):
        return _bilstm_in_chunks(inputs, [forward, backward], rows, lengths, products)
    return _layer(inputs, [forward, backward], rows, lengths, False, products)


def _layer(
    inputs: Array, directions: list[Weights], rows: Indices, lengths: Indices, last: bool, products: Products
) -> Array:
    count = max(1, min(threads.count() // len(directions), len(rows) // _MIN_STEPS))
    count *= -(-len(rows) // (count * _MAX_STEPS))
    forest = [
        (direction, _last_steps(tree, lengths) if last else tree)
        for direction in range(len(directions))
        for tree in build_trees(rows, lengths, count, reverse=direction == 1)
    ]
    arrays = [array for W, U, b in directions for array in (products.linear(inputs, W, b), U)]
    tape: list[Any] | None = [] if any(map(isbox, arrays)) else None
    size = len(lengths) if last else len(rows)
    return _recur(*arrays, forest=forest, size=size, tape=tape, products=products)


def _bilstm_in_chunks(
    inputs: Array, directions: list[Weights], rows: Indices, lengths: Indices, products: Products
) -> Array:
    """`bilstm` in little memory: a chunk at a time, each starting from the last state of the one before."""
    H = len(directions[0][1])
    out = np.empty((len(rows), 2, H), inputs.dtype)

    def run(direction: int, W: Array, U: Array, b: Array) -> None:
        panels, gates = products.pack(U), np.empty((1, 4 * H), out.dtype)
        h, c = np.empty((2, _CHUNK_STEPS + 1, H), out.dtype)
        for start, stop in pairwise(bounds_of(lengths)):
            h[0] = c[0] = 0
            sequence = np.arange(start, stop)[:: -1 if direction else 1]
            for steps in np.split(sequence, range(_CHUNK_STEPS, len(sequence), _CHUNK_STEPS)):
                (tree,) = build_trees(np.arange(len(steps)), np.array([len(steps)]), 1)
                cells.forward(*tree[:5], products.linear(inputs[rows[steps]], W, b), panels, h, c, gates)
                out[steps, direction] = h[tree.results]
                h[0], c[0] = h[tree.results[-1]], c[tree.results[-1]]

    threads.run([partial(run, direction, *weights) for direction, weights in enumerate(directions)])
    return out.reshape(len(out), -1)


def _last_steps(tree: Tree, lengths: Indices) -> Tree:
    """The same tree, reporting only the last step of each sequence, under that sequence's number."""
    ends = np.cumsum(lengths) - 1
    sequences = np.searchsorted(ends, tree.steps)
    wanted = ends[sequences] == tree.steps
    return tree._replace(steps=sequences[wanted], results=tree.results[wanted])


@primitive
def _recur(
    *arrays: Array,
    forest: list[tuple[int, Tree]],
    size: int,
    tape: list[Any] | None,
    products: Products,
) -> Array:
    """The recurrence over each (direction, tree). `arrays` holds x W + b and U for each direction.

    What the backward pass will need goes on `tape`. Without one, no gates are kept.
    """
    projected, U = arrays[::2], arrays[1::2]
    out = np.empty((size, len(U), len(U[0])), U[0].dtype)

    def forward(direction: int, tree: Tree) -> Any:
        panels = products.pack(U[direction])
        h, c = np.empty((2, len(tree.rows) + 1, out.shape[2]), out.dtype)
        h[0] = c[0] = 0
        gates = np.empty((1 if tape is None else len(tree.rows), 4 * out.shape[2]), out.dtype)
        cells.forward(*tree[:5], projected[direction], panels, h, c, gates)
        cells.copy_states(out, direction, tree.steps, h, tree.results)
        return None if tape is None else (h, c, gates)

    kept = threads.run([partial(forward, *part) for part in forest])
    if tape is not None:
        tape.extend(kept)
    return out.reshape(size, -1)


@backward_of(_recur)
def _recur_backward(
    d_out: Array,
    *arrays: Array,
    forest: list[tuple[int, Tree]],
    size: int,
    tape: list[Any],
    products: Products,
) -> list[Array]:
    """The gradients of x W + b and of U for each direction, each summed over that direction's trees."""
    projected, U = arrays[::2], arrays[1::2]
    d_out = d_out.reshape(size, len(U), -1).astype(U[0].dtype, copy=False)
    has_spare_cores = threads.count() > len(forest)  # if so, they help with the product that gives d_U

    def backward(direction: int, tree: Tree, h: Array, c: Array, gates: Array) -> list[Any]:
        panels = products.pack(U[direction].T)
        parents = tree.parent_bounds[-1]
        d_h, d_c = np.zeros((2, *h.shape), h.dtype)
        d_projected = np.zeros_like(projected[direction])
        d_recurrent = np.empty((parents, gates.shape[1]), h.dtype)
        add_rows(d_h, tree.results, d_out[tree.steps, direction])
        cells.backward(*tree[:5], panels, c, gates, d_h, d_c, d_projected, d_recurrent)
        factors = h[:parents].T, d_recurrent  # d_U is their product, computed once after the time loop
        return [d_projected, factors if has_spare_cores else products.matmul(*factors)]

    jobs = [partial(backward, *part, *kept) for part, kept in zip(forest, tape, strict=True)]
    totals: list[Array] = [None] * len(arrays)
    for (direction, _), (d_projected, d_U) in zip(forest, threads.run(jobs), strict=True):
        gradients = d_projected, products.matmul(*d_U) if has_spare_cores else d_U
        for argnum, gradient in enumerate(gradients, start=2 * direction):
            if totals[argnum] is None:
                totals[argnum] = gradient
            else:
                totals[argnum] += gradient
    return totals
