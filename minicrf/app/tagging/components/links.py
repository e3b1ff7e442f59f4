"""Reply links: which later utterance replies to a question, request or offer, if any does.

A small LSTM reads on from the question i, as a person would. At step k it is at utterance j = i + k:

    (q, r) = u U + v V + (kinds, length) A + b                     for each utterance, (T, 2 SIZE)
    z_k = relu(q_i + r_j + f_ij F + d_k)                           f_ij is in `links_windows.py`
    h_k = LSTM(z_0, ..., z_k)

Each h_k scores its utterance as the reply. The first and last score two more outcomes: that the question got
no reply, and that it needs none, like "Really?". A softmax over them all gives their probabilities.
`rebuild/links` trains it.
"""

from dataclasses import dataclass
from typing import Self

import autograd.numpy as anp
import numpy as np

from minicrf import backends
from minicrf.app.tagging.components.component import Activations, Component
from minicrf.app.tagging.components.links_windows import FEATURES, WINDOW, Surroundings, Windows
from minicrf.backends import Backend
from minicrf.model.batch import Batch
from minicrf.model.encoders import encoder_for
from minicrf.model.model import Model
from minicrf.model.weights import (
    Parameter,
    Parameters,
    linear_parameters,
    lstm_parameters,
    lstm_weights,
    zeros,
)
from minicrf.schemes.kinds import KINDS
from minicrf.storage.checks import checked
from minicrf.storage.models import Attachments
from minicrf.util.arrays import Array, Indices

SIZE = 32
IGNORED, NEEDS_NONE = WINDOW, WINDOW + 1  # the outcomes after the WINDOW replies
CALLING = [list(KINDS).index(kind) for kind in ("question", "request", "offer")]  # may call for a reply
NO_REPLY = 0.5  # the probability above which the answer is that there was no reply
IMPOSSIBLE = np.float32(-1e4)  # a score
_AT_ONCE = 2048  # questions, so that memory does not grow with their number


def parameters_for(model: Model) -> dict[str, Parameter]:
    """What the network learns, by name."""
    return {
        "links/U": Parameter((encoder_for(model.config).size, 2 * SIZE)),
        "links/V": Parameter((2 * model.config.hidden_size, 2 * SIZE)),
        "links/A": Parameter((len(KINDS) + 1, 2 * SIZE)),
        "links/b": Parameter((2 * SIZE,), zeros),
        "links/d": Parameter((1 + WINDOW, SIZE), zeros),
        **linear_parameters("links/F", FEATURES, SIZE),
        **lstm_parameters("links/lstm", SIZE, SIZE),
        **linear_parameters("links/reply", SIZE, 1),
        **linear_parameters("links/none", 2 * SIZE, 2),
    }


def projected(weights: Parameters, u: Array, v: Array, kinds: Array, batch: Batch, backend: Backend) -> Array:
    """q and r side by side, (T, 2 SIZE): what each utterance is as a question, and as a reply."""
    own = np.column_stack([2 * kinds, np.log(batch.utterance_lengths, dtype=np.float32) / 2])
    inputs, b = {"U": u, "V": v, "A": backend.arrays.upload(own)}, weights["links/b"] / 3
    from_u, from_v, from_own = (backend.linear(x, weights[f"links/{W}"], b) for W, x in inputs.items())
    return backend.arrays.download(from_u + from_v + from_own)


def scores(weights: Parameters, qr: Array, windows: Windows) -> Array:
    """The score of each outcome, (N, WINDOW + 2), from the result of `projected`."""
    cpu, (N, steps) = backends.named("cpu"), windows.at.shape

    def layer(name: str, x: Array) -> Array:
        return cpu.linear(x, weights[f"links/{name}.W"], weights[f"links/{name}.b"])

    z = qr[windows.at, SIZE:] + qr[windows.at[:, :1], :SIZE] + weights["links/d"]  # (N, steps, SIZE)
    z = z.reshape(-1, SIZE) + layer("F", windows.features.reshape(-1, FEATURES))
    h = cpu.lstm(z * (z > 0), lstm_weights(weights, "links/lstm"), np.arange(N * steps), np.full(N, steps))
    replies = layer("reply", h).reshape(N, steps)[:, 1:] + IMPOSSIBLE * ~windows.may_reply
    none = layer("none", anp.concatenate([h[::steps], h[steps - 1 :: steps]], axis=1))
    return anp.concatenate([replies, none], axis=1)


@dataclass(frozen=True, eq=False)
class Links(Component):
    """The network's weights, and which words count when two utterances share them. It needs `Kinds`."""

    weights: Parameters
    is_content: Array  # (words,)

    def probabilities(self, seen: Activations, asked: Indices) -> Array:
        """The calibrated probability of each outcome, (N, WINDOW + 2), for N > 0 of the utterances."""
        qr = projected(self.weights, seen.u, seen.v, seen.kinds, seen.batch, seen.backend)
        around = Surroundings(seen.batch, self.is_content)
        parts = np.split(asked, range(_AT_ONCE, len(asked), _AT_ONCE))
        s = np.concatenate([scores(self.weights, qr, around.windows(part)) for part in parts])
        p = np.exp(s - s.max(axis=1, keepdims=True))
        return p / p.sum(axis=1, keepdims=True)

    def describe(self) -> dict[str, str]:
        return {"Links": f"from each question, request and offer to its reply, within {WINDOW} utterances"}

    def serialize(self) -> Attachments:
        return Attachments({}, self.weights | {"links/is_content": self.is_content.astype(np.int8)})

    @classmethod
    def deserialize(cls, stored: Attachments, model: Model) -> Self | None:
        if "links/is_content" not in stored.arrays:
            return None
        weights = {name: checked(stored.arrays, name, p.shape) for name, p in parameters_for(model).items()}
        return cls(weights, checked(stored.arrays, "links/is_content", (len(model.vocabulary),)) > 0)


def decided(p: Array) -> tuple[Indices, Array]:
    """From `Links.probabilities`: how many utterances later each reply comes, and the probability of that.

    The distance is 0 where there was no reply, and -1 where none was needed.
    """
    none, best = p[:, IGNORED] + p[:, NEEDS_NONE], p[:, :WINDOW].argmax(axis=1)
    has_none = none > NO_REPLY
    distances = np.where(has_none, np.where(p[:, NEEDS_NONE] > p[:, IGNORED], -1, 0), best + 1)
    return distances, np.minimum(np.where(has_none, none, p[np.arange(len(p)), best]), 1)
