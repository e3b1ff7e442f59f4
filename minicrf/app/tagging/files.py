"""`minicrf.tag_files`: read, segment, tag and write, a few files at a time."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from minicrf.app.export import outputs, writing
from minicrf.app.export.results import Result
from minicrf.app.tagging.loading import ModelChoice, Models
from minicrf.app.tagging.reading import read_transcripts
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.tagging.transcripts import tag_each
from minicrf.app.tagging.units import SegmenterFor
from minicrf.app.transcripts import OUTPUT_FORMATS, folders
from minicrf.app.transcripts.failures import Failures
from minicrf.app.transcripts.table import Options
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Tagged
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath, as_paths, paths_among
from minicrf.util.messages import counted

log = logging.getLogger("minicrf")

_BY_SUFFIX = {f".{form}": form for form in OUTPUT_FORMATS} | {
    ".txt": "tsv",
    ".ndjson": "jsonl",
    ".htm": "html",
}


def tag_files(
    paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    models: Models = (),
    format: str | None = None,
    keep_labels: bool = False,
    label_column: str | int | None = None,
    follow: bool = False,
    device: str | None = None,
    precision: str = "auto",
    codebook: StrPath | None = None,
    pretrained: StrPath | None = None,
    any_language: bool = False,
    pseudonymise: bool = False,
    key_file: StrPath | None = None,
    **options: Any,
) -> list[Tagged] | None:
    """Tag files and folders, as `minicrf tag` does. The other `options` are those of `minicrf.read`.

    The results are written to `output`, where "-" is standard output. Without it, they are returned:
    a `Tagged` for each row, in the files' order. `models` is a `Tagger`, or what `minicrf.load` takes,
    as are `device`, `precision`, `codebook` and `pretrained`. Talk that is not in the model's language is
    refused, unless `any_language`.
    `pseudonymise` replaces names, email addresses and phone numbers, and keeps their key in `key_file`.
    A bad file among several is logged, and raises `MinicrfError` once the others have been written.
    With `follow`, each line of one file is tagged and written as it comes, and a file is never at its end.
    """
    if format not in (None, *OUTPUT_FORMATS):
        raise ArgumentError(f"`format` is {format!r}, but must be one of {', '.join(OUTPUT_FORMATS)}.")
    if keep_labels and options.get("split"):
        raise ArgumentError("A labelled row cannot be cut into sentences. Leave out `split`.")
    if label_column is not None and not keep_labels:
        raise ArgumentError("`label_column` is for `keep_labels`. Give both, or neither.")
    if keep_labels:
        options["label_column"] = "label" if label_column is None else label_column
    if follow and pseudonymise:
        raise ArgumentError(
            "`pseudonymise` needs every name first, so it cannot `follow`. Tag the file later."
        )
    hiding = None
    if pseudonymise or key_file is not None:
        from minicrf.app.export import pseudonyms

        hiding = pseudonyms.requested(pseudonymise, key_file, output)
    named = as_paths(paths)
    reading, choice = Options(**options), ModelChoice(models, device, precision, codebook, pretrained)
    files = named if follow else folders.expand(named, without=paths_among(codebook))
    path = None if output is None or Path(output) == Path("-") else Path(output)
    if path:
        format = format or _format_of(path)
        files = outputs.without(path, files, named)
        outputs.check(path, [*files, *paths_among(codebook, *choice.paths)])
    if follow:
        _follow(files, path, format, reading, choice, any_language)
        return None
    is_terminal = output is not None and path is None and sys.stdout.isatty()
    if is_terminal and format in ("xlsx", "qdpx"):
        kind = "A workbook" if format == "xlsx" else "A project"
        raise MinicrfError(f'{kind} cannot be shown on a terminal. Add `output="tagged.{format}"`.')

    failures, tagged = Failures(len(files)), None
    with outputs.collected_warnings(files) as warnings:
        results = tag_each(
            _transcripts(files, reading, choice, failures),
            choice,
            failures,
            keep_labels=keep_labels,
            any_language=any_language,
            quiet=is_terminal,
        )
        if hiding:
            results = hiding.replaced(results)  # it takes in every result before it gives one
        if output is None:
            tagged = [each for result in results for each in result.corrected(choice.tagger.scheme).tagged]
        elif (first := next(results, None)) is not None:  # with no result, an older output stays
            _check_codebook(choice.tagger, format)
            shown = hiding.messages(warnings, files) if hiding else warnings
            _write(chain([first], results), path, format, choice.tagger, len(files) > 1, shown)
    failures.check()
    return tagged


def _transcripts(
    files: list[Path], options: Options, choice: ModelChoice, failures: Failures
) -> Iterator[Transcript]:
    """Each good file's transcript, with a note of how many labels it has to keep."""
    for transcript in read_transcripts(
        files, options, SegmenterFor(lambda: choice.tagger.pipelines), failures
    ):
        if options.label_column:
            kept = sum(utterance.label is not None for utterance in transcript.spoken())
            level = logging.INFO if kept else logging.WARNING
            log.log(level, "%s: %s to keep.", transcript.name, counted(kept, "label"))
        yield transcript


def _format_of(output: Path) -> str:
    form = _BY_SUFFIX.get(output.suffix.lower() or ".tsv")
    if form is None:
        endings = ", ".join(f".{each}" for each in OUTPUT_FORMATS)
        raise MinicrfError(
            f"Cannot tell what to write in {output}. End its name in {endings}, or give `format`."
        )
    return form


def _follow(
    files: list[Path],
    output: Path | None,
    form: str | None,
    options: Options,
    choice: ModelChoice,
    any_language: bool,
) -> None:
    from minicrf.app.tagging.following import follow

    if len(files) != 1 or options.label_column or options.splitter == "model":
        raise ArgumentError('`follow` takes one file, and neither `keep_labels` nor `splitter="model"`.')
    log.info("Tagging with %s.", choice.tagger.name)
    follow(files[0], output, form or "tsv", options, choice.tagger, any_language)


def _check_codebook(tagger: Tagger, form: str | None) -> None:
    is_unused = tagger.codebook and tagger.codebook.acts.keys().isdisjoint(tagger.labels)
    if is_unused and form not in ("html", "qdpx"):
        log.warning(
            "The codebook maps none of the model's acts to its codes, so it changes nothing here. "
            'Give it a column "acts", or write an HTML page to label on.'
        )


def _write(
    results: Iterator[Result],
    path: Path | None,
    form: str | None,
    tagger: Tagger,
    several: bool,
    warnings: Sequence[str],
) -> None:
    """Write the results to the file, or with no `path` to standard output."""

    def write(file: BinaryIO, destination: writing.Destination) -> None:
        about = tagger.name, tagger.scheme, tagger.codebook, warnings
        writing.write(file, results, form or "tsv", destination, several, *about)

    if path:
        with outputs.writing(path) as file:
            write(file, "terminal" if file.isatty() else "file")
    elif sys.stdout.isatty() and form is None:
        from minicrf.app.export import terminal

        terminal.show(results, several, tagger.scheme)
    else:
        write(sys.stdout.buffer, "terminal" if sys.stdout.isatty() else "pipe")
