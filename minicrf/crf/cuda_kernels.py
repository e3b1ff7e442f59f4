"""The CRF's CUDA kernels. A block takes a conversation, and each of its threads a label.

The time loop is inside the kernel, with one barrier a step. The K² calls to `exp` of a step are shared
among K threads, so everything stays in log space, where -inf and large scores need no second algorithm.
All arithmetic is in the scores' own precision. Each step is shifted back towards 0 to make that enough.

The innermost loops are written with `while`, because Numba's `range` doubles their instructions on a GPU.
"""

import math
from typing import Any

from minicrf.backends.cuda.device import SIMULATED, cuda, kernel, subroutine
from minicrf.util.arrays import Array

SHARED_BYTES = 48_000  # in float32, four matrices for K up to 54. More are read through the cache.
_WARP = 32


@kernel
def forward(
    emissions: Array,
    transitions: Array,  # flat
    changes: Array,
    bounds: Array,
    alpha: Array,  # (T, K) to be filled
    reached: Array,  # (T, K) to be filled
    scores: Array,  # (B, 2) to become each log-partition, as a sum and its rounding error
) -> None:
    """The forward algorithm. The log-partition is the sum of the shifts, plus the last step's logsumexp.

    reached[t, j] = logsumexp over i of (alpha[t, i] + G[i, j])
    alpha[t + 1, j] = reached[t, j] - max(alpha[t]) + emissions[t + 1, j]
    """
    real, K = emissions.dtype.type, emissions.shape[1]
    start, last = bounds[cuda.blockIdx.x], bounds[cuda.blockIdx.x + 1] - 1
    shared = cuda.shared.array(_capacity(transitions), transitions.dtype)
    matrices = _in_shared_memory(transitions, shared)
    for j in range(cuda.threadIdx.x, K, cuda.blockDim.x):
        alpha[start, j] = emissions[start, j]
    cuda.syncthreads()

    total = real(0), real(0)
    for t in range(start, last):
        before, shift = alpha[t], real(0)
        for j in range(cuda.threadIdx.x, K, cuda.blockDim.x):
            into_j, emission = matrices[changes[t] * K * K + j :: K], emissions[t + 1, j]
            shift, top, _ = _maxima(real, before, into_j)
            top, terms, i = _finite(real, top), real(0), 0
            while i < K:
                terms += math.exp(before[i] + into_j[i] - top)
                i += 1
            arriving = top + _log(real, terms)
            reached[t, j], alpha[t + 1, j] = _finite(real, arriving), arriving - shift + emission
        total = _add(real, total, shift)
        cuda.syncthreads()

    if cuda.threadIdx.x == 0:
        top, terms = _top_and_terms(real, alpha[last])
        total = _add(real, _add(real, total, top), _log(real, terms))
        scores[cuda.blockIdx.x, 0], scores[cuda.blockIdx.x, 1] = total


@kernel
def backward(
    transposed: Array,  # flat, [change, next, previous], so that neighbouring threads read neighbours
    changes: Array,
    bounds: Array,
    alpha: Array,
    reached: Array,
    marginals: Array,  # (T, K) to be filled
) -> None:
    """The marginals, from the last step, where they are alpha normalised, back to the first.

    P(y^t = i | y^(t+1) = j) = exp(alpha[t, i] + G[i, j] - reached[t, j])
    marginals[t, i] = sum over j of that times marginals[t + 1, j]
    """
    real, K = alpha.dtype.type, alpha.shape[1]
    start, last = bounds[cuda.blockIdx.x], bounds[cuda.blockIdx.x + 1] - 1
    shared = cuda.shared.array(_capacity(transposed), transposed.dtype)
    matrices = _in_shared_memory(transposed, shared)
    top, terms = _top_and_terms(real, alpha[last])
    for i in range(cuda.threadIdx.x, K, cuda.blockDim.x):
        marginals[last, i] = math.exp(alpha[last, i] - top) / terms
    cuda.syncthreads()

    for t in range(last - 1, start - 1, -1):
        after, onward = marginals[t + 1], reached[t]
        for i in range(cuda.threadIdx.x, K, cuda.blockDim.x):
            from_i, own = matrices[changes[t] * K * K + i :: K], alpha[t, i]
            total_i, whole, j = real(0), real(0), 0
            while j < K:
                total_i += math.exp(own + from_i[j] - onward[j]) * after[j]
                whole += after[j]
                j += 1
            marginals[t, i] = total_i / whole  # `whole` is about 1: dividing stops rounding errors growing
        cuda.syncthreads()


