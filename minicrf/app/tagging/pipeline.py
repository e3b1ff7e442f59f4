"""One trained model with its components. It is what a model file holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from minicrf.app.tagging.components import STORED, Activations, Codebook, Component, Kinds
from minicrf.backends import Backend
from minicrf.conversation import Utterance
from minicrf.model import network
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.encoders import utterance_embeddings
from minicrf.model.model import Model
from minicrf.schemes import Scheme, scheme_of
from minicrf.storage.models import Attachments, opened, save_model
from minicrf.util.arrays import Array

Wanted = TypeVar("Wanted", bound=Component)


@dataclass(frozen=True)
class Pipeline:
    """The paper's model, and at most one component of each kind."""

    model: Model
    components: tuple[Component, ...] = ()

    @classmethod
    def load(cls, path: Path, pretrained: Path | None = None, fetch: bool = True) -> "Pipeline":
        """The pipeline in a model file. The other arguments are those of `storage.models.opened`."""
        with opened(path, pretrained, fetch) as (model, attached):
            return cls(model).adding(*(kind.deserialize(attached, model) for kind in STORED))

    def save(self, path: Path, compact: bool = False) -> None:
        """Write it as a model file."""
        attached = Attachments({}, {})
        for header, arrays in (component.serialize() for component in self.components):
            attached.header.update(header)
            attached.arrays.update(arrays)
        save_model(self.model, path, compact, attached)

    def get(self, kind: type[Wanted]) -> Wanted | None:
        """Its component of that kind, if it has one."""
        return next((each for each in self.components if isinstance(each, kind)), None)

    def adding(self, *components: Component | None) -> "Pipeline":
        """The pipeline with these components too, each in place of any other of its kind. None is skipped."""
        by_kind = {type(each): each for each in (*self.components, *components) if each is not None}
        return replace(self, components=tuple(by_kind[kind] for kind in sorted(by_kind, key=STORED.index)))

    def scheme(self) -> Scheme:
        """The model's labels, with what is known of them."""
        codebook, labels = self.get(Codebook), self.model.labels
        return codebook.scheme.with_labels(labels) if codebook else scheme_of(labels)

    def placed_for(self, backend: Backend) -> "Pipeline":
        """The pipeline, with its model's arrays where that back end computes."""
        return replace(self, model=self.model.placed_for(backend))

    def encode(self, batch: Batch, backend: Backend) -> Array:
        """The utterance embeddings u, (T, size)."""
        return utterance_embeddings(self.model.parameters, self.model, batch, backend)

    def activations(
        self,
        conversations: Sequence[Sequence[Utterance]],
        batch: Batch,
        backend: Backend,
        live: Array | None = None,
    ) -> Activations:
        """Run the network up to its last layer. `batch` is the conversations, encoded.

        For a conversation that is still going on, `live` is its utterance embeddings so far.
        """
        u = self.encode(batch, backend) if live is None else backend.arrays.upload(live)
        v = network.bilstm(u, self.model.parameters, self.model, batch, backend)
        seen = Activations(conversations, batch, self.model.labels, u, v, backend, is_live=live is not None)
        return seen._replace(kinds=kinds.probabilities(seen)) if (kinds := self.get(Kinds)) else seen

    def emissions(self, seen: Activations) -> Array:
        """The emissions of Eq. 3, (T, K), plus what each component adds."""
        parameters, backend = self.model.parameters, seen.backend
        h = backend.linear(seen.v, parameters["emission.W"], parameters["emission.b"])
        terms = [term for each in self.components if (term := each.emissions(seen)) is not None]
        return h + backend.arrays.upload(sum_of_terms(terms, seen.batch.labels != UNLABELLED)) if terms else h


def sum_of_terms(terms: Sequence[Array], is_given: Array = ()) -> Array:
    """The sum of what components add, (T, K). Bans do not count where the user gave the label, or where
    they would leave an utterance with no label at all."""
    if all(np.isfinite(term).all() for term in terms):
        return sum(terms[1:], terms[0])
    total = np.zeros_like(terms[0])
    for term in terms:
        is_exempt = ~np.isfinite(total + term).any(axis=1)
        is_exempt[np.flatnonzero(is_given)] = True
        total += np.where(is_exempt[:, None] & np.isinf(term), 0, term)
    return total
