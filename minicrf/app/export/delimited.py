"""Writing a table as CSV or TSV."""

import re
from collections.abc import Iterable, Iterator, Sequence

from minicrf.app.transcripts.layout.tagged import guard
from minicrf.app.transcripts.table import Row, as_text

# `csv.writer` would also quote a TSV cell such as: He said "no". `cut` and `awk` would then show other text.
_NEEDS_QUOTES = {"\t": re.compile(r'[\t\r\n]|\A *"'), ",": re.compile(r'[,"\r\n]')}
_MAY_HAVE_A_FORMULA = re.compile(r"\0'*+(?:[\t\r]|\s*+[-+=@])")  # in cells that each follow a NUL


def lines(header: Sequence[str], rows: Iterable[Row], separator: str, guarded: bool) -> Iterator[str]:
    """The table's lines. A `guarded` table, for spreadsheets, says that it is UTF-8 and has no formulas."""
    needs_quotes = _NEEDS_QUOTES[separator].search

    def line(row: Row) -> str:
        cells = [value if type(value) is str else as_text(value) for value in row]
        if guarded and _MAY_HAVE_A_FORMULA.search("\0" + "\0".join(cells)):  # one search for the whole row
            cells = list(map(guard, cells))
        plain = separator.join(cells)
        if plain.count(separator) == len(row) - 1 and not ('"' in plain or "\n" in plain or "\r" in plain):
            return plain + "\n"  # a short cut, with the same result
        return (
            separator.join(['"' + x.replace('"', '""') + '"' if needs_quotes(x) else x for x in cells]) + "\n"
        )

    if guarded:
        yield "\ufeff"
    yield line(header)
    yield from map(line, rows)
