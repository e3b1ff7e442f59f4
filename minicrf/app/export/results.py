"""Tagged transcripts as one table, or as records: the user's cells, and then the tagger's."""

import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from minicrf.app.transcripts.layout import kinds
from minicrf.app.transcripts.layout import tagged as tagged_tables
from minicrf.app.transcripts.layout.kinds import Kinds
from minicrf.app.transcripts.layout.tagged import (
    ADDED,
    IDENTITY,
    OF_KINDS,
    OF_LINKS,
    OURS,
    PREFIX,
    UNKNOWN_SPEAKER,
)
from minicrf.app.transcripts.read_back import PLACES
from minicrf.app.transcripts.table import Row, Table, as_text, is_blank
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Tagged
from minicrf.schemes import SWDA, Scheme
from minicrf.schemes.corrected_kinds import CALLS_FOR_A_REPLY, corrected_kinds

UNSURE = 0.5  # a confidence below this is marked for the reader
_THEIRS = "input_"  # goes before a user's column whose name is one of JSON Lines' fixed keys
_MOST_PREFIXED = 3  # columns of one name; later ones get their numbers, or the keys would grow and grow


class Coded(NamedTuple):
    """An utterance, with what the model and a person said of it."""

    tagged: Tagged
    model_act: str | None
    label: str | None
    kinds: Kinds | None  # those that count
    model_kinds: Kinds | None  # which differ only if a person typed others


class Corrected(NamedTuple):
    """What is known of each row of a table, with what the model said kept apart."""

    tagged: list[Tagged]
    model_acts: list[str | None]  # None where the act is a person's, so it stays theirs if the model agrees
    model_kinds: list[Kinds | None]  # fitted to a person's act, but without the kinds that they typed


def our_names(has_kinds: bool, has_links: bool) -> tuple[str, ...]:
    """The columns that a model adds to a table, but for `IDENTITY`."""
    lacking = (*(() if has_kinds else OF_KINDS), *(() if has_links else OF_LINKS), *IDENTITY)
    return tuple(name for name in OURS if name not in lacking)


class Result(NamedTuple):
    transcript: Transcript
    tagged: list[list[Tagged]]  # for each of its conversations
    has_kinds: bool = False  # whether the model that tagged it has
    has_links: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return our_names(self.has_kinds, self.has_links)

    def in_file_order(self) -> list[Tagged]:
        """A `Tagged` for each row of the transcript's table."""
        ordered: list[Any] = [None] * len(self.transcript.table.rows)
        for indices, conversation in zip(self.transcript.indices, self.tagged, strict=True):
            for index, tagged in zip(indices, conversation, strict=True):
                ordered[index] = tagged
        return ordered

    def corrected(self, scheme: Scheme = SWDA) -> Corrected:
        """Each row's `Tagged`, with any act or kinds that a person had corrected."""
        table, rows = self.transcript.table, self.in_file_order()
        model_acts, model_kinds = [each.act for each in rows], [each.kinds for each in rows]
        guessed = list(model_kinds)
        corrections = tagged_tables.acts_and_corrections(table)[1]
        if "label" in table.roles:  # the model was held to these
            for talk, indices in zip(self.transcript.conversations, self.transcript.indices, strict=True):
                for row in (row for row, said in zip(indices, talk, strict=True) if said.label):
                    model_acts[row] = None
                    corrections.pop(row, None)
        acts_of = kinds.acts_of_labels(corrections.values(), scheme)
        for row, label in corrections.items():
            act = scheme.acts.get(scheme.spell(label))
            about = (act.label, act.name, act.group) if act else (label, label, None)
            fields = dict[str, Any](zip(("act", "act_name", "group"), about, strict=True))
            if (own := guessed[row]) is not None and about[0] != model_acts[row]:
                model_kinds[row] = corrected_kinds(own, acts_of[label])
            rows[row], model_acts[row] = replace(rows[row], **fields, confidence=1.0, runner_up=None), None
        typed = kinds.edits(table, tagged_tables.our_columns(table.columns)) if self.has_kinds else {}
        for row in {*corrections, *typed}:
            if (own := typed.get(row, model_kinds[row])) != guessed[row]:
                rows[row] = replace(rows[row], kinds=own, kind_probabilities=None)
                if CALLS_FOR_A_REPLY.isdisjoint(own or ()):
                    rows[row] = replace(rows[row], answer=None, answer_confidence=None)
        return Corrected(rows, model_acts, model_kinds)

    def columns(self, scheme: Scheme = SWDA, exact: bool = False) -> list[list[Any]]:
        """The cells of each of the columns `names`. Confidences are rounded, unless `exact`."""
        rows, model_acts, model_kinds = self.corrected(scheme)
        cells: dict[str, list[Any]] = {"model_act": model_acts}
        cells |= {name: list(map(attrgetter(name), rows)) for name in (*ADDED, "answer_confidence")}
        if self.has_kinds:
            text_of = cache(lambda own: None if own is None else " ".join(own))
            cells["kinds"] = [text_of(each.kinds) for each in rows]
            cells["model_kinds"] = list(map(text_of, model_kinds))
        if self.has_links:
            answers = cells["answer_row_id"] = [None] * len(rows)
            for indices in self.transcript.indices:
                for row in indices:
                    if (answer := rows[row].answer) is not None:
                        answers[row] = self.transcript.ids[indices[answer]]
        for name in () if exact else ("confidence", "answer_confidence"):
            cells[name] = [value and round(value, PLACES) for value in cells[name]]
        return [cells[name] for name in self.names]

    def coded(self, scheme: Scheme, codebook: Scheme | None = None) -> Iterator[list[Coded]]:
        """For each conversation, the utterances that have any text, with their acts and labels."""
        table, (rows, model_acts, model_kinds) = self.transcript.table, self.corrected(scheme)
        typed = tagged_tables.labels(table, tagged_tables.label_column(table), {})
        acts_of = kinds.acts_of_labels(typed, codebook)

        def coded(row: int) -> Coded:
            each, model_act, guessed = rows[row], model_acts[row], model_kinds[row]
            label = typed[row] if model_act else each.act
            if guessed is not None and model_act and label not in (None, model_act):
                guessed = corrected_kinds(guessed, acts_of[str(label)])
            own = guessed if each.kinds == model_kinds[row] else each.kinds
            return Coded(each, model_act, label and (codebook or scheme).spell(label), own, guessed)

        for indices in self.transcript.indices:
            yield [coded(row) for row in indices if rows[row].text.strip()]


