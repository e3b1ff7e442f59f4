"""From transcripts, tagged or not, to one `Talk`. Only what the report needs is kept of each."""

import logging
import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from minicrf.app.export.names import sources_of
from minicrf.app.export.results import Result
from minicrf.app.reports import labels
from minicrf.app.reports.categories import kinds_of_act
from minicrf.app.reports.labels import Tag
from minicrf.app.reports.talk import (
    DELETED,
    NO_REPLY,
    UNCODED,
    UNKNOWN,
    Factor,
    Guesses,
    Links,
    Talk,
    crossed,
    tally,
)
from minicrf.app.tagging import suitability
from minicrf.app.transcripts.coders import coder_columns
from minicrf.app.transcripts.layout import identity, tagged
from minicrf.app.transcripts.layout.columns import key
from minicrf.app.transcripts.layout.contents import as_blocks
from minicrf.app.transcripts.layout.speakers import Speakers
from minicrf.app.transcripts.read_back import TaggedRow, has_links, read_back
from minicrf.app.transcripts.table import Cell, Table, as_text
from minicrf.app.transcripts.transcript import Transcript
from minicrf.schemes import SWDA, Scheme
from minicrf.schemes.codebook import allowed_codes, code_by_kinds, recoding
from minicrf.schemes.scheme import loose
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.messages import counted, listed, printable, quoted

log = logging.getLogger("minicrf")

Allowed = frozenset[str] | None  # the codes that a row's speaker may be given; None if there is no rule
# What is kept of each row, in the order of `Gathering._values`.
_LISTS = (
    "conversation",
    "speaker",
    "role",
    "text",
    "guess",
    "runner_up",
    "label",
    "kinds",
    "model_kinds",
    "reply",
)
_NUMBERS = "row", "start", "end", "confidence", "is_coded", "reply_confidence", "is_linked"
_GUESS = _LISTS.index("guess")


