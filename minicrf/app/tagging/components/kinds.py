"""The kinds of each utterance: a small network on Figure 1's activations, with a sigmoid for each kind.

    hidden = relu(linear(u) + linear(v) + the vectors of its words and word pairs)     (T, HIDDEN)
    p = sigmoid(linear(hidden))                                                        (T, 9)

An utterance has each kind whose probability reaches that kind's threshold. `rebuild/kinds/` trains it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Self

import numpy as np
from autograd.extend import defvjp, primitive

from minicrf import backends
from minicrf.app.tagging.components.component import Activations, Component
from minicrf.backends import Backend
from minicrf.model.batch import Batch
from minicrf.model.encoders import encoder_for
from minicrf.model.model import Model
from minicrf.model.weights import Parameter, Parameters, linear_parameters, zeros
from minicrf.schemes.kinds import KINDS
from minicrf.storage.checks import checked
from minicrf.storage.models import Attachments
from minicrf.util.arrays import Array, Indices, bounds_of

HIDDEN, BUCKETS = 64, 16_381  # words and pairs of words share the buckets, whose number is a prime
# An act that contradicts the kinds by c nats loses PENALTY c² of its emission: little if they are in doubt,
# and all if they are sure. SwDA's fc takes in all the talk around a farewell, so it loses only OF_FC c.
PENALTY, OF_FC = 0.5, 0.2  # chosen on the validation splits of SwDA and of the written talk
REVERSAL = 2.0  # nats, for an act of yes where a no is likelier, or the other way round
_YES, _NO = map(list(KINDS).index, ("yes", "no"))


def parameters_for(model: Model) -> dict[str, Parameter]:
    """What the network learns, by name."""
    return {
        **linear_parameters("kinds/utterance", encoder_for(model.config).size, HIDDEN),
        **linear_parameters("kinds/context", 2 * model.config.hidden_size, HIDDEN),
        "kinds/words": Parameter((BUCKETS, HIDDEN), zeros),
        **linear_parameters("kinds/output", HIDDEN, len(KINDS)),
    }


def logits(weights: Parameters, u: Array, v: Array, batch: Batch, backend: Backend | str = "cpu") -> Array:
    """The log-odds of each kind, (T, 9), from the utterance embeddings u and the BiLSTM's states v."""

    def linear(x: Array, name: str) -> Array:
        return backends.named(backend).linear(x, weights[f"kinds/{name}.W"], weights[f"kinds/{name}.b"])

    words = sum_rows(weights["kinds/words"], buckets(batch), 2 * batch.utterance_lengths)
    hidden = linear(u, "utterance") + linear(v, "context") + words
    return linear(hidden * (hidden > 0), "output")


@primitive
def sum_rows(table: Array, rows: Indices, lengths: Indices) -> Array:
    """For each utterance, the sum of the table's rows that it names."""
    return backends.named("cpu").arrays.reduce_rows(np.add, table.take(rows, axis=0), lengths)


def _sum_rows_backward(_: Array, table: Array, rows: Indices, lengths: Indices) -> Callable[[Array], Array]:
    from scipy.sparse import csc_array

    counts = csc_array(
        (np.ones(len(rows), table.dtype), rows, bounds_of(lengths)), (len(table), len(lengths))
    )
    return lambda d_sums: counts @ d_sums


defvjp(sum_rows, _sum_rows_backward)


def buckets(batch: Batch) -> Indices:
    """For each token, its own bucket and then that of the pair which it ends, (2L,)."""
    before = np.roll(batch.tokens, 1) + 2
    before[bounds_of(batch.utterance_lengths)[:-1]] = 1  # which stands for an utterance's start
    return np.column_stack([batch.tokens, 7919 * before + batch.tokens]).ravel() % BUCKETS


@dataclass(frozen=True, eq=False)
class Kinds(Component):
    """The network's weights, and each kind's threshold."""

    weights: Parameters
    thresholds: Array  # (9,)

    def probabilities(self, seen: Activations) -> Array:
        """The calibrated probability of each kind, (T, 9), in NumPy."""
        u, v = map(seen.backend.arrays.download, (seen.u, seen.v))
        return 1 / (1 + np.exp(-np.clip(logits(self.weights, u, v, seen.batch, seen.host), -15, 15)))

    def emissions(self, seen: Activations) -> Array:
        """A penalty on each act that contradicts the kinds, which grows with how sure the kinds are.

        An act of some kind contradicts them if that kind is absent. Any other act does if a kind is present.
        """
        p, of_kind = seen.kinds, acts_of_kinds(tuple(seen.labels))
        if_absent = np.maximum(np.log(self.thresholds / p), 0)  # (T, 9)
        if_present = np.maximum(np.log((1 - self.thresholds) / (1 - p)), 0)
        for own, opposite in (_YES, _NO), (_NO, _YES):
            is_reversed = p[:, opposite] > np.maximum(p[:, own], self.thresholds[opposite])
            if_absent[:, own] += REVERSAL * is_reversed
        own_kind = np.where(of_kind.any(axis=1), of_kind.argmax(axis=1), len(KINDS))  # (K,)
        c = np.column_stack([if_absent, if_present.max(axis=1)])[:, own_kind]  # (T, K)
        return -np.where(np.array(seen.labels) == "fc", OF_FC * c, PENALTY * c**2)

    def describe(self) -> dict[str, str]:
        return {"Kinds": " ".join(KINDS)}

    def serialize(self) -> Attachments:
        return Attachments({}, self.weights | {"kinds/thresholds": self.thresholds})

    @classmethod
    def deserialize(cls, stored: Attachments, model: Model) -> Self | None:
        if "kinds/thresholds" not in stored.arrays:
            return None
        thresholds = checked(stored.arrays, "kinds/thresholds", (len(KINDS),), largest=0.99)
        if thresholds.min() <= 0:
            raise ValueError("a kind's threshold is not above 0")
        shapes = {name: parameter.shape for name, parameter in parameters_for(model).items()}
        return cls({name: checked(stored.arrays, name, shape) for name, shape in shapes.items()}, thresholds)


@cache
def acts_of_kinds(labels: tuple[str, ...]) -> Array:
    """Whether each act is of each kind, (K, 9). No act is of two."""
    return np.array([[label in kind.acts for kind in KINDS.values()] for label in labels])


def decided(probabilities: Array, thresholds: Array, labels: Sequence[str], acts: Indices) -> Array:
    """Whether each utterance has each kind, (T, 9), given its act, which indexes the model's `labels`.

    An act that was chosen in spite of its penalty brings its kind. Of a yes and a no, only one stays.
    """
    odds = np.where(acts_of_kinds(tuple(labels))[acts], np.inf, probabilities / thresholds)
    present = odds >= 1
    present[:, _YES] &= odds[:, _YES] > odds[:, _NO]
    present[:, _NO] &= odds[:, _NO] >= odds[:, _YES]
    return present


def names_of(present: Array) -> list[tuple[str, ...]]:
    """The names of each utterance's kinds, from `decided`."""
    return list(map(_names, (present @ 2 ** np.arange(len(KINDS))).tolist()))


@cache
def _names(bits: int) -> tuple[str, ...]:
    return tuple(compress(KINDS, (bits >> k & 1 for k in range(len(KINDS)))))
