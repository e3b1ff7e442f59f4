"""Runs that need no training, and workers that need no process."""

import pickle
from concurrent.futures import Future

import numpy as np

from minicrf.corpora.swda import LABELS
from minicrf.storage.runs import Run, default_settings, shrink
from minicrf.training.state import Epoch


def invented_run(variant="a", seed=0, right=30, encoder="lstm", **fields):
    """A run on 10 conversations of 40, with `right` of each one's labels right."""
    K, B, length = len(LABELS), 10, 40
    gold = np.arange(B * length) % 24
    right = np.broadcast_to(right, B)
    predicted = np.where((np.arange(length) < right[:, None]).ravel(), gold, gold + 1)
    items = {
        "settings": default_settings() | {"train_conversations": 1003},
        "made_with": {},
        "history": [Epoch(loss=1.0, accuracy=accuracy, seconds=1.0) for accuracy in (0.5, 0.75, 0.6)],
        "labels": list(LABELS),
        "label_counts": np.arange(K, 0, -1) * 1000,
        "gold": gold,
        "predicted": predicted,
        "lengths": np.full(B, length),
        "changes": np.arange(B * length - 1) % 2,
        "transitions": np.zeros((2, K, K), np.float32),
        "emissions": shrink(5 * np.eye(K)[predicted]) if variant in ("a", "b") else None,
        "valid_right": right.copy(),
        "valid_lengths": np.full(B, 2 * length),
    }
    return Run(variant=variant, encoder=encoder, seed=seed, **items | fields)


def invented_fold(variant="a", fold=0, right=30, by_marginals=None, **fields):
    """The same, from the cross-validation. `by_marginals` is how many are right by that decoder."""
    items = {
        "settings": default_settings() | {"folds": 10, "conversations": 1134},
        "by_marginals": invented_run(right=by_marginals or right).predicted,
    }
    return invented_run(variant, fold, right, fold=fold, **items | fields)


class InThisProcess:
    """A `Pool` of one worker, which does each run with the function `do`, and lists it in `done`."""

    def __init__(self, do):
        self.do, self.done, self.executor, self.size = do, [], self, lambda: 1

    def submit(self, _, planned, pickled):
        self.done.append(planned.name)
        future = Future()
        try:
            future.set_result(self.do(planned, pickle.loads(pickled)))
        except Exception as error:
            future.set_exception(error)
        return future
