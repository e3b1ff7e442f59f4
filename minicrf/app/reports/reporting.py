"""`minicrf.report`: transcripts are tagged if they need it, gathered into arrays, and analysed."""

import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from minicrf.app.export import outputs
from minicrf.app.reports import sample, study, writing
from minicrf.app.reports.correction import FEWEST_CHECKED
from minicrf.app.reports.report import CHECKED_TABLES, OF_KINDS, TABLES, Report
from minicrf.app.tagging.loading import Models
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath
from minicrf.util.messages import listed

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger("minicrf")


def report(
    paths: "StrPath | Iterable[StrPath] | DataFrame",
    output: StrPath | None = None,
    *,
    by: str | None = None,
    conditions: "StrPath | DataFrame | None" = None,
    only: Mapping[str, Any] | None = None,
    pair_by: str | None = None,
    checked: "StrPath | DataFrame | Sequence[StrPath | DataFrame] | None" = None,
    table: str | None = None,
    format: str | None = None,
    models: Models = (),
    keep_labels: bool = True,
    device: str | None = None,
    precision: str = "auto",
    codebook: StrPath | None = None,
    pretrained: StrPath | None = None,
    any_language: bool = False,
    pseudonymise: bool = False,
    key_file: StrPath | None = None,
    **options: Any,
) -> Report:
    """Count and compare dialogue acts, as `minicrf report` does. Returns tables that pandas takes, by name.

    `paths` are transcripts, tagged tables, folders of either, or a DataFrame. `by` is a column, "speaker"
    (the default), "file" or "folder". It may be a column of `conditions`, a second table with a row for each
    file, conversation or speaker. `only={"speaker": "Ana"}` counts just those utterances.
    Conversations with the same value in the column `pair_by` are resampled together.
    `checked` is a sample from `minicrf.check` that people have labelled, or a list with one for each coder.
    It corrects the shares, rates and differences for the model's errors.
    `pseudonymise` replaces names, email addresses and phone numbers, and keeps their key in `key_file`.
    The report is also written to `output`, where "-" is standard output; CSV and TSV hold one `table`.
    The other `options` are those of `minicrf.read`. A bad file among several is logged, and raises
    `MinicrfError` once the report of the others has been written.
    """
    sheets = study.as_list(checked)
    if table not in (None, *TABLES, *CHECKED_TABLES):
        raise ArgumentError(f"`table` is {table!r}, but must be one of {', '.join(TABLES | CHECKED_TABLES)}.")
    if table in CHECKED_TABLES and not sheets:
        raise ArgumentError(f"The table {table} is about a checked sample. Give one in `checked`.")
    path, form = writing.destination(output, format)
    if form == "html" and table:
        raise ArgumentError("A page holds the whole report. Leave out `table`, or write CSV, TSV or xlsx.")
    with study.opened(
        *(paths, path, sheets),
        by=by,
        conditions=conditions,
        only=only,
        pair_by=pair_by,
        models=models,
        keep_labels=keep_labels,
        device=device,
        precision=precision,
        codebook=codebook,
        pretrained=pretrained,
        any_language=any_language,
        pseudonymise=pseudonymise,
        key_file=key_file,
        **options,
    ) as found:
        if table in OF_KINDS and not found.talk.has_kinds:
            raise MinicrfError(
                f"The table {table} needs the everyday kinds, and this talk has only codes of your own.\n"
                "Give the transcripts to a built-in model, with `keep_labels=False` if they have labels."
            )
        made = _checked(found, sheets) if sheets else Report(*found.shown(), spoken=found.talk)
        if path:
            with outputs.writing(path) as file:
                writing.write(file, made, form or "tsv", table, "terminal" if file.isatty() else "file")
        elif output is not None:
            _print(made, form, table)
    return made


def _checked(found: study.Study, sheets: list[Any]) -> Report:
    """The report with its sample, which must correct at least one condition."""
    labelled = sample.read(sheets, found)
    talk, origin = found.shown()
    made = Report(talk, origin, labelled, found.talk)
    if made.sample is None:
        raise MinicrfError(
            'The sample has no label in a column "label", nor in any headed like "coder 1" or "coder Ana". '
            "Type them there, or rename their columns so."
        )
    need = f"{FEWEST_CHECKED} checked rows, taken from the top of the sample"
    if not made.sides:
        raise MinicrfError(
            f"The sample has {len(made.sample.rows):,} labels, and a condition needs {need}. Label more."
        )
    if others := [talk.condition.names[code] for code in talk.largest_conditions if code not in made.sides]:
        log.warning("The figures for %s are not corrected: a condition needs %s.", listed(others), need)
    return made


def _print(made: Report, form: str | None, table: str | None) -> None:
    if not sys.stdout.isatty():
        writing.write(sys.stdout.buffer, made, form or "tsv", table, "pipe")
    elif form or table:
        writing.write(sys.stdout.buffer, made, form or "tsv", table, "terminal")
    else:
        from minicrf.app.reports import terminal

        terminal.show(made)
        log.info('For charts, add `output="report.html"`; for every table, `output="report.xlsx"`.')
