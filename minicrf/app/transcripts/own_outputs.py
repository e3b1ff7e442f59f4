"""Recognising minicrf's own outputs, which users keep among their transcripts."""

import csv
import json
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from minicrf.app.transcripts.layout.tagged import is_our_header
from minicrf.app.transcripts.table import Table
from minicrf.util import zips

# A "table" has a row for each utterance, and may hold labels: a tagged table, or a page's download.
# A "sample" is what `minicrf check` writes. It holds labels too, but is no transcript.
Kind = Literal["table", "sample", "report"]

_START = 1 << 16  # bytes, by which a file is judged
_OF_REPORTS = [  # each table of a report has one of these sets of headings
    {"utterance", "is_own_label"},
    {"utterance", "is_answered"},
    {"utterance", "is_action_item"},
    {"utterances", "words", "seconds"},
    {"count", "share", "doubtful"},
    {"observed", "expected", "residual"},
    {"asker", "answerer"},
    {"checked", "precision", "recall"},
    {"alpha", "kappa"},
    {"utterance", "is_same"},
]
_SAMPLE_ID = re.compile(r"(?<![a-z2-7])s1[a-z2-7]{64}")
_OF_A_PAGE = re.compile(
    r'(?s)\s*<!DOCTYPE html>.{,400}"default-src \'none\'; style-src \'unsafe-inline\'; img'
)


def kind_of(path: Path) -> Kind | None:
    """Which of minicrf's outputs this file is, whether or not it was edited since. A page is a "report"."""
    with suppress(OSError, ValueError, RecursionError, csv.Error, *zips.DAMAGE):
        if not path.is_file():  # a pipe can be read only once
            return None
        with path.open("rb") as file:
            start = file.read(_START)
        if start.startswith(b"PK\x03\x04"):
            return _of_workbook(path)
        text = start.decode("utf-16" if start[:2] == b"\xff\xfe" else "utf-8-sig", "replace")
        if _OF_A_PAGE.match(text):
            return "report"
        if _SAMPLE_ID.search(text):
            return "sample"
        if start.startswith(b"\xd0\xcf\x11\xe0") or "model_act@" in text:  # an xls workbook, or tiers
            return "table" if re.search("spoken_order|runner_up|model_act@", text) else None
        lines = text.splitlines()[:5]  # a title may have been put above the header
        if text.startswith("{"):
            return "table" if is_our_header(list(json.loads(lines[0]))) else None
        return next(filter(None, (_of_header(re.split(r'[\t,;"]+', line)) for line in lines)), None)
    return None


def is_sample(table: Table) -> bool:
    """Whether a table is one from `minicrf check`. It is known by its ids, as `kind_of` knows its file."""
    return any(isinstance(cell, str) and _SAMPLE_ID.search(cell) for row in table.rows[:100] for cell in row)


def _of_header(names: list[str]) -> Kind | None:
    """The kind of output that has these headings, if any has."""
    is_report = any(headings <= set(names) for headings in _OF_REPORTS)
    if is_report and ("is_own_label" in names or "model_act" not in names):
        return "report"
    return "table" if is_our_header(names) else None


def _of_workbook(path: Path) -> Kind | None:
    """The kind of output that a workbook is, judged by the words in its XML. openpyxl is slow to load."""
    with zipfile.ZipFile(path) as book:
        names = [
            name for name in book.namelist() if re.search(r"sharedStrings|worksheets/\w+\.xml|^content", name)
        ]
        text = b""
        for name in names[:40]:
            with book.open(name) as part:
                text += part.read(_START if "worksheets" in name else 100 * _START)
    words = [word.decode() for word in re.findall(rb"<(?:t|text:p)(?: [^>]{,40})?>(\w{1,70})</t", text)]
    if any(map(_SAMPLE_ID.fullmatch, words)) and "in_words" not in words:
        return "sample"
    if "spoken_order" in words or ("act" in words and "runner_up" in words):
        return "table"
    return "report" if "in_words" in words else "table" if is_our_header(words) else None
