"""Drawing training talk from several corpora, and disguising it, so that its look predicts no label."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from minicrf.conversation import Conversation, Utterance
from minicrf.model.batch import Batch
from minicrf.model.model import Model
from minicrf.rebuild.kinds.labels import Labelled, conversations
from minicrf.training import augment

Piece = list[Labelled]  # a stretch of one conversation, or several very short ones in a row
Sizes = Mapping[str, int | None]  # for each corpus, about how many utterances to draw, or None for all

LONGEST = 40  # utterances in a piece
EDITS = {  # the probability of each, for a piece
    augment.without_punctuation: 0.2,
    augment.without_question_marks: 0.03,
    augment.without_fillers: 0.2,
    augment.without_speakers: 0.08,
}
OTHER_STOPS, TYPOS = 0.25, 0.15  # likewise


def drawn(sizes: Sizes, split: str, rng: np.random.Generator) -> list[Piece]:
    """Random pieces of each corpus."""
    result = []
    for corpus, size in sizes.items():
        pieces = list(_pieces(corpus, split, rng))
        pieces = [pieces[index] for index in rng.permutation(len(pieces))]
        result += pieces[: 1 + np.searchsorted(np.cumsum(list(map(len, pieces))), size or np.inf)]
    return result


def _pieces(corpus: str, split: str, rng: np.random.Generator) -> Iterator[Piece]:
    whole = conversations(corpus, split)
    if corpus == "multidogo":  # it has one side only, and says the same few things again and again
        whole = [[each] for each in {u.text: u for u in chain(*whole)}.values()]
    short = [whole[index] for index in rng.permutation(len(whole)) if len(whole[index]) <= 2]
    while short:
        joined = [short.pop() for _ in range(min(int(rng.integers(1, 7)), len(short)))]
        yield [u for each in joined for u in _renamed(each, first=int(rng.integers(2)))]
    for conversation in whole:
        start = 0
        while len(conversation) > 2 and start < len(conversation):
            # Pieces end anywhere, as talk does when it is tagged live.
            yield conversation[start : (start := start + int(rng.integers(4, LONGEST + 1)))]


def _renamed(conversation: Piece, first: int) -> Piece:
    return [u._replace(speaker="AB"[(first + t) % 2]) for t, u in enumerate(conversation)]


def run_together(piece: Piece, rng: np.random.Generator) -> Piece:
    """The piece with most of a speaker's consecutive utterances joined, as in "No problem, I'll do it"."""
    result = piece[:1]
    for u in piece[1:]:
        last = result[-1]
        if u.speaker == last.speaker and len(last.text) < 60 and rng.random() < 0.8:
            text = f"{last.text.rstrip('.!')}{rng.choice([',', ',', '.', ''])} {u.text}".replace("?,", "?")
            result[-1] = Labelled(u.speaker, text, np.maximum(last.kinds, u.kinds), last.acts | u.acts)
        else:
            result.append(u)
    return result


def disguised(piece: Piece, rng: np.random.Generator) -> Piece:
    """The piece as another transcriber or typist might have given it."""
    talk = Conversation("", [Utterance(u.speaker, u.text) for u in piece])
    for edit, probability in EDITS.items():
        talk = edit(talk) if rng.random() < probability else talk
    texts = [u.text for u in talk]
    if rng.random() < OTHER_STOPS:
        texts = [_with_other_stop(text, rng) for text in texts]
    if rng.random() < TYPOS:
        texts = [" ".join(_mistyped(word, rng) for word in text.split()) for text in texts]
    return [
        old._replace(speaker=u.speaker, text=text) for old, u, text in zip(piece, talk, texts, strict=True)
    ]


def _with_other_stop(text: str, rng: np.random.Generator) -> str:
    bare = text.rstrip(".!, ")
    return bare + rng.choice(["", "", ".", ".", "!", "..."]) if bare[-1:].isalnum() else text


def _mistyped(word: str, rng: np.random.Generator) -> str:
    """The word without its apostrophe; or now and then, with a letter lost, doubled or out of place."""
    if len(word) < 4 or rng.random() > 0.08:
        return word.replace("'", "") or word
    i = rng.integers(1, len(word) - 1)
    return (
        word[:i] + rng.choice([word[i + 1], word[i] * 2 + word[i + 1], word[i + 1] + word[i]]) + word[i + 2 :]
    )


def encoded(piece: Piece, model: Model) -> Batch:
    """The piece as a batch, without labels."""
    return Batch.encode([Utterance(u.speaker, u.text) for u in piece], model.vocabulary)
