"""A training run between two steps, and how it starts."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from minicrf import backends
from minicrf.backends import Backend
from minicrf.conversation import SPEAKER_CHANGED, SPEAKER_UNKNOWN, Conversation, speaker_changes
from minicrf.corpora import CREDITED
from minicrf.model.config import Config
from minicrf.model.encoders import encoder_for
from minicrf.model.encoders.words import with_offsets_added
from minicrf.model.model import Model
from minicrf.model.parameters import initialise
from minicrf.model.weights import Parameters
from minicrf.text import Vocabulary
from minicrf.training import pretrained, rare_words
from minicrf.training.adam import Adam
from minicrf.training.vectors import word_vectors
from minicrf.util.arrays import Array
from minicrf.util.errors import MinicrfError
from minicrf.version import __version__


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. The defaults are the paper's (section 6)."""

    seed: int = 0
    learning_rate: float = 1e-3
    dropout: float = 0.2
    batch_size: int = 1  # conversations a step
    patience: int = 5
    max_epochs: int = 100
    # Beyond the paper: see docs/training.md.
    averaging: float = 0  # keep a mean of the parameters, in which steps 1 to t weigh t**averaging
    word_dropout: float = 0  # the share of tokens that become unknown
    roughening: float = 0  # the probability of each edit in augment.py, for a conversation in an epoch
    piece: int = 0  # conversations with more utterances than this are cut up; with 0, none is
    calibrate: bool = False
    by_macro_f1: bool = False  # whether that chooses the best epoch, in place of accuracy
    # For a pretrained encoder: see docs/training.md.
    pretrained_rate: float = 1e-4  # the learning rate of its parameters
    warm_up: float = 0  # if not 0, the rates rise for this share of `max_epochs`, and then fall to 0
    fewest_utterances: int = 0  # a step takes more than `batch_size` conversations, if it needs to for these


@dataclass(frozen=True, kw_only=True)
class Epoch:
    """What one pass over the training conversations gave."""

    loss: float  # Eq. 5 for each labelled utterance, with dropout
    accuracy: float  # on the validation conversations
    seconds: float
    macro_f1: float | None = None  # with `Settings.by_macro_f1`


@dataclass(kw_only=True)
class Progress:
    """How far the epoch under way has come."""

    steps: int = 0
    loss: float = 0  # the sum over those steps
    seconds: float = 0
    random: dict[str, Any] | None = None  # the state of the generator that dropout draws from


@dataclass(frozen=True, kw_only=True)
class Data:
    """Conversations to learn from, and others to stop by. An utterance with no label is only context."""

    name: str
    labels: Sequence[str]
    train: Sequence[Conversation]
    valid: Sequence[Conversation]
    teacher: Model | None = None  # the model that gave some of the labels, if any did
    is_private: bool = False  # a user's own talk, whose rare words a model must not store

    def corpora(self) -> tuple[str, ...]:
        """The corpora that it comes from, its teacher's among them. A mixture's name is "swda + ami"."""
        found = {*self.name.split(" + "), *(self.teacher.corpora if self.teacher else ())}
        return tuple(name for name in CREDITED if name in found)

    def fingerprint(self) -> str:
        """Changes if any speaker, text or label does."""
        digest = hashlib.sha256()
        for conversation in [*self.train, *self.valid]:
            digest.update(repr([(u.speaker, u.text, u.label) for u in conversation]).encode())
        return digest.hexdigest()[:16]

    def record(self) -> dict[str, Any]:
        """What a model remembers of its data. Data that cannot be trained on is refused here."""
        for part in self.train, self.valid:
            if not any(u.label and u.text.strip() for conversation in part for u in conversation):
                raise MinicrfError(
                    "Too little data: training needs one conversation to learn from, and one to validate on."
                )
        record = {
            "minicrf": __version__,
            "data": self.name,
            "conversations": len(self.train),
            "utterances": sum(map(len, self.train)),
        }
        return record | {"teacher": self.teacher.training.get("data")} if self.teacher else record


