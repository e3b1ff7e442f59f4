"""The CRF on a GPU: autograd primitives around the kernels of `cuda_kernels.py`.

The interface is that of `cpu.py`. Scores may be on the host or on the device, and their gradients come
back to the same place. Results are NumPy arrays, so in training, this is where the loss leaves the GPU.
The queries beyond the paper's have no CUDA kernels: they copy the scores to the host, and run there.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.extend import primitive
from autograd.tracer import getval

from minicrf.backends.cuda import device
from minicrf.backends.cuda.arrays import download, on_device, upload
from minicrf.backends.cuda.device import cupy
from minicrf.backends.gradients import backward_of
from minicrf.crf import cpu
from minicrf.crf import cuda_kernels as kernels
from minicrf.crf.forward_backward import FEW_MATRICES
from minicrf.crf.inputs import check_first_derivative
from minicrf.util.arrays import Array, Indices


def path_score(
    emissions: Array, transitions: Array, changes: Indices, bounds: Indices, labels: Indices
) -> Array:
    """ψ(X, Y) of Eq. 2."""
    path = device.upload_indices(changes, bounds, labels)
    return _path_score(upload(emissions), upload(transitions), path, len(bounds) - 1)


@primitive
def _path_score(emissions: Array, transitions: Array, path: list[Array], B: int) -> Array:
    scores = cupy.empty((B, 2), emissions.dtype)
    device.launch(kernels.path_scores, B, device.WARP, emissions, transitions, *path, scores)
    return _totals(scores)


@backward_of(_path_score)
def _path_score_backward(d_scores: Array, emissions: Array, transitions: Array, path: Any, B: int) -> Any:
    """Each score on the path is added once, so the gradient is the path's counts."""
    gradients = [cupy.zeros(scores.shape, scores.dtype) for scores in (emissions, transitions)]
    _count_path(gradients, path, d_scores)
    return gradients


def count_path(
    d_emissions: Array,
    d_transitions: Array,
    changes: Indices,
    bounds: Indices,
    labels: Indices,
    d_scores: Array,
) -> None:
    """Add each conversation's `d_scores` to the gradient, on the device, of every score on its path."""
    _count_path([d_emissions, d_transitions], device.upload_indices(changes, bounds, labels), d_scores)


def _count_path(gradients: list[Array], path: list[Array], d_scores: Array) -> None:
    B, weights = len(d_scores), device.upload(d_scores.astype(gradients[0].dtype))
    device.launch(kernels.count_paths, B, len(gradients[0]) // B, *path, weights, *gradients)


def _totals(scores: Array) -> Array:
    """Add each (sum, rounding error) pair in float64: the likelihood is a small difference of large sums."""
    return device.download(scores).sum(axis=1, dtype=np.float64)


class Lattice:
    """The forward pass over each conversation, kept for the backward pass."""

    def __init__(self, emissions: Array, transitions: Array, changes: Indices, bounds: Indices) -> None:
        emissions, self.transitions = upload(emissions), upload(transitions)
        self.B, self.K = len(bounds) - 1, emissions.shape[1]
        self.steps = device.upload_indices(changes, bounds)
        self.kept = [cupy.empty(emissions.shape, emissions.dtype) for _ in ("alpha", "reached")]
        scores = cupy.empty((self.B, 2), emissions.dtype)
        arrays = emissions, self.transitions.reshape(-1), *self.steps, *self.kept, scores
        device.launch(kernels.forward, self.B, self.K, *arrays)
        self.log_partitions = _totals(scores)

    def marginals(self) -> Array:
        """The probability of each label at each step, (T, K), on the device."""
        marginals = cupy.empty(self.kept[0].shape, self.transitions.dtype)
        transposed = device.upload(self.transitions.transpose(0, 2, 1)).reshape(-1)
        device.launch(kernels.backward, self.B, self.K, transposed, *self.steps, *self.kept, marginals)
        return marginals

    def backward(self, d_result: Array) -> tuple[Array, Array]:
        """The marginals (T, K) and expected transition counts (C, K, K), weighted by conversation."""
        marginals, G = self.marginals(), self.transitions
        d_emissions, counts = cupy.empty(marginals.shape, G.dtype), cupy.empty((self.B, *G.shape), G.dtype)
        weights = device.upload(d_result.astype(G.dtype))
        blocks = self.B, min(math.ceil(G.size / device.MAX_THREADS), 4 * device.processors())
        arrays = G, *self.steps, *self.kept, marginals, weights, d_emissions, counts
        device.launch(kernels.expected_counts, blocks, G.size, *arrays)
        return d_emissions, counts.sum(axis=0) if self.B > 1 else counts[0]


def log_partition(emissions: Array, transitions: Array, changes: Indices, bounds: Indices) -> Array:
    """Log of the denominator of Eq. 1."""
    if len(transitions) > FEW_MATRICES:  # `expected_counts` searches the steps once for each matrix
        return cpu.log_partition(_downloaded(emissions), _downloaded(transitions), changes, bounds)
    h, G = upload(emissions), upload(transitions)
    return _log_partition(h, G, Lattice(getval(h), getval(G), changes, bounds))


@primitive
def _log_partition(emissions: Array, transitions: Array, lattice: Lattice) -> Array:
    return lattice.log_partitions


@backward_of(_log_partition)
def _log_partition_backward(d_result: Array, emissions: Array, transitions: Array, lattice: Lattice) -> Any:
    """The gradient of the log-partition is the expected counts."""
    check_first_derivative(emissions, transitions)
    return lattice.backward(d_result)


def log_likelihood(
    emissions: Array, transitions: Array, changes: Indices, bounds: Indices, labels: Indices
) -> tuple[Array, Array]:
    """The log of Eq. 1 for each conversation, and the log-partitions."""
    log_partitions = log_partition(emissions, transitions, changes, bounds)
    with np.errstate(invalid="ignore"):  # where every path is banned, which the caller reports
        return path_score(emissions, transitions, changes, bounds, labels) - log_partitions, log_partitions


def marginals(emissions: Array, transitions: Array, changes: Indices, bounds: Indices) -> tuple[Array, Array]:
    """P(y^t = k | X, Z), (T, K), and the log-partitions."""
    lattice = Lattice(emissions, transitions, changes, bounds)
    return device.download(lattice.marginals()), lattice.log_partitions


def viterbi(emissions: Array, transitions: Array, changes: Indices, bounds: Indices) -> tuple[Indices, Array]:
    """The best paths, end to end, and their scores."""
    emissions, transitions = upload(emissions), upload(transitions)
    (T, K), B, steps = emissions.shape, len(bounds) - 1, device.upload_indices(changes, bounds)
    best, came_from = cupy.empty((T, K), emissions.dtype), cupy.empty((T, K), np.int32)
    path = cupy.empty(T, np.int32)
    device.launch(kernels.viterbi, B, K, emissions, transitions.reshape(-1), *steps, best, came_from, path)
    scores = _path_score(emissions, transitions, [*steps, path], B)
    return device.download(path).astype(np.int64), scores


def _downloaded(scores: Array) -> Array:
    """`scores` in NumPy. If they come from the device, their gradient goes back there."""
    return download(scores) if on_device(scores) else scores


def on_host(query: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function of the CPU back end, so that it also accepts scores that are on the device."""
    return lambda emissions, transitions, *rest: query(
        _downloaded(emissions), _downloaded(transitions), *rest
    )


edge_marginals, entropy = on_host(cpu.edge_marginals), on_host(cpu.entropy)
best_paths, sample = on_host(cpu.best_paths), on_host(cpu.sample)
