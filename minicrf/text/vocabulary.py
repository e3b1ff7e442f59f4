"""From tokens to rows of the embedding table."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from minicrf.text.spelling import respell
from minicrf.text.tokeniser import tokenise

UNKNOWN = "<unk>"
BUCKETS = 4096  # dozens of a language's words hash to each, so a bucket does not reveal which was said
Tokeniser = Callable[[str], list[str]]


def bucket_of(word: str) -> str:
    """The hash bucket that stands for a word in a vocabulary that must not store the word itself.

    >>> bucket_of("maria")
    '<hash 2457>'
    """
    return f"<hash {zlib.crc32(word.encode(errors='ignore')) % BUCKETS}>"


def is_bucket(entry: str) -> bool:
    """Whether a vocabulary's entry is one that `bucket_of` gave."""
    return entry.startswith("<hash ")


class Vocabulary:
    """Words and their rows in the embedding table. Row 0 stands for every unknown word."""

    def __init__(self, words: Sequence[str], tokeniser: Tokeniser = tokenise) -> None:
        self.words, self.tokenise = list(words), tokeniser
        self._ids = {word: row for row, word in enumerate(self.words)}
        self._has_buckets = any(map(is_bucket, self.words))

    @classmethod
    def count(
        cls, sentences: Iterable[Sequence[str]], tokeniser: Tokeniser = tokenise, sort_ties: bool = False
    ) -> "Vocabulary":
        """A vocabulary of every word in the tokenised sentences, commonest first.

        Equally common words keep the order in which they were said. `sort_ties` sorts them, to hide that.
        """
        counts = Counter(word for sentence in sentences for word in sentence)
        if sort_ties:
            counts = Counter(dict(sorted(counts.items())))
        counts.pop(UNKNOWN, None)
        return cls([UNKNOWN, *(word for word, _ in counts.most_common())], tokeniser)

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, text: str) -> list[int]:
        """The rows of the text's tokens, with unknown ones respelled. There is always at least one."""
        tokens = self.tokenise(text)
        try:
            return list(map(self._ids.__getitem__, tokens)) or [0]
        except KeyError:
            rows = ([row] if (row := self._ids.get(token)) else self.rows(token) for token in tokens)
            return list(chain.from_iterable(rows)) or [0]

    def unknown_share(self, texts: Iterable[str]) -> tuple[float, int]:
        """The share of the texts' words that are unknown even when respelled, and the number of words."""
        words = [token for text in texts for token in self.tokenise(text) if token[0].isalpha()]
        return sum(0 in self.rows(word) for word in words) / max(len(words), 1), len(words)

    def rows(self, token: str) -> list[int]:
        """The embedding rows for a token: its own, or its respelling's, or its bucket's, or else row 0."""
        rows = self._respelled(token, tries=2)
        if self._has_buckets and not any(rows) and (bucket := self._ids.get(bucket_of(token))):
            return [bucket]
        return rows

    def _respelled(self, token: str, tries: int) -> list[int]:
        if token in self._ids:
            return [self._ids[token]]
        if not tries:
            return [0]
        return [row for other in respell(token) for row in self._respelled(other, tries - 1)]
