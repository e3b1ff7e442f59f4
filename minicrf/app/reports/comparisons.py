"""Differences between conditions in the share of each kind, group and act, over their conversations."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from minicrf.app.reports import categories, correction
from minicrf.app.reports.categories import Category
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS, LEVEL, difference_of_shares, holm
from minicrf.app.reports.talk import Columns, Talk, ratio, tally
from minicrf.util.messages import counted, points

MOST_IN_PAIRS = 4  # conditions. With more, each is compared with all the others together.
MOST_COMPARED = 30  # the largest conditions
OTHERS = "(the others)"


class Comparison(NamedTuple):
    condition: str
    versus: str
    group: str | None  # None for a kind
    act: str | None  # None for a whole group
    act_name: str | None
    count: int  # type: ignore[assignment]
    share: float
    versus_count: int
    versus_share: float
    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_holm: float | None
    is_clear: bool | None
    conversations: int
    versus_conversations: int
    shared_conversations: int
    doubtful: float | None
    note: str | None  # why there is no interval
    basis: str  # "model" for its tags as they are; "checked" if a sample corrects them; or people's "labels"
    kind: str | None

    @property
    def category(self) -> Category:
        return Category(self.group, self.act, self.act_name, self.kind)

    @property
    def stands_out(self) -> bool:
        """Whether chance is an unlikely cause. In a model's tags, its errors may still be one."""
        return self.p_holm is not None and self.p_holm < 1 - LEVEL


def compare(talk: Talk, sample: Sample | None) -> list[Comparison]:
    """Every comparison. Those that have an interval are one family for Holm's correction."""
    rows = [row for each in sides(talk) for row in _between(talk, sample, *each)]
    tested = [at for at, row in enumerate(rows) if row.p is not None]
    for at, p in zip(tested, holm(np.array([rows[at].p for at in tested])).tolist(), strict=True):
        rows[at] = rows[at]._replace(p_holm=p, is_clear=p < 1 - LEVEL and rows[at].basis != "model")
    return rows


def as_table(rows: list[Comparison]) -> Columns:
    return {name: [getattr(row, name) for row in rows] for name in Comparison._fields}


def sides(talk: Talk) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """The names of two sides, and their utterances. The earlier condition is the one compared against."""
    codes, names = talk.condition
    present = sorted(talk.largest_conditions[:MOST_COMPARED].tolist())
    if len(present) <= MOST_IN_PAIRS:
        for versus, one in combinations(present, 2):
            yield names[one], names[versus], talk.counted & (codes == one), talk.counted & (codes == versus)
    else:
        for one in present:
            yield names[one], OTHERS, talk.counted & (codes == one), talk.counted & (codes != one)


def _between(
    talk: Talk, sample: Sample | None, name: str, versus: str, ours: np.ndarray, theirs: np.ndarray
) -> Iterator[Comparison]:
    sizes, other_sizes = tally(talk.sample, where=ours), tally(talk.sample, where=theirs)
    present = int(np.count_nonzero(sizes)), int(np.count_nonzero(other_sizes))
    has_interval, shared = min(present) >= FEWEST_CONVERSATIONS, int(np.count_nonzero(sizes * other_sizes))
    note = (
        f"No interval: it needs {FEWEST_CONVERSATIONS} {talk.unit}s on each side, "
        f"and there {'is' if present[0] == 1 else 'are'} {counted(present[0], talk.unit)} "
        f"against {present[1]:,}."
    )
    if sample and (one := sample.side(talk, ours)) and (other := sample.side(talk, theirs)):
        basis, compared, shares, other_shares = "checked", sample.categories, one.shares, other.shares
        interval = correction.difference(one, other) if has_interval else None
        doubtful = np.full(len(compared), np.nan)
        notes = [
            f"{note} For this talk alone, the check leaves it open by {points(margin)} points either way."
            for margin in correction.margin(one, other)
        ]
    else:
        basis = "labels" if talk.is_own[ours | theirs].all() else "model"
        compared, (hits, other_hits), doubtful = _tags(talk, ours, theirs, with_kinds=basis == "model")
        shares, other_shares = hits.sum(axis=1) / sizes.sum(), other_hits.sum(axis=1) / other_sizes.sum()
        interval = difference_of_shares(hits, sizes, other_hits, other_sizes) if has_interval else None
        notes = [note] * len(compared)
    for k in np.flatnonzero(shares * sizes.sum() + other_shares * other_sizes.sum() > 0.01):
        if compared[k].kind and not (talk.leads_with_kinds or (sample and sample.is_by_kinds)):
            continue
        low, high, p = (None,) * 3 if interval is None else (float(each[k]) for each in interval)
        yield Comparison(
            name,
            versus,
            *compared[k][:3],
            count=round(shares[k] * sizes.sum()),
            share=float(shares[k]),
            versus_count=round(other_shares[k] * other_sizes.sum()),
            versus_share=float(other_shares[k]),
            difference=float(shares[k] - other_shares[k]),
            low=low,
            high=high,
            p=p,
            p_holm=None,
            is_clear=None,
            conversations=present[0],
            versus_conversations=present[1],
            shared_conversations=shared,
            doubtful=None if np.isnan(doubtful[k]) else float(doubtful[k]),
            note=None if has_interval else notes[k],
            basis=basis,
            kind=compared[k].kind,
        )


def _tags(
    talk: Talk, *sides: np.ndarray, with_kinds: bool
) -> tuple[list[Category], list[np.ndarray], np.ndarray]:
    """The C categories; each side's counts of them, (C, conversations); and their doubtful shares, (C,)."""
    found, into = categories.of_acts(talk.acts, talk.scheme)
    hits = [into.T @ tally(talk.act, talk.sample, where=side) for side in sides]
    either = np.any(sides, axis=0)
    doubtful = ratio(
        *(tally(talk.act, where=either & each) @ into for each in (talk.is_doubtful, talk.is_rated))
    )
    if not with_kinds:
        return found, hits, doubtful
    kinds, into = categories.of_kinds(talk.kinds.names)
    of_kinds = [into.T @ tally(talk.kinds, talk.sample, where=side) for side in sides]
    both = [np.vstack(pair) for pair in zip(of_kinds, hits, strict=True)]
    return kinds + found, both, np.concatenate([np.full(len(kinds), np.nan), doubtful])
