"""The table that the page of tagged talk downloads: the user's own columns, row identities and labels.

It has none of the model's acts, which would be stale as soon as a model is trained on it.
The page must hold the table, and pages get shared. So it names files without the user's folders, leaves out
columns of contact details, and can say which other columns it has.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from minicrf.app.export import names, results
from minicrf.app.transcripts.layout import tagged
from minicrf.app.transcripts.table import Row, as_text, key
from minicrf.app.transcripts.transcript import Transcript

_OF_THE_TALK = ("file", "conversation", "speaker", "text", "start", "end")  # roles that the page shows anyway
_CONTACT_HEADING = re.compile(r"(?:phone|mobile|^tel|^ip|address)(?:number|no)?$")
_DIGIT = re.compile(r"\d")
_EMAIL = re.compile(r"\s*[^\s@]{1,64}@[^\s@.]{1,63}\.[^\s@]{2,200}\s*")


class Download(NamedTuple):
    header: list[str]  # "label" comes after these
    rows: Iterator[list[int | str]]  # the row's number on the page, and then its cells
    others: list[int]  # the columns that the page holds but does not show
    left_out: list[str]  # the columns of contact details


def table_of(transcripts: Iterable[Transcript]) -> Download:
    """The download for these transcripts, whose rows the page shows in the order of speaking."""
    rest = iter(transcripts)
    first = list(islice(rest, 2))
    needs_files = len(first) != 1 or "file" not in first[0].table.roles
    shown, replaced, contacts = set(_OF_THE_TALK) - {"file"}, set[str](), set[str]()
    files, file_columns = set[str](), set[str]()

    def numbered() -> Iterator[tuple[Transcript, list[Row]]]:
        before = 0
        for transcript in chain(first, rest):
            table = transcript.table
            shown.update(table.columns[at] for role, at in table.roles.items() if role in _OF_THE_TALK)
            replaced.update(_replaced(transcript))
            contacts.update(_contact_details(transcript))
            files.update([transcript.name] * needs_files, filter(None, map(as_text, table.cells("file"))))
            if "file" in table.roles:
                file_columns.add(table.columns[table.roles["file"]])
            on_page = {row: at for at, row in enumerate(chain(*transcript.indices), before)}
            yield transcript, [[on_page[row]] for row in range(len(table.rows))]
            before += len(on_page)

    header, rows = results.table_with(numbered(), ["row_on_page"], several=needs_files)
    number = len(header) - len(tagged.IDENTITY) - 1
    of_files = {at for at, name in enumerate(header) if name in file_columns or (needs_files and at == 0)}
    theirs = [at for at in range(number) if header[at] not in shown and at not in of_files]
    dropped = {number, *(at for at in theirs if header[at] in replaced | contacts)}
    kept, short = [at for at in range(len(header)) if at not in dropped], names.short_files(files)

    def cells(row: Row) -> list[int | str]:
        texts = ((at, as_text(row[at])) for at in kept)
        return [row[number], *(short.get(text, text) if at in of_files else text for at, text in texts)]

    return Download(
        header=[f"input_{header[at]}" if key(header[at]) == "label" else header[at] for at in kept],
        rows=map(cells, rows),
        others=[index for index, at in enumerate(kept) if at in theirs],
        left_out=[header[at] for at in theirs if header[at] in contacts - replaced],
    )


def _replaced(transcript: Transcript) -> list[str]:
    """The column of labels, which the page writes anew, and any acts that an earlier page wrote."""
    table = transcript.table
    ours = tagged.our_columns(table.columns)
    stale = [at for name, at in ours.items() if name not in tagged.OF_KINDS] if "confidence" in ours else []
    return [table.columns[at] for at in (tagged.label_column(table), *stale) if at is not None]


def _contact_details(transcript: Transcript) -> Iterator[str]:
    """The columns with an email address, or with a heading such as "phone" and more than a yes or a no."""
    table = transcript.table
    for at, name in enumerate(table.columns):
        texts = {as_text(row[at]) for row in table.rows}
        is_headed = _CONTACT_HEADING.search(key(name)) is not None
        if any(
            (is_headed and len(text) > 6 and _DIGIT.search(text)) or ("@" in text and _EMAIL.fullmatch(text))
            for text in texts
        ):
            yield name
