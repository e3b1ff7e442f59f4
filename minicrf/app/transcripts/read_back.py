"""Reading a tagged table back. Every command does it here, so all agree on whose act is whose."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from minicrf.app.transcripts.layout import identity, kinds, tagged
from minicrf.app.transcripts.layout.kinds import Kinds
from minicrf.app.transcripts.table import Table
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Tagged, Utterance
from minicrf.schemes import Scheme
from minicrf.schemes.corrected_kinds import CALLS_FOR_A_REPLY, KIND_OF_ACT, corrected_kinds

PLACES = 3  # to which a table gives confidences


class TaggedRow(NamedTuple):
    """An utterance, with what a model and a person have said of it."""

    row: int  # its index in the table's rows
    id: str
    position: int  # from 1, as the rows stood before any sort. It rises through each conversation
    utterance: Utterance
    label: str | None  # a person's: the cell in the column of labels, or else a corrected `act`
    act: str | None  # the model's. None if it was not tagged, or if the model was held to a person's label
    act_name: str | None  # these three describe `act`, or else the label that the model was held to
    group: str | None
    confidence: float | None
    runner_up: str | None
    model_kinds: Kinds | None  # None if no model gave any, and () if none applies
    kinds: Kinds | None  # those that count: any that a person typed, or else the model's, fitted to `label`
    answer: str | None  # the id of its reply, which may be a row that was deleted since
    answer_confidence: float | None  # None if it has no link. Beside no `answer`, it is that of "no reply"


def has_links(table: Table) -> bool:
    """Whether the table says which row answers which."""
    return tagged.tag_columns(table).keys() >= {*tagged.OF_LINKS, "row_id"}


def read_back(
    transcript: Transcript,
    label_column: bool = True,
    fresh: Sequence[Sequence[Tagged]] | None = None,
    codebook: Scheme | None = None,
) -> Iterator[list[TaggedRow]]:
    """The rows of each conversation, in the order of speaking. The transcript need not have been tagged.

    Without `label_column`, a column called "label" is passed over, and only corrected acts are labels.
    `fresh` has each conversation as a model has just tagged it, which replaces what an earlier one wrote.
    The `codebook` says which kinds a label that is one of its codes can have.
    """
    table = transcript.table
    ours = tagged.tag_columns(table)
    acts, corrections = tagged.acts_and_corrections(table)
    labels = tagged.labels(table, tagged.label_column(table) if label_column else None, corrections)
    typed, acts_of = kinds.edits(table, ours), kinds.acts_of_labels(labels, codebook)
    ids, positions = transcript.ids, transcript.positions
    guesses = _stored(transcript, ours, acts) if fresh is None else _as_stored(transcript, fresh)
    for conversation, indices, guessed in zip(
        transcript.conversations, transcript.indices, guesses, strict=True
    ):
        rows = [
            TaggedRow(r, ids[r], positions[r], utterance, labels[r], *guess)
            for r, utterance, guess in zip(indices, conversation, guessed, strict=True)
        ]
        yield [
            _corrected(row, typed.get(row.row), acts_of) if row.label or row.row in typed else row
            for row in rows
        ]


def _corrected(row: TaggedRow, typed: Kinds | None, acts_of: dict[str, frozenset[str]]) -> TaggedRow:
    """The row with the kinds that a person `typed`, or that fit their label. Its link may go with them."""
    own = row.kinds if typed is None else typed
    if typed is None and own is not None and row.label and row.label != row.act:
        own = corrected_kinds(own, acts_of[row.label])
    if own != row.kinds and CALLS_FOR_A_REPLY.isdisjoint(own or ()):
        row = row._replace(answer=None, answer_confidence=None)
    return row._replace(kinds=own)


def _stored(
    transcript: Transcript, ours: dict[str, int], acts: list[str | None]
) -> Iterator[list[tuple[Any, ...]]]:
    """For each conversation, the fields of each `TaggedRow` from `act` on, as the table has them."""
    table, nothing = transcript.table, [None] * len(acts)
    coded, names, groups, runners_up = (
        tagged.as_labels(table, ours.get(name)) for name in ("act", "act_name", "group", "runner_up")
    )
    sure = list(map(_confidence, table.texts(ours.get("confidence"))))
    at = ours.get("model_kinds", ours.get("kinds"))
    found = nothing if at is None else kinds.in_column(table, at)
    links = list(_links(table, ours) if has_links(table) else repeat((None, None), len(acts)))
    for indices in transcript.indices:
        # An act of some kind always brings that kind. If none did, this was pasted in from an older table.
        has_kinds = any(found[r] for r in indices) or not any(acts[r] in KIND_OF_ACT for r in indices)
        own = (found[r] if has_kinds and (found[r] or coded[r]) else None for r in indices)
        yield [
            (acts[r], names[r], groups[r], sure[r] if acts[r] else None, runners_up[r], each, each, *links[r])
            for r, each in zip(indices, own, strict=True)
        ]


def _links(table: Table, ours: dict[str, int]) -> Iterator[tuple[str | None, float | None]]:
    """Each row's answer and its confidence. A cell that holds no row's id gives no link."""
    for id, cell in zip(*(table.texts(ours[name]) for name in tagged.OF_LINKS), strict=True):
        id, confidence = id.strip(), _confidence(cell)
        is_link = confidence is not None and (not id or identity.ROW_ID.fullmatch(id))
        yield (id or None, confidence) if is_link else (None, None)


def _as_stored(transcript: Transcript, fresh: Sequence[Sequence[Tagged]]) -> Iterator[list[tuple[Any, ...]]]:
    """`_stored`, as it would be if these results were written and read back."""
    for indices, conversation in zip(transcript.indices, fresh, strict=True):
        yield [
            (
                *(each.act, each.act_name, each.group, rounded(each.confidence), each.runner_up),
                *(each.kinds, each.kinds),
                None if each.answer is None else transcript.ids[indices[each.answer]],
                rounded(each.answer_confidence),
            )
            for each in conversation
        ]


def rounded(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, PLACES)


@lru_cache(maxsize=2000)  # confidences are written to three places, so few are distinct
def _confidence(cell: str) -> float | None:
    """The cell as a number, or None. A spreadsheet may have saved 0.85 as "0,85" or "85%"."""
    text = cell.strip().replace(",", ".")
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None
    return None if math.isnan(value) else value
