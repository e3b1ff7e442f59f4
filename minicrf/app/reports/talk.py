"""Tagged talk as arrays, with an entry for each utterance, conversation by conversation."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from minicrf.app.export.results import UNSURE
from minicrf.conversation import Utterance
from minicrf.schemes import SWDA, Act, Scheme

BLANK = "(blank)"  # the condition of rows that have none
UNKNOWN = "(unknown)"  # the speaker of rows that name none
UNCODED = "(uncoded)"  # the act of rows that have none, such as those of a speaker whom a codebook leaves out
NO_REPLY, DELETED = -1, -2  # in place of the index of a reply. The user may have deleted its row
PARTS = 5  # a conversation is cut into this many, by its utterances

Columns = dict[str, Any]  # a table: a list or an array for each heading. NaN stands for "not known".


class Factor(NamedTuple):
    """A column with few different values: row i has `names[codes[i]]`."""

    codes: np.ndarray
    names: list[Any]

    @classmethod
    def of(cls, values: Iterable[Hashable]) -> "Factor":
        """The names are in the order in which they first appear."""
        seen: dict[Hashable, int] = {}
        codes = np.fromiter((seen.setdefault(value, len(seen)) for value in values), np.int64)
        return cls(codes, list(seen))

    def renamed(self, names: Iterable[Hashable], order: Iterable[Hashable] = ()) -> "Factor":
        """With a new name for each old one. Equal names merge, and those in `order` come first."""
        names = list(names)
        used = set(names)
        merged = [name for name in dict.fromkeys([*order, *names]) if name in used]
        indices = {name: index for index, name in enumerate(merged)}
        return Factor(np.array([indices[name] for name in names], np.int64)[self.codes], merged)

    def without_unused(self) -> "Factor":
        """The same values, without the names that no row has."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Factor(codes, self.named(used))

    def named(self, codes: np.ndarray) -> list[Any]:
        return [self.names[code] for code in codes.tolist()]

    def at(self, rows: np.ndarray) -> list[Any]:
        """The values in these rows."""
        return self.named(self.codes[rows])

    def where(self, test: Callable[[Any], Any]) -> np.ndarray:
        """Whether each row's value passes the test."""
        return np.array([bool(test(name)) for name in self.names])[self.codes]


