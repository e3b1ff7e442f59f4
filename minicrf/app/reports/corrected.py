"""The tables of shares and rates, as a checked sample corrects them. `correction.py` has the estimator."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from minicrf.app.reports import correction
from minicrf.app.reports.correction import Side
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS
from minicrf.app.reports.talk import Columns, Talk, distinct, records, tally

Record = dict[str, Any]


def sides(talk: Talk, sample: Sample) -> dict[int, Side]:
    """The corrected counts of each condition that has enough checked rows, by its code."""
    checked = np.unique(talk.condition.codes[sample.rows]).tolist()
    found = {code: sample.side(talk, talk.counted & (talk.condition.codes == code)) for code in checked}
    return {code: side for code, side in found.items() if side}


def counts(tags: Columns, talk: Talk, sample: Sample, sides: dict[int, Side]) -> Columns:
    """The table `kinds`, `groups` or `acts`, from that of the `tags`. Uncorrected rows stay."""
    rows, level = {}, next(name for name in ("kind", "act", "group") if name in tags)
    for code, side in sides.items():
        where = talk.counted & (talk.condition.codes == code)
        conversations = distinct(talk.conversation, talk.sample, where)
        timed = where & ~np.isnan(talk.seconds)
        figures = {
            **_shares(side),
            "utterances": int(side.sizes.sum()),
            "conversations": int(conversations.sum()),
            **_rates("per_conversation", side, conversations),
            **_rates("per_1000_words", side, tally(talk.sample, where=where, of=talk.words) / 1000),
            **_rates(
                "per_minute", sample.side(talk, timed), tally(talk.sample, where=timed, of=talk.seconds) / 60
            ),
        }
        rows[talk.condition.names[code]] = list(_for_each(level, figures, sample))
    return _in_place_of(tags, rows)


def timeline(tags: Columns, talk: Talk, sample: Sample, sides: dict[int, Side]) -> Columns:
    """The table `timeline`. A condition is corrected only if each of its parts has enough checked rows."""
    rows = {}
    for code in sides:
        where = talk.counted & (talk.condition.codes == code)
        present = np.unique(talk.part.codes[where]).tolist()
        parts = {
            part: side for part in present if (side := sample.side(talk, where & (talk.part.codes == part)))
        }
        if len(parts) == len(present):
            rows[talk.condition.names[code]] = [
                row
                for part, side in parts.items()
                for row in _for_each("group", {"part": talk.part.names[part], **_shares(side)}, sample)
            ]
    return _in_place_of(tags, rows)


def _has_interval(sizes: np.ndarray) -> bool:
    return int(np.count_nonzero(sizes)) >= FEWEST_CONVERSATIONS


def _rounded(side: Side) -> np.ndarray:
    """Its shares. That of a code which never occurs is then 0, and no speck of floating point."""
    return np.where(side.shares < 1e-7, 0, side.shares)


def _shares(side: Side) -> Record:
    low, high = correction.share(side)[:2] if _has_interval(side.sizes) else (None, None)
    return {
        "count": _rounded(side) * side.sizes.sum(),
        "share": _rounded(side),
        "basis": "checked",
        "low": low,
        "high": high,
        "checked": side.checked,
        "margin": correction.margin(side),
    }


def _rates(name: str, side: Side | None, amounts: np.ndarray) -> Record:
    """A row for each "kind", "group" or "act". A figure may be an array over the categories."""
    rates: list[Any] = [None] * 3
    if side and amounts.any():
        scale = side.sizes.sum() / amounts.sum()  # A rate is a share of amounts that sum to the utterances.
        rates[0] = scale * _rounded(side)
        if _has_interval(amounts):
            rates[1:] = (scale * end for end in correction.share(side._replace(sizes=scale * amounts))[:2])
    return dict(zip([name, f"{name}_low", f"{name}_high"], rates, strict=True))


def _for_each(level: str, figures: Record, sample: Sample) -> Iterator[Record]:
    """A row for each "kind", "group" or "act". A figure may be an array over the categories."""
    about: dict[str, Record]
    for k, (group, act, act_name, kind) in enumerate(sample.categories):
        if kind:
            about = {"kind": {"kind": kind}}
        elif act:
            about = {"act": {"group": group, "act": act, "act_name": act_name}}
        else:
            about = {"group": {"group": group}}
            if not sample.codes.groups:  # each code is a group by itself
                about["act"] = {"group": group, "act": sample.codes.labels[k], "act_name": group}
        if level in about:
            yield about[level] | {
                name: each[k].item() if isinstance(each, np.ndarray) else each
                for name, each in figures.items()
            }


def _in_place_of(tags: Columns, corrected: dict[str, list[Record]]) -> Columns:
    """The table, with the `corrected` rows of each condition that has some. They may add columns."""
    by_condition, corrected = defaultdict(list), {name: own for name, own in corrected.items() if own}
    for row in records(tags):
        by_condition[row["condition"]].append(row)
    rows = [
        {"condition": name} | row for name, own in by_condition.items() for row in corrected.get(name, own)
    ]
    headings = dict.fromkeys([*tags, *(name for own in corrected.values() for name in own[0])])
    return {name: [row.get(name) for row in rows] for name in headings}
