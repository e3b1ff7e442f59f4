"""Tagging a pandas DataFrame."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from minicrf.app.export.results import Result, names_beside
from minicrf.app.tagging import suitability
from minicrf.app.transcripts.frames import heading, transcript_of
from minicrf.app.transcripts.layout.tagged import IDENTITY, stale_columns
from minicrf.util.errors import ArgumentError

if TYPE_CHECKING:
    from pandas import DataFrame

    from minicrf.app.tagging.tagger import Tagger

_TYPES = {"confidence": float, "answer_confidence": float, "spoken_order": int}


def tag_frame(
    tagger: "Tagger",
    frame: "DataFrame",
    *,
    keep_labels: bool = False,
    any_language: bool = False,
    text_column: Hashable | None = None,
    speaker_column: Hashable | None = None,
    conversation_column: Hashable | None = None,
    label_column: Hashable | None = None,
    role_column: Hashable | None = None,
) -> "DataFrame":
    """A copy of the frame, with the same rows and index, and the columns that `minicrf tag` adds."""
    if label_column is not None and not keep_labels:
        raise ArgumentError("`label_column` is for `keep_labels`. Give both, or neither.")
    if keep_labels and label_column is None:
        label_column = "label"
    transcript = transcript_of(
        frame, text_column, speaker_column, conversation_column, label_column, role_column
    )
    suitability.check(tagger.pipelines, transcript, any_language, tagger.codebook)
    tagged = list(tagger.tag_many(transcript.conversations, keep_labels=keep_labels))
    result = Result(transcript, tagged, tagger.has_kinds, tagger.has_links)
    fields = (*result.names, *IDENTITY)
    ours = [*result.columns(tagger.scheme, exact=True), transcript.ids, transcript.positions]

    header, stale = list(map(heading, frame.columns)), stale_columns(transcript.table, tagger.has_kinds)
    kept = [at for at in range(len(header)) if at not in stale]
    copy = frame.iloc[:, kept].copy()
    theirs = [*(header[at] for at in kept), *map(heading, frame.index.names)]
    for field, name, values in zip(fields, names_beside(theirs, fields), ours, strict=True):
        column = name if frame.columns.nlevels == 1 else (name, *[""] * (frame.columns.nlevels - 1))
        # An array is set by position. A Series would be matched by index, which may repeat.
        copy[column] = np.array(values, _TYPES.get(field, object))
    return copy