@kernel
def expected_counts(
    transitions: Array,
    changes: Array,
    bounds: Array,
    alpha: Array,
    reached: Array,
    marginals: Array,
    weights: Array,  # (B,)
    d_emissions: Array,  # (T, K) to be filled
    counts: Array,  # (B, C, K, K) to be filled
) -> None:
    """The terms of `backward`, summed over time. With no barriers, a conversation can use many blocks."""
    s, K = cuda.blockIdx.x, alpha.shape[1]
    start, stop = bounds[s], bounds[s + 1]
    thread, threads = cuda.blockIdx.y * cuda.blockDim.x + cuda.threadIdx.x, cuda.gridDim.y * cuda.blockDim.x
    for item in range(thread, transitions.size, threads):
        change, i, j = item // (K * K), item // K % K, item % K
        score, count = transitions[change, i, j], alpha.dtype.type(0)
        for t in range(start, stop - 1):
            if changes[t] == change:
                count += math.exp(alpha[t, i] + score - reached[t, j]) * marginals[t + 1, j]
        counts[s, change, i, j] = weights[s] * count
    for item in range(start * K + thread, stop * K, threads):
        d_emissions[item // K, item % K] = weights[s] * marginals[item // K, item % K]


@kernel
def viterbi(
    emissions: Array,
    transitions: Array,  # flat
    changes: Array,
    bounds: Array,
    best: Array,  # (T, K) scratch space
    came_from: Array,  # (T, K) scratch space
    path: Array,  # (T,) to be filled
) -> None:
    """`forward` with max in place of logsumexp. Then one thread walks back."""
    real, K = emissions.dtype.type, emissions.shape[1]
    start, last = bounds[cuda.blockIdx.x], bounds[cuda.blockIdx.x + 1] - 1
    shared = cuda.shared.array(_capacity(transitions), transitions.dtype)
    matrices = _in_shared_memory(transitions, shared)
    for j in range(cuda.threadIdx.x, K, cuda.blockDim.x):
        best[start, j] = emissions[start, j]
    cuda.syncthreads()

    for t in range(start, last):
        for j in range(cuda.threadIdx.x, K, cuda.blockDim.x):
            into_j, emission = matrices[changes[t] * K * K + j :: K], emissions[t + 1, j]
            shift, top, winner = _maxima(real, best[t], into_j)
            best[t + 1, j], came_from[t, j] = top - shift + emission, winner
        cuda.syncthreads()

    if cuda.threadIdx.x == 0:
        label = 0
        for j in range(K):
            if best[last, j] > best[last, label]:
                label = j
        path[last] = label
        for t in range(last - 1, start - 1, -1):
            path[t] = label = came_from[t, label]


@kernel
def path_scores(
    emissions: Array, transitions: Array, changes: Array, bounds: Array, labels: Array, scores: Array
) -> None:
    """Eq. 2, as a sum and its rounding error. A block is at most a warp, whose threads share the steps."""
    real, s = emissions.dtype.type, cuda.blockIdx.x
    parts = cuda.shared.array((_WARP, 2), emissions.dtype)
    total = real(0), real(0)
    for t in range(bounds[s] + cuda.threadIdx.x, bounds[s + 1], cuda.blockDim.x):
        total = _add(real, total, emissions[t, labels[t]])
        if t + 1 < bounds[s + 1]:
            total = _add(real, total, transitions[changes[t], labels[t], labels[t + 1]])
    parts[cuda.threadIdx.x, 0], parts[cuda.threadIdx.x, 1] = total
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        for other in range(1, cuda.blockDim.x):
            total = _add(real, _add(real, total, parts[other, 0]), parts[other, 1])
        scores[s, 0], scores[s, 1] = total


@kernel
def count_paths(
    changes: Array, bounds: Array, labels: Array, weights: Array, d_emissions: Array, d_transitions: Array
) -> None:
    """Add each conversation's weight at every score on its path."""
    s = cuda.blockIdx.x
    for t in range(bounds[s] + cuda.threadIdx.x, bounds[s + 1], cuda.blockDim.x):
        d_emissions[t, labels[t]] += weights[s]
        if t + 1 < bounds[s + 1]:
            cuda.atomic.add(d_transitions, (changes[t], labels[t], labels[t + 1]), weights[s])


def _capacity(scores: Array) -> int:
    """How many numbers of this type go in shared memory."""
    return SHARED_BYTES // scores.dtype.itemsize


if not SIMULATED:  # the compiler needs that as a constant
    from numba.cuda.extending import overload

    @overload(_capacity, strict=False)
    def _constant_capacity(scores: Any) -> Any:
        count = SHARED_BYTES * 8 // scores.dtype.bitwidth
        return lambda scores: count


@subroutine
def _in_shared_memory(matrices: Array, shared: Array) -> Array:
    """Copy the matrices to `shared`, ready after the next barrier. If too large, return them as they are."""
    if len(matrices) > len(shared):
        return matrices
    for item in range(cuda.threadIdx.x, len(matrices), cuda.blockDim.x):
        shared[item] = matrices[item]
    return shared


@subroutine
def _maxima(real: Any, before: Array, into_j: Array) -> tuple[Any, Any, int]:
    """max(before), which is the step's shift; max(before + into_j); and the lowest i that gives it."""
    shift, top, winner, i = real(-math.inf), real(-math.inf), 0, 0
    while i < len(before):
        shift, score = max(shift, before[i]), before[i] + into_j[i]
        if score > top:
            top, winner = score, i
        i += 1
    return _finite(real, shift), top, winner


@subroutine
def _log(real: Any, x: Any) -> Any:
    """log(x), or -inf for 0, on which the simulator would raise an error."""
    return real(math.log(x) if x > real(0) else real(-math.inf))


@subroutine
def _finite(real: Any, shift: Any) -> Any:
    """`shift`, or 0 if it is -inf. Subtracting -inf from a score of -inf would give NaN."""
    return shift if shift > real(-math.inf) else real(0)


@subroutine
def _top_and_terms(real: Any, scores: Array) -> tuple[Any, Any]:
    """logsumexp(scores) is top + log(terms)."""
    top, terms = real(-math.inf), real(0)
    for j in range(len(scores)):
        top = max(top, scores[j])
    top = _finite(real, top)
    for j in range(len(scores)):
        terms += math.exp(scores[j] - top)
    return top, terms


@subroutine
def _add(real: Any, total: tuple[Any, Any], term: Any) -> tuple[Any, Any]:
    """Add to a (sum, rounding error) pair, by Knuth's two-sum. The pair has twice the precision."""
    old, error = total
    new = old + term
    if new == real(-math.inf):
        return new, real(0)
    arrived = new - old
    return new, error + ((old - (new - arrived)) + (term - arrived))
