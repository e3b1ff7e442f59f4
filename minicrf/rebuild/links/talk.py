"""The talk that links are learnt from: AMI, the written talk, and harder cases that are made from the latter.

All of it allows commercial use. Real talk seldom shows a question that is ignored, or two threads at once.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from random import Random
from typing import NamedTuple

from minicrf.app.tagging.components.links_windows import WINDOW
from minicrf.corpora import jsonl
from minicrf.rebuild.written_talk import written

PIECE = 200  # AMI's meetings are cut into pieces of this many utterances
BEFORE, AFTER = 6, 8  # a case keeps at most this many utterances on each side of what it changes
SIGNALLED = 0.6  # the share of changes of subject that are put into words
_ELICITS, _PROPOSES = {"el.inf", "el.ass", "el.sug"}, {"sug", "off", "el.und"}  # AMI's acts
_RAISES_A_SUBJECT = {"sd", "sv", "qw", "qy", "qo", "ad", "oo_co_cc", "fc"}  # SwDA's acts

# Ways to change the subject: words that go before any utterance, and ones that go before a topic's name.
_ASIDES = (
    "Anyway,", "Anyhow,", "So anyway,", "Moving on,", "Okay, moving on,", "By the way,", "btw",
    "Oh, and", "Oh, also,", "On another note,", "On a different subject,", "Before I forget,",
    "That reminds me,", "Unrelated, but", "Off topic, but", "Separately,", "One more thing,",
    "Another thing:", "In other news,", "Next,", "Right, next thing,", "Meanwhile,",
    "While I remember,",
)  # fmt: skip
_ANNOUNCEMENTS = (
    "Next topic is", "The next item is", "Next on the agenda is", "Next up is", "Item two is",
    "The last point is", "Moving on to", "Let's move on to", "Let's talk about", "Now, about",
    "That brings us to", "Okay, on to", "The other thing is", "Next,", "I wanted to bring up",
    "We still have to cover", "Right, back to", "Turning to", "Our second topic is", "Then there's",
)  # fmt: skip
_TOPICS = (
    "the budget", "hiring", "the release", "next week's visit", "the office move",
    "last month's figures", "the rota", "parking", "the new website", "training", "the summer party",
    "customer feedback", "the audit", "homework", "the contract", "security", "the timeline", "travel",
    "the newsletter", "your medication", "the roof", "pricing", "the grant report",
    "any other business",
)  # fmt: skip


class Line(NamedTuple):
    """An utterance. Links name it by its key and not its position, so they survive cutting and mixing."""

    key: Hashable
    speaker: str | None
    text: str
    act: str
    calls_for_reply: bool | None  # None where the labels do not say
    replies_to: frozenset[Hashable] = frozenset()


Talk = list[Line]


def ami(split: str) -> Iterator[Talk]:
    """Pieces of AMI's meetings. One ends only where no link crosses the cut."""
    for name, lines in jsonl.load("ami-pairs", split).items():
        last_reply = {earlier: t for t, line in enumerate(lines) for earlier in line.replies_to}
        piece: Talk = []
        open_until = 0
        for t, line in enumerate(lines):
            act, open_until = line.labels[0], max(open_until, last_reply.get(t, 0))
            calls = None if act in _PROPOSES else act in _ELICITS
            replies_to = frozenset((name, earlier) for earlier in line.replies_to)
            piece.append(Line((name, t), line.speaker, line.text, act, calls, replies_to))
            if (len(piece) >= PIECE and open_until <= t and calls is False) or t == len(lines) - 1:
                yield [each for each in piece if each.text.strip()]
                piece = []


def written_talk(split: str) -> list[Talk]:
    """The model-written conversations, in the order of their files."""
    return [
        [
            Line(
                (name, t),
                u.speaker,
                u.text,
                u.act,
                u.calls_for_reply,
                frozenset((name, i) for i in u.replies_to),
            )
            for t, u in enumerate(lines)
        ]
        for name, lines in written(split).items()
    ]


def exchanges(talk: Talk) -> list[tuple[int, int]]:
    """The index of each line that has a reply, with that of its first reply."""
    first = {key: t for t, line in reversed(list(enumerate(talk))) for key in line.replies_to}
    return [(t, first[line.key]) for t, line in enumerate(talk) if first.get(line.key, -1) > t]


def answer_cut_out(talk: Talk, rng: Random) -> Talk:
    """A reply is missing, and the talk goes on from the next thing that someone raises."""
    asked, reply = rng.choice(exchanges(talk))
    resumed = next((t for t in _new_subjects(talk) if t > reply), len(talk))
    return talk[max(asked - BEFORE, 0) : reply] + talk[resumed : resumed + AFTER]


