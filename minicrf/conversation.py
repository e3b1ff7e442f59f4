"""What goes into a tagger, and what comes out."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

SAME_SPEAKER, SPEAKER_CHANGED = 0, 1  # the values of z in Eq. 6
SPEAKER_UNKNOWN, THIRD_SPEAKER = 2, 3  # ours, for transcripts that name nobody, and for meetings
MAX_UTTERANCES = 200_000  # in a conversation; a day of talk has about 20,000


@dataclass(frozen=True, slots=True)
class Utterance:
    """One unit of speech, which gets one dialogue act."""

    speaker: str | None  # None where the transcript names nobody
    text: str
    _: KW_ONLY
    label: str | None = None  # the true act, where it is known
    start: float | None = None  # seconds
    end: float | None = None
    role: str | None = None  # such as "teacher", where that is not the speaker's name

    def __post_init__(self) -> None:
        """A blank from pandas or NumPy becomes None, or empty text."""
        if (
            type(self.speaker) is type(self.text) is str
            and self.label is self.start is self.end is self.role is None
        ):
            return  # a short cut
        for name in ("speaker", "label", "start", "end", "role"):
            if (value := getattr(self, name)) is not None and is_missing(value):
                object.__setattr__(self, name, None)
        if is_missing(self.text):
            object.__setattr__(self, "text", "")


@dataclass(frozen=True, slots=True)
class Conversation:
    """Utterances in the order that they were spoken."""

    id: str
    utterances: Sequence[Utterance]

    def __len__(self) -> int:
        return len(self.utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tagged:
    """An utterance with its predicted act. One with no text has None from `act` onwards."""

    conversation: str | None = None
    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None
    act: str | None = None
    act_name: str | None = None
    group: str | None = None  # the coarse class of the act, such as "question"
    confidence: float | None = None  # the estimated probability that `act` is right
    runner_up: str | None = None  # the likeliest act other than `act`
    # These are None unless the model gives kinds, as the built-in ones do.
    kinds: tuple[str, ...] | None = None  # any of question, request, offer, yes, no, greeting, ...
    kind_probabilities: dict[str, float] | None = field(default=None, repr=False, hash=False)
    # These are None unless the utterance calls for a reply, and the model links replies.
    answer: int | None = None  # the index of its reply within the conversation, or None if it got none
    answer_confidence: float | None = None  # the estimated probability that `answer` is right

    @classmethod
    def without_act(cls, conversation: str | None, utterance: Utterance) -> "Tagged":
        u = utterance
        return cls(conversation=conversation, speaker=u.speaker, text=u.text, start=u.start, end=u.end)


class Words(NamedTuple):
    """Speech whose utterances are still to be found. Each list has an item for each word."""

    typed: list[str]  # as they stand between spaces: "Well,"
    changes: list[int]  # z after the word. SPEAKER_CHANGED also stands for any other sure end
    pauses: list[float]  # seconds of silence after it, or 0 if that is not known


def labels_in(*conversations: Conversation) -> int:
    """The number of labelled utterances."""
    return sum(bool(u.label) for conversation in conversations for u in conversation)


def speaker_changes(speakers: Sequence[str | None]) -> list[int]:
    """Z of section 5: for T speakers, the T - 1 answers to "is the next one someone else?"."""
    return [
        SPEAKER_UNKNOWN if before is None or after is None else int(before != after)
        for before, after in pairwise(speakers)
    ]


def changes_among_many(speakers: Sequence[str | None]) -> list[int]:
    """`speaker_changes`, but a change that is not back to whoever held the turn before is THIRD_SPEAKER.

    >>> changes_among_many(["A", "B", "B", "A", "C"])
    [1, 0, 1, 3]
    """
    changes, earlier = speaker_changes(speakers), None
    for t, (before, after) in enumerate(pairwise(speakers)):
        if changes[t] == SPEAKER_CHANGED and earlier not in (None, after):
            changes[t] = THIRD_SPEAKER
        if before != after:
            earlier = before
    return changes


def as_utterance(item: Any) -> Utterance:
    """The item itself, or the Utterance for a (speaker, text) pair, in which either may be missing."""
    if isinstance(item, Utterance):
        return item
    if isinstance(item, Iterable) and not isinstance(item, str | bytes | dict):
        match [None if is_missing(value) else value for value in item]:
            case [speaker, str() | None as text] if not isinstance(speaker, tuple | list | Utterance):
                return Utterance(speaker, text or "")
    hint = " To tag several conversations, use tag_many." if isinstance(item, Conversation | list) else ""
    raise TypeError(f'Expected a (speaker, text) pair such as ("A", "Hello."), not {item!r:.60}.{hint}')


def is_missing(value: Any) -> bool:
    """Whether the value is None, or a blank of pandas's or NumPy's: NA, NaT or any NaN."""
    if isinstance(value, str):
        return False
    if value is None or type(value).__name__ == "NAType":  # pandas is optional, so it is not imported
        return True
    return isinstance(value, Hashable) and bool(value != value)  # only NaN and NaT differ from themselves


def as_label(value: Any) -> str | None:
    """The value as a label, or None if it is blank. The number 1.0 is "1", as a spreadsheet shows it."""
    if is_missing(value):
        return None
    if isinstance(value, Real) and not isinstance(value, int) and float(value).is_integer():
        value = int(float(value))
    return unicodedata.normalize("NFC", " ".join(str(value).split())) or None
