"""From delimited text to rows of cells. `csv` parses; this keeps typed quotes from misleading it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from minicrf.app.transcripts import limits

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))


def rows(
    text: str, separator: str, starts: Collection[str] | None = None, padded: bool = False
) -> Iterator[list[str]]:
    """The rows. After a stray quote `csv` takes many lines for one cell, so those lines are read singly.

    With `starts`, the usual first cells, rows between two stray quotes are known too.
    `padded` cells may have spaces outside their quotes.
    """
    lines = io.StringIO(text, newline="").readlines()
    if padded:
        lines = [_without_padding(line, separator) for line in lines]
    first = 0
    while first < len(lines):
        reader = csv.reader((lines[at] for at in range(first, len(lines))), delimiter=separator, strict=True)
        done = 0  # lines
        with suppress(csv.Error):
            for row in reader:
                if (
                    starts is not None
                    and reader.line_num > done + 1
                    and _swallows_rows(row, separator, starts)
                ):
                    break
                yield row or [""]
                done = reader.line_num
        end = max(reader.line_num - 1, done + 1)  # the last line that was read may start a sound row
        for line in lines[first + done : first + end]:
            yield _single_row(line.rstrip("\r\n"), separator)
        first += end


def _single_row(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([_without_padding(line, separator)], delimiter=separator, strict=True)) or [""]
    except csv.Error:
        return [re.sub(r'\A"([^"]*)"\Z', r"\1", cell) for cell in line.split(separator)]


def _without_padding(line: str, separator: str) -> str:
    mark = re.escape(separator)
    return re.sub(rf'(\A|{mark}) *+("(?:[^"]|"")*+") *+(?={mark}|[\r\n]|\Z)', r"\1\2", line)


def _swallows_rows(row: list[str], separator: str, starts: Collection[str]) -> bool:
    """Do the later lines of its cells all look like rows of their own?"""
    lines = [line for cell in row for line in re.split(r"[\r\n]+", cell)[1:] if line.strip()]
    return bool(lines) and all(
        separator in line
        and (separator in "\t|" or line.partition(separator)[0] in starts or re.match(r"\d+[,;]\S", line))
        for line in lines
    )


def are_speech(typed: list[list[str]], unquoted: list[list[str]]) -> bool:
    """Are the quotes round a TSV's cells reported speech? It is given both with and without them."""
    if list(map(len, typed)) != list(map(len, unquoted)):  # they hold a separator or a line break
        return False
    pairs = [both for both in zip(typed, unquoted, strict=True) if len(both[0]) > 1]
    changed = (zip(*both, strict=True) for both in pairs if both[0] != both[1])
    inside = [cell for row in changed for before, cell in row if before != cell]
    outside = (cell for both in pairs for before, cell in zip(*both, strict=True) if before == cell)
    in_every_row = all(before != after for before, after in pairs[1:] or pairs)
    round_commas = all("," in cell for cell in inside) and not any("," in cell for cell in outside)  # Excel's
    return not (in_every_row or round_commas or any('"' in cell for cell in inside))
