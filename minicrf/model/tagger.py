"""Text in, dialogue acts out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minicrf import backends
from minicrf.arrays import Array, Indices
from minicrf.backends import Backend
from minicrf.conversation import Conversation, Tagged, Utterance, as_label, as_utterance
from minicrf.errors import MinicrfError
from minicrf.messages import listed, quoted
from minicrf.model import decoding, network, stream
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.encoders import utterance_embeddings
from minicrf.model.model import Model
from minicrf.model.roles import UNKNOWN, places_among
from minicrf.model.stream import Foresight, Heard, Stream
from minicrf.schemes import Scheme
from minicrf.schemes.codebook import recoded, recoding

Speech = Iterable[Utterance | tuple[str | None, str]]  # a Conversation is one such
Prediction = tuple[int, float, int]  # the label, its marginal probability, and the runner-up

_SHORT_OF_MEMORY = 'Stop other programs that use it, or use `device="cpu"`.'


class _Encoded(NamedTuple):
    id: str | None
    utterances: list[Utterance]
    batches: list[Batch]  # the utterances that have text, for each model; empty if none has
    roles: Indices  # theirs, if the model has roles

    def size(self) -> int:
        """Its memory, in tokens. An utterance takes as much as two."""
        tokens = len(self.batches[0].tokens) if self.batches else 0
        return 1 + 2 * len(self.utterances) + tokens


class Tagger:
    """A trained model, or an ensemble of them, ready to tag. Get one from `minicrf.load`.

    With a `codebook`, it gives each label as the code that the codebook merges it into.
    """

    def __init__(
        self,
        models: Sequence[Model],
        name: str,
        backend: Backend | str = "cpu",
        codebook: Scheme | None = None,
    ) -> None:
        if any(model.labels != models[0].labels for model in models):
            raise MinicrfError(
                f"Cannot combine {name}: their labels differ. Use models trained on the same labels."
            )
        self.name, self.models = name, list(models)
        self.scheme, self.codebook = models[0].scheme(), codebook or models[0].codebook
        codes = recoding(codebook, self.scheme) if codebook else {}
        if codebook and codes:
            self.scheme = recoded(self.scheme, codebook, codes)
        self.labels = self.scheme.labels
        self._targets = np.array([self.labels.index(codes.get(label, label)) for label in models[0].labels])
        self._acts, self._is_recoded = list(self.scheme.acts.values()), bool(codes)
        self.vocabulary = models[0].vocabulary
        self.training = models[0].training
        self._foresights: list[Foresight | None] = [None] * len(models)
        self._use(backends.named(backend))

    def __repr__(self) -> str:
        return f"<Tagger: {self.name}, {len(self.labels)} labels>"

    def tag(self, conversation: Speech, *, keep_labels: bool = False) -> list[Tagged]:
        """A result for each (speaker, text) pair or Utterance of one conversation, in order.

        With `keep_labels`, an Utterance that has a label keeps it, and the others are chosen to fit.
        """
        return next(self.tag_many([conversation], keep_labels=keep_labels))

    def tag_many(
        self, conversations: Iterable[Speech], *, keep_labels: bool = False
    ) -> Iterator[list[Tagged]]:
        """`tag` for each conversation, lazily. It is faster, since it steps many of them together."""
        encoded = (self._encode(conversation, keep_labels) for conversation in conversations)
        for group in decoding.in_groups(encoded, _Encoded.size):
            for_each_model = zip(*(one.batches for one in group if one.batches), strict=True)
            batches = [Batch.join(parts) for parts in for_each_model]
            roles = np.concatenate([one.roles for one in group])
            predictions = iter(self._predict(batches, roles) if batches else [])
            for one in group:
                yield [self._result(one.id, utterance, predictions) for utterance in one.utterances]

    def stream(self, id: str | None = None) -> Stream:
        """A conversation that is still going on. Its `add` takes an utterance, and gives its act at once."""
        return Stream(id, self._hear, self._tag_last)

    def _use(self, on: Backend) -> None:
        with on.arrays.if_memory_runs_out(_SHORT_OF_MEMORY):
            self._placed, self._on = [model.placed_for(on) for model in self.models], on

    def _encode(self, conversation: Speech, keep_labels: bool) -> _Encoded:
        if type(conversation).__name__ == "DataFrame":
            raise TypeError("Give a pandas DataFrame to `tag`, of a tagger from `minicrf.load`.")
        utterances = list(map(as_utterance, conversation))
        spoken = [utterance for utterance in utterances if utterance.text.strip()]
        labels = [self._place_of(utterance) for utterance in spoken] if keep_labels else []
        batches = [Batch.encode(spoken, model.vocabulary, labels) for model in self.models] if spoken else []
        name = conversation.id if isinstance(conversation, Conversation) else None
        roles = self.models[0].roles
        return _Encoded(
            name, utterances, batches, places_among(roles.names, spoken) if roles else np.zeros(0, int)
        )

    def _place_of(self, utterance: Utterance) -> int:
        if (typed := as_label(utterance.label)) is None:
            return UNLABELLED
        if (label := self.scheme.spell(typed)) not in self.labels:
            raise MinicrfError(
                f"The label {quoted(typed)}, beside {quoted(utterance.text)}, is not one of {self.name}'s: "
                f"{listed(self.labels)}.\nMend it, or train a model on your labels with `minicrf train`."
            )
        return self.labels.index(label)

    def _hear(self, utterance: Utterance) -> Heard:
        pairs = zip(self._placed, self._encode([utterance], False).batches, strict=True)
        download = self._on.arrays.download
        return utterance, [
            download(utterance_embeddings(m.parameters, m, batch, self._on)) for m, batch in pairs
        ]

    def _tag_last(self, id: str | None, window: list[Heard]) -> Tagged:
        one, on = self._encode([utterance for utterance, _ in window], False), self._on
        embeddings = map(np.concatenate, zip(*(u for _, u in window), strict=True))
        emissions = sum(
            stream.emissions(u, model, foresight, batch, on)
            for u, model, foresight, batch in zip(
                embeddings, self._placed, self._foresights, one.batches, strict=True
            )
        )
        scores = emissions / len(self.models), decoding.transitions_of(self._placed, on)
        *_, last = self._decide(*scores, one.batches[0], one.roles)
        return self._result(id, one.utterances[-1], iter([last]))

    def _predict(self, batches: list[Batch], roles: Indices) -> Iterable[Prediction]:
        """A prediction for each utterance. `batches` has the same conversations for each model."""
        with self._on.arrays.if_memory_runs_out(_SHORT_OF_MEMORY):
            return self._decide(*decoding.scores(self._placed, batches, self._on), batches[0], roles)

    def _decide(
        self, emissions: Array, transitions: Array, batch: Batch, roles: Indices
    ) -> Iterable[Prediction]:
        model, on = self.models[0], self._on
        held = np.flatnonzero(batch.labels != UNLABELLED)
        if model.roles:
            roles = roles.copy()
            roles[held] = UNKNOWN  # the user's own label stands, whoever has it
            emissions = emissions + on.arrays.upload(model.roles.emissions(roles))
        if len(held):
            emissions = emissions + on.arrays.upload(
                network.only(batch.labels, len(self.labels))[:, self._targets]
            )
        path, marginals = decoding.labels_and_marginals(
            emissions, transitions, batch, on, model.config.decoding
        )
        if model.leaning is not None or self._is_recoded:
            weighted = marginals if model.leaning is None else marginals * np.exp(model.leaning)
            path, marginals = self._merged(weighted).argmax(axis=1), self._merged(marginals)
        chosen = np.arange(len(path)), path
        confidences = np.minimum(marginals[chosen], 1)
        marginals[chosen] = 0
        runners_up = np.where(marginals.any(axis=1), marginals.argmax(axis=1), path)
        confidences[held], runners_up[held] = 1, path[held]  # a label that is held has no rival
        return zip(path.tolist(), confidences.tolist(), runners_up.tolist(), strict=True)

    def _merged(self, marginals: Array) -> Array:
        """From a column for each of the model's labels to one for each of the tagger's."""
        merged = np.zeros((len(marginals), len(self.labels)), marginals.dtype)
        for source, target in enumerate(self._targets):
            merged[:, target] += marginals[:, source]
        return merged

    def _result(self, id: str | None, utterance: Utterance, predictions: Iterator[Prediction]) -> Tagged:
        if not utterance.text.strip():
            return Tagged.without_act(id, utterance)
        label, confidence, runner_up = next(predictions)
        act = self._acts[label]
        return Tagged(
            conversation=id,
            speaker=utterance.speaker,
            text=utterance.text,
            start=utterance.start,
            end=utterance.end,
            act=act.label,
            act_name=act.name,
            group=act.group,
            confidence=confidence,
            runner_up=self.labels[runner_up] if runner_up != label else None,
        )
