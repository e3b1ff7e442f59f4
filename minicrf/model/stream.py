"""Tagging a conversation as it happens."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minicrf.arrays import Array
from minicrf.backends import Backend
from minicrf.conversation import Tagged, Utterance, as_utterance
from minicrf.model import network
from minicrf.model.batch import Batch
from minicrf.model.model import Model

WINDOW = 32  # utterances; more gain a tenth of a point

Heard = tuple[Utterance, list[Array]]  # with its embedding by each model, (1, size)


class Foresight(NamedTuple):
    """A second Eq. 3, for what the talk to come would add to the latest utterance's emissions."""

    W: Array  # (2H, K)
    b: Array  # (K,)


def emissions(u: Array, model: Model, foresight: Foresight | None, window: Batch, on: Backend) -> Array:
    """`network.emissions`, from the embeddings of a conversation that has not ended, (T, K)."""
    u = on.arrays.upload(u)
    v = network.in_context(u, model.parameters, model, window, on)
    h = network.emissions_from(u, v, model.parameters, model, window, on)
    if foresight is None:
        return h
    to_come = np.zeros(h.shape, np.float32)
    to_come[-1] = on.arrays.download(v)[-1] @ foresight.W + foresight.b
    return h + on.arrays.upload(to_come)


class Stream:
    """One conversation in progress. Get one from `Tagger.stream`.

    An utterance is tagged as the last of a short conversation, the latest `WINDOW`. Each is encoded once.
    """

    def __init__(
        self, id: str | None, hear: Callable[[Utterance], Heard], tag_last: Callable[..., Tagged]
    ) -> None:
        self.id, self._hear, self._tag_last = id, hear, tag_last
        self._window: deque[Heard] = deque(maxlen=WINDOW)

    def add(self, speaker: Any, text: str | None = None) -> Tagged:
        """The act of the next utterance, given as its speaker and text, as a pair, or as an `Utterance`.

        It rests on the past alone. An utterance that raises an error is forgotten.
        """
        is_whole = text is None and isinstance(speaker, Utterance | tuple | list)
        if text is None and isinstance(speaker, str):
            raise TypeError(
                'Give the speaker and the text, as in add("A", "Hello."). The speaker may be None.'
            )
        utterance = as_utterance(speaker if is_whole else (speaker, text))
        if not utterance.text.strip():
            return Tagged.without_act(self.id, utterance)
        heard = self._hear(utterance)
        tagged = self._tag_last(self.id, [*self._window, heard][-WINDOW:])
        self._window.append(heard)
        return tagged
