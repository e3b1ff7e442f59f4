"""What `Links` is told of the utterances after a question: who speaks, and which words they share."""

from typing import NamedTuple

import numpy as np

from minicrf.model.batch import NOBODY, Batch
from minicrf.util.arrays import Array, Indices, bounds_of

WINDOW = 12  # utterances after a question, at most, for its reply
FEATURES = 12  # the number that `Surroundings.windows` gives for each step
_SET_SIZE = 256  # a set of words is this many bits, to which the words are hashed
_NEVER = -(10**9)


class Windows(NamedTuple):
    """N questions, each with the utterances after it. Step 0 is the question itself."""

    at: Indices  # (N, 1 + WINDOW) the utterance at each step. A conversation's last one repeats
    features: Array  # (N, 1 + WINDOW, FEATURES)
    may_reply: Array  # (N, WINDOW), false for the asker's own utterances, and past the conversation's end


class Surroundings:
    """Facts about each of a batch's T utterances, from which any window is put together in constant time."""

    def __init__(self, batch: Batch, is_content: Array) -> None:
        """`is_content` tells which of the batch's tokens are rare enough to show a topic, (L,)."""
        bounds, t = bounds_of(batch.lengths), np.arange(len(batch.speakers))
        self.first, self.last = (
            np.repeat(bounds[:-1], batch.lengths),
            np.repeat(bounds[1:] - 1, batch.lengths),
        )
        self.is_named = batch.speakers != NOBODY
        self.speaker = self.first + np.maximum(batch.speakers, 0)  # no two conversations share one
        self.speaker[~self.is_named] = NOBODY

        order = np.argsort(self.speaker, kind="stable")
        is_again = np.diff(self.speaker[order]) == 0
        self.spoke_at = np.full(len(t), _NEVER)  # the same speaker's utterance before this one
        self.spoke_at[order[1:][is_again]] = order[:-1][is_again]
        self.opens_turn = self.spoke_at != t - 1
        turn = np.maximum.accumulate(t * self.opens_turn)
        self.follows = np.where(turn > self.first, self.speaker[turn - 1], _NEVER)  # who had the turn before

        self.words = _word_sets(batch, is_content)  # (4, T)
        self.recent_words = np.zeros_like(self.words)  # those of the three utterances before
        for back in range(1, 4):
            self.recent_words[:, back:] |= self.words[:, :-back] * (t - back >= self.first)[back:]
        self.size, self.repeats = _count(self.words), _count(self.words & self.recent_words)

    def windows(self, asked: Indices) -> Windows:
        """The window after each of these utterances."""
        i = asked[:, None]
        steps = i + np.arange(1 + WINDOW)
        is_past_end, j = steps > self.last[i], np.minimum(steps, self.last[i])
        are_named, speaker = self.is_named[i] & self.is_named[j], self.speaker[j]
        is_asker, silence = are_named & (speaker == self.speaker[i]), i - self.spoke_at[j]
        words, asked_words = self.words.take(j, axis=1), self.words[:, i]
        features = [
            is_past_end,
            ~are_named,
            is_asker,
            are_named & self.opens_turn[j],
            are_named & (speaker == self.follows[i]),  # the asker spoke straight after this speaker
            are_named & (self.follows[j] == self.speaker[i]),  # and this speaker straight after the asker
            are_named & (silence < 0),  # has spoken since the question
            (are_named & (silence > 0)) / np.sqrt(np.maximum(silence, 1, dtype=np.float32)),  # or just before
            _count(words & asked_words),
            _count(words & (self.recent_words[:, i] & ~asked_words)),  # goes back to the earlier topic
            self.repeats[j],
            self.size[j],
        ]
        return Windows(j, np.stack(features, axis=2, dtype=np.float32), ~(is_past_end | is_asker)[:, 1:])


def _word_sets(batch: Batch, is_content: Array) -> Array:
    """The set of each utterance's content words, as bits in whole numbers of 64, (4, T)."""
    utterances = np.repeat(np.arange(len(batch.speakers)), batch.utterance_lengths)
    has = np.zeros((len(batch.speakers), _SET_SIZE), bool)
    has[utterances[is_content], batch.tokens[is_content] % _SET_SIZE] = True
    return np.packbits(has, axis=1).view(np.uint64).T.copy()


def _count(sets: Array) -> Array:
    """The square root of the number of words in each set, so that the first shared word matters most."""
    return np.sqrt(np.bitwise_count(sets).sum(axis=0, dtype=np.float32))