def crossed(first: Factor, second: Factor) -> Factor:
    """The pairs of values that occur, ordered by the first and then by the second."""
    size = len(second.names)
    pairs, codes = np.unique(first.codes * size + second.codes, return_inverse=True)
    return Factor(codes, [(first.names[pair // size], second.names[pair % size]) for pair in pairs.tolist()])


def tally(*factors: Factor, where: np.ndarray | None = None, of: np.ndarray | None = None) -> np.ndarray:
    """The number of rows, or the sum `of` their values, for each combination: an axis for each factor."""
    rows = slice(None) if where is None else where
    shape = [len(factor.names) for factor in factors]
    cells = np.ravel_multi_index([factor.codes[rows] for factor in factors], shape)
    return np.bincount(cells, None if of is None else of[rows], math.prod(shape)).reshape(shape)


def distinct(things: Factor, within: Factor, where: np.ndarray | None = None) -> np.ndarray:
    """How many different `things` there are for each value of `within`."""
    pairs = np.unique(
        (within.codes * len(things.names) + things.codes)[slice(None) if where is None else where]
    )
    return np.bincount(pairs // len(things.names), minlength=len(within.names))


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where the whole is 0."""
    return part / np.where(whole > 0, whole, np.nan)


def plain(column: Any) -> list[Any]:
    """A column as a list of Python's own values, with None for NaN."""
    if not isinstance(column, np.ndarray):
        return column
    return [None if value != value else value for value in column.tolist()]


def records(table: Columns, rows: list[int] | None = None) -> list[dict[str, Any]]:
    """A table, or some of its rows, as a dict for each row."""
    columns = table.values() if rows is None else [_taken(column, rows) for column in table.values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*map(plain, columns), strict=True)]


def _taken(column: Any, rows: list[int]) -> Any:
    return column[rows] if isinstance(column, np.ndarray) else [column[at] for at in rows]


class Guesses(NamedTuple):
    """A model's answer for each utterance, even where a person's label counts instead. None is UNCODED."""

    act: Factor
    confidence: np.ndarray  # NaN where it is not known
    runner_up: Factor
    kinds: Factor  # as in `Talk`


class Links(NamedTuple):
    """The reply to each question, request and offer, as a model linked them."""

    reply: np.ndarray  # the index of an utterance, NO_REPLY or DELETED
    confidence: np.ndarray  # NaN where the model finds that no reply is called for
    is_known: np.ndarray  # False if the model has no links, or a person has since overruled its act or kinds


@dataclass(frozen=True, eq=False)
class Talk:
    """N utterances, with their acts. Those of a conversation stand together, in the order of speaking."""

    scheme: Scheme
    by: str  # what the conditions are called
    condition: Factor
    conversation: Factor  # its names are (file, id)
    sample: Factor  # what comparisons leave out, one at a time: a conversation, or those that are paired
    speaker: Factor
    role: Factor  # from a column of roles, or None
    act: Factor  # its names are labels of the scheme
    kinds: Factor  # its names are tuples of kinds. Where no model gave any, they follow from a built-in act
    has_given_kinds: np.ndarray  # did a model give them, or a person who corrected it?
    links: Links
    text: list[str]
    ids: np.ndarray  # as in a tagged table, but in bytes
    row: np.ndarray  # the user's row or turn that the utterance is part of, from 0
    start: np.ndarray  # seconds, or NaN
    end: np.ndarray
    is_own: np.ndarray  # did the user give the label?
    guesses: Guesses
    columns: dict[str, Factor]  # the user's other columns
    headings: dict[str, str]  # the user's names for the columns of the speaker, the conversation and the text
    counted: (
        np.ndarray
    )  # False where a row is uncoded, or the user asked only for others. It is still context
    selections: tuple[
        np.ndarray, ...
    ]  # the rows that are coded; then those of them that each `only` asks for
    pair_by: str | None = None  # the column whose values are the sample, if the user named one

    def __len__(self) -> int:
        return len(self.text)

    @property
    def unit(self) -> str:
        """What the sample is made of."""
        return "conversation" if self.pair_by is None else f"“{self.pair_by}” value"

    @cached_property
    def acts(self) -> list[Act]:
        return [self.scheme.acts[label] for label in self.act.names]

    @cached_property
    def group(self) -> Factor:
        """Where the scheme has no groups, each act is a group by itself."""
        return self.act.renamed((act.group or act.name for act in self.acts), self.scheme.groups)

    @cached_property
    def is_built_in(self) -> np.ndarray:
        """Whether each utterance's act is one of SwDA's, and no code of the user's own."""
        return self.act.where(lambda label: is_swda(self.scheme.acts[label]))

    @cached_property
    def has_kinds(self) -> bool:
        """Whether the kinds of most of the talk are known, if only from its acts."""
        return bool(np.mean((self.has_given_kinds | self.is_built_in)[self.counted]) > 0.5)

    @cached_property
    def leads_with_kinds(self) -> bool:
        """Whether the talk has a built-in model's tags, kinds included, and not the user's own codes."""
        is_tag = self.counted & ~self.is_own
        return bool(is_tag.any() and (self.has_given_kinds & self.is_built_in)[is_tag].all())

    def is_kind(self, *kinds: str) -> np.ndarray:
        """Whether each utterance has any of these kinds."""
        return self.kinds.where(set(kinds).intersection)

    @cached_property
    def largest_conditions(self) -> np.ndarray:
        """The conditions that have counted utterances, those with the most first."""
        sizes = tally(self.condition, where=self.counted)
        return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]

    @cached_property
    def words(self) -> np.ndarray:
        return np.array([len(text.split()) for text in self.text])

    def doubtful(self, *factors: Factor, where: np.ndarray | None = None) -> np.ndarray:
        """The share of each combination whose acts are doubtful, or NaN where no confidence is known."""
        return ratio(
            tally(*factors, where=where, of=self.is_doubtful), tally(*factors, where=where, of=self.is_rated)
        )

    @cached_property
    def confidence(self) -> np.ndarray:
        """The model's, or NaN where it is not known or the act is not the model's."""
        return np.where(self.is_own | self.is_uncoded, np.nan, self.guesses.confidence)

    @cached_property
    def is_uncoded(self) -> np.ndarray:
        return self.act.where(lambda name: name == UNCODED)

    @cached_property
    def is_all_labelled(self) -> bool:
        """Whether people gave every act that is counted."""
        return bool(self.is_own[self.counted].all())

    @cached_property
    def is_doubtful(self) -> np.ndarray:
        return self.confidence < UNSURE

    @cached_property
    def is_rated(self) -> np.ndarray:
        """Is it known whether the act is doubtful? A user's own label is not."""
        return self.is_own | ~np.isnan(self.confidence)

    def talk_time(self, units: Factor, where: np.ndarray | None = None) -> np.ndarray:
        """The seconds of each unit, or NaN if none of its utterances has times."""
        timed = ~np.isnan(self.seconds) if where is None else where & ~np.isnan(self.seconds)
        return np.where(tally(units, where=timed) > 0, tally(units, where=timed, of=self.seconds), np.nan)

    def speaker_of(self, at: int) -> str:
        return str(self.speaker.names[self.speaker.codes[at]])

    def utterances(self, conversation: int) -> list[Utterance]:
        """The conversation with this code, as a tagger takes it."""
        rows = np.arange(*np.searchsorted(self.conversation.codes, [conversation, conversation + 1]))
        return [
            Utterance(None if speaker == UNKNOWN else speaker, self.text[at], role=role)
            for at, speaker, role in zip(rows, self.speaker.at(rows), self.role.at(rows), strict=True)
        ]

    @cached_property
    def has_speaker(self) -> np.ndarray:
        return self.speaker.where(lambda name: name != UNKNOWN)

    @cached_property
    def opens_conversation(self) -> np.ndarray:
        return differs_from_previous(self.conversation.codes)

    @cached_property
    def opens_row(self) -> np.ndarray:
        return self.opens_conversation | differs_from_previous(self.row)

    @cached_property
    def opens_turn(self) -> np.ndarray:
        """A turn is all that one speaker says in a row. Where nobody is named, each of the user's rows is."""
        is_new_speaker = differs_from_previous(self.speaker.codes)
        return self.opens_conversation | is_new_speaker | (self.opens_row & ~self.has_speaker)

    @cached_property
    def position(self) -> np.ndarray:
        """Each utterance's place in its conversation, from 0."""
        return np.arange(len(self)) - np.flatnonzero(self.opens_conversation)[self.conversation.codes]

    @cached_property
    def part(self) -> Factor:
        """The fifth of its conversation that the middle of each utterance lies in. They are named from 1."""
        lengths = tally(self.conversation)[self.conversation.codes]
        return Factor((2 * self.position + 1) * PARTS // (2 * lengths), list(range(1, PARTS + 1)))

    @cached_property
    def seconds(self) -> np.ndarray:
        """The talk time that each utterance adds to its speaker's, or NaN if it lacks a start or an end.

        The sentences of a caption or a row all have its times, so time that is already counted is left out.
        """
        seconds = np.full(len(self), np.nan)
        who = self.conversation.codes * len(self.speaker.names) + self.speaker.codes
        timed = np.flatnonzero(self.end >= self.start)
        timed = timed[np.lexsort((self.start[timed], who[timed]))]
        last_who, until = -1, 0.0
        for at, speaker, start, end in zip(
            timed, who[timed], self.start[timed], self.end[timed], strict=True
        ):
            if speaker != last_who or start > until:
                last_who, until = speaker, start
            seconds[at] = max(end - until, 0)
            until = max(until, end)
        return seconds


def is_swda(act: Act) -> bool:
    """Its name counts too, since a user's own codes may include a "b" or a "no"."""
    return act.label in SWDA.acts and act.name == SWDA.acts[act.label].name


def differs_from_previous(values: np.ndarray) -> np.ndarray:
    """True for the first value too."""
    return np.concatenate([[True], values[1:] != values[:-1]])
