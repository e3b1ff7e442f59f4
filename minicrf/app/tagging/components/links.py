"""Reply links: which later utterance replies to a question, request or offer, if any does.

A small LSTM reads on from the question i, as a person would. At step k it is at utterance j = i + k:

    (q, r) = u U + v V + (kinds, length) A + its words' vectors     for each utterance, (T, 2 SIZE)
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

from minicrf.app.tagging.components.component import Activations, Component
from minicrf.app.tagging.components.kinds import sum_rows
from minicrf.app.tagging.components.links_windows import FEATURES, WINDOW, Surroundings, Windows
from minicrf.backends import Backend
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
from minicrf.util.arrays import Array, Indices, bounds_of

SIZE = 32
WORDS, FUNCTION_WORDS = 3000, 130  # of the commonest: those that have a vector, and those that show no topic
OPENING = 3  # tokens, which tell most about how an utterance fits in
IGNORED, NEEDS_NONE = WINDOW, WINDOW + 1  # the outcomes after the WINDOW replies
CALLING = [list(KINDS).index(kind) for kind in ("question", "request", "offer")]  # may call for a reply
# The probability above which the answer is that there was no reply. It is the lowest at which the links find
# the right reply more often than the rule does, on the validation splits: see `benchmarks.links threshold`.
NO_REPLY = 0.6
IMPOSSIBLE = np.float32(-1e4)  # a score
_AT_ONCE = 2048  # questions, so that memory does not grow with their number


def parameters_for(model: Model) -> dict[str, Parameter]:
    """What the network learns, by name."""
    return {
        **linear_parameters("links/U", encoder_for(model.config).size, 2 * SIZE),
        **linear_parameters("links/V", 2 * model.config.hidden_size, 2 * SIZE),
        **linear_parameters("links/A", len(KINDS) + 1, 2 * SIZE),
        "links/words": Parameter((2 * (WORDS + 1), 2 * SIZE), zeros),
        "links/d": Parameter((1 + WINDOW, SIZE), zeros),
        **linear_parameters("links/F", FEATURES, SIZE),
        **lstm_parameters("links/lstm", SIZE, SIZE),
        **linear_parameters("links/reply", SIZE, 1),
        **linear_parameters("links/none", 2 * SIZE, 2),
    }


def projected(weights: Parameters, seen: Activations, ranks: Indices) -> Array:
    """q and r side by side, (T, 2 SIZE): what each utterance is as a question, and as a reply.

    A common word has one vector among an utterance's first OPENING tokens, and another after them.
    """
    backend, lengths = seen.backend, seen.batch.utterance_lengths
    own = np.column_stack([2 * seen.kinds, np.log(lengths, dtype=np.float32) / 2])
    inputs = {"U": seen.u, "V": seen.v, "A": backend.arrays.upload(own)}
    from_u, from_v, from_own = (_layer(weights, name, x, backend) for name, x in inputs.items())
    positions = np.arange(lengths.sum()) - np.repeat(bounds_of(lengths)[:-1], lengths)
    words = sum_rows(weights["links/words"], 2 * ranks[seen.batch.tokens] + (positions < OPENING), lengths)
    return backend.arrays.download(from_u + from_v + from_own) + words / np.sqrt(
        lengths[:, None], dtype=np.float32
    )


def scores(weights: Parameters, qr: Array, windows: Windows, backend: Backend) -> Array:
    """The score of each outcome, (N, WINDOW + 2), from the result of `projected`."""
    N, steps = windows.at.shape
    q = np.repeat(2 * windows.at[:, 0], steps)  # rows of qr, once it is reshaped to (2T, SIZE)
    rows = np.column_stack([q, 2 * windows.at.ravel() + 1]).ravel()
    z = sum_rows(qr.reshape(-1, SIZE), rows, np.full(N * steps, 2))
    z = z + _layer(weights, "F", windows.features.reshape(-1, FEATURES), backend)
    z = (z.reshape(N, steps, SIZE) + weights["links/d"]).reshape(-1, SIZE)
    h = backend.lstm(
        z * (z > 0), lstm_weights(weights, "links/lstm"), np.arange(N * steps), np.full(N, steps)
    )
    replies = _layer(weights, "reply", h, backend).reshape(N, steps)[:, 1:] + IMPOSSIBLE * ~windows.may_reply
    none = _layer(weights, "none", anp.concatenate([h[::steps], h[steps - 1 :: steps]], axis=1), backend)
    return anp.concatenate([replies, none], axis=1)


def _layer(weights: Parameters, name: str, x: Array, backend: Backend) -> Array:
    return backend.linear(x, weights[f"links/{name}.W"], weights[f"links/{name}.b"])


@dataclass(frozen=True, eq=False)
class Links(Component):
    """The network's weights, and how common each word is. It needs `Kinds` beside it."""

    weights: Parameters
    ranks: Indices  # (words,) 0 for the commonest word in training, and WORDS for any that is not common

    def scores(self, seen: Activations, asked: Indices) -> Array:
        """The score of each outcome, (N, WINDOW + 2), for N > 0 of the utterances."""
        qr = projected(self.weights, seen, self.ranks)
        around = Surroundings(seen.batch, is_content=self.ranks[seen.batch.tokens] >= FUNCTION_WORDS)
        parts = np.split(asked, range(_AT_ONCE, len(asked), _AT_ONCE))
        return anp.concatenate([scores(self.weights, qr, around.windows(part), seen.host) for part in parts])

    def probabilities(self, seen: Activations, asked: Indices) -> Array:
        """The softmax of `scores`, which is calibrated, once the questions have competed for the replies."""
        s = self.scores(seen, asked)
        p = np.exp(s - s.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        p[:, :WINDOW] *= 1 - np.minimum(rival_claims(p[:, :WINDOW], asked, seen.batch.speakers), 0.99)
        return p / p.sum(axis=1, keepdims=True)

    def describe(self) -> dict[str, str]:
        return {"Links": f"from each question, request and offer to its reply, within {WINDOW} utterances"}

    def serialize(self) -> Attachments:
        return Attachments({}, self.weights | {"links/ranks": self.ranks.astype(np.int16)})

    @classmethod
    def deserialize(cls, stored: Attachments, model: Model) -> Self | None:
        if "links/ranks" not in stored.arrays:
            return None
        words = len(model.vocabulary) or stored.arrays["links/ranks"].size  # `info` does not download them
        ranks = checked(stored.arrays, "links/ranks", (words,), largest=WORDS)
        if ranks.min() < 0:
            raise ValueError("a word's rank is below 0")
        weights = {name: checked(stored.arrays, name, p.shape) for name, p in parameters_for(model).items()}
        return cls(weights, ranks.astype(np.int64))


def rival_claims(p: Array, asked: Indices, speakers: Indices) -> Array:
    """For each question and reply, (N, WINDOW): the probability that it replies to a rival question instead.

    Each question is scored by itself, but one reply seldom serves two people. The rival is the question with
    the strongest claim p to that reply, if it is newer and someone else asked it.
    """
    replies = asked[:, None] + 1 + np.arange(WINDOW)
    strongest, rival = np.zeros(len(speakers) + WINDOW, p.dtype), np.zeros(len(speakers) + WINDOW, int)
    np.maximum.at(strongest, replies, p)
    n, k = np.nonzero(p == strongest[replies])
    np.maximum.at(rival, replies[n, k], asked[n])
    is_rival = (rival[replies] > asked[:, None]) & (speakers[rival[replies]] != speakers[asked, None])
    return strongest[replies] * is_rival


def decided(p: Array) -> tuple[Indices, Array]:
    """From `Links.probabilities`: how many utterances later each reply comes, and the probability of that.

    The distance is 0 where there was no reply, and -1 where none was needed.
    """
    none, best = p[:, IGNORED] + p[:, NEEDS_NONE], p[:, :WINDOW].argmax(axis=1)
    has_none = none > NO_REPLY
    distances = np.where(has_none, np.where(p[:, NEEDS_NONE] > p[:, IGNORED], -1, 0), best + 1)
    return distances, np.minimum(np.where(has_none, none, p[np.arange(len(p)), best]), 1)
