"""Writing a table as CSV or TSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from minicrf.app.transcripts.layout.tagged import guard
from minicrf.app.transcripts.table import Row, as_text

# `csv.writer` would also quote a TSV cell such as: He said "no". `cut` and `awk` would then show other text.
_NEEDS_QUOTES = {"\t": re.compile(r'[\t\r\n]|\A *"'), ",": re.compile(r'[,"\r\n]')}
_MAY_HAVE_A_FORMULA = re.compile(r"\0'*+(?:[\t\r]|\s*+[-+=@])")  # in cells that each follow a NUL


def lines(
    header: Sequence[str], rows: Iterable[Row], separator: str, guarded: bool, at_once: int = 500
) -> Iterator[str]:
    """The table's lines. A `guarded` table, for spreadsheets, says that it is UTF-8 and has no formulas.

    It takes `at_once` rows at a time, since one search then shows that most columns need no change.
    """
    needs_quotes = _NEEDS_QUOTES[separator].search

    def cells_of(column: Row) -> list[str]:
        cells = [cell if type(cell) is str else "" if cell is None else as_text(cell) for cell in column]
        joined = "\0" + "\0".join(cells)
        if guarded and _MAY_HAVE_A_FORMULA.search(joined):
            cells = list(map(guard, cells))
        if any(mark in joined for mark in (separator, '"', "\r", "\n")):
            cells = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]
        return cells

    if guarded:
        yield "\ufeff"
    yield separator.join(cells_of(header)) + "\n"
    rows = iter(rows)
    while some := list(islice(rows, at_once)):
        for cells in zip(*map(cells_of, zip_longest(*some)), strict=True):
            yield separator.join(cells) + "\n"
