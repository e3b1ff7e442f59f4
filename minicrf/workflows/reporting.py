"""`minicrf.report`: transcripts are tagged if they need it, gathered into arrays, and analysed."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minicrf.analysis import labels, writing
from minicrf.analysis.conditions import with_conditions
from minicrf.analysis.gathering import Gathering
from minicrf.analysis.report import TABLES, Report
from minicrf.analysis.summary import Origin
from minicrf.errors import ArgumentError, MinicrfError
from minicrf.export import names
from minicrf.files import atomic_write
from minicrf.schemes import SWDA, Scheme
from minicrf.schemes.codebook import recoded, recoding
from minicrf.transcripts import folders, grids, pieces, sources
from minicrf.transcripts.layout.columns import key
from minicrf.transcripts.table import CHOSEN_COLUMNS, Options, Row, as_label
from minicrf.transcripts.transcript import Transcript
from minicrf.workflows import frames
from minicrf.workflows.loading import Place, codebook_of
from minicrf.workflows.tagging import Tagging, check_output, files_among

if TYPE_CHECKING:
    from pandas import DataFrame

    from minicrf.model.tagger import Tagger

log = logging.getLogger("minicrf")

FORMATS = ("tsv", "csv", "xlsx", "html")


def report(
    paths: "Place | Iterable[Place] | DataFrame",
    output: Place | None = None,
    *,
    by: str | None = None,
    conditions: "Place | DataFrame | None" = None,
    only: Mapping[str, Any] | None = None,
    pair_by: str | None = None,
    table: str | None = None,
    format: str | None = None,
    models: "Tagger | Place | Sequence[Place]" = (),
    keep_labels: bool = True,
    device: str | None = None,
    precision: str = "auto",
    codebook: Place | None = None,
    **options: Any,
) -> Report:
    """Count and compare dialogue acts, as `minicrf report` does. Returns tables that pandas takes, by name.

    `paths` are transcripts, tagged tables, folders of either, or a DataFrame. `by` is a column, "speaker"
    (the default), "file" or "folder". It may be a column of `conditions`, a second table with a row for each
    file, conversation or speaker. `only={"speaker": "Ana"}` counts just those utterances.
    Conversations with the same value in the column `pair_by` are resampled together.
    The report is also written to `output`, where "-" is standard output; CSV and TSV hold one `table`.
    The other `options` are those of `minicrf.read`. A bad file among several is logged, and raises
    `MinicrfError` once the report of the others has been written.
    """
    form = _form(output, format, table)
    if options.get("label_column") is not None and not keep_labels:
        raise ArgumentError(
            "`label_column` names labels to keep. Leave it out, or leave out `keep_labels=False`."
        )
    if not all(isinstance(name, str | None) for name in (by, pair_by)):
        raise ArgumentError("`by` and `pair_by` each take the name of one column.")
    if not isinstance(only, Mapping | None):
        raise ArgumentError("`only` takes a dict, from each column's name to its values.")
    wanted = {name: _as_values(values) for name, values in (only or {}).items()}
    second = None if conditions is None else _second_table(conditions)
    others = [] if conditions is None or frames.is_frame(conditions) else [Path(conditions)]
    others += files_among(codebook)
    files = [] if frames.is_frame(paths) else _files(paths, others)
    if output is not None and Path(output) != Path("-"):
        check_output(Path(output), [*files, *others])

    # A column that gives the conditions holds no acts, even if it is called "label".
    gathering = Gathering(keep_labels and (key(by) != "label" or options.get("label_column") is not None))
    reading = Tagging(files, Options(**options))
    # The user's labels may be any words, so the model is not told of them. They replace its acts afterwards.
    tagging = Tagging(
        files or [Path()],
        replace(reading.options, label_column=None),
        models,
        device,
        precision=precision,
        codebook=codebook,
    )
    reading.cutter = tagging.cutter
    transcripts = _transcripts(reading) if files else [_of_frame(paths, options)]
    for result in tagging.tag(gathering.untagged(transcripts)):
        gathering.add(result)
    reading.failures += tagging.failures
    if gathering.is_empty:
        reading.check()
    tagger = tagging.tagger if gathering.tagged_now else None
    if models and not tagger:
        log.info("Every row has its act already, so `models` is not used.")

    talk = with_conditions(
        gathering.talk(
            tagger.scheme if tagger else None if codebook is None else _with_acts(codebook_of(codebook))
        ),
        by,
        wanted,
        second,
        pair_by,
        gathering.roles,
        gathering.taken,
    )
    origin = Origin(
        title=names.title([str(file) for file in files if file != sources.STANDARD_INPUT] or ["Transcript"]),
        model=names.short_model(tagger.name) if tagger else None,
        tagged_now=gathering.tagged_now,
        only=" and ".join(f"{name} is “{'” or “'.join(values)}”" for name, values in wanted.items()),
        unread_files=reading.failures,
    )
    made = Report(talk, origin)
    if output is not None:
        _write(made, Path(output), form, table)
    reading.check()
    return made


def _with_acts(codebook: Scheme) -> Scheme:
    """The codebook, for a table that has its acts already. Those may be codes, or built-in acts to merge."""
    codes = recoding(codebook, SWDA)
    return recoded(SWDA, codebook, codes) if codes else codebook


def _form(output: Place | None, form: str | None, table: str | None) -> str | None:
    """The format to write. Standard output may leave it open."""
    if table not in (None, *TABLES):
        raise ArgumentError(f"`table` is {table!r}, but must be one of {', '.join(TABLES)}.")
    if form not in (None, *FORMATS):
        raise ArgumentError(f"`format` is {form!r}, but must be one of {', '.join(FORMATS)}.")
    if form is None and output is not None and Path(output) != Path("-"):
        suffix = Path(output).suffix.lower()[1:]
        form = {"": "tsv", "txt": "tsv", "htm": "html"}.get(suffix, suffix)
        if form not in FORMATS:
            raise MinicrfError(
                f"Cannot tell what to write in {output}. "
                "End its name in .html, .xlsx, .csv or .tsv, or give `format`."
            )
    if form == "html" and table:
        raise ArgumentError("A page holds the whole report. Leave out `table`, or write CSV, TSV or xlsx.")
    if form == "xlsx" and output is not None and Path(output) == Path("-") and sys.stdout.isatty():
        raise MinicrfError('A workbook cannot be shown on a terminal. Add `output="report.xlsx"`.')
    return form


def _as_values(values: Any) -> list[str]:
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [as_label(value) or "" for value in ([values] if is_one else values)]


def _files(paths: Any, others: list[Path]) -> list[Path]:
    """The transcripts. The table of conditions may lie among them."""
    found = folders.expand(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    left_out = set(map(os.path.realpath, others))
    if not (files := [file for file in found if os.path.realpath(file) not in left_out]):
        raise MinicrfError("There is no transcript to report on. Name a file or a folder.")
    return files


def _transcripts(run: Tagging) -> Iterator[Transcript]:
    """Each file's transcript. A large tagged table comes in pieces."""
    small = []
    for path in run.paths:
        if large := pieces.read(
            path, run.options, run.several, lambda table: bool(labels.tag_columns(table))
        ):
            yield from large
        else:
            small.append(path)
    if small:
        every, run.paths = run.paths, small
        yield from run.read()
        run.paths = every


