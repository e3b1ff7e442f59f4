"""The training loop of section 6: Adam on Eq. 5, with early stopping on validation accuracy."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from autograd import value_and_grad

from minicrf import backends
from minicrf.backends import Backend
from minicrf.conversation import Conversation
from minicrf.crf.inputs import NotANumberError
from minicrf.evaluation import metrics
from minicrf.model import decoding, network, second_order
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.model import Model
from minicrf.training.augment import augment
from minicrf.training.calibration import divided, scored, temperature_of
from minicrf.training.schedule import learning_rates, shuffled_steps
from minicrf.training.state import Data, Epoch, Progress, State
from minicrf.training.tracing import Traced
from minicrf.util.arrays import Array, Indices
from minicrf.util.errors import MinicrfError

_AVERAGE_EVERY = 8  # steps; neighbouring steps differ too little to be worth adding each


def fit(
    state: State,
    data: Data,
    backend: Backend | str = "cpu",
    on_step: Callable[[float], None] = lambda loss: None,
    objective: Callable[..., Array] | None = None,
    *,
    steps_backend: Backend | None = None,
) -> Iterator[Epoch]:
    """Train to the end, changing `state` in place. It may be saved after any step or epoch.

    With `steps_backend`, the gradient steps may be in fewer bits than the validation.
    """
    settings, backend = state.settings, backends.named(backend)
    conversations = pieces(data.train, settings.piece)
    train, valid = encode(conversations, state.model), encode(data.valid, state.model)
    while state.epochs_left:
        progress = state.progress
        began = time.perf_counter() - progress.seconds
        if settings.roughening:
            rng = np.random.default_rng([settings.seed, len(state.history) + 1, 1])
            train = encode([augment(c, settings.roughening, rng) for c in conversations], state.model)
        try:
            with backend.arrays.if_memory_runs_out('Use a smaller `batch_size`, or `device="cpu"`.'):
                for loss in steps(state, train, steps_backend or backend, objective):
                    progress.seconds = time.perf_counter() - began
                    on_step(loss)
                model = replace(state.model, parameters=state.average or state.model.parameters)
                model, predicted = validated(model, valid, backend, settings.calibrate)
        except NotANumberError as error:
            raise MinicrfError(
                f"The loss stopped being a number in epoch {len(state.history) + 1}. The best model so far, "
                "if any, is kept. Try another `seed`, or a larger `batch_size`."
            ) from error
        labelled = sum(int(np.sum(example.labels != UNLABELLED)) for example in train)
        state.history.append(
            Epoch(
                loss=progress.loss / labelled,
                accuracy=_share_right(predicted, valid),
                seconds=time.perf_counter() - began,
                macro_f1=_macro_f1(predicted, valid, len(model.labels)) if settings.by_macro_f1 else None,
            )
        )
        if state.best_epoch == len(state.history):
            state.best = {name: value.copy() for name, value in model.parameters.items()}
        yield state.history[-1]


def steps(
    state: State,
    examples: Sequence[Batch],
    backend: Backend | str,
    objective: Callable[..., Array] | None = None,
) -> Iterator[float]:
    """One epoch, or the rest of one, in a fresh random order. Yields each step's loss.

    `objective` is the function to minimise. By default it is Eq. 5.
    """
    objective = objective or (network.loss if state.model.config.order == 1 else second_order.loss)
    settings, backend = state.settings, backends.named(backend)
    rng = np.random.default_rng([settings.seed, len(state.history) + 1])

    def dropout(x: Array) -> Array:
        """Zero a share of the numbers, and scale up the rest so that the mean is unchanged."""
        kept = (rng.random(x.shape, np.float32) >= settings.dropout).astype(np.float32)  # 1 or 0
        return x * backend.arrays.upload(kept * np.float32(1 / (1 - settings.dropout)))

    plan, progress = shuffled_steps([len(e.labels) for e in examples], settings, rng), state.progress
    if progress.random:
        rng.bit_generator.state = progress.random
    with state.placed_for(backend):
        model = state.model
        averaged_at = state.adam.steps - min(progress.steps, state.adam.steps % _AVERAGE_EVERY)
        for chosen in plan[progress.steps :]:
            batch = Batch.join([examples[index] for index in chosen])
            if settings.word_dropout:  # row 0 is the unknown word
                batch.tokens[rng.random(len(batch.tokens), np.float32) < settings.word_dropout] = 0
            loss, gradients = value_and_grad(objective)(
                Traced(model.parameters), model, batch, backend, dropout
            )
            rates = learning_rates(model, settings, len(state.history) + (progress.steps + 0.5) / len(plan))
            state.adam.step(model.parameters, gradients, rates, backend)
            del gradients  # or two sets of them would be in memory during the next step
            progress.steps += 1
            progress.loss += float(loss)
            progress.random = dict(rng.bit_generator.state)
            if state.adam.steps % _AVERAGE_EVERY == 0 or progress.steps == len(plan):
                _update_average(state, averaged_at)
                averaged_at = state.adam.steps
            yield float(loss)
    state.progress = Progress()


def _update_average(state: State, since: int) -> None:
    """Move the running mean toward the latest parameters, by the weight of the steps after `since`."""
    share = 1 - (since / state.adam.steps) ** state.settings.averaging
    for name, mean in state.average.items():
        mean += share * (state.model.parameters[name] - mean)


def validated(
    model: Model, examples: Sequence[Batch], backend: Backend, calibrate: bool
) -> tuple[Model, Indices]:
    """The model, calibrated if asked, and its labels. The network runs over the examples only once."""
    if not calibrate:
        return model, predict([model], examples, backend)
    scores = scored(model, examples, backend)
    divisor, method = temperature_of(scores, backend), model.config.decoding
    paths = [decoding.best_labels(h / divisor, G / divisor, batch, backend, method) for batch, h, G in scores]
    return divided(model, divisor), np.concatenate(paths)


def pieces(conversations: Iterable[Conversation], size: int) -> list[Conversation]:
    """The conversations in equal pieces of at most `size` utterances, less the pieces that have no label."""
    result = []
    for conversation in conversations:
        spoken = [u for u in conversation if u.text.strip()]
        count = max(1, math.ceil(len(spoken) / size)) if size else 1
        for start, stop in pairwise(len(spoken) * i // count for i in range(count + 1)):
            if any(u.label for u in spoken[start:stop]):
                result.append(Conversation(conversation.id, spoken[start:stop]))
    return result


def encode(conversations: Iterable[Conversation], model: Model) -> list[Batch]:
    """Each conversation that has a label as a batch of its own, less its utterances that have no text."""
    index = {label: k for k, label in enumerate(model.labels)}
    return [
        Batch.encode(c.utterances, model.vocabulary, [index[u.label] if u.label else UNLABELLED for u in c])
        for c in pieces(conversations, 0)
    ]


def predict(models: Sequence[Model], examples: Sequence[Batch], backend: Backend | str = "cpu") -> Indices:
    """The predicted label of every utterance, from models that share a vocabulary."""
    models, paths = [model.placed_for(backend) for model in models], []
    for batch in decoding.joined(examples):
        scores = decoding.scores(models, [batch] * len(models), backend)
        paths.append(decoding.best_labels(*scores, batch, backend, models[0].config.decoding))
    return np.concatenate(paths)


def accuracy(model: Model, examples: Sequence[Batch], backend: Backend | str = "cpu") -> float:
    """The share of labelled utterances whose predicted label is right."""
    return _share_right(predict([model], examples, backend), examples)


def _macro_f1(predicted: Indices, examples: Sequence[Batch], K: int) -> float:
    true = np.concatenate([example.labels for example in examples])
    return metrics.macro_f1(metrics.confusion(true[true != UNLABELLED], predicted[true != UNLABELLED], K))


def _share_right(predicted: Indices, examples: Sequence[Batch]) -> float:
    answers = np.concatenate([example.labels for example in examples])
    return float(np.mean(predicted == answers, where=answers != UNLABELLED))