def subject_changed(talk: Talk, other: Talk, rng: Random) -> Talk:
    """In place of a reply, whoever gave it starts on something from another conversation."""
    asked, reply = rng.choice(exchanges(talk))
    start = rng.choice(_new_subjects(other) or [len(other)])
    rest = other[start : start + WINDOW]
    if rng.random() < SIGNALLED:
        rest = _with_signal(rest or other[:1], rng)
    cast = dict.fromkeys([talk[reply].speaker, talk[asked].speaker, *(line.speaker for line in talk)])
    names = dict(zip(dict.fromkeys(line.speaker for line in rest), cast, strict=False))
    rest = [line._replace(speaker=names.get(line.speaker, f"other {line.speaker}")) for line in rest]
    return talk[max(asked - BEFORE, 0) : reply] + rest


def delayed(talk: Talk, delays: Sequence[Line], rng: Random) -> Talk:
    """Whoever replies first stalls, or asks for the question again and hears it again."""
    asked, reply = rng.choice(exchanges(talk))
    delay = rng.choice(delays)._replace(key="delay", speaker=talk[reply].speaker, replies_to=frozenset())
    again = talk[asked]._replace(key="again", replies_to=frozenset({"delay"}))
    answer = talk[reply]._replace(replies_to=talk[reply].replies_to | {"again"})
    middle = [delay, again, answer] if delay.act == "br" else [delay, answer]
    return talk[max(asked - BEFORE, 0) : reply] + middle + talk[reply + 1 : reply + AFTER]


def interleaved(talk: Talk, other: Talk, rng: Random) -> Talk:
    """Stretches of two conversations, between different people, with their turns shuffled together."""

    def turns(lines: Talk) -> list[Talk]:
        start = rng.randrange(max(len(lines) - BEFORE - AFTER, 0) + 1)
        stretch = lines[start : start + BEFORE + AFTER]
        return [list(turn) for _, turn in groupby(stretch, lambda line: line.speaker)]

    threads = turns(talk), turns([line._replace(speaker=f"other {line.speaker}") for line in other])
    order = [thread for thread in threads for _ in thread]
    rng.shuffle(order)
    return [line for thread in order for line in thread.pop(0)]


def without_speakers(talk: Talk) -> Talk:
    """The talk as subtitles give it."""
    return [line._replace(speaker=None) for line in talk]


def cases(talks: Sequence[Talk], rng: Random) -> dict[str, list[Talk]]:
    """One case of each sort from each conversation that has a reply. Conversations that are near each other
    in `talks` are of one genre, and are the ones that get mixed."""
    talks = [talk for talk in talks if exchanges(talk)]
    delays = [line for talk in talks for line in talk if line.act in ("br", "^h")]
    pairs = [(talk, talks[n - rng.randint(1, min(5, len(talks) - 1))]) for n, talk in enumerate(talks)]
    # A clarification that belongs to a later question must not win its answer for an earlier one.
    followed = [(talk, delayed(other, delays, rng) if rng.random() < 0.4 else other) for talk, other in pairs]
    return {
        "answer cut out": [answer_cut_out(talk, rng) for talk in talks],
        "subject changed": [subject_changed(talk, other, rng) for talk, other in followed],
        "delayed": [delayed(talk, delays, rng) for talk in talks],
        "interleaved": [interleaved(talk, other, rng) for talk, other in pairs],
    }


def _with_signal(lines: Talk, rng: Random) -> Talk:
    """The lines, after words that say that the subject is changing."""
    first, *rest = lines
    if rng.random() < 0.5:
        return [first._replace(text=f"{rng.choice(_ASIDES)} {first.text}"), *rest]
    text = f"{rng.choice(_ANNOUNCEMENTS)} {rng.choice(_TOPICS)}."
    return [Line("signal", first.speaker, text, "sd", calls_for_reply=None), *lines]


def _new_subjects(talk: Talk) -> list[int]:
    """The lines that could not be taken for a reply, or for the rest of one: as far as the labels tell."""
    return [
        t
        for t, line in enumerate(talk)
        if line.act in _RAISES_A_SUBJECT
        and not line.replies_to
        and (line.act not in ("sd", "sv") or len(line.text.split()) > 3)
        and not (t and talk[t - 1].replies_to and talk[t - 1].speaker == line.speaker)
    ]
