"""One file, read: the user's rows, and the conversations that they make."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from minicrf.app.transcripts import limits
from minicrf.app.transcripts.layout import exports, identity, kinds, order, tagged, time_columns
from minicrf.app.transcripts.layout.speakers import Speakers
from minicrf.app.transcripts.layout.tagged import UNKNOWN_SPEAKER
from minicrf.app.transcripts.table import Cell, Table, is_blank, key
from minicrf.conversation import Conversation, Utterance
from minicrf.schemes.scheme import loose
from minicrf.util.columns import from_columns
from minicrf.util.messages import counted, quoted

Key = tuple[str, str, str]  # a conversation's file, its id, and its part of row ids; any may be empty
_MOST_SPELLINGS = 10_000  # of names, that a stream remembers


@dataclass
class Transcript:
    name: str  # the file's path, as the user gave it
    table: Table  # one row an utterance
    conversations: list[Conversation]
    indices: list[list[int]]  # for each conversation, its utterances' rows; conversations may be interleaved
    ids: list[str]  # each row's identity: see layout/identity.py
    positions: list[int]  # each row's number from 1, if the rows stood in the order of speaking

    @classmethod
    def of(cls, name: str, table: Table, default_id: str) -> "Transcript":
        """The table's conversations. `default_id` names the conversation of the rows that name none."""
        order.check_each_row_is_there_once(table)
        rows = order.as_written(table)
        if rows is None or rows == list(range(len(rows))):
            return RowReader(name, default_id).read(table, is_in_order=rows is not None)
        # A tagged table that was sorted is read as it was written. Its rows keep the indices that they have.
        unsorted = replace(table, rows=[table.rows[row] for row in rows])
        read = RowReader(name, default_id).read(unsorted, is_in_order=True)
        back = sorted(range(len(rows)), key=rows.__getitem__)
        return replace(
            read,
            table=table,
            indices=[[rows[at] for at in own] for own in read.indices],
            ids=[read.ids[at] for at in back],
            positions=[read.positions[at] for at in back],
        )

    def spoken(self) -> Iterator[Utterance]:
        """The utterances that have any text."""
        return (each for conversation in self.conversations for each in conversation if each.text.strip())


@dataclass
class _SoFar:
    """What a conversation's later rows take from its earlier ones."""

    speaker: str | None = None  # the latest
    roles: dict[str | None, str] = field(default_factory=dict)  # by speaker
    ids: identity.RowIds | None = None


class RowReader:
    """Makes conversations of a table's rows: all at once, or a piece at a time for a large file or a stream.

    In a table, a blank speaker, conversation or file means "as above", so the reader remembers those.
    Of more than `most` conversations, it forgets the one that has been silent longest.
    """

    def __init__(self, name: str, default_id: str, most: int | None = None) -> None:
        self.name, self.default_id, self.most = name, default_id, most
        self.rows_read = 0
        self._so_far: dict[Key, _SoFar] = {}
        self._speakers = Speakers()
        self._spellings: dict[str, str] = {}  # each conversation's id, as it was first typed
        self._file = self._part = ""
        self._above: dict[str, list[str]] = {}  # by file, the latest cells that named a conversation
        self._naming: Sequence[int] = ()

    def read(self, table: Table, is_in_order: bool) -> Transcript:
        """The conversations in the next rows. Unless they are known to be in order, that is looked into."""
        ids = _written_ids(table)
        groups = self._groups(table, ids)
        indices = list(groups.values())
        names = exports.speakers(table, indices)
        speakers, labels = list(map(self._speakers.name, names)), _labels(table)
        table.warnings += kinds.doubts(table, tagged.our_columns(table.columns))
        roles = tagged.as_labels(table, table.roles.get("role"))
        for group, rows in groups.items():
            so_far = self._so_far[group] = self._so_far.pop(group, _SoFar())  # the latest goes last
            _fill_in(so_far, rows, speakers, roles, table)
        calendar = time_columns.calendar(table) if table.unit == "row" else None
        texts = table.texts(table.roles["text"])
        starts, ends = time_columns.starts(table, indices, calendar), table.times("end")
        if table.unit == "row" and table.rows and not is_in_order:
            indices = order.as_spoken(table, indices, calendar, not _has_repeats(table, groups, names))
        utterances = from_columns(
            Utterance,
            len(texts),
            speaker=speakers,
            text=texts,
            label=labels,
            start=starts,
            end=ends,
            role=roles,
        )

        conversations, positions = [], [0] * len(texts)
        for group, rows in zip(groups, indices, strict=True):
            conversations.append(
                Conversation(group[1] or group[0] or self.default_id, [utterances[row] for row in rows])
            )
            for row, position in zip(rows, sorted(rows), strict=True):
                positions[row] = self.rows_read + position + 1
            if table.origins or len({ids[row] for row in rows} - {""}) < len(rows):
                self._complete(ids, group, {row: texts[row] for row in rows}, keep=not table.origins)
        self.rows_read += len(texts)
        self._forget()
        return Transcript(self.name, table, conversations, indices, ids, positions)

    def _groups(self, table: Table, ids: list[str]) -> dict[Key, list[int]]:
        """The rows of each conversation. If their column was deleted, the row ids tell them apart."""
        self._naming = table.conversation_columns or self._naming  # a later piece alone may not show them
        naming = self._naming or table.naming_columns
        self._part = self._part or next(filter(None, map(identity.conversation_part, ids)), "")
        files, parts = table.texts(table.roles.get("file")), map(identity.conversation_part, ids)
        groups: dict[Key, list[int]] = {}
        first = 0
        for (file, part, *cells), run in groupby(zip(files, parts, *map(table.texts, naming), strict=True)):
            self._file, self._part = file or self._file, part or self._part
            above = self._above.get(self._file, []) if table.blank_repeats else []
            above = above if len(above) == len(cells) else [""] * len(cells)
            cells = self._above[self._file] = [
                cell.strip() or old for cell, old in zip(cells, above, strict=True)
            ]
            typed = ", ".join(filter(None, cells))
            named = self._spellings.setdefault(unicodedata.normalize("NFKC", typed), typed)  # case counts
            rows = groups.setdefault((self._file, named, "" if named else self._part), [])
            rows += range(first, first := first + len(list(run)))
            limits.check_conversation(len(rows))
        return groups

    def _complete(self, ids: list[str], group: Key, texts: dict[int, str], keep: bool) -> None:
        """Give an id to each of a conversation's rows that has none, or has a copy of another row's."""
        so_far, seen = self._so_far[group], {""}
        fresh = so_far.ids = so_far.ids or identity.RowIds(group[0] or self.name, group[1], texts.values())
        first_part = next((identity.conversation_part(ids[row]) for row in texts if ids[row]), None)
        for row, text in texts.items():
            if first_part is None:
                ids[row] = fresh.next(text)
                continue
            own = ids[row] if keep else ""
            while own in seen:
                own = f"{first_part}-{identity.row_part(fresh.next(text))}"
            ids[row] = own
            seen.add(own)

    def _forget(self) -> None:
        """Drop the oldest of what is remembered, so that a stream that never ends takes no more memory."""
        if self.most is not None:
            while len(self._so_far) > self.most:
                del self._so_far[next(iter(self._so_far))]
            if len(self._speakers) + len(self._spellings) > _MOST_SPELLINGS:
                self._speakers, self._spellings = Speakers(), {}


