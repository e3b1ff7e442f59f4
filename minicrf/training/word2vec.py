"""word2vec's continuous bag of words with negative sampling (Mikolov et al., 2013), in Numba.

The mean of a word's neighbours' vectors should score high with that word, and low with words drawn at
random. The settings are gensim's defaults, so that these vectors can stand in for gensim's.
"""

from collections.abc import Callable, Sequence

import numpy as np

from minicrf.backends.cpu.jit import inlined, kernel
from minicrf.util.arrays import Array

WINDOW = 5  # the most neighbours on each side
NEGATIVES = 5  # words drawn at random for each real one
COMMON = 1e-3  # words with a larger share of the text than this are often skipped
FIRST_RATE, LAST_RATE = 0.025, 0.0001


def train(
    sentences: Sequence[Sequence[str]],
    words: Sequence[str],
    size: int,
    passes: int,
    on_pass: Callable[[], object],
) -> Array:
    """A vector for each of `words`, (len(words), size). `on_pass` is called after each pass over the text."""
    numbers = {word: number for number, word in enumerate(words)}
    tokens = np.array([numbers.setdefault(w, len(numbers)) for each in sentences for w in each], np.int64)
    sentence_of = np.repeat(np.arange(len(sentences)), [len(each) for each in sentences])  # (N,), as tokens
    counts = np.bincount(tokens, minlength=len(numbers))  # (V,)
    rarity = COMMON * len(tokens) / counts[tokens]
    keep_probability = np.sqrt(rarity) + rarity  # (N,)
    noise = np.repeat(
        np.arange(len(counts)), np.rint(10 * counts**0.75).astype(int)
    )  # to draw negatives from

    rng = np.random.default_rng(1)
    inputs = rng.uniform(-1 / size, 1 / size, (len(numbers), size)).astype(np.float32)
    outputs = np.zeros_like(inputs)
    rates = np.linspace(FIRST_RATE, LAST_RATE, passes + 1)
    for done in range(passes):
        is_kept = rng.random(len(tokens)) < keep_probability
        kept = tokens[is_kept]
        targets = np.column_stack([kept, rng.choice(noise, (len(kept), NEGATIVES))])
        reach = rng.integers(1, WINDOW + 1, len(kept))  # so nearer neighbours count more often
        rate = np.linspace(rates[done], rates[done + 1], len(kept))
        descend(inputs, outputs, targets, sentence_of[is_kept], reach, rate)
        on_pass()
    return inputs[: len(words)]


@kernel
def descend(
    inputs: Array, outputs: Array, targets: Array, sentence_of: Array, reach: Array, rate: Array
) -> None:
    """One step of gradient descent for each of N tokens, on `inputs` and `outputs`, (V, D), in place.

    A row of `targets`, (N, 1 + NEGATIVES), has the real word and then the random ones. With h the mean of
    the neighbours' `inputs`, the loss is -log σ(h · outputs[real]) - Σ log σ(-h · outputs[random]).
    As in word2vec, each neighbour takes the whole of h's step.
    """
    N, D = len(targets), inputs.shape[1]
    h, step = np.empty(D, np.float32), np.empty(D, np.float32)
    neighbours = np.empty(2 * WINDOW, np.int64)
    for t in range(N):
        count = 0
        for other in range(max(t - reach[t], 0), min(t + reach[t] + 1, N)):
            if other != t and sentence_of[other] == sentence_of[t]:
                neighbours[count] = targets[other, 0]
                count += 1
        if count == 0:
            continue
        h[:], step[:] = 0, 0
        for word in neighbours[:count]:
            _add(h, np.float32(1 / count), inputs[word])
        for k, word in enumerate(targets[t]):
            if k == 0 or word != targets[t, 0]:
                probability = 1 / (1 + np.exp(-_dot(h, outputs[word])))
                error = np.float32(rate[t] * ((k == 0) - probability))
                _add(step, error, outputs[word])
                _add(outputs[word], error, h)
        for word in neighbours[:count]:
            _add(inputs[word], np.float32(1), step)


@inlined
def _add(total: Array, scale: np.float32, vector: Array) -> None:
    for d in range(len(total)):
        total[d] += scale * vector[d]


@inlined
def _dot(a: Array, b: Array) -> np.float32:
    """Four partial sums, which the processor can work on at once."""
    s0 = s1 = s2 = s3 = np.float32(0)
    whole = len(a) // 4
    for i in range(whole):
        s0 += a[4 * i] * b[4 * i]
        s1 += a[4 * i + 1] * b[4 * i + 1]
        s2 += a[4 * i + 2] * b[4 * i + 2]
        s3 += a[4 * i + 3] * b[4 * i + 3]
    for d in range(4 * whole, len(a)):
        s0 += a[d] * b[d]
    return s0 + s1 + s2 + s3