class Gathering:
    """The utterances of every file so far, a list for each thing that is known of them.

    With `retag`, the user named a model, whose acts replace those that another wrote in a table.
    """

    def __init__(self, keep_labels: bool, codebook: Scheme | None, retag: bool, is_split: bool) -> None:
        self.keep_labels, self.codebook, self.retag, self.is_split = keep_labels, codebook, retag, is_split
        self.tagged_now = 0  # utterances
        self._files: set[str] = set()  # a large one comes in pieces
        self._lists: dict[str, list[Hashable]] = {name: [] for name in _LISTS}
        self._numbers = {name: array("d") for name in _NUMBERS}
        self._ids = bytearray()  # as strings, they would take more than three times the memory
        self._columns: dict[str, list[Hashable]] = {}
        self._headings: dict[str, str] = {}  # as each was first typed, by its key
        self._role_headings: dict[str, str] = {}
        self.roles: dict[str, str] = {}  # "speaker" or "conversation", for the key of each such heading
        self.taken: set[str] = set()  # the keys of the headings of text, times and acts
        self.naming: dict[str, None] = {}  # the keys of any columns that name conversations only together
        self._names = Speakers()
        self._tag = cache(Tag)  # so that a million rows share a few
        self._codes_among = cache(lambda allowed: recoding(codebook, SWDA, allowed) if codebook else {})

    def __len__(self) -> int:
        return len(self._lists["text"])

    def untagged(self, transcripts: Iterable[Transcript]) -> Iterator[Transcript]:
        """Take in the transcripts that need no model, and yield the others."""
        for transcript in transcripts:
            conversations = list(read_back(transcript, self.keep_labels, codebook=self.codebook))
            if self.is_split and any(row.label for rows in conversations for row in rows):
                raise ArgumentError("A labelled row cannot be cut into sentences. Leave out `split`.")
            if transcript.name not in self._files:
                _warn_of_misuse(transcript)
            if self.has_acts(transcript.table):
                if transcript.table.origins:
                    raise MinicrfError(
                        f"{transcript.name}: it is tagged already, so its rows cannot be cut. "
                        "Pass `split=False`."
                    )
                if self.codebook and transcript.name not in self._files:
                    suitability.check_roles(self.codebook, transcript)
                self._add(transcript, conversations)
            elif all(map(self._is_labelled, conversations)):
                if not any(row.label for rows in conversations for row in rows):  # nobody may be given a code
                    suitability.check_roles(self.codebook, transcript)
                self._add(transcript, conversations)
            else:
                yield transcript

    def has_acts(self, table: Table) -> bool:
        """Whether the table's own acts are to be counted. A bare column "act" is never tagged over."""
        ours = tagged.tag_columns(table)
        return bool(ours) and not (self.retag and len(ours) > 1)

    def add(self, result: Result) -> None:
        """Take in a transcript that a model has just tagged."""
        conversations = read_back(result.transcript, self.keep_labels, result.tagged, self.codebook)
        self._add(result.transcript, conversations, result)

    def _allowed(self, rows: list[TaggedRow]) -> Sequence[Allowed]:
        if self.codebook and self.codebook.roles:
            return allowed_codes(self.codebook, [row.utterance for row in rows])
        return [None] * len(rows)

    def _is_labelled(self, rows: list[TaggedRow]) -> bool:
        return all(
            row.label or not row.utterance.text.strip() or allowed == frozenset()
            for row, allowed in zip(rows, self._allowed(rows), strict=True)
        )

    def _add(
        self, transcript: Transcript, conversations: Iterable[list[TaggedRow]], fresh: Result | None = None
    ) -> None:
        """`fresh` is what a model has just made of the transcript, if one was asked."""
        table = transcript.table
        label_at = tagged.label_column(table) if self.keep_labels else None
        if label_at is not None and transcript.name not in self._files and "label" not in table.roles:
            log.info(
                "%s: each label in %s counts as its row's act. To ignore them, pass `keep_labels=False`.",
                transcript.name,
                quoted(table.columns[label_at]),
            )
        self._files.add(transcript.name)
        is_linked = fresh.has_links if fresh else has_links(table)
        kept, merged = [], {} if fresh else _merged_labels(table, label_at)
        for source, rows in zip(sources_of(transcript), conversations, strict=True):
            whose, values = (transcript.name, *source), []
            for row, allowed in zip(rows, self._allowed(rows), strict=True):
                if row.label in merged and not row.act:
                    row = row._replace(label=merged[row.label])
                if row.utterance.text.strip() or row.act or row.label:
                    kept.append(row.row)
                    number = table.origins[row.row] if table.origins else row.position - 1
                    values.append(self._values(whose, number, row, allowed, is_linked))
                    self.tagged_now += bool(fresh and values[-1][_GUESS] and not row.label)
            self._extend(values)
        self._ids += "".join([transcript.ids[row] for row in kept]).encode()
        self._add_columns(table, kept, label_at)

    def _values(
        self, whose: Hashable, number: int, row: TaggedRow, allowed: Allowed, has_links: bool
    ) -> tuple[Any, ...]:
        """What is kept of a row: a value for each of `_LISTS`, and then for each of `_NUMBERS`."""
        said, label = row.utterance, None
        guess = self._recoded(row, allowed) if row.act else None
        if row.label:  # If the model was held to it, the name and group beside it are its own.
            label = self._tag(row.label) if row.act else self._tag(row.label, row.act_name, row.group)
        speaker = self._names.name(said.speaker) or UNKNOWN
        is_the_model_s = not row.label and row.kinds is not None and row.kinds == row.model_kinds
        return (
            *(whose, speaker, said.role, said.text, guess, row.runner_up, label),
            *(row.kinds, row.model_kinds, row.answer),
            *(number, said.start, said.end, row.confidence, bool(guess or label or allowed)),
            *(row.answer_confidence, has_links and (row.answer_confidence is not None or is_the_model_s)),
        )

    def _extend(self, rows: list[tuple[Any, ...]]) -> None:
        """Add the `_values` of some rows, a column at a time, which is faster than a row at a time."""
        columns = zip(*rows, strict=True)
        for values, column in zip(self._lists.values(), columns, strict=False):
            values += column
        for numbers, column in zip(self._numbers.values(), columns, strict=False):
            numbers.extend([math.nan if figure is None else figure for figure in column])

    def _recoded(self, row: TaggedRow, allowed: Allowed) -> Tag | None:
        """The model's act, as the codebook gives it to this speaker. A table may predate the codebook."""
        guess, book = self._tag(row.act, row.act_name, row.group), self.codebook
        if book is None or (allowed is None and not book.rules):
            return guess
        act = SWDA.acts.get(guess.label)
        if guess.label in book.acts and not (act and guess.name in (None, act.name)):  # a code already
            return guess if allowed is None or guess.label in allowed else None
        code = code_by_kinds(book, guess.label, row.kinds, allowed)
        if code := code or self._codes_among(allowed).get(guess.label):
            return self._tag(code)
        code = self._codes_among(None).get(guess.label, book.spell(guess.label))
        return guess if allowed is None or code in allowed or (allowed and code not in book.acts) else None

    def _add_columns(self, table: Table, kept: list[int], label_at: int | None) -> None:
        """Keep the user's other columns. Files may differ in which they have, and in how they type them."""
        for role in table.roles.keys() & {"speaker", "conversation", "text"}:
            self._role_headings.setdefault(role, table.columns[table.roles[role]].strip() or role)
            if role != "text":
                self.roles[key(table.columns[table.roles[role]])] = role
        used: set[int | None] = {
            at for role, at in table.roles.items() if role not in ("start", "end", "role")
        }
        used |= {label_at, *tagged.tag_columns(table).values(), *tagged.our_columns(table.columns).values()}
        for at, name in enumerate(table.columns):
            is_time = at in table.roles.values() and key(name) in ("start", "end")
            if at in used or is_time or not name.strip():
                self.taken.add(key(name))
                continue
            cells = self._columns.setdefault(self._headings.setdefault(key(name) or name, name.strip()), [])
            if len(cells) + len(kept) <= len(self):  # or else it is the second of that name
                cells += [None] * (len(self) - len(kept) - len(cells))
                if at in table.conversation_columns:
                    self.naming[key(name)], filled = None, as_blocks(table.rows, at)
                    cells += (filled[index] for index in kept)
                else:
                    cells += (_hashable(table.rows[index][at]) for index in kept)

    def talk(self, scheme: Scheme | None) -> Talk:
        """All that was gathered, with speakers for conditions. `scheme` is the model's, if there is one.

        It gives up each list once it has been used, to save memory, and so can be called only once.
        """
        lists = self._lists
        if not any(lists["guess"]) and not any(lists["label"]):
            raise MinicrfError("No row has an act, so there is nothing to report. Give a transcript.")
        conversation = Factor.of(lists.pop("conversation"))
        order = np.argsort(conversation.codes, kind="stable")  # pieces of a file may interleave them

        def in_order(values: Iterable[Hashable]) -> Factor:
            factor = Factor.of(values)
            return Factor(factor.codes[order], factor.names)

        numbers = {name: np.asarray(self._numbers.pop(name))[order] for name in list(self._numbers)}
        guess, label, speaker = (in_order(lists.pop(name)) for name in ("guess", "label", "speaker"))
        is_own, is_coded = label.where(bool), numbers["is_coded"] > 0
        tags = Factor(
            np.where(is_own, label.codes + len(guess.names), guess.codes), guess.names + label.names
        )
        scheme, act = labels.resolve(tags, scheme)
        _tell_of_uncoded(speaker, is_coded, bool(self.tagged_now or (self.codebook and self.codebook.roles)))
        for cells in self._columns.values():
            cells += [None] * (len(order) - len(cells))
        conversation = Factor(conversation.codes[order], [whose[1:] for whose in conversation.names])
        runner_up = in_order(lists.pop("runner_up"))
        ids = np.frombuffer(self._ids, f"S{identity.LENGTH}")[order]
        guess = guess.renamed(scheme.spell(tag.label) if tag else UNCODED for tag in guess.names)
        kinds = in_order(lists.pop("kinds"))
        _warn_of_missing_kinds(kinds.where(lambda own: own is None)[is_coded & ~is_own])
        return Talk(
            scheme=scheme,
            by="speaker",
            condition=speaker,
            conversation=conversation,
            sample=conversation,
            speaker=speaker,
            role=in_order(lists.pop("role")),
            act=act,
            kinds=_filled_in(kinds, act, scheme),
            has_given_kinds=kinds.where(lambda own: own is not None),
            links=Links(
                _indices(in_order(lists.pop("reply")), ids, conversation.codes),
                numbers["reply_confidence"],
                numbers["is_linked"] > 0,
            ),
            text=[str(lists["text"][at]) for at in order],
            ids=ids,
            row=numbers["row"].astype(int),
            start=numbers["start"],
            end=numbers["end"],
            is_own=is_own,
            guesses=Guesses(
                guess,
                numbers["confidence"],
                runner_up.renamed(scheme.spell(each) if each else UNCODED for each in runner_up.names),
                _filled_in(in_order(lists.pop("model_kinds")), guess, scheme),
            ),
            columns={name: in_order(cells) for name, cells in self._columns.items()},
            headings=self._role_headings,
            counted=is_coded,
            selections=(is_coded,),
        )