@dataclass(kw_only=True)
class State:
    """All that decides the rest of a run. Each epoch's random numbers follow from the seed and its number."""

    model: Model  # with the latest parameters
    settings: Settings
    adam: Adam
    best: Parameters  # as they were after the best epoch
    average: Parameters = field(default_factory=dict)  # empty without `settings.averaging`
    history: list[Epoch] = field(default_factory=list)
    progress: Progress = field(default_factory=Progress)
    # What a run must share with this one in order to resume it.
    fingerprint: str = ""  # of its data
    origin: str | None = None  # tells which model it started from, if any
    finished_folds: dict[str, list[Any]] = field(default_factory=dict)  # a cross-validation's scores so far

    @classmethod
    def begin(cls, model: Model, settings: Settings, fingerprint: str = "") -> "State":
        """A run that has taken no step yet. `fingerprint` is that of its data."""
        best, average = ({name: value.copy() for name, value in model.parameters.items()} for _ in range(2))
        return cls(
            model=model,
            settings=settings,
            adam=Adam.start(model.parameters),
            best=best,
            average=average if settings.averaging else {},
            fingerprint=fingerprint,
        )

    @property
    def best_epoch(self) -> int:
        """The first epoch with the highest validation score, counting from 1. Before any, 0."""
        scores = [epoch.accuracy if epoch.macro_f1 is None else epoch.macro_f1 for epoch in self.history]
        return scores.index(max(scores)) + 1 if scores else 0

    @property
    def epochs_left(self) -> int:
        """How many more epochs there will be, if none of them is the best."""
        last = min(self.settings.max_epochs, self.best_epoch + self.settings.patience)
        return max(0, last - len(self.history))

    def best_model(self) -> Model:
        """The model to keep, with a record of the run so far."""
        record = {
            "settings": asdict(self.settings),
            "best_epoch": self.best_epoch,
            "history": [asdict(epoch) for epoch in self.history],
        }
        return with_offsets_added(
            replace(self.model, parameters=self.best, training=self.model.training | record)
        )

    def downloaded(self, backend: Backend) -> "State":
        """The state in NumPy's arrays, to be saved while it is `placed_for` that back end."""
        changing = self.model.parameters, self.adam.m, self.adam.v, self.average
        parameters, m, v, average = (
            {k: backend.arrays.download(x) for k, x in one.items()} for one in changing
        )
        model = replace(
            self.model, parameters=parameters, embeddings=backend.arrays.download(self.model.embeddings)
        )
        return replace(self, model=model, adam=Adam(m, v, self.adam.steps), average=average)

    @contextmanager
    def placed_for(self, backend: Backend | str) -> Iterator[None]:
        """Keep the model and the optimiser where that back end computes, for a while.

        Afterwards they are NumPy's again, so the files are the same whichever device did the training.
        """
        arrays = backends.named(backend).arrays
        changing = self.model.parameters, self.adam.m, self.adam.v, self.average
        placed = [{name: arrays.upload(x) for name, x in values.items()} for values in changing]
        model, self.model = self.model, replace(self.model, embeddings=arrays.upload(self.model.embeddings))
        for values, uploaded in zip(changing, placed, strict=True):
            values.update(uploaded)
        try:
            yield
        finally:
            self.model = model
            for values in changing:
                values.update({name: arrays.download(x) for name, x in values.items()})


def start(data: Data, config: Config, settings: Settings) -> State:
    """An untrained model, with a pretrained encoder or with word vectors from the training conversations."""
    record, rng = data.record(), np.random.default_rng([settings.seed, 0])
    vocabulary: Vocabulary
    if config.encoder == "transformer":
        config = pretrained.sized(config)
        vocabulary, embeddings, known = pretrained.load(config)
    else:
        (vocabulary, embeddings), known = _own_words(data, config, rng), {}
    changes = [z for c in data.train for z in speaker_changes([u.speaker for u in c]) if z != SPEAKER_UNKNOWN]
    model = Model(
        config=config,
        labels=list(data.labels),
        vocabulary=vocabulary,
        embeddings=embeddings,
        parameters=initialise(config, len(data.labels), rng) | known,
        change_rate=changes.count(SPEAKER_CHANGED) / len(changes) if changes else 0.5,
        corpora=data.corpora(),
        training=record,
    )
    return State.begin(model, settings, data.fingerprint())


def _own_words(data: Data, config: Config, rng: np.random.Generator) -> tuple[Vocabulary, Array]:
    """The words of the training conversations, and word2vec's vectors for them."""
    tokenise = encoder_for(config).tokenise
    sentences = [tokenise(u.text) for conversation in data.train for u in conversation if u.text.strip()]
    if data.is_private:
        stored = rare_words.stored_forms(data.train, tokenise)
        sentences = [[stored[word] for word in sentence] for sentence in sentences]
    vocabulary = Vocabulary.count(sentences, tokenise, sort_ties=data.is_private)
    vectors = word_vectors(sentences, vocabulary.words[1:], config.embedding_size)
    unknown = rng.uniform(-0.05, 0.05, (1, config.embedding_size))  # about the size of a rare word's vector
    return vocabulary, np.concatenate([unknown, vectors], dtype=np.float32)
