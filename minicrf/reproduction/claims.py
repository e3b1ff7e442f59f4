"""The paper's claims as numbers, and the rules that turn each one's interval into a verdict."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minicrf.evaluation import intervals
from minicrf.evaluation.intervals import Estimate
from minicrf.reproduction.paper import FIGURE_4_LABELS, RECALL_GAINS, TABLE_2
from minicrf.reproduction.paper import lead as paper_lead
from minicrf.reproduction.rows import Row, Rows, mean_difference, recall_difference, shared_seeds
from minicrf.util.arrays import Array

HOLDS, FAILS, OPEN, TOO_FEW = "holds", "does not hold", "not settled", "not enough runs"
TOO_RARE = "too rare to tell"
MARGIN = 0.5  # points within which two models "match": half of the paper's main effect

Rule = Callable[[float, float], str]  # gives a verdict, from the two ends of an interval
Claim = tuple[str, str, str, Rule]  # its words, the two rows that it compares, and its rule


def above_zero(low: float, high: float) -> str:
    if low > 0:
        return HOLDS
    return FAILS if high < 0 else OPEN


def below_zero(low: float, high: float) -> str:
    return above_zero(-high, -low)


def about_a_point(low: float, high: float) -> str:
    if low <= 0:
        return FAILS if high < 1 else OPEN
    if low <= 1 <= high:
        return HOLDS
    return f"holds in part: the lead is {'under' if high < 1 else 'over'} a point"


def no_help(low: float, high: float) -> str:
    if low > 0:
        return FAILS
    return HOLDS if high < MARGIN else OPEN


def matches(low: float, high: float) -> str:
    if low > -MARGIN and high < MARGIN:
        return HOLDS
    return FAILS if low > MARGIN or high < -MARGIN else OPEN


def verdict(estimate: Estimate | None, rule: Rule) -> str:
    return rule(*estimate.interval) if estimate and estimate.interval else TOO_FEW


class Comparison(NamedTuple):
    """A claim that is about the accuracy of one row minus that of another, in points.

    A side that names several rows, as in "c, c1, c2", stands for their mean.
    """

    claim: str
    first: str
    second: str
    paper: float | None
    seeds: int
    test: Estimate | None
    validation: Estimate | None
    verdict: str


def comparisons(rows: Rows) -> Iterator[Comparison]:
    """The claims of sections 7 and 9."""
    rivals = [name for name in TABLE_2 if name != "ensemble" and rows[name]]
    rival = max(rivals, key=lambda name: np.mean([run.accuracy for run in rows[name].values()]), default="a")
    claims: list[Claim] = [
        ("a beats b by about a point", "a", "b", about_a_point),
        ("Speaker change helps more in the CRF than as an input", "a", "b2", above_zero),
        ("The same, against identity as input", "a", "b1", above_zero),
        ("The same, against the paper's best softmax", "a", "c2", above_zero),
        ("The ensemble is best: it beats a", "ensemble", "a", above_zero),
        ("The same, with members of different seeds", "ensemble (crossed)", "a", above_zero),
        ("The same, against our best single model", "ensemble", rival, above_zero),
        ("Joint training does not help", "joint", "a", no_help),
        ("Softmax matches the vanilla CRF", "c", "b", matches),
        ("The same, with identity as input", "c1", "b1", matches),
        ("The same, with change as input", "c2", "b2", matches),
        ("The same, over all three", "c, c1, c2", "b, b1, b2", matches),
        ("Speaker change as input helps the vanilla CRF", "b2", "b", above_zero),
        ("So does identity", "b1", "b", above_zero),
        ("Speaker change as input does not help a", "a2", "a", no_help),
        ("Nor does identity", "a1", "a", no_help),
        ("Change is a better input than identity", "a2, b2, c2", "a1, b1, c1", above_zero),
        ("A BiLSTM encoder does not help", "a (bilstm)", "a", no_help),
        ("Self-attention does not help", "a (attention)", "a", no_help),
    ]
    return _compare(rows, claims)


def about_last_layers(rows: Rows) -> Iterator[Comparison]:
    """The claims about a, b and c, which differ only in their last layer."""
    claims: list[Claim] = [
        ("a beats b by about a point", "a", "b", about_a_point),
        ("a beats the softmax", "a", "c", above_zero),
        ("Softmax matches the vanilla CRF", "c", "b", matches),
    ]
    return _compare(rows, claims)


def _compare(rows: Rows, claims: list[Claim]) -> Iterator[Comparison]:
    compared = set()
    for claim, first, second, rule in claims:
        if (first, second) in compared:  # when the best single model is a
            continue
        compared.add((first, second))
        firsts, seconds = ([rows[name] for name in side.split(", ")] for side in (first, second))
        test, in_paper = mean_difference(firsts, seconds), paper_lead(first, second)
        yield Comparison(
            claim,
            first,
            second,
            paper=None if np.isnan(in_paper) else in_paper,
            seeds=len(shared_seeds(*firsts, *seconds)),
            test=test,
            validation=mean_difference(firsts, seconds, validation=True),
            verdict=verdict(test, rule),
        )


class RecallGain(NamedTuple):
    """A claim that a finds more, or fewer, of one label's utterances than b does, in points."""

    label: str
    utterances: int | None  # in the test split; unknown without runs
    paper: float
    test: Estimate | None
    verdict: str