def _unused(name: str, taken: Collection[str], prefix: str) -> str:
    while name in taken:
        name = prefix + name
    return name


def names_beside(theirs: Iterable[str], names: Iterable[str]) -> list[str]:
    """Our columns' names, with a prefix where the user's table has taken one.

    The two of `OF_KINDS` get the same prefix, by which they are known again, and so do those of `OF_LINKS`.
    """
    taken = {name.strip().casefold() for name in theirs}

    def beside(name: str) -> str:
        pair, prefix = next((pair for pair in (OF_KINDS, OF_LINKS) if name in pair), [name]), ""
        while any(prefix + each in taken for each in pair):
            prefix += PREFIX
        return prefix + name

    return list(map(beside, names))


def own_table(transcript: Transcript, names: Sequence[str]) -> Table:
    """The user's columns, without those that an earlier run added. `names` are those that are added now."""
    table = transcript.table
    stale = tagged_tables.stale_columns(table, with_kinds="kinds" in names)
    return table.keeping([at for at in range(len(table.columns)) if at not in stale]) if stale else table


def _filled(transcript: Transcript, names: Sequence[str]) -> Table:
    """`own_table`, with blank speakers and conversations filled in where "as above" would be wrong."""
    table = own_table(transcript, names)
    rows = list(table.rows)
    speaker, named = (
        None if all(map(is_blank, table.cells(role))) else table.roles[role]
        for role in ("speaker", "conversation")
    )
    were_moved = transcript.positions != list(range(1, len(rows) + 1))
    if table.blank_repeats and not were_moved:
        return table
    for conversation, indices in zip(transcript.conversations, transcript.indices, strict=True):
        for utterance, index in zip(conversation, indices, strict=True):
            for at, filler in (speaker, utterance.speaker or UNKNOWN_SPEAKER), (named, conversation.id):
                if at is not None and is_blank((row := rows[index])[at]):
                    rows[index] = [*row[:at], filler, *row[at + 1 :]]
    return replace(table, rows=rows)


