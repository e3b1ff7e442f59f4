"""The minibatches of an epoch, and the learning-rate schedule."""

from collections.abc import Sequence

import numpy as np

from minicrf.model.model import Model
from minicrf.model.parameters import parameters_of
from minicrf.training.state import Settings


def shuffled_steps(sizes: Sequence[int], settings: Settings, rng: np.random.Generator) -> list[list[int]]:
    """The examples of each step, in a random order. Example i has sizes[i] utterances."""
    steps: list[list[int]] = []
    utterances = 0
    for index in rng.permutation(len(sizes)):
        if not steps or (len(steps[-1]) >= settings.batch_size and utterances >= settings.fewest_utterances):
            steps.append([])
            utterances = 0
        steps[-1].append(int(index))
        utterances += sizes[index]
    return steps


def learning_rates(model: Model, settings: Settings, epochs_done: float) -> dict[str, float]:
    """Each parameter's learning rate, at this point of the run."""
    done, share = epochs_done / settings.max_epochs, 1.0
    if settings.warm_up:
        share = max(0, min(done / settings.warm_up, (1 - done) / (1 - settings.warm_up)))
    pretrained = {
        name for name, each in parameters_of(model.config, len(model.labels)).items() if each.pretrained
    }
    return {
        name: share * (settings.pretrained_rate if name in pretrained else settings.learning_rate)
        for name in model.parameters
    }
