"""Scores for reply links: finding the utterances that got no reply, and the right reply to the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minicrf.evaluation.intervals import bootstrap
from minicrf.evaluation.metrics import calibration_error, share
from minicrf.util.arrays import Array


class Link(NamedTuple):
    """A question, request or offer: the replies that people marked, and the one that was predicted."""

    replies: frozenset[int]
    answer: int | None
    confidence: float | None = None

    @property
    def is_right(self) -> bool:
        """Whether the answer is any of the replies, or there is rightly none."""
        return self.answer in self.replies if self.replies else self.answer is None


def summary(conversations: Sequence[Sequence[Link]]) -> dict[str, Any]:
    """The scores of these links, of which there is at least one. Intervals draw whole conversations."""
    answered = [[link for link in each if link.replies] for each in conversations if each]
    right = np.array([sum(link.is_right for link in each) for each in answered])
    (right_answer,) = bootstrap(_ratio, right, np.array(list(map(len, answered))))
    rated = [(link.confidence, link.is_right) for each in conversations for link in each]
    rated = [pair for pair in rated if pair[0] is not None]
    return {
        "unanswered": detection(
            [[(not x.replies, x.answer is None) for x in each] for each in conversations]
        ),
        "right_answer": right_answer.value,
        "right_answer_interval": right_answer.interval,
        "calibration_error": calibration_error(*np.array(rated).T) if rated else None,
    }


def detection(conversations: Sequence[Sequence[tuple[bool, bool]]]) -> dict[str, Any]:
    """How well something is found. Each item says whether it is truly so, and whether it was predicted."""
    items = [np.array(each) for each in conversations if each]
    true, predicted, right = np.array([[*each.sum(axis=0), each.all(axis=1).sum()] for each in items]).T
    (f1,) = bootstrap(_ratio, 2 * right, true + predicted)
    return {
        "utterances": int(true.sum()),
        "predicted": int(predicted.sum()),
        "precision": float(_ratio(right, predicted)),
        "recall": float(_ratio(right, true)),
        "f1": f1.value,
        "f1_interval": f1.interval,
    }


def _ratio(part: Array, whole: Array, axis: int = -1) -> Array:
    return share(part.sum(axis), whole.sum(axis))
