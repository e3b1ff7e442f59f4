"""Training `open`: the whole network and its kinds together, on talk that allows commercial use.

The loss has two terms. One is each kind's cross-entropy, wherever that kind is known. The other is Eq. 5,
summed over every path of acts that the labels allow. Only the written talk has one act for each utterance.
"""

import logging
import time
from dataclasses import asdict, replace
from pathlib import Path

import autograd.numpy as anp
import numpy as np

from minicrf import backends, crf
from minicrf.app.tagging.components import kinds
from minicrf.backends import Backend
from minicrf.model import network
from minicrf.model.batch import Batch
from minicrf.model.config import Config
from minicrf.model.encoders import utterance_embeddings
from minicrf.model.model import Model
from minicrf.model.weights import Parameters
from minicrf.rebuild.kinds import talk
from minicrf.rebuild.kinds.heads import cross_entropy, first_weights
from minicrf.rebuild.written_talk import with_acts, written
from minicrf.schemes.kinds import KINDS
from minicrf.schemes.swda import SWDA
from minicrf.storage import archives
from minicrf.training import calibration, loop
from minicrf.training.state import Data, Epoch, Progress, Settings, State, start
from minicrf.util.arrays import Array

log = logging.getLogger("minicrf")

SIZES = {  # in each epoch, which draws them afresh
    "written": None,
    "ami-pairs": 20_000,
    "persuasion": 3000,
    "circa": 7000,
    "sgd": 3500,
    "multidogo": 1500,
    "nlupp": 1000,
    "hwu64": 1000,
}
CONFIG = Config(encoder="transformer", hidden_size=192, decoding="marginals")
SETTINGS = Settings(
    learning_rate=1.5e-3,
    pretrained_rate=1.2e-4,
    warm_up=0.04,
    max_epochs=3,
    dropout=0.15,
    fewest_utterances=60,
)
ACTS_WEIGHT = 0.5  # of Eq. 5 in the loss
SECONDS_BETWEEN_SAVES = 180


def trained(checkpoint: Path) -> tuple[Model, Parameters]:
    """The model, and its kinds' weights. Training goes on from the `checkpoint`, if there is one."""
    state, saved_at = _first_state(), time.monotonic()
    if checkpoint.exists():
        _restore(state, checkpoint)
    while (epoch := len(state.history)) < SETTINGS.max_epochs:
        rng, progress = np.random.default_rng([SETTINGS.seed, epoch]), state.progress
        examples = [
            _example(talk.disguised(piece, rng), state.model) for piece in talk.drawn(SIZES, "train", rng)
        ]
        for _ in loop.steps(state, examples, "cpu", loss):
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                log.info(
                    "Epoch %d, step %d: loss %.2f", epoch + 1, progress.steps, progress.loss / progress.steps
                )
                _save(state, checkpoint)
                saved_at = time.monotonic()
        utterances = sum(len(example.labels) for example in examples)
        state.history.append(Epoch(loss=progress.loss / utterances, accuracy=0, seconds=0))
        _save(state, checkpoint)

    parameters = state.model.parameters
    weights = {name: parameters.pop(name) for name in kinds.parameters_for(state.model)}
    state.model.training.update(settings=asdict(SETTINGS))
    return state.model, weights


def calibrated(model: Model) -> Model:
    """The model at the temperature that suits the acts of the written talk's validation split."""
    valid = loop.encode(with_acts(written("valid")), model)
    return calibration.calibrated(model, valid, backends.named("cpu"))


def loss(
    parameters: Parameters, model: Model, batch: Batch, backend: Backend, dropout: network.Dropout
) -> Array:
    """Both terms. A row of `batch.labels` has the 9 kinds, and then -inf for each act that is ruled out."""
    known, mask = np.hsplit(batch.labels, [len(KINDS)])
    u = dropout(utterance_embeddings(parameters, model, batch, backend))
    v = dropout(network.bilstm(u, parameters, model, batch, backend))
    of_acts = loss_of_acts(parameters, model, v, mask, batch, backend)
    return cross_entropy(kinds.logits(parameters, u, v, batch), known) + ACTS_WEIGHT * of_acts


def loss_of_acts(
    parameters: Parameters, model: Model, v: Array, mask: Array, batch: Batch, backend: Backend
) -> Array:
    """Eq. 5 from the BiLSTM's states v, summed over the paths that avoid each -inf of `mask`, (T, K)."""
    h = backend.linear(v, parameters["emission.W"], parameters["emission.b"])
    G, z = network.transitions(parameters, model, backend), batch.changes[1:]
    every_path = crf.log_partition(h, G, z, lengths=batch.lengths, backend=backend)
    allowed_paths = crf.log_partition(h + mask, G, z, lengths=batch.lengths, backend=backend)
    return anp.sum(every_path - allowed_paths)


def _example(piece: talk.Piece, model: Model) -> Batch:
    rows = [np.concatenate([u.kinds, np.where(u.acts, 0, -np.inf)]) for u in piece]
    return replace(talk.encoded(piece, model), labels=np.array(rows, np.float32))


def _first_state() -> State:
    name = " + ".join(corpus.removesuffix("-pairs") for corpus in SIZES)
    train, valid = (with_acts(written(split)) for split in ("train", "valid"))
    data = Data(name=name, labels=SWDA.labels, train=train, valid=valid)
    model = start(data, CONFIG, SETTINGS).model
    pieces = talk.drawn(SIZES, "train", np.random.default_rng([SETTINGS.seed, 0]))
    record = model.training | {"conversations": len(pieces), "utterances": sum(map(len, pieces))}
    parameters = model.parameters | first_weights(model, np.random.default_rng(SETTINGS.seed))
    return State.begin(replace(model, parameters=parameters, training=record), SETTINGS)


def _arrays_of(state: State) -> dict[str, Array]:
    sets = {"": state.model.parameters, "m/": state.adam.m, "v/": state.adam.v}
    return {prefix + name: x for prefix, parameters in sets.items() for name, x in parameters.items()}


def _save(state: State, path: Path) -> None:
    """A usual checkpoint has no room for the kinds' weights."""
    history = [asdict(epoch) for epoch in state.history]
    header = {"history": history, "progress": asdict(state.progress), "steps": state.adam.steps}
    archives.write(path, "rebuild", 1, header, _arrays_of(state))


def _restore(state: State, path: Path) -> None:
    with archives.read(path, "rebuild", 1) as (header, arrays):
        state.history = [Epoch(**epoch) for epoch in header["history"]]
        state.progress, state.adam.steps = Progress(**header["progress"]), header["steps"]
        for name, x in _arrays_of(state).items():
            x[...] = arrays[name]