def _filled_in(kinds: Factor, act: Factor, scheme: Scheme) -> Factor:
    """The kinds, with those of the row's act wherever they are None."""
    pairs = crossed(kinds, act)
    return pairs.renamed(
        kinds_of_act(scheme.acts.get(label)) if own is None else own for own, label in pairs.names
    )


def _indices(replies: Factor, ids: np.ndarray, conversation: np.ndarray) -> np.ndarray:
    """The index of each row's reply, from its id. Copies of a conversation have the same ids."""
    wanted = {id.encode() for id in replies.names if id}
    found = (
        {(conversation[at], id.decode()): at for at, id in enumerate(ids) if id in wanted} if wanted else {}
    )
    indices, linked = np.full(len(ids), NO_REPLY), np.flatnonzero(replies.where(bool))
    indices[linked] = [
        found.get(key, DELETED) for key in zip(conversation[linked], replies.at(linked), strict=True)
    ]
    return indices


def _warn_of_missing_kinds(is_missing: np.ndarray) -> None:
    if is_missing.any() and not is_missing.all():
        log.warning(
            "No kinds were stored for %s, so those have only the kinds of their acts, which are fewer. "
            "To compare kinds, tag all of the talk again: name a model with `models`.",
            counted(int(is_missing.sum()), "row"),
        )


