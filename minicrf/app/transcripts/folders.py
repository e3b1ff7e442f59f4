"""Finding the transcripts in folders."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from minicrf.app.transcripts import own_outputs, refusals, sources
from minicrf.app.transcripts.formats import choice, suffixes
from minicrf.app.transcripts.layout.columns import NAMES
from minicrf.app.transcripts.table import Options, as_text, key
from minicrf.text.sentences import is_finished
from minicrf.util.errors import MinicrfError
from minicrf.util.files import identity
from minicrf.util.messages import listed, printable

log = logging.getLogger("minicrf")

_README = re.compile(r"(?i)(?:readme|licen[cs]e|changelog|contributing)\.(?:md|txt)")
_PART = re.compile(r"message_\d+\.json")
_CONVOKIT_METADATA = re.compile(r"(?:speakers|users|conversations|corpus|index)\.json|info\..+\.jsonl")
_LIBRARIES = {  # of the documents extra, by the files that need them
    ".pdf": "pypdfium2",
    ".html": "selectolax",
    ".htm": "selectolax",
    ".xls": "python_calamine",
    ".ods": "python_calamine",
}


def expand(paths: Iterable[Path], without: Iterable[Path] = ()) -> list[Path]:
    """The files that these files and folders stand for, each once.

    `without` are tables that may lie among the transcripts, such as a codebook.
    """
    files = []
    for path in paths:
        if path == sources.STANDARD_INPUT or not os.path.isdir(path):  # noqa: PTH112  (`is_dir` raises on a long name)
            files.append(path)
            continue
        found, others, unread = _in_folder(path)
        name = printable(str(path))
        if found and unread:
            log.warning(
                "%s: passed over %s. To read such files, install the documents extra: in the minicrf "
                'checkout, run: pip install ".[documents]"',
                *(name, listed((file.name for file in unread), 3)),
            )
        found = found or unread  # with nothing else to read, reading these names the extra
        if not found:
            raise MinicrfError(
                f"{name} holds no transcripts: no file ends in {' '.join(sorted(suffixes()))}."
            )
        if others:
            log.info(
                "%s: passed over %s, as not transcripts.", name, listed((file.name for file in others), 3)
            )
        files += found
    distinct: dict[tuple[int, str], Path] = {}
    for file in files:
        distinct.setdefault(identity(file), file)
    left_out = set(map(identity, without))
    if not (kept := [file for each, file in distinct.items() if each not in left_out]) and files:
        raise MinicrfError(
            f"{printable(str(files[0]))} is given as a table of another kind. Name a transcript."
        )
    return kept


def in_parts(files: Iterable[Path]) -> list[list[Path]]:
    """The files in groups that each make one document: Messenger writes message_1.json, message_2.json..."""
    groups: dict[Path, list[Path]] = {}
    for file in files:
        groups.setdefault(file.parent if _PART.fullmatch(file.name) else file, []).append(file)
    return [sorted(group, key=_natural_order) for group in groups.values()]


def _in_folder(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """A folder's transcripts, with "2" before "10"; its other files; and those that need a missing extra.

    Hidden files are left out.
    """
    endings = suffixes()
    found: list[Path] = []
    others: list[Path] = []
    unread: list[Path] = []
    # A folder that cannot be listed is among those found, so that reading it reports why.
    for parent, folders, names in os.walk(folder, onerror=lambda error: found.append(Path(error.filename))):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        is_convokit = "utterances.jsonl" in names
        for name in names:
            if name.startswith((".", "~$")):  # Office marks an open document with a "~$" file
                continue
            path = Path(parent, name)
            is_about_others = _README.fullmatch(name) or (is_convokit and _CONVOKIT_METADATA.fullmatch(name))
            may_be_talk = path.suffix.lower() in endings and not is_about_others
            if not may_be_talk or own_outputs.kind_of(path) in ("report", "sample"):
                others.append(path)
            elif (library := _LIBRARIES.get(path.suffix.lower())) and not find_spec(library):
                unread.append(path)
            else:
                (others if _is_notes(path) else found).append(path)
    stems = {path.stem for path in found}
    lists = {path for path in found if path.suffix.lower() in (".csv", ".tsv") and _lists_files(path, stems)}
    found, others = [path for path in found if path not in lists], [*others, *lists]
    return sorted(found, key=_natural_order), sorted(others, key=str), sorted(unread, key=str)


def _is_notes(path: Path) -> bool:
    """Most Markdown, PDFs, web pages and zips are not talk. One is taken for talk if its speakers recur."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".xlsx") and path.is_file() and _is_codebook(path):
        return True
    if suffix not in (*sources.MARKDOWN, ".pdf", ".html", ".htm", ".zip"):
        return refusals.is_not_talk(path)
    try:
        table = choice.read(sources.Source(sources.load(path), Options(), suffix))
    except MinicrfError as error:
        if suffix == ".pdf":  # it may be a transcript that was scanned, or is oddly laid out
            log.warning("Passed over %s: %s", printable(str(path)), error)
        return True
    speakers = list(filter(None, table.cells("speaker")))
    if suffix in (*sources.MARKDOWN, ".zip"):
        return table.unit == "row" or not 0 < len(set(speakers)) < len(speakers)
    counts, texts = Counter(speakers), map(as_text, table.cells("text"))  # a paper has "Table 2:" and "Note:"
    regular = [count for count in counts.values() if count > 1]
    return (
        sum(regular) < 0.7 * len(speakers) or not regular or sum(map(is_finished, texts)) < len(speakers) / 4
    )


def _lists_files(path: Path, stems: set[str]) -> bool:
    """Is this a table of conditions, in which each row names another of the files with these `stems`?"""
    lines: list[str] = []
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                lines = file.read(5000).decode(errors="replace").splitlines()[1:50]
    cells = [cell.strip('" ') for line in lines for cell in re.split(r"[\t,;]", line)]
    named = {re.sub(r".*[/\\]|\.\w{2,8}$", "", cell) for cell in cells} & stems - {path.stem}
    return len(named) > max(1, 0.7 * len(lines)) and not any(map(is_finished, cells))


def _is_codebook(path: Path) -> bool:
    """It is named as one, or its header has codes and their meanings, but no text."""
    if re.fullmatch(r"(?i)code[ _-]?book\W*\d*", path.stem):
        return True
    with suppress(OSError), path.open("rb") as file:
        header = set(map(key, re.split(r"[\t,;]", file.readline(1000).decode(errors="replace"))))
        has_meanings = "code" in header and not header.isdisjoint(["meaning", "definition", "description"])
        return has_meanings and header.isdisjoint([*NAMES["text"], "speaker"])
    return False


def _natural_order(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix().casefold()), path
