"""Questions and actions as the page and the terminal quote them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from minicrf.app.export import names
from minicrf.app.export.results import UNSURE
from minicrf.app.reports import wording
from minicrf.app.reports.actions import Action
from minicrf.app.reports.report import Report
from minicrf.app.reports.talk import Talk

LONGEST = 240  # characters of a quotation


class Line(NamedTuple):
    speaker: str
    text: str
    is_main: bool  # the question, request or offer itself


class Exchange(NamedTuple):
    """A question or an action, with what was said in reply."""

    heading: str  # an action's owner and deadline, or its status
    lines: list[Line]
    where: str
    utterances: list[int]  # all that belong to it, in order
    is_unsure: bool  # of the link between them


def of_questions(report: Report, where: np.ndarray, most: int) -> list[Exchange]:
    """The first of the questions `where`, each with its likeliest answer, if any."""
    asked, found = report.asked, []
    for n in np.flatnonzero(where)[:most].tolist():
        said = [int(at) for at in (asked.asked[n], asked.answered[n]) if at >= 0]
        found.append(("", said[0], said, said, bool(asked.is_unsure[n])))
    return _quoted(report.talk, found)


def of_actions(report: Report, actions: Sequence[Action], most: int) -> list[Exchange]:
    talk, found = report.talk, []
    for each in actions[:most]:
        when = None if each.deadline is None else wording.deadline(talk.text[each.deadline])
        who = talk.speaker_of(each.owner) if each.is_item and each.owner is not None else each.status
        said = {each.context, each.at, each.declined, *each.reply, each.deadline}
        quoted = [at for at in said if at is not None]
        heading = f"{who}, {when}" if when and each.is_item else who
        found.append(
            (heading, each.at, quoted, [*quoted, *each.said], bool(each.reply) and each.confidence < UNSURE)
        )
    return _quoted(talk, found)


def _quoted(talk: Talk, found: Iterable[tuple[str, int, list[int], list[int], bool]]) -> list[Exchange]:
    """From each one's heading, its main utterance, those to quote, all of them, and whether it is unsure."""
    headings = names.headings(talk.conversation.names)
    exchanges = []
    for heading, main, quoted, every, is_unsure in found:
        lines = [Line(talk.speaker_of(at), _cut(talk.text[at]), at == main) for at in sorted(quoted)]
        name, file = headings[talk.conversation.codes[main]]
        where = f"{f'{name} ({file})' if file else name}, " if headings[1:] else ""
        where += f"utterance {talk.position[main] + 1:,}"
        exchanges.append(Exchange(heading, lines, where, sorted(set(every)), is_unsure))
    return exchanges


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"
