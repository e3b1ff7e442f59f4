"""The interface of a tagger's components. Each applies itself, describes itself and saves itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from minicrf import backends
from minicrf.backends import Backend
from minicrf.conversation import Utterance
from minicrf.model.batch import Batch
from minicrf.model.model import Model
from minicrf.storage import archives
from minicrf.storage.compact import in_fewer_bits
from minicrf.storage.models import Attachments
from minicrf.util.arrays import Array

FORMAT = 1  # of a component's own file


class Activations(NamedTuple):
    """Some conversations, with T utterances between them, and what Figure 1 has made of them."""

    conversations: Sequence[Sequence[Utterance]]
    batch: Batch
    labels: Sequence[str]  # the model's K
    u: Array  # the utterance embeddings, (T, size), in the back end's arrays
    v: Array  # the BiLSTM's states, (T, 2H), likewise
    backend: Backend
    is_live: bool  # whether the last utterance is only the latest, with more to come
    kinds: Array = None  # each kind's probability, (T, 9), in NumPy; or None if the model gives no kinds

    @property
    def host(self) -> Backend:
        """The back end for a component's own small layers, which stay on the CPU.

        It is int8 if the network's is, so that a row's result never depends on the other files in the run.
        """
        return backends.named("int8" if self.backend.name == "int8" else "cpu")


class Component(ABC):
    """Something that a tagger has and the paper does not. Each hook does nothing unless it is overridden."""

    def emissions(self, seen: Activations) -> Array | None:
        """What to add to the emissions of Eq. 3, (T, K), in NumPy. -inf bans a label."""
        return None

    def weigh(self, marginals: Array) -> Array | None:
        """Scores, (T, K), by which to choose each utterance's label in place of the model's own decoding."""
        return None

    def describe(self) -> dict[str, str]:
        """Its lines in `minicrf info`, by title."""
        return {}

    @abstractmethod
    def serialize(self) -> Attachments:
        """Its part of a model file: JSON values for the header, and arrays."""

    @classmethod
    @abstractmethod
    def deserialize(cls, stored: Attachments, model: Model) -> Self | None:
        """The component in a model's file, or None if it has none. A `ValueError` says what is damaged."""

    def save(self, path: Path) -> None:
        """Write it in a small file of its own. A built-in model's components are kept so, beside it."""
        header, arrays = self.serialize()
        archives.write(path, "component", FORMAT, header, in_fewer_bits(arrays), compress=True)

    @classmethod
    def load(cls, path: Path, model: Model) -> Self:
        """The reverse of `save`."""
        with archives.read(path, "component", FORMAT) as (header, arrays):
            if (component := cls.deserialize(Attachments(header, arrays), model)) is None:
                raise ValueError(f"it holds no {cls.__name__}")
            return component
