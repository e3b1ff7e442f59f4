"""The cross-validation's runs: ten folds of whole conversations, each of which is tested on once."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from minicrf.conversation import Conversation
from minicrf.reproduction import experiment, rows
from minicrf.reproduction.experiment import ENSEMBLED, Experiment, PlannedRun
from minicrf.storage.runs import Run, load_runs, save_run
from minicrf.util.errors import MinicrfError

FOLDS = 10
TRAINING_FOLDS = FOLDS - 2  # one fold is tested on, and the next one chooses the epoch
VARIANTS = ("a", "b", "b2", "c", "c2")  # those that the five claims compare


class PlannedFold(PlannedRun):
    """A run of the cross-validation. Each fold has one seed, which is its number."""

    @property
    def fold(self) -> int:
        return self.seed


def plan(
    variants: Sequence[str] = (), encoders: Sequence[str] = (), seeds: int | None = None
) -> list[PlannedRun]:
    """The runs to do, fold by fold, so that what is done at any time can be compared in pairs."""
    if seeds and seeds > FOLDS:
        raise MinicrfError(f"`seeds` is {seeds}, but `cross_validate` has {FOLDS} folds, with one seed each.")
    return [PlannedFold(*run) for run in experiment.plan(variants or VARIANTS, encoders, seeds or FOLDS)]


class CrossValidation(Experiment):
    """An experiment whose three splits are pooled, and dealt into folds."""

    @classmethod
    def of(cls, whole: Experiment) -> "CrossValidation":
        return cls(**{field.name: getattr(whole, field.name) for field in fields(whole)})

    @property
    def parts(self) -> Mapping[str, Sequence[Conversation]]:
        """The folds. A hash of the names shuffles the conversations, in the same way on any machine."""
        pooled = [*self.data.train, *self.data.valid, *self.test]
        pooled.sort(key=lambda conversation: hashlib.sha256(str(conversation.id).encode()).digest())
        return {f"fold {fold}": pooled[fold::FOLDS] for fold in range(FOLDS)}

    @property
    def sizes(self) -> dict[str, int]:
        return {"folds": FOLDS, "conversations": sum(map(len, self.parts.values()))}

    def split_for(self, planned: PlannedRun) -> Experiment:
        """One fold's experiment. Its vocabulary and word vectors come from its own training part."""
        folds = list(self.parts.values())
        test, valid, *train = folds[planned.fold :] + folds[: planned.fold]
        return Experiment(
            data=replace(self.data, train=[each for fold in train for each in fold], valid=valid),
            test=test,
            label_counts=self.label_counts,
            config=self.config,
            settings=self.settings,
        )


def with_ensembles(runs: Sequence[Run]) -> list[Run]:
    """The runs, with the ensemble's labels in place of the emissions wherever a fold has both a and b."""
    members = {(run.variant, run.fold): run for run in runs if rows.row_name(run) in ENSEMBLED}

    def ensembled(run: Run) -> Run:
        other = members.get(("b" if run.variant == "a" else "a", run.fold))
        if run.emissions is None or other is None:
            return run
        if other.emissions is None:  # the other file has been rewritten already
            viterbi, marginals = other.ensemble, other.ensemble_by_marginals
        else:
            both = rows.ensemble(run, other)
            viterbi, marginals = both.predicted, rows.by_marginals({0: both})[0].predicted
        return replace(run, emissions=None, ensemble=viterbi, ensemble_by_marginals=marginals)

    return [ensembled(run) for run in runs]


def store_ensembles(folder: Path) -> None:
    """Rewrite the files that `with_ensembles` changes, which makes each some twenty times smaller."""
    stored = load_runs(folder, folds=True)
    for old, new in zip(stored, with_ensembles(stored), strict=True):
        if new is not old:
            save_run(new, folder)
