"""Choosing a head's settings by macro-F1, and calibrating it, on scores from cross-validation.

A balanced regression gives scores as if all labels were equally common. That is right for choosing a label
and wrong for its confidence. So the model keeps true probabilities, and a `leaning` toward rare labels.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from autograd import value_and_grad
from scipy.optimize import minimize
from scipy.special import softmax

from minicrf import crf
from minicrf.adaptation.examples import Examples
from minicrf.arrays import Array, Indices
from minicrf.conversation import SAME_SPEAKER
from minicrf.training.loop import macro_f1

Setting = TypeVar("Setting")

ENOUGH_PAIRS = 200  # of labelled neighbours, to try transition scores
_FAR = 12  # a score further below the best counts as this far: its label may have been missing from a fold
_PENALTY = 2.0  # on the squares of the transition scores


def best(settings: Sequence[Setting], predict: Callable[[Setting], Indices], true: Indices) -> Setting:
    """The first setting, unless another's macro-F1 leads it by more than these few labels could by luck."""
    scores = np.array([macro_f1(true, predict(setting)) for setting in settings])
    scores[0] += 0.3 / np.sqrt(len(true))
    return settings[int(scores.argmax())]


def calibration(scores: Array, labels: Indices, log_prior: Array) -> tuple[float, float]:
    """a and b, such that softmax(a * scores + b * log_prior) has the least Brier score. Both start near 1."""
    wanted = np.eye(len(log_prior))[labels]

    def cost(x: Array) -> float:
        p = softmax(np.exp(x[0]) * scores + x[1] * log_prior, axis=1)
        return float(np.sum((p - wanted) ** 2) + 0.5 * (x[0] - 0.4) ** 2 + 0.5 * (x[1] - 0.7) ** 2)

    log_a, b = minimize(cost, [0.4, 0.7], method="L-BFGS-B", bounds=[(-1.5, 2), (0, 2)]).x
    return float(np.exp(log_a)), float(b)


class Chain(NamedTuple):
    """A CRF above the head: its emissions are `scale` times the head's, plus `shift` (K,)."""

    scale: float
    shift: Array
    G: Array  # (2, K, K), as in Eq. 6

    @classmethod
    def none(cls, K: int) -> "Chain":
        return cls(1.0, np.zeros(K), np.zeros((2, K, K)))

    def marginals(self, h: Array, examples: Examples, rows: Indices) -> Array:
        changes, lengths = _runs(examples, rows)
        return crf.marginals(self.scale * h[rows] + self.shift, self.G, changes, lengths=lengths)


def neighbours(examples: Examples, rows: Indices) -> Array:
    """Whether each of these examples is followed at once by the next, (len(rows) - 1,)."""
    return (np.diff(examples.conversations[rows]) == 0) & (np.diff(examples.places[rows]) == 1)


def _runs(examples: Examples, rows: Indices) -> tuple[Indices, Indices]:
    """The CRF's changes and lengths, for runs of neighbours."""
    lengths = np.diff([0, *np.flatnonzero(~neighbours(examples, rows)) + 1, len(rows)])
    return (examples.changes[rows][1:] != SAME_SPEAKER).astype(np.int64), lengths


def fit_chain(h: Array, examples: Examples, rows: Indices) -> Chain:
    """The chain that minimises Eq. 5 on these examples, whose emissions `h` (N, K) stay as they are."""
    K, (changes, lengths) = h.shape[1], _runs(examples, rows)
    floored = np.maximum(h[rows] - h[rows].max(axis=1, keepdims=True), -_FAR).astype(np.float64)

    def chain_of(x: Array) -> Chain:
        return Chain(1 + x[0], x[1 : K + 1], x[K + 1 :].reshape(2, K, K))

    def loss(x: Array) -> Array:
        scale, shift, G = chain_of(x)
        fits = crf.log_likelihood(scale * floored + shift, G, changes, examples.labels[rows], lengths=lengths)
        return _PENALTY * (x**2).sum() - fits.sum()

    bounds = [(-0.8, 2), *[(None, None)] * (K + 2 * K * K)]
    options = {"maxiter": 40, "ftol": 1e-5}
    found = minimize(value_and_grad(loss), np.zeros(len(bounds)), jac=True, bounds=bounds, options=options)
    return chain_of(found.x)
