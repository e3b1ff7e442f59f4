"""Learning from few labels: a new top for a frozen network. `docs/codebooks.md` gives the method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minicrf.adaptation import choosing, regression, roles
from minicrf.adaptation.choosing import Chain
from minicrf.adaptation.examples import NO_CONVERSATION, Examples
from minicrf.arrays import Array, Indices
from minicrf.model.config import VARIANTS
from minicrf.model.encoders import encoder_for
from minicrf.model.encoders.words import word_parameters
from minicrf.model.model import Model
from minicrf.model.roles import Roles

FREEDOMS = (2.5, 0.8, 8.0)  # values of C, the usual one first
LEANINGS = (0.0, -0.2, 0.2)  # toward rare labels, beyond what balance gives


class Learnt(NamedTuple):
    model: Model
    settings: dict[str, Any]
    # For each example of a fold, from a head that did not learn from that fold. They are empty with no folds.
    rows: Indices
    predicted: Indices
    confidences: Array


class Task(NamedTuple):
    """What is to be learnt."""

    examples: Examples
    labels: list[str]
    roles: list[str]
    allowed: Array  # (roles, K), by the codebook

    def bans(self, learn_from: Indices) -> Roles:
        allowed = roles.learnt(
            self.allowed, self.examples.roles[learn_from], self.examples.labels[learn_from]
        )
        return Roles(self.roles, np.where(allowed, 0, -np.inf).astype(np.float32))


def learn(frozen: Model, task: Task, folds: Sequence[Indices], has_context: bool) -> Learnt:
    """A model for the task. Without `has_context`, the frozen BiLSTM is untrained, and is not used."""
    examples, K, every = task.examples, len(task.labels), np.arange(len(task.examples.labels))
    lengths = regression.LENGTHS | ({} if has_context else {"context": 0})
    design = regression.Design(examples, len(task.roles), lengths)
    log_prior = np.log(np.bincount(examples.labels, minlength=K) / len(every))
    rows = np.sort(np.concatenate([every[:0], *folds]))
    C, leaning, (a, b), chain = FREEDOMS[0], LEANINGS[0], (1.5, 0.7), Chain.none(K)
    marginals = np.zeros((0, K))
    if folds:
        true, scores = examples.labels[rows], _cross_validated(design, task, folds)
        C = choosing.best(FREEDOMS, lambda C: scores[C][rows].argmax(axis=1), true)
        leaning = choosing.best(LEANINGS, lambda x: (scores[C][rows] - x * log_prior).argmax(axis=1), true)
        a, b = choosing.calibration(scores[C][rows], true, log_prior)
    lean = -(b + a * leaning) * log_prior  # so that the choice is still that of scores - leaning * log_prior
    if folds:
        chain, marginals = _with_chain(a * scores[C] + b * log_prior, examples, folds, lean)

    weights = design.by_kind(design.fit(every, examples.labels, K, C))
    weights = {name: np.float32(chain.scale * a) * value for name, value in weights.items()}
    weights["bias"] = weights["bias"] + chain.scale * b * log_prior + chain.shift
    predicted = (marginals * np.exp(lean)).argmax(axis=1)
    settings = {"C": C, "leaning": leaning, "transitions": bool(chain.G.any())}
    model = _assembled(frozen, task, weights, chain.G, lean - lean.min())
    return Learnt(model, settings, rows, predicted, marginals[np.arange(len(rows)), predicted])


def _cross_validated(design: regression.Design, task: Task, folds: Sequence[Indices]) -> dict[float, Array]:
    """For each C, every example's scores (N, K) from a regression that did not learn from its fold."""
    labels, K = task.examples.labels, len(task.labels)
    scores = {C: np.zeros((len(labels), K)) for C in FREEDOMS}
    for fold in folds:
        rest, W = np.setdiff1d(np.arange(len(labels)), fold), None
        bans = task.bans(rest).emissions(task.examples.roles[fold]) if task.roles else 0
        for C in sorted(FREEDOMS):
            W = design.fit(rest, labels[rest], K, C, W)
            scores[C][fold] = design.scores(W, fold) + bans
    return scores


def _with_chain(h: Array, examples: Examples, folds: Sequence[Indices], lean: Array) -> tuple[Chain, Array]:
    """Transition scores, if they raise the folds' macro-F1; and the folds' marginals."""
    rows, none = np.sort(np.concatenate(folds)), Chain.none(h.shape[1])
    plain = none.marginals(h, examples, rows)
    if choosing.neighbours(examples, rows).sum() < choosing.ENOUGH_PAIRS:
        return none, plain
    chained = np.zeros(h.shape)
    for fold in folds:
        chained[fold] = choosing.fit_chain(h, examples, np.setdiff1d(rows, fold)).marginals(h, examples, fold)
    both = plain, chained[rows]
    if choosing.best([0, 1], lambda at: (both[at] * np.exp(lean)).argmax(axis=1), examples.labels[rows]):
        return choosing.fit_chain(h, examples, rows), both[1]
    return none, plain


def _assembled(frozen: Model, task: Task, weights: dict[str, Array], G: Array, leaning: Array) -> Model:
    """The frozen model's encoder and BiLSTM, under the new top."""
    variant = next(
        name for name, parts in VARIANTS.items() if parts == ("speaker", frozen.config.speaker_input)
    )
    config = replace(frozen.config, variant=variant, matrices=2, order=1, decoding="marginals")
    below = {*word_parameters(config), *encoder_for(config).parameters()}
    kept = {
        name: x for name, x in frozen.parameters.items() if name in below or name.startswith("utterances.")
    }
    top = {"emission.W": weights.pop("context"), "emission.b": weights.pop("bias"), "G0": G[0], "G1": G[1]}
    of_roles, found = weights.pop("role"), None
    if task.roles:
        found = Roles(task.roles, task.bans(np.arange(len(task.examples.labels))).scores + of_roles)
    return replace(
        frozen,
        config=config,
        labels=task.labels,
        parameters=kept | {name: np.ascontiguousarray(value, np.float32) for name, value in top.items()},
        head=weights | {"rarity": task.examples.rarity},
        leaning=leaning.astype(np.float32),
        roles=found,
    )


def folds_of(examples: Examples, count: int) -> list[Indices]:
    """The examples of each fold. Conversations are kept whole, unless there are fewer than folds."""
    rows = np.flatnonzero(examples.conversations != NO_CONVERSATION)
    whose, sizes = np.unique(examples.conversations[rows], return_counts=True)
    if len(whose) < count:
        return np.array_split(rows, count)
    totals, fold_of = np.zeros(count), np.zeros(whose.max() + 1, np.int64)
    for at in np.argsort(-sizes, kind="stable"):
        fold_of[whose[at]] = totals.argmin()
        totals[totals.argmin()] += sizes[at]
    return [rows[fold_of[examples.conversations[rows]] == fold] for fold in range(count)]
