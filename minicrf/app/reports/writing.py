"""A report as delimited text or as a workbook. `page` has the page, and `terminal` the summary."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from minicrf.app.export import delimited, excel
from minicrf.app.export.writing import Destination, write_text
from minicrf.app.reports import summary
from minicrf.app.reports.report import Report
from minicrf.app.reports.talk import Columns, plain
from minicrf.app.transcripts.table import Cell, Row
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath

log = logging.getLogger("minicrf")

FORMATS = ("tsv", "csv", "xlsx", "html")
MOST_CELLS = 1_000_000  # in a sheet that was not asked for by name; a workbook is slow to write and to open
_AT_ONCE = 10_000  # rows
_LONGEST = 30_000  # characters in a cell
_WIDTHS = {"text": 70, "note": 80, "act_name": 28, "part": 26, "file": 20, "deadline": 24, "kinds": 20}
_WIDTHS |= dict.fromkeys(["question", "answer", "reply", "context"], 60)
_NUMBERS = {
    "0.0%": {
        "share",
        "versus_share",
        "difference",
        "low",
        "high",
        "doubtful",
        "margin",
        "precision",
        "recall",
        "f1",
        "answer_confidence",
        "reply_confidence",
    },
    "0": {"count"},
    "0.0": {
        "expected",
        "residual",
        "seconds",
        "words_per_turn",
        "per_conversation",
        "per_1000_words",
        "wait",
        "median_wait",
    },
    "0.00": {"per_minute", "alpha", "kappa", "alpha_low", "alpha_high", "kappa_low", "kappa_high", "weight"},
    "0.0000": {"p", "p_holm"},
}


def destination(output: StrPath | None, form: str | None) -> tuple[Path | None, str | None]:
    """The file to write, unless it is standard output or none; and the format, which those may leave open."""
    path = None if output is None or Path(output) == Path("-") else Path(output)
    if form not in (None, *FORMATS):
        raise ArgumentError(f"`format` is {form!r}, but must be one of {', '.join(FORMATS)}.")
    if form is None and path:
        suffix = path.suffix.lower()[1:]
        form = {"": "tsv", "txt": "tsv", "htm": "html"}.get(suffix, suffix)
        if form not in FORMATS:
            raise MinicrfError(
                f"Cannot tell what to write in {output}. "
                "End its name in .html, .xlsx, .csv or .tsv, or give `format`."
            )
    if form == "xlsx" and output is not None and not path and sys.stdout.isatty():
        raise MinicrfError("A workbook cannot be shown on a terminal. Name a file for `output`.")
    return path, form


def write(file: BinaryIO, report: Report, form: str, table: str | None, destination: Destination) -> None:
    if form == "xlsx":
        _workbook(file, report, table)
    elif form == "html":
        from minicrf.app.reports import page

        write_text(file, page.pieces(report), destination)
    else:
        write_table(file, report.columns(table or "groups"), form, destination)


def write_table(file: BinaryIO, table: Columns, form: str, destination: Destination) -> None:
    """Write one table, as "csv" or "tsv"."""
    separator = "\t" if form == "tsv" else ","
    lines = delimited.lines(list(table), _rows(table), separator, guarded=destination == "file")
    write_text(file, lines, destination)


def _rows(table: Columns) -> Iterator[Row]:
    for first in range(0, _height(table), _AT_ONCE):
        columns = (plain(column[first : first + _AT_ONCE]) for column in table.values())
        yield from zip(
            *([_rounded(v) if type(v) is float else v for v in column] for column in columns), strict=True
        )


def _rounded(value: float) -> float:
    """To six decimals, but a small p-value keeps three figures."""
    return float(f"{value:.3g}") if abs(value) < 1e-4 else round(value, 6)


def _height(table: Columns) -> int:
    return len(next(iter(table.values())))


def _workbook(file: BinaryIO, report: Report, only: str | None) -> None:
    """A sheet for each table, or for just one, and then a sheet of words."""
    words = [("Finding", finding) for finding in report.findings]
    on_questions, on_actions = summary.on_exchanges(report.asked, report.actions)
    parts = ("Questions", on_questions), ("Actions", on_actions), ("Method", report.method)
    words += [(part, text) for part, text in parts if text]
    sheets = {}
    for name in [only] if only else report:
        if table := report.columns(name) if only else _if_small(report, name):
            sheets[name] = list(table), (list(map(fitted, row)) for row in _rows(table))
            words.append((f"Sheet {name}", f"{report.meanings[name]}."))
        else:
            words.append(
                (f"No sheet {name}", f"It is too large. Write it alone, with --table {name} -o {name}.csv")
            )
            log.warning(
                'The workbook leaves out "%s", which is too large. Write it alone, with `table="%s"`.',
                name,
                name,
            )
    words[:0] = [("Warning", warning[:_LONGEST]) for warning in report.warnings]
    excel.write_sheets(file, {**sheets, "about": (["part", "in_words"], words)}, _look)


def fitted(cell: Cell) -> Cell:
    """A lecture may be one turn, and longer than a cell."""
    return f"{cell[:_LONGEST]}…" if isinstance(cell, str) and len(cell) > _LONGEST else cell


def _look(heading: str) -> excel.Look:
    if heading == "in_words":
        return excel.Look(120, wraps=True)
    width = _WIDTHS.get(heading, min(max(len(heading) + 4, 13), 40))
    return excel.Look(width, next((form for form, headings in _NUMBERS.items() if heading in headings), None))


def _if_small(report: Report, name: str) -> Columns | None:
    talk = report.talk
    starts = {"utterances": True, "rows": talk.opens_row, "turns": talk.opens_turn}  # known without the work
    if np.count_nonzero(talk.counted & starts.get(name, False)) > MOST_CELLS / 10:
        return None
    table = report.columns(name)
    return table if _height(table) * len(table) <= MOST_CELLS else None
