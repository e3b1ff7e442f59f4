"""Starting from a trained model: its network, with the labels and the words of other data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minicrf import backends
from minicrf.app.tagging.components import Head
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.conversation import labels_in
from minicrf.corpora import CREDITED
from minicrf.model import decoding
from minicrf.model.batch import UNLABELLED
from minicrf.model.config import Config
from minicrf.model.model import Model
from minicrf.model.parameters import parameters_of
from minicrf.model.transitions import transition_parameters
from minicrf.model.weights import Parameters
from minicrf.schemes import Scheme
from minicrf.text import UNKNOWN, Vocabulary
from minicrf.text.vocabulary import is_bucket
from minicrf.training import loop, rare_words
from minicrf.training.state import Data, Settings, State
from minicrf.util.arrays import Array

_ENOUGH_TO_CALIBRATE = 2500  # labels; with fewer, those held out give a worse temperature than the base's


def plan(base: Pipeline, data: Data, config: Config, settings: Settings) -> tuple[Config, Settings]:
    """A recipe's network and settings, made fit for going on from `base`."""
    own = base.model.config
    matrices = max(own.matrices, config.matrices)  # a third may be added, and is never lost unasked
    order = max(own.order, config.order)  # likewise
    config = replace(own, matrices=matrices, order=order, tuned_words=config.tuned_words)
    has_transformer = config.encoder == "transformer"
    if not _keeps_labels(base, data):  # much must change, and the examples are soon learnt by heart
        word_dropout = 0 if has_transformer else 0.2  # its row 0 is not the unknown word
        return config, replace(settings, learning_rate=3e-3, dropout=0.5, word_dropout=word_dropout)
    # These may be a few corrections, which must not undo what the base learnt from a whole corpus.
    enough = labels_in(*data.train, *data.valid) >= _ENOUGH_TO_CALIBRATE
    if has_transformer:
        settings = replace(settings, pretrained_rate=2e-5)
    return config, replace(settings, learning_rate=1e-4, calibrate=settings.calibrate and enough)


def start_from(base: Pipeline, data: Data, config: Config, settings: Settings) -> State:
    """A run that begins with all that `base` knows. `config` and `settings` are those from `plan`."""
    old, record = base.model, data.record()
    labels = list(old.labels if set(data.labels) <= set(old.labels) else data.labels)
    vocabulary, embeddings = _words(old, data, config.tuned_words, np.random.default_rng([settings.seed, 0]))
    known = old.parameters | _output_layer(old, _blend(base, data, labels))
    model = replace(
        old,
        config=config,
        labels=labels,
        vocabulary=vocabulary,
        embeddings=embeddings,
        parameters={  # what the base lacks are offsets, which start at 0
            name: np.array(known.get(name, np.zeros(parameter.shape)), np.float32, order="C")
            for name, parameter in parameters_of(config, len(labels)).items()
        },
        corpora=tuple(name for name in CREDITED if name in (*old.corpora, *data.corpora())),
        training=record,
    )
    return State.begin(model, settings, data.fingerprint())


def _keeps_labels(base: Pipeline, data: Data) -> bool:
    return not base.get(Head) and Scheme.plain(base.model.labels).describes(data.labels)


def _blend(base: Pipeline, data: Data, labels: Sequence[str]) -> Array:
    """Each label as a mixture of the base's, (K of the base, K): what the base makes of its examples."""
    old, cpu = base.model, backends.named("cpu")
    K = len(old.labels)
    if labels == old.labels:
        return np.eye(K)
    votes = np.full((len(labels), K), 1e-3 / K)  # a label with no example is like any other
    examples = loop.encode(data.train, replace(old, labels=list(labels)))
    by_words = Pipeline(old).adding(base.get(Head))  # the base's roles may not be these speakers'
    for batch in decoding.joined(examples):
        scores = by_words.emissions(by_words.activations([], batch, cpu)), decoding.transitions_of([old], cpu)
        labelled = batch.labels != UNLABELLED
        np.add.at(votes, batch.labels[labelled], decoding.marginals(*scores, batch, cpu)[labelled])
    if _keeps_labels(base, data):  # each of these is itself
        votes[[labels.index(label) for label in old.labels]] = np.eye(K)
    return (votes / votes.sum(axis=1, keepdims=True)).T


def _output_layer(base: Model, blend: Array) -> Parameters:
    """The parameters that depend on the labels. Each label's scores are the same mixture of the base's."""
    by_label, by_pair = ["emission.W", "emission.b"], [*transition_parameters(base.config, len(base.labels))]
    if base.config.order == 2:
        by_label, by_pair = [*by_label, "skip.gate"], [*by_pair, "skip.S"]
    layer = {name: base.parameters[name] @ blend for name in by_label}
    return layer | {name: blend.T @ base.parameters[name] @ blend for name in by_pair}


def _words(base: Model, data: Data, tuned: int, rng: np.random.Generator) -> tuple[Vocabulary, Array]:
    """The data's words, commonest first since only the first are tuned, and then the rest of the base's.

    Each starts as what the base read it as: itself, another spelling, or the unknown word.
    A user's rare word is not brought forward, and is stored only as its bucket, if the base lacks it.
    """
    if base.config.encoder == "transformer":  # it reads any new word in pieces
        return base.vocabulary, base.embeddings
    tokenise = base.vocabulary.tokenise
    counts = Counter(word for c in data.train for u in c if u.text.strip() for word in tokenise(u.text))
    if data.is_private:
        stored, said, counts = rare_words.stored_forms(data.train, tokenise), counts, Counter()
        for word, count in said.items():
            if stored[word] == word or not any(base.vocabulary.rows(word)):
                counts[stored[word]] += count
        counts = Counter(dict(sorted(counts.items())))  # ties must not show the order of speaking
    counts.pop(UNKNOWN, None)
    unknown = base.embeddings[0]
    vectors = {UNKNOWN: unknown}
    for word, _ in counts.most_common():
        rows = [0] if is_bucket(word) else base.vocabulary.rows(word)
        if not any(rows):  # a new word. Unless tuning will set it apart from the others, chance must.
            noise = rng.uniform(-0.05, 0.05, len(unknown))
            vectors[word] = unknown if len(vectors) < tuned else unknown + noise
        elif len(rows) == 1:  # one that is respelled as a phrase, such as "gonna", goes on being so
            vectors[word] = base.embeddings[rows[0]]
    vectors |= dict(zip(base.vocabulary.words, base.embeddings, strict=True))
    return Vocabulary(list(vectors), tokenise), np.array(list(vectors.values()), np.float32)
