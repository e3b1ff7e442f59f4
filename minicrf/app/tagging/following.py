"""`minicrf tag --follow`: each line is tagged and written as it comes."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from itertools import chain
from pathlib import Path

from minicrf.app.export import delimited, outputs, results
from minicrf.app.export.results import Result
from minicrf.app.export.writing import write_text
from minicrf.app.segmenting.documents import in_utterances
from minicrf.app.tagging import suitability
from minicrf.app.tagging.stream import Stream
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.tagging.units import SegmenterFor
from minicrf.app.transcripts import following, sources
from minicrf.app.transcripts.formats.live import LineReader
from minicrf.app.transcripts.layout.tagged import IDENTITY, UNKNOWN_SPEAKER
from minicrf.app.transcripts.table import Options, Row
from minicrf.app.transcripts.transcript import RowReader, Transcript
from minicrf.conversation import Tagged, Utterance
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.messages import printable, quoted

log = logging.getLogger("minicrf")

MOST_CONVERSATIONS = 5000  # that are remembered at once. The one that has been silent longest is forgotten


def follow(
    path: Path, output: Path | None, form: str, options: Options, tagger: Tagger, any_language: bool = False
) -> None:
    """Write each result at once, to standard output or to a file, until the input ends."""
    if form not in ("tsv", "csv", "jsonl"):
        raise ArgumentError(f"With `follow`, the `format` must be tsv, csv or jsonl, not {form}.")
    tagger.stream().add(None, "Hello.")  # so that the first real line does not wait for the kernels
    with closing(following.blocks(path)) as blocks:
        transcripts = _in_its_language(_transcripts(path, blocks, options, tagger), tagger, any_language)
        tagged: Iterator[Result] = map(LiveTagger(tagger).tag, transcripts)
        if output:  # until there is a result, an older output stays
            if (first := next(tagged, None)) is None:
                raise MinicrfError(f"The input held no utterances, so {output} was not written.")
            tagged = chain([first], tagged)
        if form == "jsonl":
            lines = results.json_lines(tagged, with_file=False, scheme=tagger.scheme)
        else:
            ours, separator = results.our_names(tagger.has_kinds, False), "\t" if form == "tsv" else ","
            header = ["conversation", "speaker", "text", *ours, *IDENTITY]
            lines = delimited.lines(header, _rows(tagged, tagger), separator, guarded=bool(output), at_once=1)
        with outputs.growing(output) if output else nullcontext(sys.stdout.buffer) as file:
            for line in lines:
                write_text(file, iter([line]), "terminal" if file.isatty() else "pipe")


def _transcripts(
    path: Path, blocks: Iterator[bytes], options: Options, tagger: Tagger
) -> Iterator[Transcript]:
    """What is new in the input, each time that there is anything."""
    is_piped = path == sources.STANDARD_INPUT
    name = "standard input" if is_piped else str(path)

    def reject(number: int, reason: str) -> None:
        log.warning("%s: line %d is left out: %s.", printable(name), number, reason.rstrip("."))

    reader = RowReader(name, "stdin" if is_piped else path.stem, MOST_CONVERSATIONS)
    segmenter = SegmenterFor(lambda: tagger.pipelines)
    whole_turns = segmenter if segmenter.wants_whole_turns() else None  # or else only the rules cut lines
    for table in LineReader(options, path.suffix, reject).tables(following.lines(blocks, options.encoding)):
        if (table := in_utterances(table, options, whole_turns)).rows:
            yield reader.read(table, is_in_order=True)


def _in_its_language(
    transcripts: Iterator[Transcript], tagger: Tagger, any_language: bool
) -> Iterator[Transcript]:
    """The language is judged by the first two utterances, and again when there is enough text to be sure."""
    texts: list[str] = []
    judged, name = 0, ""  # characters
    for transcript in transcripts:
        if judged < suitability.STRETCH:
            name = transcript.name
            texts += [utterance.text for utterance in transcript.spoken()]
            if (size := sum(map(len, texts))) >= suitability.STRETCH or (not judged and len(texts) > 1):
                suitability.check_language(tagger.pipelines[0], texts, name, any_language)
                judged = size
        yield transcript
    if texts and not judged:
        suitability.check_language(tagger.pipelines[0], texts, name, any_language)


class LiveTagger:
    """The conversations in progress."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self.streams: dict[str, Stream] = {}

    def tag(self, transcript: Transcript) -> Result:
        tagged = []
        for conversation in transcript.conversations:
            id = conversation.id
            stream = self.streams[id] = self.streams.pop(id, self.tagger.stream(id))  # the latest goes last
            if len(self.streams) > MOST_CONVERSATIONS:
                del self.streams[next(iter(self.streams))]
            tagged.append([_add(stream, utterance) for utterance in conversation])
        return Result(transcript, tagged, self.tagger.has_kinds)  # a reply cannot be linked before it comes


def _add(stream: Stream, utterance: Utterance) -> Tagged:
    try:
        return stream.add(utterance)
    except MinicrfError as error:  # one of the model's limits
        log.warning("%s gets no act. %s", quoted(utterance.text), error)
        return Tagged.without_act(stream.id, utterance)


def _rows(tagged: Iterator[Result], tagger: Tagger) -> Iterator[Row]:
    unknown = None  # once anyone has been named, a blank would mean "as above"
    for result in tagged:
        transcript = result.transcript
        cells = zip(*result.columns(tagger.scheme), transcript.ids, transcript.positions, strict=True)
        for row, ours in zip(result.in_file_order(), cells, strict=True):
            unknown = UNKNOWN_SPEAKER if row.speaker else unknown
            yield [row.conversation, row.speaker or unknown, row.text, *ours]
