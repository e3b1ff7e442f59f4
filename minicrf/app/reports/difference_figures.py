"""What the page's charts of differences show. The side that is compared against always stands first."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minicrf.app.export.templating import Slice
from minicrf.app.reports import categories
from minicrf.app.reports.comparisons import OTHERS, Comparison
from minicrf.app.reports.figures import Figures, query
from minicrf.app.reports.talk import tally
from minicrf.util.messages import counted

MOST_DOTS = 300  # on a side
_TICKS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5)


class SideShare(NamedTuple):
    """One side of a comparison: its share, and either its conversations' shares or its interval."""

    slice: Slice
    dots: list[float]
    interval: tuple[float, float] | None


class Difference(NamedTuple):
    """A row of a chart. Its `sides` are the name, the query and the count of each side's utterances."""

    slice: Slice
    row: Comparison
    sides: list[tuple[str, str, int]]


def _sides(page: Figures, row: Comparison) -> Iterator[tuple[str, Slice, np.ndarray]]:
    """Each side's name, its count, and its counted utterances."""
    talk, code = page.talk, page.codes["condition"][row.condition]
    category = page.find(row.category, row.basis)
    versus = page.codes["condition"].get(row.versus) if row.versus != OTHERS else None
    for name, size, share, condition in (
        (row.versus, row.versus_count, row.versus_share, f"!{code}" if versus is None else versus),
        (row.condition, row.count, row.share, code),
    ):
        name = "the others" if isinstance(condition, str) else name
        about, find = f"{name}, {row.category.name}", query(**category, condition=condition)
        codes = talk.condition.codes
        where = talk.counted & (codes != code if isinstance(condition, str) else codes == condition)
        yield name, Slice(name, row.group, size, share, about, find), where


def two_shares(page: Figures, row: Comparison) -> dict[str, Any]:
    """The two sides of one comparison. Single conversations are not corrected, so a check has no dots."""
    talk, sides, conversations = page.talk, [], 0
    for name, count, where in _sides(page, row):
        if row.basis == "checked":
            sides.append(SideShare(count, [], page.interval(name, row.category)))
            continue
        factor, codes = categories.counted_in(talk, row.category)
        sizes = tally(talk.conversation, where=where)
        hits = tally(talk.conversation, where=where & np.isin(getattr(talk, factor).codes, codes))
        shares = np.sort(hits[sizes > 0] / sizes[sizes > 0])
        evenly = np.linspace(0, len(shares) - 1, min(len(shares), MOST_DOTS)).round().astype(int)
        sides.append(SideShare(count, shares[evenly].tolist(), None))
        conversations = max(conversations, len(shares))
    note = "A dot is one conversation."
    if row.basis == "checked":
        note = "A line is the 95% interval." if any(side.interval for side in sides) else ""
    elif conversations > MOST_DOTS:
        note = (
            f"The dots are {MOST_DOTS} conversations at most, evenly chosen from a side's {conversations:,}."
        )
    largest = max(max(side.slice.share, *side.dots, *(side.interval or [0])) for side in sides)
    return {"sides": sides, "largest": min((largest // 0.05 + 1) * 0.05, 1), "note": note}


def differences(page: Figures, first: Comparison | None) -> list[dict[str, Any]]:
    """For each pair of sides that has intervals, a chart each of its kinds, groups and acts.

    The pair of `first` leads. Every difference that stands out is shown, however many there are.
    """
    pairs = defaultdict(list)
    for row in page.compared:
        if row.p is not None:
            pairs[row.condition, row.versus].append(row)
    found = []
    for pair in sorted(pairs, key=lambda pair: not (first and pair == first[:2])):
        rows = sorted(pairs[pair], key=lambda row: (not row.stands_out, -abs(row.difference)))
        acts = [row for row in rows if row.act]
        levels = {
            "Everyday kinds": [row for row in rows if row.kind],
            "Groups of acts" if acts else "Acts": [row for row in rows if row.group and not row.act],
            "Single acts": acts,
        }
        charts = []
        for what, level in levels.items():
            chosen = level[: max(page.MOST_ROWS, sum(row.stands_out for row in level))]
            title = (
                f"{what}: the {len(chosen)} of {len(level)} that differ most"
                if level[len(chosen) :]
                else what
            )
            if chosen:
                charts.append(
                    (
                        title,
                        [_difference(page, row) for row in sorted(chosen, key=lambda row: -row.difference)],
                    )
                )
        reach = max(max(-(each.row.low or 0), each.row.high or 0) for _, own in charts for each in own)
        tick = next((each for each in _TICKS if reach <= 3 * each), _TICKS[-1])
        out, word = (
            sum(row.stands_out for row in rows),
            "lead" if rows[0].basis == "model" else "clear difference",
        )
        names = [name for name, _, _ in _sides(page, rows[0])]
        found.append(
            {
                "names": names,
                "summary": f"{names[1]}, against {names[0]}" + (f" ({counted(out, word)})" if out else ""),
                "stands_out": out > 0,
                "basis": rows[0].basis,
                "charts": charts,
                "ticks": [tick * n for n in range(-math.ceil(reach / tick), math.ceil(reach / tick) + 1)],
            }
        )
    return found


def _difference(page: Figures, row: Comparison) -> Difference:
    counts, name = [count for _, count, _ in _sides(page, row)], row.category.name
    find: dict[str, Any] = page.find(row.category, row.basis)
    if row.versus != OTHERS:
        find["condition"] = ",".join(
            str(page.codes["condition"][each]) for each in (row.versus, row.condition)
        )
    about = f"{name}, in {counts[0].name} and {counts[1].name}"
    both = Slice(name, row.group, row.count + row.versus_count, row.share, about, query(**find), row.doubtful)
    return Difference(both, row, [(each.name, each.find, each.size) for each in counts])
