"""Training the whole network on a user's conversations, which may have a few dozen labels or a million.

A trial learns from most of the labels, and is scored on the rest. Where labels are scarce, the model
that is kept then learns from them all, for as many epochs. `docs/training.md` has the rules.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minicrf.adaptation import checks, choosing, holdout
from minicrf.adaptation.holdout import Score, labels_in
from minicrf.arrays import Array
from minicrf.conversation import Conversation
from minicrf.evaluation import scoring
from minicrf.messages import counted
from minicrf.model import decoding
from minicrf.model.batch import UNLABELLED, Batch
from minicrf.model.model import Model
from minicrf.model.tagger import Tagger
from minicrf.training import loop
from minicrf.training.calibration import divided, scored, temperature
from minicrf.training.state import Data, State
from minicrf.workflows.coding import Coding
from minicrf.workflows.trainer import Trainer, steps_in_epoch

log = logging.getLogger("minicrf")

ENOUGH_TO_CHOOSE = 100  # held-out labels; among fewer, the best epoch is mostly luck
ENOUGH_TO_SPARE = 5000  # labels; with more, those held out add little to the rest
# The least training, in steps and in epochs, when there are too few labels to choose by.
TO_LEARN, TO_CORRECT = (150, 8), (60, 4)
LEANINGS = (
    0.5,
    0.0,
    0.25,
    0.75,
)  # toward rare labels, the usual one first. With 1, all count as equally common


class _ToTheEnd(State):
    """A run that goes on to `max_epochs`, and keeps its last epoch whatever the validation accuracy."""

    @property
    def best_epoch(self) -> int:
        return len(self.history)


class _Trial(NamedTuple):
    state: State
    train: list[Conversation]
    valid: list[Conversation]


class Result(NamedTuple):
    model: Model
    held_out: list[Conversation]
    rows: Sequence[Any]  # for each of those, its labels beside the trial's


def learn(trainer: Trainer, whole: Data, coding: Coding, splits: list[holdout.Split]) -> Result:
    """The model. Its record has the scores, under "validation", "cross_validation" and "scores".

    Its "baseline" names the model that they are compared with. None stands for the commonest label.
    """
    trial = _try(trainer, whole)
    scores: dict[str, Any] = {"validation": None}
    rows: Sequence[Any] = ()
    if trial.valid:
        score = _score(trainer, _adjusted(trainer, trial, coding), trial.train, trial.valid)
        scores["validation"], rows = score.summary(), score.rows
    held_out = rows
    if splits:
        each = _cross_validate(trainer, whole, coding, splits, trial.state)
        total = Score.total(each)
        scores["cross_validation"] = total.summary() | {"folds": [score.summary() for score in each]}
        rows = total.rows if all(score.rows for score in each) else rows
    model = _finish(trainer, whole, coding, trial)
    if rows:
        scores["scores"] = scoring.summary(scoring.Predictions.of(rows, model.labels))
    model.training.update(scores, method="fine-tune")
    model.training["baseline"] = trainer.base_name if trainer.base_among(whole.labels) else None
    return Result(model, trial.valid, held_out)


def _try(trainer: Trainer, whole: Data, title: str | None = None) -> _Trial:
    """Train without the held-out labels. With a `title`, only a progress bar is shown."""
    train, valid = holdout.hold_out(whole.train)
    data = replace(whole, train=train, valid=valid or _sample(train))
    config, settings = trainer.plan(whole)
    settings = replace(settings, calibrate=False)  # `_adjusted` does it, once
    settings = replace(settings, by_macro_f1=not trainer.base_among(whole.labels))
    if not title:
        _tell_split(whole.train, train, valid)
    if labels_in(*valid) >= ENOUGH_TO_CHOOSE:
        state = trainer.begin(data, config, settings)
        trainer.run(state, data, title)
        return _Trial(state, train, valid)

    steps, epochs = TO_CORRECT if trainer.base_among(whole.labels) else TO_LEARN
    epochs = min(max(steps // steps_in_epoch(whole, settings), epochs), settings.max_epochs)
    if not title:
        log.info("With too few labels to choose an epoch by, training runs for %s.", counted(epochs, "epoch"))
    state = _ToTheEnd(**vars(trainer.begin(data, config, replace(settings, max_epochs=epochs))))
    trainer.run(state, data, title or "Training")
    trainer.save_checkpoint(state)
    return _Trial(state, train, valid)


def _tell_split(every: Sequence[Conversation], train: list[Conversation], valid: list[Conversation]) -> None:
    if not valid:
        log.warning(
            "With under %d labels, none is held out, and accuracy is unknown.", holdout.FEWEST_TO_SPLIT
        )
    elif len(train) + len(valid) > len(every):
        log.info(
            "Holding out %s for validation. With no whole conversation to spare, they are from the end of "
            "one, so new conversations may score lower.",
            counted(labels_in(*valid), "label"),
        )
    else:
        held = counted(len(valid), "conversation"), counted(labels_in(*valid), "label")
        log.info("Holding out %s, with %s, for validation.", *held)


def _finish(trainer: Trainer, whole: Data, coding: Coding, trial: _Trial, title: str | None = None) -> Model:
    """The model to keep: the trial's, or one that has learnt the held-out labels too."""
    model = tried = trial.state.best_model()
    config, _ = trainer.plan(whole)
    total, held = labels_in(*whole.train), labels_in(*trial.valid)
    has_unseen = checks.count(trial.valid).keys() - checks.count(trial.train).keys()
    if held and (total < ENOUGH_TO_SPARE or held > total / 4 or has_unseen):
        if not title:
            log.info("Training again on all %s, so that none is lost.", counted(total, "label"))
        data, again = replace(whole, valid=_sample(trial.valid)), replace(trainer, resume=False)
        as_long = replace(trial.state.settings, max_epochs=trial.state.best_epoch)
        state = _ToTheEnd(**vars(again.begin(data, config, as_long)))
        again.run(state, data, title or "Training on all labels")
        model = state.best_model()
        # Only the trial's accuracies are of labels that it had not seen.
        model.training.update({key: tried.training[key] for key in ("settings", "best_epoch", "history")})
    model.training.pop("finished_folds", None)
    return _adjusted(trainer, trial, coding, (model, whole.train))