def recall_gains(rows: Rows) -> Iterator[RecallGain]:
    """The claims of section 7 and Appendix A. Each holds if our gain has the same sign as the paper's."""
    for label, in_paper in RECALL_GAINS.items():
        if not shared_seeds(rows["a"], rows["b"]):
            yield RecallGain(label, None, in_paper, None, TOO_FEW)
            continue
        test, sizes = recall_difference(rows["a"], rows["b"], label)
        rule = above_zero if in_paper > 0 else below_zero
        found = TOO_RARE if len(sizes) < intervals.FEWEST_CONVERSATIONS else verdict(test, rule)
        yield RecallGain(label, int(sizes.sum()), in_paper, test, found)


class Pattern(NamedTuple):
    """One statement of section 8, about the scores in a model's two matrices."""

    number: int
    statement: str
    lead: Estimate | None
    verdict: str


def lead(G: Array, labels: Sequence[str], previous: str, following: str | None = None) -> float:
    """How far, in the rows `previous` of G, the columns `following` outscore the rest of Figure 4's.

    With no `following`, each row's own label is meant.
    """
    leads = []
    for label in previous.split():
        scores = G[labels.index(label), [labels.index(each) for each in FIGURE_4_LABELS]]
        named = np.isin(FIGURE_4_LABELS, (following or label).split())
        leads.append(scores[named].mean() - scores[~named].mean())
    return float(np.mean(leads))


def patterns(row: Row) -> Iterator[Pattern]:
    """Each statement in the five patterns. These depend on no test sample, and so vary only with the seed."""
    runs, twelve = list(row.values()), " ".join(FIGURE_4_LABELS)

    def same(previous: str, following: str | None = None) -> Array:
        return np.array([lead(run.transitions[0], run.labels, previous, following) for run in runs])

    def changed(previous: str, following: str | None = None) -> Array:
        return np.array([lead(run.transitions[1], run.labels, previous, following) for run in runs])

    statements = [
        (1, "Same speaker: a label carries over", same(twelve), above_zero),
        (1, "Speaker changed: it does not (a lead below 0)", changed(twelve), below_zero),
        (2, "Speaker changed: qw → sd, sv, no", changed("qw", "sd sv no"), above_zero),
        (2, "Same speaker: qw → qy, qrr", same("qw", "qy qrr"), above_zero),
        (2, "Same speaker: qw → bk, b", same("qw", "bk b"), above_zero),
        (3, "Speaker changed: sv → aa, ar", changed("sv", "aa ar"), above_zero),
        (3, "That lead, less the same for sd", changed("sv", "aa ar") - changed("sd", "aa ar"), above_zero),
        (4, "Speaker changed: qy → ny, nn, no", changed("qy", "ny nn no"), above_zero),
        (4, "Same speaker: qy → qw, qrr", same("qy", "qw qrr"), above_zero),
        (5, "Speaker changed: ny, nn, no → bk, b", changed("ny nn no", "bk b"), above_zero),
        (5, "Same speaker: ny, nn, no → themselves", same("ny nn no"), above_zero),
        (5, "Same speaker: ny, nn, no → sd, sv", same("ny nn no", "sd sv"), above_zero),
    ]
    for number, statement, leads, rule in statements:
        estimate = intervals.over_seeds(leads) if runs else None
        yield Pattern(number, statement, estimate, verdict(estimate, rule))