def _warn_of_misuse(transcript: Transcript) -> None:
    """Warn of a table whose coders' labels would go unused, or from which rows have been filtered out."""
    table, name = transcript.table, printable(transcript.name)
    if tagged.label_column(table) is None and (coders := [table.columns[at] for at in coder_columns(table)]):
        log.warning(
            "%s: not using the labels in %s. To count one, name it with `label_column`.", name, listed(coders)
        )
    if (at := tagged.our_columns(table.columns).get("spoken_order")) is not None:
        numbers = [int(cell) if cell and cell.isdecimal() else 0 for cell in tagged.as_labels(table, at)]
        present = set(numbers)
        gaps = sum(numbers[row] + 1 not in present for rows in transcript.indices for row in rows[:-1])
        if gaps > len(numbers) / 10:
            log.warning(
                "%s: rows are missing in %s, so its sequences and answers are wrong. "
                "To count some of the rows, give the whole table, and use `only`.",
                *(name, counted(gaps, "place")),
            )


def _merged_labels(table: Table, label_at: int | None) -> dict[str, str]:
    """The labels that a model's codebook merged into another code, when it was held to them.

    Such a label is none of the table's acts, and has the same act on each of its several rows.
    """
    ours = tagged.tag_columns(table)
    if label_at is None or "model_act" not in ours:
        return {}
    labels, acts, models = (tagged.as_labels(table, at) for at in (label_at, ours["act"], ours["model_act"]))
    held, known = defaultdict(list), {loose(act) for act in set(acts) if act}
    for label, act, model in zip(labels, acts, models, strict=True):
        if label and act and not model:
            held[label].append(act)
    merged = {
        label: own[0]
        for label, own in held.items()
        if own[1:] and len(set(own)) == 1 and loose(label) not in known
    }
    if merged:
        log.info(
            'Counted %s as %s, as the column "act" has them.',
            listed(merged),
            listed(dict.fromkeys(merged.values())),
        )
    return merged


def _tell_of_uncoded(speaker: Factor, is_coded: np.ndarray, by_role: bool) -> None:
    """A speaker with no act at all is one whom the codebook leaves out. Unless the codebook's roles
    are known to have left them so, other rows without one are gaps."""
    coded, uncoded = tally(speaker, where=is_coded), tally(speaker, where=~is_coded)
    if left_out := speaker.named(np.flatnonzero(coded == 0)):
        log.info("The talk of %s has no codes, so it counts only as context.", listed(left_out))
    if not by_role and (gaps := int(uncoded[coded > 0].sum())):
        log.warning(
            "Left out %s with text but no act. To fill the gaps, name a model with `models`.",
            counted(gaps, "row"),
        )


def _hashable(cell: Cell) -> Hashable:
    """Text is interned, so that a value repeated in a million rows is held once."""
    if not isinstance(cell, str | list | dict):
        return cell
    text = as_text(cell)
    return sys.intern(text) if type(text) is str else text  # a workbook's uncomputed formula is a subclass
