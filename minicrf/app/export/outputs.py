"""The one way in which a command writes its output. Nobody's work is ever written over.

An output that minicrf wrote, and that is untouched, is replaced. Anything else at that path is refused.
Only a plain table from another machine leaves doubt, since it has no seal. A copy of it is kept.
"""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from minicrf.app.export import names
from minicrf.app.transcripts import own_outputs
from minicrf.app.transcripts.formats import choice
from minicrf.app.transcripts.layout import identity, tagged
from minicrf.app.transcripts.sources import Source, load
from minicrf.app.transcripts.table import Options, as_text
from minicrf.util import files, seals
from minicrf.util.errors import MinicrfError

log = logging.getLogger("minicrf")


def without(path: Path, found: list[Path], named: Iterable[Path]) -> list[Path]:
    """The files that were `found`, but for an earlier output at `path` that lay in a `named` folder."""
    real = files.identity(path)
    if real in map(files.identity, named) or own_outputs.kind_of(path) is None:
        return found
    return [file for file in found if files.identity(file) != real] or found


def check(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise now, before any long work, if `path` cannot be written, is an input, or holds someone's work."""
    files.check_output(path, inputs)
    _is_in_doubt(path)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file to write the output in. It takes the place of `path` only if the block ends without an error."""
    with files.atomic_write(path) as file:
        yield file
        if path.is_file() or not path.exists():  # and so is no pipe or device
            if _is_in_doubt(path):  # asked again, since a run may be long
                file.seek(0)
                _keep(path, file.read())
            seals.seal(file)
    log.info("Wrote %s.", path)


@contextmanager
def growing(path: Path) -> Iterator[BinaryIO]:
    """`writing`, for a stream: whatever is written can be read at once, and stays if the run is stopped."""
    if path.exists() and not path.is_file():
        with writing(path) as file:
            yield file
        return
    if _is_in_doubt(path):
        _keep(path, b"")
    with path.open("w+b") as file:
        try:
            yield file
        finally:
            seals.seal(file)


def _is_in_doubt(path: Path) -> bool:
    """Whether `path` is a plain table of ours that may have been edited.

    It is False if nothing is there to lose. Any other file holds someone's work, and raises an error.
    """
    if not path.is_file() or not path.stat().st_size or seals.is_untouched(path):
        return False
    kind = own_outputs.kind_of(path)
    with path.open("rb") as file:
        is_plain = not file.read(16).lstrip().startswith((b"PK", b"<"))
    if kind and is_plain:
        return True
    raise _refusal(path, kind)


def _refusal(path: Path, kind: own_outputs.Kind | None) -> MinicrfError:
    if kind is None:
        why = "exists, and is not an untouched output of minicrf's"
    else:
        why = "may have been changed since minicrf wrote it"
    again = (
        " To tag it again with its labels, give it as the input, with a new `output`."
        if kind == "table"
        else ""
    )
    return MinicrfError(
        f"{path} {why}, so it is left as it is.\nGive `output` another name, or delete it.{again}"
    )


def _keep(path: Path, new: bytes) -> None:
    """Copy the plain table at `path` before `new` replaces it; or refuse, if labels would be lost."""
    if (old := load(path)) == new:
        return
    kind = own_outputs.kind_of(path)
    if kind == "sample" or (kind == "table" and not _labels_in(old, path) <= _labels_in(new, path)):
        raise _refusal(path, kind)
    copies = (
        path.with_name(f"{path.stem}-old{number if number > 1 else ''}{path.suffix}") for number in count(1)
    )
    copy = next(each for each in copies if not each.exists())
    shutil.copy2(path, copy)
    log.warning("%s may have been changed since minicrf wrote it, so it is kept as %s.", path, copy.name)


def _labels_in(data: bytes, path: Path) -> set[tuple[str, str]]:
    """A table's labels and corrected acts, each with its row's id, or else its text."""
    try:
        table = choice.read(Source(data, Options(), path.suffix.lower()))
    except MinicrfError:
        return set()
    at = tagged.our_columns(table.columns).get("row_id")
    rows = [
        as_text(row[table.roles["text"]]) if at is None else identity.row_part(as_text(row[at]))
        for row in table.rows
    ]
    corrections = tagged.acts_and_corrections(table)[1]
    typed = enumerate(tagged.as_labels(table, tagged.label_column(table)))
    return {(rows[row], label) for row, label in [*typed, *corrections.items()] if label}


@contextmanager
def collected_warnings(inputs: Iterable[Path] = ()) -> Iterator[list[str]]:
    """A list that gains each warning and error that is logged in the block, for the page or workbook.

    Those get shared, so the `inputs` are named in them without the user's folders.
    """
    warnings: list[str] = []
    short = names.short_files(map(str, inputs))

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            text = record.getMessage()
            for file in sorted((file for file in short if file in text), key=len, reverse=True):
                text = text.replace(file, short[file])
            if text not in warnings[-100:]:
                warnings.append(text)
        return True

    log.addFilter(collect)  # a handler would stop Python from printing them, where logging is not set up
    try:
        yield warnings
    finally:
        log.removeFilter(collect)
