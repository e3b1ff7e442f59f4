"""Text in, dialogue acts out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple, overload

import numpy as np

from minicrf import backends
from minicrf.app.tagging import frames, kinds_and_links
from minicrf.app.tagging.components import Activations, Codebook, Kinds, Links, TrainingRows
from minicrf.app.tagging.kinds_and_links import Columns
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.tagging.recoding import Recoding
from minicrf.app.tagging.stream import EncodedUtterance, Stream
from minicrf.app.transcripts.frames import is_frame
from minicrf.backends import Backend
from minicrf.conversation import Conversation, Tagged, Utterance, as_label, as_utterance
from minicrf.model import decoding
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.model import Model
from minicrf.schemes import Scheme
from minicrf.util.arrays import Array, Indices
from minicrf.util.columns import from_columns
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import listed, quoted

Speech = Iterable[Utterance | tuple[str | None, str]]  # a Conversation is one such

# To save memory, a conversation of more than LONG utterances is tagged a WINDOW at a time, with CONTEXT more
# on each side. "Scale" in docs/performance.md says how little that changes.
LONG, WINDOW, CONTEXT = 10_000, 1500, 250

_SHORT_OF_MEMORY = 'Stop other programs that use it, or use `device="cpu"`.'


class _Encoded(NamedTuple):
    """One conversation, ready for the network."""

    id: str | None
    utterances: list[Utterance]
    spoken: list[Utterance]  # those that have text
    batches: list[Batch]  # of those, for each model; empty if there are none

    def size(self) -> int:
        """Its memory, in tokens. An utterance takes as much as two."""
        tokens = len(self.batches[0].tokens) if self.batches else 0
        return 1 + 2 * len(self.utterances) + tokens


class Tagger:
    """A trained model with its components, or an ensemble of them, ready to tag. Get one from `minicrf.load`.

    With a `codebook`, it gives each label as the code that the codebook merges it into.
    After `tokens_before_gpu` tokens it looks for a GPU, and moves there if it finds one.
    """

    def __init__(
        self,
        models: Sequence[Pipeline | Model],
        name: str,
        backend: Backend | str = "cpu",
        codebook: Scheme | None = None,
        tokens_before_gpu: float = math.inf,
    ) -> None:
        self.pipelines = [each if isinstance(each, Pipeline) else Pipeline(each) for each in models]
        self.name, self.models = name, [pipeline.model for pipeline in self.pipelines]
        if any(model.labels != self.models[0].labels for model in self.models):
            raise MinicrfError(
                f"Cannot combine {name}: their labels differ. Use models trained on the same labels."
            )
        own = self.pipelines[0].get(Codebook)
        self._recoding = Recoding(self.pipelines[0].scheme(), codebook, own.scheme if own else None)
        self.scheme, self.codebook = self._recoding.scheme, self._recoding.codebook
        self.labels, self._acts = self.scheme.labels, list(self.scheme.acts.values())
        self.has_kinds = any(each.get(Kinds) for each in self.pipelines)
        self.has_links = any(each.get(Kinds) and each.get(Links) for each in self.pipelines)
        self.training = self.models[0].training
        self.tokens_before_gpu = tokens_before_gpu
        self._use(backends.named(backend))

    def __repr__(self) -> str:
        return f"<Tagger: {self.name}, {len(self.labels)} labels>"

    @overload
    def tag(self, conversation: Speech, *, keep_labels: bool = False) -> list[Tagged]: ...

    @overload
    def tag(self, conversation: Any, *, keep_labels: bool = False, **options: Any) -> Any: ...

    def tag(self, conversation: Any, *, keep_labels: bool = False, **options: Any) -> Any:
        """A `Tagged` for each (speaker, text) pair or Utterance of one conversation, in order.

        With `keep_labels`, an Utterance that has a label keeps it, and the others are chosen to fit.
        A DataFrame gives a copy with more columns, and takes `options` such as `text_column`.
        """
        if is_frame(conversation):
            return frames.tag_frame(self, conversation, keep_labels=keep_labels, **options)
        return next(self.tag_many([conversation], keep_labels=keep_labels, **options))

    def tag_many(
        self, conversations: Iterable[Speech], *, keep_labels: bool = False, probabilities: bool = True
    ) -> Iterator[list[Tagged]]:
        """`tag` for each conversation, lazily. It is faster, since it steps many of them together.

        Without `probabilities`, results have no `kind_probabilities`, which are most of their memory.
        """
        encoded = (self._encode(conversation, keep_labels) for conversation in conversations)
        for group in decoding.in_groups(encoded, _Encoded.size):
            short = [one for one in group if 0 < len(one.spoken) <= LONG]
            together = iter(self._predict(short, probabilities) if short else [])
            for one in group:
                is_long = len(one.spoken) > LONG
                tagged = (
                    self._in_windows(one, probabilities) if is_long else islice(together, len(one.spoken))
                )
                yield _with_silences(one, list(tagged))

    def stream(self, id: str | None = None) -> Stream:
        """A conversation that is still going on. Its `add` takes an utterance, and gives its act at once."""
        return Stream(id, self._encode_live, self._tag_latest)

    def has_learnt_from(self, conversation: Sequence[Utterance]) -> list[bool]:
        """Whether each utterance was a labelled row in training. Scores on those would flatter the model."""
        found = [rows.among(conversation) for each in self.pipelines if (rows := each.get(TrainingRows))]
        return list(map(any, zip(*found, strict=True))) if found else [False] * len(conversation)

    def _use(self, backend: Backend) -> None:
        with backend.arrays.if_memory_runs_out(_SHORT_OF_MEMORY):
            self._placed, self._backend = [each.placed_for(backend) for each in self.pipelines], backend

    def _encode(self, conversation: Speech, keep_labels: bool) -> _Encoded:
        if is_frame(conversation):
            raise TypeError("Give a pandas DataFrame to `tag`, which finds the conversations in it.")
        utterances = list(map(as_utterance, conversation))
        spoken = [utterance for utterance in utterances if utterance.text.strip()]
        labels = [self._index_of_label(utterance) for utterance in spoken] if keep_labels else []
        batches = [Batch.encode(spoken, model.vocabulary, labels) for model in self.models] if spoken else []
        name = conversation.id if isinstance(conversation, Conversation) else None
        return _Encoded(name, utterances, spoken, batches)

    def _index_of_label(self, utterance: Utterance) -> int:
        if (typed := as_label(utterance.label)) is None:
            return UNLABELLED
        if (label := self.scheme.spell(typed)) not in self.labels:
            raise MinicrfError(
                f"The label {quoted(typed)}, beside {quoted(utterance.text)}, is not one of {self.name}'s: "
                f"{listed(self.labels)}.\nMend it, or train a model on your labels with `minicrf train`."
            )
        return self.labels.index(label)

    def _encode_live(self, utterance: Utterance) -> EncodedUtterance:
        backend, pairs = (
            self._backend,
            zip(self._placed, self._encode([utterance], False).batches, strict=True),
        )
        return EncodedUtterance(
            utterance, [backend.arrays.download(pipeline.encode(batch, backend)) for pipeline, batch in pairs]
        )

    def _tag_latest(self, id: str | None, window: list[EncodedUtterance]) -> Tagged:
        one = self._encode([each.utterance for each in window], False)
        embeddings = list(map(np.concatenate, zip(*(each.embeddings for each in window), strict=True)))
        return self._predict([one._replace(id=id)], True, embeddings)[-1]

    def _predict(
        self, group: list[_Encoded], probabilities: bool, live: Sequence[Array] = ()
    ) -> list[Tagged]:
        """A result for each spoken utterance. `live` has each model's embeddings, for a stream."""
        conversations = [one.spoken for one in group]
        batches = [Batch.join(parts) for parts in zip(*(one.batches for one in group), strict=True)]
        if not live:
            self._move_to_gpu_after(sum(len(batch.tokens) for batch in batches))
        backend = self._backend
        with backend.arrays.if_memory_runs_out(_SHORT_OF_MEMORY):
            inputs = zip(self._placed, batches, live or [None] * len(batches), strict=True)
            seen = [pipeline.activations(conversations, batch, backend, u) for pipeline, batch, u in inputs]
            emissions = sum(map(Pipeline.emissions, self._placed, seen)) / len(seen)
            transitions = decoding.transitions_of([pipeline.model for pipeline in self._placed], backend)
            path, runners_up, columns = self._decode(emissions, transitions, seen)
        if probabilities and "kinds" in columns:
            columns["kind_probabilities"] = kinds_and_links.by_name(seen)
        return self._results(group, path, runners_up, columns)

    def _in_windows(self, one: _Encoded, probabilities: bool) -> Iterator[Tagged]:
        """`_predict` for a very long conversation."""
        for first in range(0, len(one.spoken), WINDOW):
            start, stop = max(first - CONTEXT, 0), first + WINDOW + CONTEXT
            spoken, batches = one.spoken[start:stop], [batch.span(start, stop) for batch in one.batches]
            window = self._predict([_Encoded(one.id, spoken, spoken, batches)], probabilities)
            for each in window[first - start : first - start + WINDOW]:
                yield each if each.answer is None else replace(each, answer=start + each.answer)

    def _move_to_gpu_after(self, tokens: int) -> None:
        self.tokens_before_gpu -= tokens
        if self.tokens_before_gpu < 0:
            self.tokens_before_gpu = math.inf
            if (found := backends.choose("auto")) is not backends.named("cpu"):
                self._use(found)

    def _decode(
        self, emissions: Array, transitions: Array, seen: list[Activations]
    ) -> tuple[Indices, Indices, Columns]:
        """Each utterance's label and runner-up, as indices into `labels`, and its other fields."""
        conversations, batch = seen[0].conversations, seen[0].batch
        recoding, given = self._recoding, np.flatnonzero(batch.labels != UNLABELLED)
        if len(given):
            emissions = emissions + self._backend.arrays.upload(_mask(batch.labels, recoding.targets))
        path, marginals = decoding.labels_and_marginals(
            emissions, transitions, batch, self._backend, self.models[0].config.decoding
        )
        columns = kinds_and_links.columns(self.pipelines, seen, path)
        weighed = (each.weigh(marginals) for each in self.pipelines[0].components)
        scores = next((each for each in weighed if each is not None), None)
        by_role = [each for each in map(recoding.targets_of, conversations) if each is not None]
        if recoding.names_kinds and self.has_kinds:
            p = kinds_and_links.probabilities(seen)
            path, marginals = recoding.by_kinds(conversations, path, marginals, columns["kinds"], p)
        elif scores is not None or recoding.codes or by_role:
            targets = np.vstack(by_role) if by_role else None
            path = recoding.merged(marginals if scores is None else scores, targets).argmax(axis=1)
            marginals = recoding.merged(marginals, targets)
        path[given] = batch.labels[given]
        chosen = np.arange(len(path)), path
        confidences = np.minimum(marginals[chosen], 1)
        marginals[chosen] = 0
        rivals = marginals[:, : len(self.labels)]
        runners_up = np.where(rivals.any(axis=1), rivals.argmax(axis=1), path)
        # A label that the user gave gets confidence 1 and no runner-up.
        confidences[given], runners_up[given] = 1, path[given]
        return path, runners_up, columns | {"confidence": confidences.tolist()}

    def _results(
        self, group: list[_Encoded], path: Indices, runners_up: Indices, columns: Columns
    ) -> list[Tagged]:
        """A `Tagged` for each spoken utterance, from the results of `_decode`."""
        said = [utterance for one in group for utterance in one.spoken]
        columns["conversation"] = [one.id for one in group for _ in one.spoken]
        for name in "speaker", "text", "start", "end":
            columns[name] = list(map(attrgetter(name), said))
        about = np.array([*((act.label, act.name, act.group) for act in self._acts), [None] * 3], object)
        columns["act"], columns["act_name"], columns["group"] = about[path].T.tolist()
        columns["runner_up"] = about[np.where(runners_up == path, -1, runners_up), 0].tolist()
        tagged = from_columns(Tagged, len(said), **columns)
        for t in np.flatnonzero(path == self._recoding.uncoded):
            tagged[t] = Tagged.without_act(columns["conversation"][t], said[t])
        return tagged


def _with_silences(one: _Encoded, of_spoken: list[Tagged]) -> list[Tagged]:
    """The conversation's results, with one that has no act for each utterance that has no text."""
    if len(of_spoken) == len(one.utterances):
        return of_spoken
    tagged = [Tagged.without_act(one.id, utterance) for utterance in one.utterances]
    indices = [t for t, utterance in enumerate(one.utterances) if utterance.text.strip()]
    for t, each in zip(indices, of_spoken, strict=True):
        tagged[t] = each if each.answer is None else replace(each, answer=indices[each.answer])
    return tagged


def _mask(labels: Indices, targets: Indices) -> Array:
    """What to add to the emissions, (T, K), so that each label that the user gave is kept.

    It bans the model's labels that are recoded as another. A code that none is recoded as bans nothing.
    """
    fits = labels[:, None] == targets
    return np.where(fits | ~fits.any(axis=1, keepdims=True), 0, -np.inf).astype(np.float32)
