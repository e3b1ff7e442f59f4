"""The report in plain words: its findings, or the leads in a model's tags. `method` has the rest."""

from typing import NamedTuple

import numpy as np

from minicrf.app.reports.actions import Action
from minicrf.app.reports.comparisons import OTHERS, Comparison
from minicrf.app.reports.origin import Origin
from minicrf.app.reports.questions import Questions
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS
from minicrf.app.reports.talk import Columns, Talk, records, tally
from minicrf.schemes import SWDA
from minicrf.schemes.kinds import KINDS
from minicrf.util.messages import counted, percent, points

MOST_FINDINGS = 3


class Finding(NamedTuple):
    headline: str
    detail: str
    about: Comparison | None = None
    command: str = ""  # that checks it, if it rests on a model's tags

    @property
    def in_full(self) -> str:
        """What follows the headline."""
        return self.detail + (self.command and f" To check a sample, run: {self.command}")


def size(talk: Talk, origin: Origin) -> str:
    """How much talk was counted."""
    utterances = counted(int(talk.counted.sum()), "utterance")
    conversations = counted(
        int(np.count_nonzero(tally(talk.conversation, where=talk.counted))), "conversation"
    )
    return f"{utterances}{f' whose {origin.only},' if origin.only else ''} in {conversations}."


def basis(talk: Talk, sample: Sample | None) -> str:
    """A sentence on what the shares rest on."""
    if sample:
        which = "The kinds' shares" if sample.is_by_kinds else "Shares"
        return f"{which} are corrected by {counted(len(sample.rows), 'checked row')}."
    return (
        "The acts are people's labels."
        if talk.is_all_labelled
        else "The acts are a model's tags, not checked."
    )


def findings(
    talk: Talk, origin: Origin, comparisons: list[Comparison], kinds: Columns | None, groups: Columns
) -> list[Finding]:
    """The largest clear differences; or else the leads, or why there are none. The first is the main one.

    `kinds` is that table, if the report leads with it.
    """
    if not comparisons:
        return [_commonest(talk, origin, kinds if kinds and any(kinds["count"]) else groups)]
    sound = [row for row in comparisons if row.basis != "model"]
    if any(row.is_clear or row.basis == "checked" for row in sound) or len(sound) == len(comparisons):
        return list(map(_clear, _largest(sound))) or [_nothing_clear(talk, sound)]
    tags = [row for row in comparisons if row.basis == "model"]
    first, *others = list(map(_lead, _largest(tags))) or [_no_lead(talk, tags)]
    why = "Nobody has checked these tags, and a model may err more on one side than on the other."
    command = _command(origin, bool(first.about and first.about.kind))
    return [first._replace(detail=f"{first.detail} {why}", command=command), *others]


def _command(origin: Origin, of_kinds: bool) -> str:
    """The command that draws a sample to check a lead."""
    start, flag, output = origin.command.rpartition(" -o ")
    return f"{start}{' --codes kinds' * of_kinds}{flag}{output}"


def on_exchanges(asked: Questions, actions: list[Action]) -> tuple[str, str]:
    """A sentence on the questions, and one on the action items. Either is empty if the talk has none."""
    unanswered, unsure = int(asked.is_unanswered.sum()), int(asked.is_unsure.sum())
    on_questions = f"Of {counted(len(asked.asked), 'question')}, "
    on_questions += f"{unanswered:,} got no answer." if unanswered else "none was found to lack an answer."
    if unsure:
        on_questions += f" The model is unsure about {unsure:,}{' more' * bool(unanswered)}."
    items = sum(each.is_item for each in actions)
    found = f"{items:,} action items were" if items > 1 else f"{'One' if items else 'No'} action item was"
    among = f", among {len(actions):,} requests and offers" if actions[1:] else ""
    return on_questions * bool(len(asked.asked)), f"{found} found{among}." * bool(actions)


def _commonest(talk: Talk, origin: Origin, counts: Columns) -> Finding:
    row = max(records(counts), key=lambda row: row["count"])
    which = f"“{row.get('kind') or row['group']}”, at {percent(row['share'])} of utterances."
    detail = f"There is only one {talk.by}, so nothing is compared."
    if row["basis"] == "model":
        what = "kind" if "kind" in row else "tag"
        return Finding(
            f"The model's most common {what} is {which}", detail, command=_command(origin, "kind" in row)
        )
    if row.get("low") is not None:
        detail = f"The 95% interval is {percent(row['low'])} to {percent(row['high'])}. {detail}"
    elif row["basis"] == "checked":
        detail = f"The check leaves that open by {points(row['margin'])} points either way. {detail}"
    return Finding(f"The most common kind of talk is {which}", detail)


