"""Tagging transcripts, a few at a time, so that memory does not grow with their number."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice

from tqdm import tqdm

from minicrf.app.export.results import Result
from minicrf.app.tagging import suitability
from minicrf.app.tagging.loading import ModelChoice
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.transcripts.failures import Failures, about_file
from minicrf.app.transcripts.transcript import Transcript
from minicrf.util.errors import MinicrfError

log = logging.getLogger("minicrf")

BATCH_UTTERANCES = 20_000  # small files are tagged together, which is faster


def tag_each(
    transcripts: Iterable[Transcript],
    choice: ModelChoice,
    failures: Failures,
    *,
    keep_labels: bool = False,
    any_language: bool = False,
    quiet: bool = False,
) -> Iterator[Result]:
    """A result for each transcript that can be tagged. `quiet` leaves out the progress bar."""
    layout = "Tagging {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    with tqdm(total=failures.files, bar_format=layout, delay=1, leave=False, disable=quiet or None) as bar:
        for batch in _batches(_suitable(transcripts, choice, failures, any_language)):
            try:
                results = _tag(batch, choice.tagger, keep_labels, bar)
            except MinicrfError:  # one of the model's limits, or a label that it lacks: find in which file
                results = []
                for transcript in batch:
                    with failures.caught(), about_file(transcript.name):
                        results += _tag([transcript], choice.tagger, keep_labels, bar)
            yield from results


def _suitable(
    transcripts: Iterable[Transcript], choice: ModelChoice, failures: Failures, any_language: bool
) -> Iterator[Transcript]:
    for number, transcript in enumerate(transcripts):
        tagger = choice.tagger
        if not number:
            log.info("Tagging with %s.", tagger.name)
        with failures.caught():
            suitability.check(tagger.pipelines, transcript, any_language, tagger.codebook)
            yield transcript


def _batches(transcripts: Iterable[Transcript]) -> Iterator[list[Transcript]]:
    batch, size = [], 0
    for transcript in transcripts:
        batch.append(transcript)
        size += len(transcript.table.rows)
        if size >= BATCH_UTTERANCES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _tag(batch: list[Transcript], tagger: Tagger, keep_labels: bool, bar: tqdm) -> list[Result]:
    conversations = (each for transcript in batch for each in transcript.conversations)
    stream = tagger.tag_many(conversations, keep_labels=keep_labels, probabilities=False)
    results = [Result(transcript, [], tagger.has_kinds, tagger.has_links) for transcript in batch]
    for transcript, tagged, *_ in results:
        for conversation in islice(stream, len(transcript.conversations)):
            tagged.append(conversation)
            bar.update(min(len(conversation) / len(transcript.table.rows), bar.total - bar.n))
    return results
