"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import shutil
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from minicrf.util.errors import MinicrfError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a draft beside `path`, which takes its place only if the block ends without an error."""
    if _is_special(path):
        with _explained(path), path.open("wb") as file:
            yield file
        return
    with _explained(path), _draft_beside(path) as draft:
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        _replace(draft, _real(path))


def check_writable(path: Path) -> None:
    """Raise now, before any long work, if `path` could not be written."""
    with _explained(path):
        if path.is_dir():
            raise MinicrfError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if not _is_special(path):
            if path.exists() and os.access(path, os.W_OK):
                path.open("r+b").close()  # this changes nothing, but Windows refuses it if the file is in use
            with _draft_beside(path) as draft:
                draft.write_bytes(b"Is there room?")


def check_output(output: Path, inputs: Iterable[Path], what: str = "one of the inputs") -> None:
    """Raise now, before any long work, if `output` could not be written, or is one of the `inputs`."""
    check_writable(output)
    if not output.is_file():
        return
    for path in inputs:
        with suppress(OSError, ValueError):  # an input that is missing, or is no file, is not the output
            if _is_read_from(output, path):
                raise MinicrfError(
                    f"{output} is {what}, which is never overwritten. Give `output` another name."
                )


def identity(path: StrPath) -> tuple[int, str]:
    """A value that is equal for two spellings of one file's path, whether or not the file exists yet.

    The path alone would not do, since macOS and Windows ignore case and Linux does not. Nor would the
    file's number, which is 0 for every file on some network drives.
    """
    number = 0
    with suppress(OSError, ValueError):
        number = Path(path).stat().st_ino
    return number, unicodedata.normalize("NFC", os.path.realpath(path)).casefold()


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path, or several, as a list."""
    return list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def paths_among(*values: object) -> list[Path]:
    """Those of the arguments that name a file. The others may be None, or DataFrames."""
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]


def cache_folder() -> Path:
    """Where downloads and word vectors are kept: `MINICRF_CACHE`, or the user's cache folder."""
    import platformdirs

    return Path(os.environ.get("MINICRF_CACHE") or platformdirs.user_cache_path("minicrf", appauthor=False))


def _is_read_from(file: Path, source: Path) -> bool:
    """Is `source` this file under any name, or standard input that was redirected from it?"""
    is_standard_input = source == Path("-")
    ours, theirs = file.stat(), os.fstat(sys.stdin.fileno()) if is_standard_input else source.stat()
    if ours.st_ino:
        return os.path.samestat(ours, theirs)
    if is_standard_input:  # it has no path, and this drive does not number its files
        return (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)
    return identity(file) == identity(source)


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner does for a moment."""
    for _ in range(10 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.1)
    draft.replace(path)


def _is_special(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, cannot be replaced."""
    with _explained(path):
        return path.exists() and not path.is_file()


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    if path.exists() and not os.access(path, os.W_OK):  # a rename would go ahead all the same
        raise MinicrfError(f"Cannot write {path}: it is read-only. Give another name.")
    draft = _real(path).with_name(f".minicrf-{os.urandom(6).hex()}.part")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises RuntimeError for a loop of links


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        if isinstance(error, PermissionError) and sys.platform == "win32" and path.is_file():
            raise MinicrfError(
                f"Cannot write {path}: another program, such as Excel, has it open. "
                "Close it, or give another name."
            ) from error
        raise MinicrfError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, is yours to write in, and has room."
        ) from error
