"""Training `Links` on a frozen model and its kinds, and calibrating it."""

import logging
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.scipy.special import logsumexp
from scipy.optimize import minimize_scalar

from minicrf import backends
from minicrf.app.tagging.components import Activations, Kinds, Links, links
from minicrf.app.tagging.components.links_windows import WINDOW
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.conversation import Utterance
from minicrf.model.batch import Batch
from minicrf.model.weights import Parameters
from minicrf.rebuild.links import talk
from minicrf.rebuild.links.talk import Talk
from minicrf.training.adam import Adam
from minicrf.util.arrays import Array, Indices, bounds_of

log = logging.getLogger("minicrf")

EPOCHS, CONVERSATIONS_A_STEP, LEARNING_RATE, DROPOUT, DECAY = 8, 24, 5e-3, 0.5, 1.0
SPOKEN = 0.7  # each epoch has this share of AMI, and all the written talk
CASES = 0.45  # this share of the written conversations gives a new case of each sort
UNNAMED = 0.1  # and this share of all the conversations is seen again without its speakers
_AT_ONCE = 3000  # utterances to encode, or conversations / 10 to run the BiLSTM on


class Example(NamedTuple):
    """One or more conversations, as the frozen model sees them."""

    batch: Batch
    u: Array
    v: Array
    kinds: Array
    allowed: Array  # (T, WINDOW + 2) the outcomes that the labels allow; none, for a row that teaches nothing

    @classmethod
    def join(cls, examples: Iterable["Example"]) -> "Example":
        batches, *arrays = zip(*examples, strict=True)
        return cls(Batch.join(batches), *map(np.concatenate, arrays))