def tagged_table(
    results: Iterable[Result], several: bool, scheme: Scheme = SWDA
) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows that `minicrf tag` writes. `scheme` gives corrected acts their names."""
    first = next(results := iter(results))
    parts = ((each.transcript, zip(*each.columns(scheme), strict=True)) for each in chain([first], results))
    return table_with(parts, first.names, several)


def table_with(
    parts: Iterable[tuple[Transcript, Iterable[Row]]], names: Sequence[str], several: bool
) -> tuple[list[str], Iterator[Row]]:
    """The header and rows of one table: the user's columns, then those of these `names`, then `IDENTITY`.

    Each transcript comes with the cells for `names`, for each row of its table. With `several`, there is a
    "file" column first, and columns with one role share a place.
    """
    if several:
        return _table_of_many(parts, names)
    [(transcript, cells)] = parts
    table = _filled(transcript, names)
    rows = zip(table.rows, cells, transcript.ids, transcript.positions, strict=True)
    header = [*table.columns, *names_beside(table.columns, [*names, *IDENTITY])]
    return header, ([*theirs, *ours, id, position] for theirs, ours, id, position in rows)


def _table_of_many(
    parts: Iterable[tuple[Transcript, Iterable[Row]]], added: Sequence[str]
) -> tuple[list[str], Iterator[Row]]:
    """`table_with`, for several files. The header is known only after the last, so the rows wait on disk."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115  (`rows` closes it)
    names: dict[tuple[str, int], str] = {}
    count = 0
    for transcript, cells in parts:
        table = _filled(transcript, added)
        roles = {at: role for role, at in table.roles.items() if role in ("speaker", "text", "conversation")}
        if "file" in table.roles and "row_id" in tagged_tables.our_columns(transcript.table.columns):
            roles[table.roles["file"]] = "file"  # a table of ours keeps the names of its own files
        seen: Counter[str] = Counter()
        keys = []
        for at, name in enumerate(table.columns):
            if at not in roles:
                seen[name] += 1
            keys.append((roles[at], 0) if at in roles else (name, seen[name]))
            if roles.get(at) != "file" and names.setdefault(keys[-1], name) != name:
                names[keys[-1]] = roles[at]
        own = list(zip(table.rows, cells, transcript.ids, transcript.positions, strict=True))
        pickle.dump((transcript.name, keys, own), spool)
        count += 1

    def rows() -> Iterator[Row]:
        before = 0  # rows, in earlier files
        with spool:
            spool.seek(0)
            for _ in range(count):
                file, keys, own = pickle.load(spool)
                indices = {key: at for at, key in enumerate(keys)}
                sources = [indices.get(key) for key in names]
                inner = indices.get(("file", 0))
                for row, ours, id, position in own:
                    theirs = [None if at is None else row[at] for at in sources]
                    yield [file if inner is None else row[inner], *theirs, *ours, id, before + position]
                before += len(own)

    file, *ours = names_beside(names.values(), ["file", *added, *IDENTITY])
    return [file, *names.values(), *ours], rows()


def _keys(table: Table, taken: set[str]) -> dict[int, str]:
    """A key for each of the user's columns, but for those that a record has anyway."""
    keys: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for at, name in enumerate(table.columns):
        if name in ("conversation", "speaker", "text") and table.roles.get(name) == at:
            continue
        seen[name] += 1
        is_numbered = not name or seen[name] > _MOST_PREFIXED
        keys[at] = _unused(f"{name or 'column'}_{at + 1}" if is_numbered else name, taken, _THEIRS)
        taken.add(keys[at])
    return keys


def json_lines(results: Iterable[Result], with_file: bool, scheme: Scheme = SWDA) -> Iterator[str]:
    """Each record has `conversation`, `speaker` and `text`, then the user's columns, then ours."""
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    before = 0  # rows, in earlier files
    for result in results:
        transcript, table = result.transcript, own_table(result.transcript, result.names)
        first = {"file": transcript.name} if with_file else {}
        if "file" in table.columns and "row_id" in tagged_tables.our_columns(transcript.table.columns):
            first = {}
        keys = _keys(table, taken={*first, "conversation", "speaker", "text", *result.names, *IDENTITY})
        names, positions = (*result.names, *IDENTITY), [before + each for each in transcript.positions]
        cells = zip(*result.columns(scheme), transcript.ids, positions, strict=True)
        for row, tagged, ours in zip(table.rows, result.in_file_order(), cells, strict=True):
            record = first | {
                "conversation": tagged.conversation,
                "speaker": tagged.speaker,
                "text": tagged.text,
            }
            record |= {name: row[at] for at, name in keys.items()}
            yield encode(record | dict(zip(names, ours, strict=True))) + "\n"
        before += len(table.rows) if with_file else 0  # the pieces of one stream are numbered on already
