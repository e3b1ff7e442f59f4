"""Training the `Kinds` component on a frozen network, and calibrating it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from scipy.optimize import minimize
from scipy.special import expit

from minicrf import backends
from minicrf.app.tagging.components import Kinds, kinds
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.model import decoding
from minicrf.model.batch import Batch
from minicrf.model.model import Model
from minicrf.model.weights import Parameters
from minicrf.rebuild.kinds import talk
from minicrf.schemes.kinds import KINDS
from minicrf.training.adam import Adam
from minicrf.training.tracing import Traced
from minicrf.util.arrays import Array, bounds_of

EPOCHS, PIECES_A_STEP, LEARNING_RATE, DROPOUT = 4, 16, 2e-3, 0.1
# A kind that is hard to tell has its best F1 at a threshold under a half. These are the best in
# `benchmarks.kinds`, but none goes below 0.3, at which an utterance is already likelier to lack the kind.
THRESHOLDS = dict.fromkeys(KINDS, 0.5) | {"request": 0.4, "offer": 0.3, "yes": 0.35, "no": 0.3}


class Example(NamedTuple):
    """A piece of talk as a frozen network sees it, and the kinds to learn for it."""

    batch: Batch
    u: Array  # (T, size), in float16
    v: Array  # (T, 2H), likewise
    targets: Array  # (T, 9): probabilities, or NaN for unknown


def examples_of(model: Model, pieces: Iterable[talk.Piece]) -> list[Example]:
    """Run the network over the pieces, in int8 as when it tags."""
    backend, result = backends.for_tagging("int8", True), []
    pairs = ((piece, talk.encoded(piece, model)) for piece in pieces)
    for group in decoding.in_groups(pairs, lambda pair: len(pair[1].tokens)):
        seen = Pipeline(model).activations([], Batch.join([batch for _, batch in group]), backend)
        u, v = (np.split(x.astype(np.float16), bounds_of(seen.batch.lengths)[1:-1]) for x in (seen.u, seen.v))
        for (piece, batch), own_u, own_v in zip(group, u, v, strict=True):
            result.append(Example(batch, own_u, own_v, np.array([each.kinds for each in piece])))
    return result


def joined(examples: Sequence[Example]) -> Example:
    """The examples as one, in float32."""
    batches, *arrays = zip(*examples, strict=True)
    return Example(Batch.join(batches), *(np.concatenate(each, dtype=np.float32) for each in arrays))


def logits_of(weights: Parameters, examples: Sequence[Example]) -> Array:
    """The log-odds of each kind for all the examples' utterances, (T, 9)."""
    groups = map(joined, decoding.in_groups(examples, lambda example: len(example.batch.tokens)))
    return np.concatenate([kinds.logits(weights, each.u, each.v, each.batch) for each in groups])


def first_weights(model: Model, rng: np.random.Generator) -> Parameters:
    """Untrained weights. Every kind starts out rare."""
    weights = {
        name: np.ascontiguousarray(each.draw(each.shape, rng), np.float32)
        for name, each in kinds.parameters_for(model).items()
    }
    weights["kinds/output.b"] -= 2.5
    return weights


def cross_entropy(logits: Array, targets: Array) -> Array:
    """The binary cross-entropy, summed over the targets that are known."""
    is_known = (~np.isnan(targets)).astype(np.float32)
    return anp.sum(is_known * (anp.logaddexp(np.float32(0), logits) - np.nan_to_num(targets) * logits))


def fit(model: Model, examples: Sequence[Example], epochs: int = EPOCHS) -> Parameters:
    """The weights after Adam, at a rate that falls to 0."""
    rng = np.random.default_rng(0)
    weights = first_weights(model, rng)
    adam = Adam.start(weights)

    def loss(weights: Parameters, step: Example) -> Array:
        u, v = (x * (rng.random(x.shape, np.float32) >= DROPOUT) / np.float32(1 - DROPOUT) for x in step[1:3])
        return cross_entropy(kinds.logits(weights, u, v, step.batch), step.targets)

    order = np.concatenate([rng.permutation(len(examples)) for _ in range(epochs)])
    for start in range(0, len(order), PIECES_A_STEP):
        step = joined([examples[index] for index in order[start : start + PIECES_A_STEP]])
        rate = LEARNING_RATE * (1 - start / len(order))
        adam.step(weights, grad(loss)(Traced(weights), step), rate, "cpu")
    return weights


def calibrated(weights: Parameters, valid: Sequence[Example]) -> Kinds:
    """The component, after Platt scaling: each kind's log-odds get the scale and shift that suit `valid`."""
    logits, targets = (
        logits_of(weights, valid).astype(float),
        np.concatenate([each.targets for each in valid]),
    )

    def cost_and_gradient(flat: Array) -> tuple[float, Array]:
        scale, shift = flat.reshape(2, -1)
        errors = np.nan_to_num(expit(scale * logits + shift) - targets)
        cost = cross_entropy(scale * logits + shift, targets)
        return cost, np.concatenate([(errors * logits).sum(axis=0), errors.sum(axis=0)])

    found = minimize(cost_and_gradient, np.repeat([1.0, 0.0], len(KINDS)), jac=True, method="L-BFGS-B")
    scale, shift = found.x.reshape(2, -1).astype(np.float32)
    W, b = weights["kinds/output.W"] * scale, weights["kinds/output.b"] * scale + shift
    thresholds = np.array([THRESHOLDS[kind] for kind in KINDS], np.float32)
    return Kinds(weights | {"kinds/output.W": W, "kinds/output.b": b}, thresholds)
