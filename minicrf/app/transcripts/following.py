"""The lines of standard input, or of a file that may still be growing, a batch at a time as they come."""

import codecs
import logging
import sys
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

from minicrf.app.transcripts import limits, sources
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import printable, quoted

log = logging.getLogger("minicrf")

POLL = 0.02  # seconds between looks at a file that has stopped growing
BLOCK = 1 << 16  # bytes that are read at once, if so many have come
LONGEST_LINE = 5 * limits.MAX_CHARACTERS  # JSON may spell a letter with several
RESTART = b""  # stands between two files of one name
_UNDECODED = "\udcff"  # stands for bytes that are no text. U+FFFD would not do, since real text may have it
codecs.register_error("minicrf", lambda error: (_UNDECODED, getattr(error, "end", 0)))

Line = tuple[int, str]  # its number from 1, and its text
_State = tuple[int, int, int]  # a file's number, its size, and when it was last written


def blocks(path: Path) -> Generator[bytes, None, None]:
    """The bytes as they come. A pipe ends when its writer does, and a file never."""
    try:
        if path == sources.STANDARD_INPUT:
            stdin: Any = sys.stdin.buffer
            yield from iter(lambda: stdin.read1(BLOCK), b"")
        elif not path.is_file():
            with path.open("rb") as pipe:
                yield from iter(lambda: pipe.read1(BLOCK), b"")
        else:
            yield from _as_it_grows(path)
    except OSError as error:
        raise MinicrfError(f"Cannot follow {printable(str(path))}: {error.strerror}. Name a file.") from error


def _as_it_grows(path: Path) -> Iterator[bytes]:
    """A file's bytes, with a `RESTART` whenever it no longer holds the last of those that were read.

    On Windows, the writer cannot replace a file that is open here, and some writers cannot append to it. So
    there it is opened only for a moment, when it has changed. Elsewhere it stays open until it has been read
    to its end, so that a log's last lines are not lost when it is moved away.
    """
    file, seen = FileIO(path), None
    end, last = 0, b""  # how far the file has been read, and the bytes just before there
    try:
        while True:
            block = last
            if not file.closed:
                file.seek(end - len(last))
                block = file.read(len(last) + BLOCK)
                if sys.platform == "win32":
                    file.close()
            if not block.startswith(last):
                log.info("%s was emptied or replaced, so it is read from its start.", printable(str(path)))
                yield RESTART
                end, last, seen = 0, b"", None
            elif new := block[len(last) :]:
                yield new
                end, last, seen = end + len(new), block[-200:], None
            elif changed := _opened_if_changed(path, seen):
                file.close()
                file, seen = changed
            else:
                time.sleep(POLL)
    finally:
        file.close()


def _opened_if_changed(path: Path, seen: _State | None) -> tuple[FileIO, _State] | None:
    """The file at `path` and its state, unless that is as it was `seen`, or its writer has it for now."""
    with suppress(FileNotFoundError, *[PermissionError] if sys.platform == "win32" else []):
        status = path.stat()
        if (state := (status.st_ino, status.st_size, status.st_mtime_ns)) != seen:
            return FileIO(path), state
    return None


def lines(blocks: Iterable[bytes], encoding: str | None) -> Iterator[list[Line]]:
    """The whole lines in each block. A byte-order mark stays. `fault_in` finds what could not be decoded."""
    decoder, rest, count, start = None, "", 0, b""
    for block in blocks:
        if block == RESTART:
            if rest.strip():
                log.warning("Line %d is left out: the file was emptied before it was finished.", count + 1)
            decoder, rest, count, start = None, "", 0, b""
            continue
        if decoder is None:
            if (start := start + block) in (b"\xff", b"\xfe"):
                continue
            decoder, block = _decoder(start, encoding), start
        *whole, rest = (rest + decoder.decode(block)).split("\n")
        rest = rest[: LONGEST_LINE + 1]  # enough for it to be refused
        if whole:
            yield [(count + at, line.removesuffix("\r")) for at, line in enumerate(whole, 1)]
            count += len(whole)
    if rest := rest + (decoder.decode(b"", final=True) if decoder else ""):
        yield [(count + 1, rest.removesuffix("\r"))]


def _decoder(start: bytes, encoding: str | None) -> codecs.IncrementalDecoder:
    is_utf_16 = start[:2] in (b"\xff\xfe", b"\xfe\xff")  # as PowerShell's >> writes
    try:
        "".encode(
            name := encoding or ("utf-16" if is_utf_16 else "utf-8")
        )  # "hex" is a codec, but not of text
        return codecs.getincrementaldecoder(name)("minicrf")
    except LookupError:
        raise MinicrfError(f"There is no encoding {quoted(str(encoding))}. Check `encoding`.") from None


def fault_in(line: str) -> str | None:
    """Why the line cannot be read, if it cannot."""
    if len(line) > LONGEST_LINE:
        return f"it has more than {LONGEST_LINE:,} characters"
    return "it is not valid text. Name the `encoding`" if _UNDECODED in line or line.count("\0") > 2 else None
