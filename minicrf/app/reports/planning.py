"""How many rows must be checked for the precision that a user wants.

An interval's squared margin has two parts. That of the conversations stays however many rows are checked.
That of the check falls as 1/n - 1/N, for n of a condition's N utterances.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minicrf.app.reports import comparisons, correction, statistics
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS
from minicrf.app.reports.talk import Talk, tally
from minicrf.util.arrays import Array
from minicrf.util.messages import counted, points

MARGIN = 0.05  # the precision that is aimed at, unless the user names another
NEARLY = 1.25  # Where that is out of reach, the aim is this times the margin of checking every row.


class Outlook(NamedTuple):
    """How the margins of the groups' differences, or shares, depend on the number of checked rows."""

    of_talk: Array  # (groups,) the squared margin if every row were checked
    of_check: Array  # (groups,) what is added to that, times the sum of the sides' 1/n - 1/N
    sizes: Array  # each side's utterances
    checked: Array  # and how many of them have been checked

    def margin(self, more: int) -> float:
        """The widest margin, with that many more rows checked on each side."""
        return float(
            np.sqrt(np.max(self.of_talk + self.of_check * _unchecked(self.checked + more, self.sizes)))
        )


def _unchecked(n: Array, sizes: Array) -> float:
    return float(np.sum(np.maximum(1 / n - 1 / sizes, 0)))


def advice(talk: Talk, sample: Sample | None, wanted: float) -> str:
    """A sentence or two on the rows that a margin of `wanted`, such as 0.05, would take."""
    sides: list[tuple[Array, ...]] = [pair[2:] for pair in comparisons.sides(talk)]
    sides = sides or [(talk.counted,)]
    measured = [each for own in sides for each in _measured(talk, sample, own)] if sample else []
    outlooks = measured or [_guessed(talk, own) for own in sides]
    what = "differences" if len(sides[0]) > 1 else "shares"
    rows = f"for each {talk.by}" if len(sides[0]) > 1 else "in all"
    most = max(int(np.max(each.sizes - each.checked)) for each in outlooks)

    def margin(more: int) -> float:
        return max(each.margin(more) for each in outlooks)

    is_in_reach = margin(most) <= wanted
    goal = wanted if is_in_reach else NEARLY * margin(most)
    now = f"The {what} are now within about ±{points(margin(0))} points. " if measured else ""
    limit = "" if is_in_reach else f"±{100 * wanted:g} points would take more {talk.unit}s. "
    if measured and margin(0) <= goal:
        return f"{now}{limit}{'No more rows are needed.' if is_in_reach else 'More rows would add little.'}"
    needed = min(
        bisect_left(range(0, most + 10, 10), True, lo=1, key=lambda more: margin(more) <= goal) * 10, most
    )
    amount, guess = (
        counted(needed, "more row" if measured else "row"),
        "" if measured else ", or fewer if the model is good",
    )
    return f"{now}{limit}For ±{points(goal)} points, check about {amount} {rows}{guess}."


def _of_talk(hits: list[Array], sizes: list[Array]) -> Array:
    """The squared margins that the conversations alone give. With too few, they are taken as they are."""
    if min(map(np.count_nonzero, sizes)) < FEWEST_CONVERSATIONS:
        return np.zeros(len(hits[0]))
    if hits[1:]:
        variance, freedom = statistics.variance_of_difference(hits[0], sizes[0], hits[1], sizes[1])
    else:
        variance, freedom = statistics.variance_of_share(hits[0], sizes[0])
    return variance * statistics.quantile(freedom) ** 2


def _guessed(talk: Talk, sides: tuple[Array, ...]) -> Outlook:
    """Before any row is checked: as if the tags' shares were right, but the tags of no help."""
    hits = [tally(talk.group, talk.sample, where=each) for each in sides]
    sizes = [each.sum(axis=0) for each in hits]
    shares = np.array([each.sum(axis=1) / each.sum() for each in hits])
    of_check = statistics.quantile(np.inf) ** 2 * np.mean(shares * (1 - shares), axis=0)
    return Outlook(_of_talk(hits, sizes), of_check, np.sum(sizes, axis=1), np.zeros(len(sides)))


def _measured(talk: Talk, sample: Sample, wheres: tuple[Array, ...]) -> Iterator[Outlook]:
    """From the intervals that the sample gives, if it gives any."""
    sides = [side for where in wheres if (side := sample.side(talk, where))]
    if len(sides) < len(wheres):
        return
    of_talk = _of_talk([each.predicted for each in sides], [each.sizes for each in sides])
    margins = correction.margin(*sides)
    if of_talk.any():
        low, high, _ = correction.difference(*sides) if sides[1:] else correction.share(*sides)
        margins = (high - low) / 2
    sizes = np.array([each.sizes.sum() for each in sides])
    checked = np.array([each.checked for each in sides])
    is_group = [not each.act for each in sample.categories]  # or a kind
    of_check = np.maximum(margins**2 - of_talk, 0) / max(_unchecked(checked, sizes), 1e-12)
    yield Outlook(of_talk[is_group], of_check[is_group], sizes, checked)