class Frozen:
    """A pipeline that encodes each text only once. That is the slow part, and needs no context."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline, self.backend, self.u = pipeline, backends.named("int8"), dict[str, Array]()

    def examples(self, talks: Sequence[Talk]) -> list[Example]:
        new = list(dict.fromkeys(line.text for each in talks for line in each if line.text not in self.u))
        for start in range(0, len(new), _AT_ONCE):
            texts = new[start : start + _AT_ONCE]
            batch = Batch.encode([Utterance(None, text) for text in texts], self.pipeline.model.vocabulary)
            self.u.update(zip(texts, self.pipeline.encode(batch, self.backend), strict=True))
        size = _AT_ONCE // 10
        return [
            each for start in range(0, len(talks), size) for each in self._run(talks[start : start + size])
        ]

    def _run(self, talks: Sequence[Talk]) -> Iterable[Example]:
        said = [[Utterance(line.speaker, line.text) for line in each] for each in talks]
        batches = [Batch.encode(each, self.pipeline.model.vocabulary) for each in said]
        u = np.array([self.u[line.text] for each in talks for line in each])
        seen, kinds = (
            self.pipeline.activations(said, Batch.join(batches), self.backend, u),
            self.pipeline.get(Kinds),
        )
        assert kinds, "links are learnt on top of the kinds"
        is_found = (seen.kinds >= kinds.thresholds)[:, links.CALLING].any(axis=1)
        cuts = bounds_of(seen.batch.lengths)[1:-1]
        parts = (np.split(array, cuts) for array in (u, seen.v, seen.kinds, is_found))
        for each, batch, *arrays, found in zip(talks, batches, *parts, strict=True):
            is_asked = found | [line.calls_for_reply is True for line in each]
            yield Example(batch, arrays[0], arrays[1], arrays[2], allowed_outcomes(each) & is_asked[:, None])


def allowed_outcomes(lines: Talk) -> Array:
    """The outcomes that each line's labels allow, (T, WINDOW + 2). Any of several replies is right.

    A line has none if all its replies are out of reach: too late, too early, or by its own speaker.
    """
    index = {line.key: t for t, line in enumerate(lines)}
    allowed, is_linked = np.zeros((len(lines), WINDOW + 2), bool), np.zeros(len(lines), bool)
    for j, line in enumerate(lines):
        for i in (index[key] for key in line.replies_to if key in index):
            is_linked[i] = True
            if 0 < j - i <= WINDOW and (line.speaker is None or line.speaker != lines[i].speaker):
                allowed[i, j - i - 1] = True
    allowed[:, links.IGNORED] = ~is_linked & [line.calls_for_reply is not False for line in lines]
    allowed[:, links.NEEDS_NONE] = ~is_linked & [line.calls_for_reply is not True for line in lines]
    return allowed


def fit(pipeline: Pipeline, seed: int = 0) -> Links:
    """The links for a pipeline that has kinds. They learn from the training splits, and are calibrated on
    the validation splits."""
    frozen = Frozen(pipeline)
    trained = train(frozen, list(talk.ami("train")), talk.written_talk("train"), seed)
    valid = [frozen.examples(talks) for talks in (list(talk.ami("valid")), talk.written_talk("valid"))]
    return calibrated(trained, list(map(Example.join, valid)))


def train(frozen: Frozen, spoken: list[Talk], written: list[Talk], seed: int) -> Links:
    """Minimise `loss` with Adam, on this talk and on new cases from the `written` talk in each epoch."""
    model, rng, chance = frozen.pipeline.model, np.random.default_rng(seed), Random(seed)
    weights = {
        name: p.draw(p.shape, rng).astype(np.float32) for name, p in links.parameters_for(model).items()
    }
    natural, adam = frozen.examples(spoken + written), Adam.start(weights)
    ranks = word_ranks([natural[: len(spoken)], natural[len(spoken) :]], len(model.vocabulary))

    def dropout(x: Array) -> Array:
        is_kept = rng.integers(256, size=x.shape, dtype=np.uint8) >= 256 * DROPOUT
        return x * (is_kept * np.float32(1 / (1 - DROPOUT)))

    def step_loss(weights: Parameters, example: Example) -> Array:
        return anp.sum(loss(*_scores(Links(weights, ranks), example))) / np.float32(200)

    for epoch in range(EPOCHS):
        made = [
            case
            for cases in talk.cases(written, chance).values()
            for case in cases
            if chance.random() < CASES
        ]
        unnamed = [
            talk.without_speakers(each) for each in spoken + written + made if chance.random() < UNNAMED
        ]
        drawn = [each for n, each in enumerate(natural) if n >= len(spoken) or chance.random() < SPOKEN]
        examples = [each for each in drawn + frozen.examples(made + unnamed) if each.allowed.any()]
        chance.shuffle(examples)
        for start in range(0, len(examples), CONVERSATIONS_A_STEP):
            example = Example.join(examples[start : start + CONVERSATIONS_A_STEP])
            gradients = grad(step_loss)(weights, example._replace(u=dropout(example.u), v=dropout(example.v)))
            rate = LEARNING_RATE * (1 - (epoch + start / len(examples)) / EPOCHS)
            adam.step(weights, {name: np.ascontiguousarray(g) for name, g in gradients.items()}, rate, "cpu")
            for name in "links/U.W", "links/V.W", "links/words":
                weights[name] *= 1 - rate * DECAY
        log.info("Links: epoch %d of %d.", epoch + 1, EPOCHS)
    return Links(weights, ranks)


def loss(scores: Array, allowed: Array) -> Array:
    """Minus the log of the probability that the outcome is one of those `allowed`, (N,)."""
    return logsumexp(scores, axis=1) - logsumexp(scores + links.IMPOSSIBLE * ~allowed, axis=1)


def calibrated(trained: Links, corpora: Sequence[Example]) -> Links:
    """The links with their scores divided by the temperature that suits these corpora. Each counts alike."""
    scored = [_scores(trained, each) for each in corpora]
    found = minimize_scalar(
        lambda t: sum(loss(scores / t, allowed).mean() for scores, allowed in scored), bounds=(0.5, 3)
    )
    log.info("Links: temperature %.2f, validation loss %.3f.", found.x, found.fun / len(corpora))
    last = [name for name in trained.weights if name.startswith(("links/reply", "links/none"))]
    divided = {name: trained.weights[name] / float(found.x) for name in last}
    return Links(trained.weights | divided, trained.ranks)


def word_ranks(corpora: Sequence[Sequence[Example]], words: int) -> Indices:
    """Each word's rank by its mean share of these corpora, up to WORDS. The unknown word shows no topic."""
    tokens = [np.concatenate([each.batch.tokens for each in corpus]) for corpus in corpora]
    shares = np.mean([np.bincount(each, minlength=words) / len(each) for each in tokens], axis=0)
    shares[0] = 1
    return np.minimum(np.argsort(np.argsort(-shares, kind="stable")), links.WORDS)


def _scores(component: Links, example: Example) -> tuple[Array, Array]:
    """The scores of the outcomes for each row that teaches something, and the outcomes that it allows."""
    batch, u, v, kinds, allowed = example
    asked = np.flatnonzero(allowed.any(axis=1))
    seen = Activations([], batch, [], u, v, backends.named("cpu"), is_live=False, kinds=kinds)
    return component.scores(seen, asked), allowed[asked]
