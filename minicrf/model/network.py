"""The network of section 4 and Figure 1: from words to the scores that the CRF takes, and the loss.

These are plain functions of `parameters`, so that autograd can differentiate them.
"""

from collections.abc import Callable

import autograd.numpy as np

from minicrf import aliases, backends
from minicrf.arrays import Array, Indices
from minicrf.backends import Backend
from minicrf.model import head
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.encoders import utterance_embeddings
from minicrf.model.model import Model
from minicrf.model.second_order import crf_for, skips, with_skips
from minicrf.model.speakers import speaker_features
from minicrf.model.transitions import transitions
from minicrf.model.weights import Parameters, lstm_weights

Dropout = Callable[[Array], Array]


def no_dropout(x: Array) -> Array:
    """What takes the place of dropout when tagging."""
    return x


def emissions(
    parameters: Parameters, model: Model, batch: Batch, backend: Backend | str, dropout: Dropout = no_dropout
) -> Array:
    """h of Eq. 3 for each utterance and label, (T, K)."""
    on = backends.named(backend)
    u = dropout(utterance_embeddings(parameters, model, batch, on))  # (T, H)
    v = dropout(in_context(u, parameters, model, batch, on))  # (T, 2H)
    return emissions_from(u, v, parameters, model, batch, on)


def emissions_from(
    u: Array, v: Array, parameters: Parameters, model: Model, batch: Batch, on: Backend
) -> Array:
    """`emissions`, from the utterance embeddings and the BiLSTM's states."""
    h = on.linear(v, parameters["emission.W"], parameters["emission.b"])
    if model.head:
        return h + on.arrays.upload(head.scores(model.head, on.arrays.download(u), batch))
    return h


def in_context(u: Array, parameters: Parameters, model: Model, batch: Batch, on: Backend) -> Array:
    """The BiLSTM's states, (T, 2H)."""
    if model.config.speaker_input != "none":
        u = on.arrays.concatenate([u, on.arrays.upload(speaker_features(model, batch).astype(u.dtype))], 1)
    forward = lstm_weights(parameters, "utterances.forward")
    backward = lstm_weights(parameters, "utterances.backward")
    return on.bilstm(u, forward, backward, np.arange(len(u)), batch.lengths)


def loss(
    parameters: Parameters, model: Model, batch: Batch, backend: Backend | str, dropout: Dropout
) -> Array:
    """Eq. 5, over the batch's conversations.

    Where labels are missing, the numerator of Eq. 1 is a sum too: over every path through those known.
    """
    on = backends.named(backend)
    h = emissions(parameters, model, batch, on, dropout)
    G = transitions(parameters, model, on)
    if model.config.order == 2:
        G = with_skips(G, skips(parameters, model, on), on)
    crf, z = crf_for(G, batch)
    if UNLABELLED not in batch.labels:
        return -np.sum(crf.log_likelihood(h, G, z, batch.labels, lengths=batch.lengths, backend=on))
    held = h + on.arrays.upload(only(batch.labels, len(model.labels)))
    every_path = crf.log_partition(h, G, z, lengths=batch.lengths, backend=on)
    agreeing_paths = crf.log_partition(held, G, z, lengths=batch.lengths, backend=on)
    return np.sum(every_path - agreeing_paths)


def only(labels: Indices, K: int) -> Array:
    """What to add to the emissions, (T, K), to ban every path that differs from a known label."""
    allowed = (labels[:, None] == np.arange(K)) | (labels[:, None] == UNLABELLED)
    return np.where(allowed, 0, -np.inf).astype(np.float32)


__getattr__ = aliases.moved_from(__name__)
