"""`minicrf.tag_files`: files are read, tagged, written and let go, a few at a time."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from minicrf.conversation import Tagged
from minicrf.errors import ArgumentError, MinicrfError, ModelError
from minicrf.export.results import Result
from minicrf.export.writing import Destination, write
from minicrf.files import atomic_write, check_writable
from minicrf.messages import counted
from minicrf.model.tagger import Tagger
from minicrf.transcripts import OUTPUT_FORMATS, folders, reading, sources
from minicrf.transcripts.layout.tagged import without_our_columns
from minicrf.transcripts.table import Options
from minicrf.transcripts.transcript import Transcript
from minicrf.workflows.doubts import check_language, check_roles
from minicrf.workflows.loading import Place, tagger_of
from minicrf.workflows.reading import ModelsCutter

log = logging.getLogger("minicrf")

BATCH_UTTERANCES = 20_000  # small files are tagged together, which is faster
MANY_FILES = 30  # past this, what was detected is told once for each kind of file
_BY_SUFFIX = {f".{form}": form for form in OUTPUT_FORMATS} | {
    ".txt": "tsv",
    ".ndjson": "jsonl",
    ".htm": "html",
}


def tag_files(
    paths: Place | Iterable[Place],
    output: Place | None = None,
    *,
    models: Tagger | Place | Sequence[Place] = (),
    format: str | None = None,
    keep_labels: bool = False,
    label_column: str | int | None = None,
    follow: bool = False,
    device: str | None = None,
    precision: str = "auto",
    codebook: Place | None = None,
    **options: Any,
) -> list[Tagged] | None:
    """Tag files and folders, as `minicrf tag` does. The other `options` are those of `minicrf.read`.

    The results are written to `output`, where "-" is standard output. Without it, they are returned:
    a `Tagged` for each row, in the files' order. `models` is a `Tagger`, or what `minicrf.load` takes,
    as are `device`, `precision` and `codebook`.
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
    named = list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    if follow:
        run = Tagging(named, Options(**options), models, device, precision=precision, codebook=codebook)
        _follow(run, output, format)
        return None
    files = folders.expand(named)
    codebooks = set(map(os.path.realpath, files_among(codebook)))  # it may lie among the transcripts
    files = [file for file in files if os.path.realpath(file) not in codebooks] or files
    run = Tagging(files, Options(**options), models, device, precision=precision, codebook=codebook)
    tagged = None
    if output is None:
        tagged = [each for result in run.results() for each in result.in_file_order()]
    elif Path(output) == Path("-"):
        _print(run, format)
    else:
        _save(run, Path(output), format)
    run.check()
    return tagged


def _follow(run: "Tagging", output: Place | None, form: str | None) -> None:
    from minicrf.workflows.following import follow

    if len(run.paths) != 1 or run.options.label_column or run.options.splitter == "model":
        raise ArgumentError('`follow` takes one file, and neither `keep_labels` nor `splitter="model"`.')
    path = None if output is None or Path(output) == Path("-") else Path(output)
    if path:
        form = form or _form_of(path)
        check_output(path, [*run.paths, *files_among(run.loading.get("codebook"))])
    follow(run.paths[0], path, form or "tsv", run.options, run.tagger)


def _print(run: "Tagging", form: str | None) -> None:
    is_terminal = sys.stdout.isatty()
    if form == "xlsx" and is_terminal:
        raise MinicrfError('A workbook cannot be shown on a terminal. Add `output="tagged.xlsx"`.')
    results = _if_any(run.results(quiet=is_terminal))
    if results and is_terminal and form is None:
        from minicrf.export import terminal

        terminal.show(results, run.several, run.tagger.scheme)
    elif results:
        run.write(sys.stdout.buffer, results, form or "tsv", "terminal" if is_terminal else "pipe")


def _form_of(output: Path) -> str:
    form = _BY_SUFFIX.get(output.suffix.lower() or ".tsv")
    if form is None:
        endings = ", ".join(f".{each}" for each in OUTPUT_FORMATS)
        raise MinicrfError(
            f"Cannot tell what to write in {output}. End its name in {endings}, or give `format`."
        )
    return form


def _save(run: "Tagging", output: Path, form: str | None) -> None:
    form = form or _form_of(output)
    check_output(output, [*run.paths, *files_among(run.loading.get("codebook"))])
    if results := _if_any(run.results()):  # or else an older output stays
        with atomic_write(output) as file:
            run.write(file, results, form, "terminal" if file.isatty() else "file")
        log.info("Wrote %s.", output)


def _if_any(results: Iterator[Result]) -> Iterator[Result] | None:
    """The same results, or None if there are none."""
    first = next(results, None)
    return None if first is None else chain([first], results)


