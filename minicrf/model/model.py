"""A network with its labels, words and parameters."""

from dataclasses import dataclass, field, replace
from typing import Any

from minicrf import backends
from minicrf.arrays import Array
from minicrf.backends import Backend
from minicrf.model.config import Config
from minicrf.model.roles import Roles
from minicrf.model.splitter import Splitter
from minicrf.model.weights import Parameters
from minicrf.schemes import Scheme, scheme_of
from minicrf.text import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Model:
    """All that tagging needs, and all that a model file holds."""

    config: Config
    labels: list[str]
    vocabulary: Vocabulary
    embeddings: Array  # (words, D), frozen
    parameters: Parameters
    change_rate: float  # the share of training transitions at which the speaker changed
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for `minicrf info`
    # Beyond the paper, for a user's own data.
    splitter: Splitter | None = None
    head: Parameters = field(default_factory=dict)  # see head.py
    leaning: Array = None  # (K,), added to the log of each marginal when choosing, so rare labels are given
    roles: Roles | None = None
    codebook: Scheme | None = None  # it may have codes that the model has not learnt

    def scheme(self) -> Scheme:
        """Its labels, with what is known of them."""
        return self.codebook.with_labels(self.labels) if self.codebook else scheme_of(self.labels)

    def placed_for(self, backend: Backend | str) -> "Model":
        """The model, with its arrays where that back end computes."""
        upload = backends.named(backend).arrays.upload
        parameters = {name: upload(value) for name, value in self.parameters.items()}
        return replace(self, embeddings=upload(self.embeddings), parameters=parameters)
