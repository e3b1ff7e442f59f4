"""Fitting `open`'s last layer again, so that it gives the usual act for a usual phrase.

A corpus's label allows a set of acts, and the network is free to prefer any of them: it may call every
"Uh-huh" bk, and none b. The written talk has single acts, so it can narrow the sets of the phrases in it.
"""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from autograd import grad

from minicrf import backends
from minicrf.model.model import Model
from minicrf.model.weights import Parameters
from minicrf.rebuild.kinds import heads, labels, open_model, talk
from minicrf.training.adam import Adam
from minicrf.util.arrays import Array

SIZES = {"written": None, "ami-pairs": 20_000, "persuasion": 2000}
USUAL = 0.3  # an act is usual for a phrase if it is at least this common, beside the commonest
EPOCHS, PIECES_A_STEP, LEARNING_RATE = 4, 8, 4e-3
UNCHANGED = ("sd", "sv")  # no phrase tells these two apart, so the commoner would only crowd out the other
LAST_LAYER = ("emission.", "G")  # how the names of its parameters begin


def narrowed(pieces: list[talk.Piece]) -> list[talk.Piece]:
    """The pieces, in which a phrase of the written talk keeps only its usual acts among those allowed."""

    def phrase(u: labels.Labelled) -> tuple[str, ...]:
        return tuple(re.findall("[a-z]+", u.text.lower()))

    counts: dict[tuple[str, ...], Array] = defaultdict(int)
    for conversation in labels.conversations("written", "train"):
        for u in conversation:
            counts[phrase(u)] += u.acts.astype(int)

    def usual(u: labels.Labelled) -> labels.Labelled:
        own = counts.get(phrase(u), 0) * u.acts  # (42,), and all 0 for a phrase that is not there
        return u._replace(acts=u.acts & (own >= USUAL * own.max()))

    return [list(map(usual, piece)) for piece in pieces]


def refitted(model: Model) -> Model:
    """The model after more training of its emission layer and its transitions, and of nothing else."""
    rng, backend = np.random.default_rng(3), backends.named("cpu")
    pieces = [talk.disguised(piece, rng) for piece in narrowed(talk.drawn(SIZES, "train", rng))]
    examples = [
        example._replace(targets=np.where([u.acts for u in piece], 0, -np.inf))
        for example, piece in zip(heads.examples_of(model, pieces), pieces, strict=True)
    ]
    weights = {
        name: model.parameters[name].copy() for name in model.parameters if name.startswith(LAST_LAYER)
    }
    adam = Adam.start(weights)

    def loss(weights: Parameters, step: heads.Example) -> Array:
        return open_model.loss_of_acts(weights, model, step.v, step.targets, step.batch, backend)

    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCHS)])
    for start in range(0, len(order), PIECES_A_STEP):
        step = heads.joined([examples[index] for index in order[start : start + PIECES_A_STEP]])
        gradients = grad(loss)(weights, step)
        for name in "emission.W", "emission.b":
            gradients[name][..., np.isin(model.labels, UNCHANGED)] = 0
        adam.step(weights, gradients, LEARNING_RATE * (1 - start / len(order)), backend)
    return replace(model, parameters=model.parameters | weights)
