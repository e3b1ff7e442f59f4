"""The talk and the targets that links are learnt from."""

from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from minicrf.app.tagging.components.links import IGNORED, NEEDS_NONE
from minicrf.rebuild.links import talk, training
from minicrf.rebuild.links.talk import Line

ASKED = [
    Line(0, "A", "Where is the key?", "qw", True),
    Line(1, "B", "In the shed.", "sd", False, frozenset({0})),
    Line(2, "A", "Really?", "bh", False),
    Line(3, "A", "Is it locked?", "qy", True),
    Line(4, "B", "We should paint it.", "ad", None),
]


def outcomes(lines):
    return [np.flatnonzero(row).tolist() for row in training.allowed_outcomes(lines)]


def test_the_labels_allow_a_reply_or_one_or_both_sorts_of_none():
    assert outcomes(ASKED) == [[0], [NEEDS_NONE], [NEEDS_NONE], [IGNORED], [IGNORED, NEEDS_NONE]]


def test_a_reply_out_of_reach_teaches_nothing():
    filler = [Line(("x", n), "A", "So.", "sd", False) for n in range(training.WINDOW)]
    assert outcomes([ASKED[0], *filler, ASKED[1]])[0] == []


@pytest.mark.parametrize("seed", range(5))
def test_made_cases_lose_delay_or_keep_the_reply(seed):
    other = [line._replace(key=("o", line.key), replies_to=frozenset()) for line in ASKED]
    rng, again = Random(seed), Line("br", "C", "Pardon?", "br", True)
    assert outcomes(talk.answer_cut_out(ASKED, rng))[0] == [IGNORED]
    assert outcomes(talk.subject_changed(ASKED, other, rng))[0] == [IGNORED]
    assert outcomes(talk.delayed(ASKED, [again], rng))[:3] == [[2], [0], [0]]
    mixed = talk.interleaved(ASKED, other, rng)
    assert [(mixed[i].key, mixed[j].key) for i, j in talk.exchanges(mixed)] == [(0, 1)]


def test_the_loss_sums_the_probabilities_of_the_allowed_outcomes():
    rng = np.random.default_rng(0)
    scores, allowed = rng.normal(size=(4, 14)), rng.random((4, 14)) < 0.5
    expected = -np.log((softmax(scores, axis=1) * allowed).sum(axis=1))
    assert training.loss(scores, allowed) == pytest.approx(expected)