def _largest(comparisons: list[Comparison]) -> list[Comparison]:
    """The largest differences that stand out, each of which says something new."""
    ranked = sorted(comparisons, key=lambda row: -abs(row.difference) * _weight(row))
    clear: dict[tuple[str, bool], Comparison] = {}
    for row in ranked:
        if row.stands_out:
            clear.setdefault((_subject(row), row.difference > 0 and row.versus != OTHERS), row)
    chosen = list(clear.values())
    for row in ranked:  # then other acts of those groups, unless their whole group has been named
        told = [each for each in chosen if _subject(each) == row.group]
        if row.stands_out and row.act and all(each.kind or each.act not in (None, row.act) for each in told):
            chosen.append(row)
    return chosen[:MOST_FINDINGS]


def _weight(row: Comparison) -> float:
    """A kind goes first unless a difference is twice as large. So does an act that is most of its group's."""
    return 2 if row.kind else 1.25 if row.act else 1


def _subject(row: Comparison) -> str:
    """Its group. That of a kind is the group of its acts, whose difference would say the same again."""
    return str(SWDA.acts[min(KINDS[row.kind].acts - {"bh"})].group if row.kind else row.group)


def _widest(comparisons: list[Comparison]) -> Comparison:
    """A large gap, with an interval if any has one. One among a handful of utterances means little."""
    tested = [row for row in comparisons if row.p is not None]
    return max(
        tested or comparisons,
        key=lambda row: (
            abs(row.difference) * (row.count + row.versus_count) ** 0.5 * (_weight(row) if row.kind else 1)
        ),
    )


def _nothing_clear(talk: Talk, comparisons: list[Comparison]) -> Finding:
    row = _widest(comparisons)
    gap = f"One of the largest gaps is in {_name(row)}: {_shares(row)}"
    if row.basis == "checked" and row.low is not None and row.high is not None:
        return Finding(
            f"The check does not settle whether the talk differs by {talk.by}.",
            f"{gap} (95% interval of the difference {points(row.low)} to {points(row.high)} points). "
            "Among so many comparisons that may be chance. More checked rows would narrow it.",
            row,
        )
    if row.basis == "checked":
        return Finding(
            f"There are too few {talk.unit}s to tell how the talk differs by {talk.by}.",
            f"{gap}. {row.note}",
            row,
        )
    if row.p is not None:
        gap = f"{gap}. That may be chance. " if row.difference else ""
        return Finding(
            f"No difference by {talk.by} is clear.", f"{gap}This does not show that there is none.", row
        )
    if not row.difference:
        return Finding(f"In this talk, the mix of acts is the same for each {talk.by}.", _too_few(talk), row)
    return Finding(f"In this talk, {_contrast(row)}", f"It is {_shares(row)}. {_too_few(talk)}", row)


def _too_few(talk: Talk) -> str:
    return (
        f"There are too few {talk.unit}s to tell what holds beyond them. An interval needs "
        f"{FEWEST_CONVERSATIONS} on each side, since the utterances of one conversation are not independent."
    )


def _lead(row: Comparison) -> Finding:
    more = "more" if row.difference > 0 else "less"
    return Finding(
        f"A lead: the model tags {_name(row)} {more} often for {_side(row.condition)} "
        f"than for {_side(row.versus)}.",
        f"It gives that tag to {_shares(row)}.",
        row,
    )


def _no_lead(talk: Talk, comparisons: list[Comparison]) -> Finding:
    row = _widest(comparisons)
    if row.p is None and row.difference:
        lead = _lead(row)
        return lead._replace(detail=f"{lead.detail} {_too_few(talk)}")
    gap = f"One of their largest gaps is in {_name(row)}: {_shares(row)}. " if row.difference else ""
    return Finding(
        f"The model's tags alone cannot tell how the talk differs by {talk.by}.",
        f"{gap}Its errors can hide a large difference.",
        row,
    )


def _contrast(row: Comparison) -> str:
    more = "more" if row.difference > 0 else "less"
    return f"{_name(row)} is {more} common for {_side(row.condition)} than for {_side(row.versus)}."


def _clear(row: Comparison) -> Finding:
    assert row.low is not None and row.high is not None
    is_more = row.difference > 0
    low, high = (row.low, row.high) if is_more else (-row.high, -row.low)
    checked = ", as corrected by the checked sample" if row.basis == "checked" else ""
    return Finding(
        _contrast(row),
        f"It is {_shares(row)}: {points(abs(row.difference))} points {'more' if is_more else 'fewer'} "
        f"(95% interval {points(low)} to {points(high)}){checked}.",
        row,
    )


def _name(row: Comparison) -> str:
    return f"“{row.category.name}”"


def _side(name: str) -> str:
    return "the others" if name == OTHERS else f"“{name}”"


def _shares(row: Comparison) -> str:
    return (
        f"{percent(row.share)} of utterances for {_side(row.condition)} "
        f"and {percent(row.versus_share)} for {_side(row.versus)}"
    )