def files_among(*values: Any) -> list[Path]:
    """Those of the arguments that name a file."""
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    """Raise now, before the work, if `output` cannot be written or is one of the inputs."""
    check_writable(output)
    if not output.is_file():
        return
    for path in inputs:
        with suppress(OSError, ValueError):  # an input that is missing, or is no file, is not the output
            status = os.fstat(sys.stdin.fileno()) if path == sources.STANDARD_INPUT else path.stat()
            if os.path.samestat(status, output.stat()):
                raise MinicrfError(
                    f"{output} is one of the inputs, which are never overwritten. Give `output` another name."
                )


class Tagging:
    """One pass over some files. If `options` name a label column, its labels are kept."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: Options,
        models: Tagger | Place | Sequence[Place] = (),
        device: str | None = None,
        **loading: Any,
    ) -> None:
        self.paths, self.options, self.models, self.device = paths, options, models, device
        self.several = len(paths) > 1
        self.failures = 0
        self.loading = loading  # more arguments of `minicrf.load`
        self.cutter = ModelsCutter(lambda: self.tagger.models)

    @cached_property
    def tagger(self) -> Tagger:
        """Loaded once a file has been read, so that a mistyped name is told at once."""
        tagger = tagger_of(self.models, self.device, **self.loading)
        log.info("Tagging with %s.", tagger.name)
        return tagger

    def results(self, quiet: bool = False) -> Iterator[Result]:
        """A result for each good file. `quiet` leaves out the progress bar."""
        return self.tag(self.read(), quiet)

    def read(self) -> Iterator[Transcript]:
        """Each good file's transcript, with its notes logged. No model is loaded."""
        forms: Counter[str] = Counter()
        for path in self.paths:
            try:
                transcript = reading.read_transcript(path, self.options, self.several, self.cutter)
            except ModelError:
                raise
            except MinicrfError as error:
                if self.several and isinstance(error, sources.NotTalk):
                    log.info("Passed over %s", error)
                else:
                    self._fail(error)
                continue
            reading.report(transcript, with_summary=len(self.paths) <= MANY_FILES)
            forms[transcript.table.form] += 1
            yield transcript
        if not forms and not self.failures:
            raise MinicrfError("None of the files holds talk. Name a transcript.")
        if len(self.paths) > MANY_FILES:
            for form, count in forms.most_common():
                log.info("%s: %s.", counted(count, "file"), form)

    def tag(self, transcripts: Iterable[Transcript], quiet: bool = False) -> Iterator[Result]:
        layout = "Tagging {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
        with tqdm(
            total=len(self.paths), bar_format=layout, delay=1, leave=False, disable=quiet or None
        ) as bar:
            for batch in self._batches(transcripts):
                yield from self._tag(batch, bar)

    def write(self, file: BinaryIO, results: Iterable[Result], form: str, destination: Destination) -> None:
        tagger = self.tagger
        if form != "html" and tagger.codebook and tagger.codebook.acts.keys().isdisjoint(tagger.labels):
            log.warning(
                "The codebook maps none of the model's acts to its codes, so it changes nothing here. "
                'Give it a column "acts", or write an HTML page to label on.'
            )
        write(file, results, form, destination, self.several, tagger.name, tagger.scheme, tagger.codebook)

    def check(self) -> None:
        """Raise if any file could not be tagged. Call it once the results have been used."""
        if self.failures:
            raise MinicrfError(
                f"{self.failures:,} of {len(self.paths):,} files could not be tagged; the reasons are above."
            )

    def _batches(self, transcripts: Iterable[Transcript]) -> Iterator[list[Transcript]]:
        batch, size = [], 0
        for transcript in transcripts:
            check_language(self.tagger, transcript)
            check_roles(self.tagger, transcript)
            if self.options.label_column:
                transcript.table = without_our_columns(transcript.table)  # the new acts replace older ones
                kept = sum(utterance.label is not None for utterance in transcript.spoken())
                level = logging.INFO if kept else logging.WARNING
                log.log(level, "%s: %s to keep.", transcript.name, counted(kept, "label"))
            batch.append(transcript)
            size += len(transcript.table.rows)
            if size >= BATCH_UTTERANCES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _tag(self, batch: list[Transcript], bar: tqdm) -> Iterator[Result]:
        conversations = (each for transcript in batch for each in transcript.conversations)
        stream = self.tagger.tag_many(conversations, keep_labels=bool(self.options.label_column))
        results = []
        try:
            for transcript in batch:
                results.append(Result(transcript, []))
                for tagged in islice(stream, len(transcript.conversations)):
                    results[-1].tagged.append(tagged)
                    bar.update(min(len(tagged) / len(transcript.table.rows), bar.total - bar.n))
        except MinicrfError as error:  # one of the model's limits, or a label that it lacks
            results = []
            if len(batch) == 1:
                self._fail(MinicrfError(f"{batch[0].name}: {error}"))
            else:  # find whose fault it is
                results = [result for transcript in batch for result in self._tag([transcript], bar)]
        yield from results

    def _fail(self, error: MinicrfError) -> None:
        if not self.several:
            raise error
        self.failures += 1
        log.error("%s", error)
