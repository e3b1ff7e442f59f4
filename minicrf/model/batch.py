"""Conversations as arrays of numbers, end to end, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from minicrf.conversation import MAX_UTTERANCES, SPEAKER_CHANGED, Utterance, changes_among_many
from minicrf.text import Vocabulary
from minicrf.util.arrays import Indices, bounds_of
from minicrf.util.errors import MinicrfError

MAX_TOKENS = 10_000  # in an utterance; SwDA's longest has 123
NOBODY = UNLABELLED = -1


@dataclass(frozen=True)
class Batch:
    """B conversations, with T utterances and L tokens between them."""

    tokens: Indices  # (L,) rows of the embedding table
    utterance_lengths: Indices  # (T,)
    lengths: Indices  # (B,) utterances in each conversation
    changes: Indices  # (T,) z into each utterance; a conversation's first counts as a change
    speakers: Indices  # (T,) the speaker's index among the conversation's sorted names, or NOBODY
    labels: Indices  # (T,), where some may be UNLABELLED; or (0,) when tagging

    @classmethod
    def encode(
        cls, utterances: Sequence[Utterance], vocabulary: Vocabulary, labels: Sequence[int] = ()
    ) -> "Batch":
        """One conversation, of at least one utterance."""
        if len(utterances) > MAX_UTTERANCES:
            raise MinicrfError(
                f"A conversation has {len(utterances):,} utterances, and the limit is {MAX_UTTERANCES:,}. "
                "If these are many conversations, add a column that tells them apart."
            )
        tokens, lengths, seen = [], [], dict[str, list[int]]()
        for utterance in utterances:
            ids = seen[utterance.text] = seen.get(utterance.text) or vocabulary.encode(utterance.text)
            if len(ids) > MAX_TOKENS:
                raise MinicrfError(
                    f"The utterance that starts {utterance.text[:30]!r} has {len(ids):,} words and marks, "
                    f"and the limit is {MAX_TOKENS:,}. Split it into sentences."
                )
            tokens += ids
            lengths.append(len(ids))
        speakers = [utterance.speaker for utterance in utterances]
        names = sorted({speaker for speaker in speakers if speaker is not None}, key=str)
        indices: dict[str | None, int] = {name: index for index, name in enumerate(names)}
        return cls(
            tokens=np.array(tokens, np.int64),
            utterance_lengths=np.array(lengths, np.int64),
            lengths=np.array([len(utterances)], np.int64),
            changes=np.array([SPEAKER_CHANGED, *changes_among_many(speakers)], np.int64),
            speakers=np.array([indices.get(speaker, NOBODY) for speaker in speakers], np.int64),
            labels=np.array(labels, np.int64),
        )

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        """The conversations of all the batches, in order."""
        return cls(
            *(np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(cls))
        )

    def parts(self, size: int) -> list["Batch"]:
        """The utterances in runs of about `size` tokens, without regard to where conversations end."""
        if len(self.tokens) <= size:
            return [self]
        bounds = bounds_of(self.utterance_lengths)
        cuts = np.searchsorted(bounds, [*range(0, bounds[-1], size), bounds[-1]])
        return [self.span(start, stop) for start, stop in pairwise(np.unique(cuts))]

    def span(self, start: int, stop: int) -> "Batch":
        """The utterances start:stop, as one conversation."""
        lengths, first = self.utterance_lengths[start:stop], self.utterance_lengths[:start].sum()
        return Batch(
            tokens=self.tokens[first : first + lengths.sum()],
            utterance_lengths=lengths,
            lengths=np.array([len(lengths)]),
            changes=self.changes[start:stop],
            speakers=self.speakers[start:stop],
            labels=self.labels[start:stop],
        )
