"""From coded stretches of text to rows. People code any words they like, but a row has one label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from minicrf.app.transcripts import limits
from minicrf.app.transcripts.formats.refi_codes import MODEL_USER, Code
from minicrf.app.transcripts.layout.tagged import UNKNOWN_SPEAKER
from minicrf.app.transcripts.table import Row, Table, as_text
from minicrf.schemes.corrected_kinds import in_order
from minicrf.schemes.scheme import loose
from minicrf.text import sentences
from minicrf.util.errors import MinicrfError

_FARTHEST = 2000  # words of a source that its reader may leave out in a row
_MOST_OVERLAP = 100  # codings of the average word


class Coding(NamedTuple):
    """A code that someone gave to the words from `first` up to, but not including, `last`."""

    first: int
    last: int
    code: Code
    coder: str
    confidence: str | None


class Unit(NamedTuple):
    """The words that make one row."""

    speaker: str | None
    text: str
    words: Sequence[int]  # their indices in the source


def by_word(codings: list[Coding], words: int) -> list[list[Coding]]:
    """For each of a text's `words`, the codings that cover it. Those for speakers are left out."""
    codings = [each for each in codings if not each.code.is_speaker]
    size = sum(each.last - each.first for each in codings)
    limits.check(size, max(_MOST_OVERLAP * words, limits.MAX_ITEMS), "coded words")
    covering: list[list[Coding]] = [[] for _ in range(words)]
    for coding in codings:
        for index in range(coding.first, coding.last):
            covering[index].append(coding)
    return covering


def own_units(codings: list[Coding], words: list[str]) -> list[Unit]:
    """The rows of a text that minicrf wrote, which are coded with their speakers. Other texts have none."""
    spoken = sorted((each.first, each.last, each.code.name) for each in codings if each.code.is_speaker)
    return [
        Unit(None if who == UNKNOWN_SPEAKER else who, " ".join(words[first:last]), range(first, last))
        for first, last, who in spoken
    ]


def units_of(table: Table, words: list[str], covering: list[list[Coding]]) -> Iterator[Unit]:
    """The rows of any other text, which was read as a transcript into the `table`.

    A turn is cut wherever a coding starts or ends, and its uncoded parts are cut into sentences.
    """
    keys, position = list(map(_letters, words)), 0
    for speaker, turn in zip(table.cells("speaker"), table.cells("text"), strict=True):
        said = as_text(turn).split()
        found = _located(list(map(_letters, said)), keys, position)
        position = found[-1] + 1 if found else position
        for codings, stretch in groupby(zip(found, said, strict=True), lambda pair: covering[pair[0]]):
            indices, own = zip(*stretch, strict=True)
            text, done = " ".join(own), 0
            for start, end in [(0, len(text))] if codings else sentences.spans(text):
                first, done = done, done + len(text[start:end].split())
                yield Unit(speaker, text[start:end], indices[first:done])


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", word)


def _located(wanted: list[str], keys: list[str], position: int) -> list[int]:
    """Where each of a turn's words is among the source's, from `position` on.

    The reader has left out names and times, and a name may be the same word as the turn's first.
    """
    ahead, opening = range(position, min(position + _FARTHEST, len(keys))), wanted[:3]
    start = next((at for at in ahead if keys[at : at + len(opening)] == opening), position)
    if keys[start + 1 : start + 1 + len(wanted)] == wanted:  # "Ana: Ana, that's me."
        start += 1
    found = []
    for key in wanted:
        if not key and keys[start : start + 1] != [""]:  # a mark that was left of "[inaudible 00:38:39],"
            found.append(max(start - 1, 0))
            continue
        near = range(start, min(start + _FARTHEST, len(keys)))
        at = next((at for at in near if keys[at].endswith(key) or keys[at].startswith(key)), None)
        if at is None:
            raise MinicrfError("its speech cannot be matched to its codings. Lay it out as Name: text.")
        found.append(at)
        start = at + 1
    return found


def cells_of(unit: Unit, covering: list[list[Coding]]) -> Row:
    """A row's label; all that people coded it with; the model's act, name, group and confidence; and kinds.

    The label is the code of the shortest coding that covers most of the row, unless another is as short.
    """
    counts = Counter(coding for index in unit.words for coding in covering[index])
    people = [coding for coding in counts if coding.coder != MODEL_USER and not coding.code.is_kind]
    covers = [coding for coding, count in counts.items() if count > len(unit.words) / 2]
    kinds, covers = ([each for each in covers if each.code.is_kind == wanted] for wanted in (True, False))
    lengths = {coding: coding.last - coding.first for coding in covers if coding.coder != MODEL_USER}
    labels = {coding.code.label for coding, length in lengths.items() if length == min(lengths.values())}
    guess = next((coding for coding in covers if coding.coder == MODEL_USER), None)
    return [
        labels.pop() if len(labels) == 1 else None,
        "; ".join(dict.fromkeys(coding.code.label for coding in people)) or None,
        *([guess.code.label, guess.code.name, guess.code.group, guess.confidence] if guess else [None] * 4),
        " ".join(in_order({loose(each.code.name) for each in kinds})),
        " ".join(in_order({loose(each.code.name) for each in kinds if each.coder == MODEL_USER})),
    ]
