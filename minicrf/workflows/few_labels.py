"""Training on a user's conversations with the network frozen. Every label is scored, by cross-validation."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from minicrf.adaptation import examples, few, holdout
from minicrf.adaptation.holdout import Score, labels_in
from minicrf.evaluation import scoring
from minicrf.evaluation.scoring import Predictions, Row
from minicrf.model.model import Model
from minicrf.training.state import Data, start
from minicrf.workflows.coding import Coding
from minicrf.workflows.trainer import Trainer

log = logging.getLogger("minicrf")

FOLDS = 5


class Result(NamedTuple):
    model: Model
    rows: list[list[Row]]  # for each conversation, its labels beside what cross-validation gave


def learn(trainer: Trainer, data: Data, coding: Coding, folds: int | None) -> Result:
    """The model, with its scores in its record."""
    frozen = trainer.base or start(replace(data, valid=data.train), *trainer.plan(data)).model
    labels = list(data.labels)
    found = examples.gather(frozen, data.train, labels, coding.roles, coding.codebook, trainer.backend)
    parts = few.folds_of(found, folds or FOLDS) if labels_in(*data.train) >= holdout.FEWEST_TO_SPLIT else []
    if not parts:
        log.warning(
            "With under %d labels, none is held out, and accuracy is unknown.", holdout.FEWEST_TO_SPLIT
        )
    elif sum(map(bool, map(labels_in, data.train))) < len(parts):
        log.info(
            "With too few conversations for each fold to have its own, new conversations may score lower."
        )
    task = few.Task(found, labels, coding.roles, coding.allowed(labels, data.train))
    # A head's own BiLSTM is untrained if that of the model below it was.
    has_context = trainer.base is not None and bool(trainer.base.parameters["emission.W"].any())
    with threadpool_limits(1):  # NumPy and SciPy each have a pool, and taking turns they would fight
        learnt = few.learn(frozen, task, parts, has_context)

    rows: list[list[Row]] = [[] for _ in data.train]
    for row, label, confidence in zip(learnt.rows, learnt.predicted, learnt.confidences, strict=True):
        rows[found.conversations[row]].append((labels[found.labels[row]], labels[label], float(confidence)))
    record = replace(data, valid=data.train).record() | trainer.record(data)
    record |= {
        "method": "head",
        "settings": learnt.settings,
        "best_epoch": 0,
        "history": [],
        "baseline": None,
    }
    record |= _scores(found, learnt, parts, folds is not None)
    if parts:
        record["scores"] = scoring.summary(Predictions.of(rows, labels))
    return Result(replace(learnt.model, training=record, codebook=coding.codebook), rows)


def _scores(
    found: examples.Examples, learnt: few.Learnt, parts: Sequence[Any], by_fold: bool
) -> dict[str, Any]:
    if not parts:
        return {"validation": None}
    each, commonest = [], np.bincount(found.labels[learnt.rows]).argmax()
    for fold in parts:
        true, predicted = found.labels[fold], learnt.predicted[np.searchsorted(learnt.rows, fold)]
        each.append(Score(len(fold), int(np.sum(true == predicted)), int(np.sum(true == commonest))))
    total = Score.total(each).summary()
    folds = {"cross_validation": total | {"folds": [score.summary() for score in each]}} if by_fold else {}
    return {"validation": total} | folds
