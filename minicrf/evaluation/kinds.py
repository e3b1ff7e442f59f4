"""F1 for the everyday kinds of act (question, request, yes, ...), on a corpus of any scheme.

An utterance is of a kind if every act that its label may stand for is, and is not if none is. Any other
utterance is left out of that kind's score. The kinds and the sets of acts are in `minicrf/schemes/*.tsv`.
A model's answer is its `kinds`, if it gives them, and otherwise the kind of its act.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minicrf.conversation import Tagged
from minicrf.corpora.act_sets import Mapped
from minicrf.evaluation.intervals import Estimate, bootstrap
from minicrf.evaluation.metrics import calibration_error, share
from minicrf.schemes.tables import KINDS
from minicrf.util.arrays import Array, Indices

FEWEST_UTTERANCES = 10  # of a kind, for it to be scored


class Counts(NamedTuple):
    """Utterances by kind and conversation, each (kinds, B)."""

    true: Indices
    predicted: Indices
    right: Indices  # both true and predicted
    left_out: Indices

    def scored(self) -> Array:
        """Whether each kind has enough utterances, (kinds,)."""
        return self.true.sum(axis=1) >= FEWEST_UTTERANCES


def count(truth: Mapped, tagged: Iterable[Sequence[Tagged]]) -> Counts:
    """The counts for `tagged` against the `truth`, in each conversation that has a label."""
    columns = []
    for true, settled, results in _labelled(truth, tagged):
        predicted = settled & np.array(list(map(_found, results)))
        columns.append(np.sum([true, predicted, true & predicted, ~settled], axis=1))
    return Counts(*np.stack(columns, axis=-1))


def calibration_errors(truth: Mapped, tagged: Iterable[Sequence[Tagged]]) -> dict[str, float]:
    """The expected calibration error of each kind's probability, for a model that gives kinds."""
    parts = [
        (true, settled, np.array([_probabilities(result.kind_probabilities or {}) for result in results]))
        for true, settled, results in _labelled(truth, tagged)
    ]
    true, settled, p = (np.concatenate(each).T for each in zip(*parts, strict=True))  # each (kinds, T)
    return {
        kind: calibration_error(p[k, settled[k]], true[k, settled[k]])
        for k, kind in enumerate(KINDS)
        if true[k].sum() >= FEWEST_UTTERANCES
    }


def _labelled(
    truth: Mapped, tagged: Iterable[Sequence[Tagged]]
) -> Iterator[tuple[Array, Array, list[Tagged]]]:
    """Each conversation's labelled utterances: which kinds are true and which settled, and their results."""
    inside = {label: [acts <= kind for kind in KINDS.values()] for label, acts in truth.act_sets.items()}
    outside = {label: [not acts & kind for kind in KINDS.values()] for label, acts in truth.act_sets.items()}
    for conversation, results in zip(truth.conversations, tagged, strict=True):
        if rows := [(u.label, r) for u, r in zip(conversation, results, strict=True) if u.label and r.act]:
            true = np.array([inside[label] for label, _ in rows])  # (T, kinds)
            yield true, true | np.array([outside[label] for label, _ in rows]), [result for _, result in rows]


def _probabilities(own: Mapping[str, float]) -> list[float]:
    either = 1 - (1 - own["request"]) * (1 - own["offer"])
    return [either if kind == "request" else own[kind] for kind in KINDS]


def _found(result: Tagged) -> list[bool]:
    if result.kinds is None:
        return [result.act in acts for acts in KINDS.values()]
    found = {"request" if kind == "offer" else kind for kind in result.kinds}
    return [kind in found for kind in KINDS]


def summary(counts: Counts) -> dict[str, Any]:
    """Each kind's scores, and their mean F1, as `minicrf evaluate --json` prints them."""
    result: dict[str, Any] = {"scores": {}, "not_scored": {}}
    for kind, scored, *totals in zip(KINDS, counts.scored(), *np.sum(counts, axis=-1).tolist(), strict=True):
        true, predicted, right, left_out = totals
        if scored:
            result["scores"][kind] = {
                "utterances": true,
                "predicted": predicted,
                "left_out": left_out,
                "precision": right / max(predicted, 1),
                "recall": right / true,
                "f1": 2 * right / (true + predicted),
            }
        else:
            result["not_scored"][kind] = true
    mean = bootstrap(_f1, *_terms(counts))[-1] if result["scores"] else (None, None)
    return result | {"mean_f1": mean[0], "mean_f1_interval": mean[1]}


def comparison(first: Counts, second: Counts) -> dict[str, Any]:
    """The second run's F1, and the first's minus that: for each scored kind, and for their mean."""

    def lead(*terms: Array, axis: int = -1) -> Array:
        return _f1(*terms[:2]) - _f1(*terms[2:])

    def entry(f1: float, difference: Estimate) -> dict[str, Any]:
        return {"f1": float(f1), "difference": difference.value, "difference_interval": difference.interval}

    names = [kind for kind, scored in zip(KINDS, first.scored(), strict=True) if scored]
    if not names:
        return {}
    leads = bootstrap(lead, *_terms(first), *_terms(second))
    return dict(zip([*names, "mean"], map(entry, _f1(*_terms(second)), leads), strict=True))


def _terms(counts: Counts) -> tuple[Array, Array]:
    """The numerator and denominator of F1, for each scored kind and conversation."""
    return 2 * counts.right[counts.scored()], (counts.true + counts.predicted)[counts.scored()]


def _f1(numerators: Array, denominators: Array, axis: int = -1) -> Array:
    """Each kind's F1 over all the conversations, which are the last axis, and then their mean."""
    f1 = share(numerators.sum(axis), denominators.sum(axis))
    return np.concatenate([f1, f1.mean(axis=0, keepdims=True)])