def _written_ids(table: Table) -> list[str]:
    """Each row's id in a table that minicrf wrote, or "" where it has none."""
    if (at := tagged.our_columns(table.columns).get("row_id")) is None:
        return [""] * len(table.rows)
    return [cell if identity.ROW_ID.fullmatch(cell) else "" for cell in map(str.strip, table.texts(at))]


def _fill_in(
    so_far: _SoFar, rows: list[int], speakers: list[str | None], roles: list[str | None], table: Table
) -> None:
    """Fill in a conversation's blank speakers. A role need be typed only once for each of them."""
    for row in rows:
        so_far.speaker = speakers[row] or (so_far.speaker if table.blank_repeats else None)
        speakers[row] = None if so_far.speaker == UNKNOWN_SPEAKER else so_far.speaker
    if "role" in table.roles:
        for row in rows:
            if (role := roles[row]) and speakers[row]:
                so_far.roles.setdefault(speakers[row], role)
        for row in rows:
            roles[row] = roles[row] or so_far.roles.get(speakers[row])


def _has_repeats(table: Table, groups: dict[Key, list[int]], names: list[Cell]) -> bool:
    """Whether any row took its speaker or its conversation from the row above, which a sort would spoil."""
    if not table.blank_repeats:
        return False
    naming = table.naming_columns
    named = (table.rows[row] for (_, name, _), rows in groups.items() if name for row in rows)
    return 0 < sum(map(is_blank, names)) < len(names) or any(
        is_blank(row[at]) for row in named for at in naming
    )


def _labels(table: Table) -> list[str | None]:
    """Each row's label, if labels were asked for.

    A corrected act counts as a label too, unless the labels come from a column not called "label".
    """
    if (at := tagged.label_column(table)) is None:
        return [None] * len(table.rows)
    typed = tagged.as_labels(table, at)
    corrections = tagged.acts_and_corrections(table)[1]
    if key(table.columns[at]) != "label":  # such as a second coder's
        corrections = {}
    elif "model_act" in (ours := tagged.our_columns(table.columns)):
        retyped = (row for row in corrections if not is_blank(table.rows[row][ours["model_act"]]))
        if count := sum(loose(typed[row] or corrections[row]) != loose(corrections[row]) for row in retyped):
            table.warnings.append(
                f'in {counted(count, "row")}, "act" was corrected and "label" says otherwise; "label" counts'
            )
    if "label" not in table.roles:
        return [None] * len(table.rows)
    if failed := set(filter(tagged.is_failed_formula, set(typed))):
        count = sum(label in failed for label in typed)
        example = quoted(min(map(str, failed)))
        table.warnings.append(f"a formula's error, such as {example}, is no label in {counted(count, 'row')}")
    if count := sum(not typed[row] for row in corrections):
        table.notes.append(f"took {counted(count, 'corrected act')} for labels")
    return tagged.labels(table, at, corrections)
