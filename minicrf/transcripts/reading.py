"""From a path to a transcript: choose the reader, make utterances, and say what was found."""

import codecs
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from minicrf.errors import MinicrfError, ModelError
from minicrf.messages import counted, listed, printable
from minicrf.transcripts import limits, sources
from minicrf.transcripts.formats import FORMATS, choice
from minicrf.transcripts.layout import checks, sentences, tagged, utterances
from minicrf.transcripts.layout.utterances import Cutter
from minicrf.transcripts.sources import Source
from minicrf.transcripts.table import Options, Table, as_text
from minicrf.transcripts.transcript import Transcript

log = logging.getLogger("minicrf")

_GARBLED = re.compile("Ã[\xa0-¼]|â€|√[©®´†°§º∂≥±]|‚Ä")
_FOREIGN = {
    b"%PDF": "a PDF. Copy its text into a Word or text file",
    b"{\\rtf": "an RTF document. Save it as docx",
    b"\xd0\xcf\x11\xe0": "an old or locked Office file. Save it as xlsx or docx, with no password",
    b"[Script Info]": "a SubStation subtitle file. Save it as SRT or WebVTT",
    b"\x1f\x8b": "compressed. Unpack it first",
}


def read_each(files: Sequence[Path], options: Options, cutter: Cutter | None = None) -> Iterator[Transcript]:
    """Each file's transcript, with its notes logged. Among several, one that holds no talk is passed over."""
    passed_over = 0
    for file in files:
        try:
            transcript = read_transcript(file, options, len(files) > 1, cutter)
        except sources.NotTalk as error:
            passed_over += 1
            if passed_over == len(files):
                raise
            log.info("Passed over %s", error)
            continue
        report(transcript)
        yield transcript


def read_transcript(
    path: Path, options: Options, among_others: bool = False, cutter: Cutter | None = None
) -> Transcript:
    """Read one file. Its conversation is named after it: by its whole path if it is `among_others`.

    With no `cutter`, only the rules find its utterances.
    """
    if options.input_format not in (None, *FORMATS):
        raise MinicrfError(
            f"`input_format` is {options.input_format!r}, but must be one of {', '.join(FORMATS)}."
        )
    is_piped = path == sources.STANDARD_INPUT
    name = "standard input" if is_piped else str(path)
    try:
        table = _utterances(_table(Source(sources.load(path), options, path.suffix.lower())), options, cutter)
        limits.check_utterance(max(map(len, map(as_text, table.cells("text"))), default=0))
        transcript = Transcript.of(name, table, "stdin" if is_piped else name if among_others else path.stem)
        if not any(True for _ in transcript.spoken()):
            raise MinicrfError("the file holds no utterances.")
    except ModelError:
        raise
    except MinicrfError as error:
        raise type(error)(f"{printable(name)}: {error}") from error
    except MemoryError:
        raise MinicrfError(f"{printable(name)}: there is too little memory to read it. Split it.") from None
    return transcript


def _table(source: Source) -> Table:
    for start, advice in _FOREIGN.items():
        if source.data[:100].removeprefix(codecs.BOM_UTF8).startswith(start):
            raise MinicrfError(f"it is {advice}.")
    table = choice.read(source)
    if not source.is_zip:
        table.form += f", {source.encoding}"
        if not (source.options.encoding or source.encoding.lower().startswith("utf")):
            _check_not_mixed(source)
            table.notes.append(
                f"it is not UTF-8; if accents look wrong in {source.encoding}, pass `encoding`"
            )
    return table


def _check_not_mixed(source: Source) -> None:
    """UTF-8 with one stray byte is taken for a Western encoding, in which "é" would read as "Ã©"."""
    if _GARBLED.search(source.text):
        line = source.data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise MinicrfError(f"line {line} is not valid UTF-8. Mend it, or name the file's `encoding`.")


def _utterances(table: Table, options: Options, cutter: Cutter | None) -> Table:
    """The table with one utterance a row."""
    if options.label_column and table.rows and "label" not in table.roles:
        raise MinicrfError(f"it has no columns to take labels from: it is {table.form}. Give a table.")
    if (at := tagged.file_column(table)) is not None and at not in table.roles.values():
        table.roles["file"] = at
    if "label" in table.roles:
        return table
    if options.split is None and table.unit != "row":
        is_free = cutter and options.splitter in (None, "auto") and cutter.wants_whole_turns()
        whole = utterances.whole_turns(table) if is_free else None
        return whole or utterances.split(table, options.splitter, cutter)
    if options.split:
        return utterances.split(table, options.splitter, cutter)
    if table.unit == "cue":  # without the line break that marks a new speaker
        at = table.roles["text"]
        return replace(
            table, rows=[[*row[:at], as_text(row[at]).strip(), *row[at + 1 :]] for row in table.rows]
        )
    if options.split is None and (advice := _advice_on_rows(table, options, cutter)):
        table.notes.append(advice)
    return table


def _advice_on_rows(table: Table, options: Options, cutter: Cutter | None) -> str | None:
    if options.splitter in ("sentences", "model"):
        return "a table's rows are kept whole, whatever the `splitter`; `split=True` cuts them"
    texts = [as_text(cell) for cell in table.cells("text")[:500]]
    if (
        tagged.is_our_header(table.columns)
        or not sentences.are_turns(texts)
        or (cutter and cutter.wants_whole_turns())
    ):
        return None
    return "many rows hold several sentences, yet get one act each; `split=True` tags each sentence"


def report(transcript: Transcript, with_summary: bool = True) -> None:
    """Log what was detected, in one line; then what was left out; then what will cost accuracy."""
    name = printable(transcript.name)
    speakers = [utterance.speaker for utterance in transcript.spoken()]
    named = [speaker for speaker in dict.fromkeys(speakers) if speaker is not None]
    if with_summary:
        found = counted(len(speakers), "utterance")
        if named:
            found += f" by {listed(named, 6)}"
        if len(transcript.conversations) > 1:
            found += f" in {len(transcript.conversations):,} conversations"
        log.info("%s: %s; %s.", name, transcript.table.form, found)
    for note in transcript.table.notes:
        log.info("%s: %s.", name, note)
    has_columns = transcript.table.unit == "row"
    for doubt in transcript.table.warnings + checks.doubts(transcript.conversations, has_columns):
        log.warning("%s: %s.", name, doubt)
    if silent := len(transcript.table.rows) - len(speakers):
        log.info("%s: %s with no text, and so no act.", name, counted(silent, "row"))
    for label in dict.fromkeys(map(as_text, transcript.table.cells("label"))):
        if label.strip() not in (label, ""):
            log.warning('%s: the label "%s" is read without its stray space.', name, printable(label[:40]))
    if not named:
        log.warning("%s names no speakers, so speaker changes are unknown and the acts less accurate.", name)
    elif unknown := speakers.count(None):
        log.warning(
            "%s names no speaker for %s; speaker changes there are unknown.",
            name,
            counted(unknown, "utterance"),
        )