def _of_frame(frame: Any, options: dict[str, Any]) -> Transcript:
    columns = [f"{role}_column" for role in CHOSEN_COLUMNS]
    if others := [
        name for name, value in options.items() if name not in columns and value not in (None, "auto")
    ]:
        raise ArgumentError(f"`{others[0]}` is for files. Leave it out with a DataFrame.")
    return frames.transcript_of(frame, *map(options.get, columns))


def _second_table(conditions: Any) -> list[Row]:
    """Its header, and its rows."""
    if frames.is_frame(conditions):
        return frames.as_rows(conditions)
    if not isinstance(conditions, str | os.PathLike):
        raise ArgumentError("`conditions` takes the name of a table, or a DataFrame.")
    return grids.read(Path(conditions))


def _write(made: Report, output: Path, form: str | None, table: str | None) -> None:
    if output != Path("-"):
        with atomic_write(output) as file:
            writing.write(file, made, form or "tsv", table, "terminal" if file.isatty() else "file")
        log.info("Wrote %s.", output)
    elif not sys.stdout.isatty():
        writing.write(sys.stdout.buffer, made, form or "tsv", table, "pipe")
    elif form or table:
        writing.write(sys.stdout.buffer, made, form or "tsv", table, "terminal")
    else:
        writing.show(made)
        log.info('For charts, add `output="report.html"`; for every table, `output="report.xlsx"`.')