def _adjusted(
    trainer: Trainer, trial: _Trial, coding: Coding, final: tuple[Model, Sequence[Conversation]] | None = None
) -> Model:
    """The trial's model, or a final one with its data, at the temperature and leaning that suit the trial."""
    tried = trial.state.best_model()
    model, seen = final or (tried, trial.train)
    _, settings = trainer.plan(
        Data(name="", labels=model.labels, train=[*trial.train, *trial.valid], valid=[])
    )
    examples = loop.encode(trial.valid, tried)
    if examples and settings.calibrate:
        divisor = temperature(tried, examples, trainer.backend)
        model, tried = divided(model, divisor), divided(tried, divisor)
        model.training["settings"]["calibrate"] = True
    if not trainer.base_among(model.labels):
        counts = checks.count(seen)
        rarity = -np.log([(counts[label] + 1) / (max(counts.values()) + 1) for label in model.labels])
        leaning = _leaning(tried, examples, rarity, trainer) if examples else LEANINGS[0]
        model = replace(model, leaning=(leaning * rarity).astype(np.float32))
    return coding.given_to(model, seen)


def _leaning(model: Model, examples: Sequence[Batch], rarity: Array, trainer: Trainer) -> float:
    """The one of LEANINGS that gives these examples the best macro-F1."""
    on, true = trainer.backend, np.concatenate([example.labels for example in examples])
    marginals = np.concatenate(
        [decoding.marginals(h, G, batch, on) for batch, h, G in scored(model, examples, on)]
    )
    known = marginals[true != UNLABELLED]
    return choosing.best(
        LEANINGS, lambda x: (known * np.exp(x * rarity)).argmax(axis=1), true[true != UNLABELLED]
    )


def _sample(conversations: Sequence[Conversation]) -> list[Conversation]:
    """A few utterances to stand in for validation data, where the loop's score after an epoch is not used."""
    return loop.pieces(conversations, 10)[:1]


def _cross_validate(
    trainer: Trainer, whole: Data, coding: Coding, splits: list[holdout.Split], saved: State
) -> list[Score]:
    """Do the whole of training for each fold, so that the fold has no say in the epoch or the vocabulary.

    The scores so far go into the checkpoint of `saved`, for a run that is resumed.
    """
    key = f"{len(splits)} folds, {saved.settings.max_epochs} epochs"
    finished = saved.model.training.setdefault("finished_folds", {}).setdefault(key, [])
    unsaved = replace(trainer, output=None, resume=False)
    for number, (rest, fold) in enumerate(splits, 1):
        title = f"Fold {number} of {len(splits)}"
        if number > len(finished):
            data = replace(whole, train=rest)
            model = _finish(unsaved, data, coding, _try(unsaved, data, title), title)
            finished.append(_score(trainer, model, rest, fold))
            trainer.save_checkpoint(saved)
        score = Score(*finished[number - 1])
        log.info("%s: %.2f%% of %s.", title, 100 * score.right / score.labels, counted(score.labels, "label"))
    return [Score(*counts) for counts in finished]


def _score(
    trainer: Trainer, model: Model, seen: Sequence[Conversation], unseen: Sequence[Conversation]
) -> Score:
    def predictions(model: Model) -> list[list[scoring.Row]]:
        tagged = Tagger([model], "", trainer.backend).tag_many(unseen)
        return [
            [(u.label, str(each.act), each.confidence) for u, each in zip(*pair, strict=True) if u.label]
            for pair in zip(unseen, tagged, strict=True)
        ]

    def right(conversations: list[list[scoring.Row]]) -> int:
        return sum(label == act for rows in conversations for label, act, _ in rows)

    own = predictions(model)
    if base := trainer.base_among(model.labels):
        return Score(labels_in(*unseen), right(own), right(predictions(base)), own)
    ((commonest, _),) = checks.count(seen).most_common(1)
    return Score(labels_in(*unseen), right(own), checks.count(unseen)[commonest], own)
