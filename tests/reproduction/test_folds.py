from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from minicrf.app.evaluation import predicting
from minicrf.app.tagging.tagger import Tagger
from minicrf.conversation import Conversation, Utterance
from minicrf.model import decoding
from minicrf.model.batch import Batch
from minicrf.reproduction import folds
from minicrf.reproduction.experiment import train
from minicrf.reproduction.folds import CrossValidation, PlannedFold
from minicrf.storage.runs import load_runs, save_run
from minicrf.training import loop, state

from ..invented import invented_fold


@pytest.fixture
def toy(toy_experiment):
    once = replace(toy_experiment.settings, max_epochs=1, learning_rate=0.01)  # so that decoders disagree
    return CrossValidation.of(replace(toy_experiment, settings=once))


def test_the_plan_finishes_one_fold_before_the_next():
    names = [planned.name for planned in folds.plan()]
    assert names == [f"{v}-lstm-fold{k}" for k in range(10) for v in ("a", "b", "c", "b2", "c2")]
    assert [planned.name for planned in folds.plan(["joint"], seeds=1)] == ["joint-lstm-fold0"]


def test_each_conversation_is_tested_once_and_has_one_role_in_a_fold(toy):
    every = sorted(c.id for c in [*toy.data.train, *toy.data.valid, *toy.test])
    roles = Counter()
    for planned in folds.plan(["a"]):
        parts = toy.split_for(planned).parts
        assert sorted(c.id for part in parts.values() for c in part) == every
        roles.update((c.id, role) for role, part in parts.items() for c in part)
    assert {(role, count) for (_, role), count in roles.items()} == {("train", 8), ("valid", 1), ("test", 1)}


def test_the_folds_never_change(toy):
    """Runs that are made years apart must be tested on the same conversations."""
    assert [c.id for c in toy.parts["fold 0"]] == ["toy31", "toy21", "toy36", "toy9"]
    assert replace(toy, test=toy.test[::-1]).description == toy.description
    assert replace(toy, test=toy.test[1:]).description != toy.description


def test_only_a_folds_training_part_gives_it_words(toy):
    marked = [
        Conversation(c.id, [Utterance("A", f"word{'x' * n}", label="sd")]) for n, c in enumerate(toy.test)
    ]
    both = replace(toy, data=replace(toy.data, train=[], valid=[]), test=marked)
    split = both.split_for(PlannedFold("a", "lstm", 0))
    assert split.test and split.data.valid
    assert set(split.template.vocabulary.words[1:]) == {u.text for c in split.data.train for u in c}


def test_a_folds_labels_are_those_of_its_models_and_their_ensemble(toy):
    planned_runs = [PlannedFold(variant, "lstm", 3) for variant in "ab"]
    split, models = toy.split_for(planned_runs[0]), []
    for variant in "ab":
        alone = state.start(split.data, replace(toy.config, variant=variant), replace(toy.settings, seed=3))
        list(loop.fit(alone, split.data))
        models.append(alone.best_model())
    batch = Batch.join(loop.encode(split.test, models[0]))

    def labels(members):
        marginals = decoding.marginals(*decoding.scores(members, [batch] * len(members), "cpu"), batch, "cpu")
        return [predicting.predict(Tagger(members, "alone"), split.test).predicted, marginals.argmax(axis=1)]

    runs = folds.with_ensembles([train(planned, toy) for planned in planned_runs])
    for run, model in zip(runs, models, strict=True):
        assert np.array_equal([run.predicted, run.by_marginals], labels([model]))
        assert np.array_equal([run.ensemble, run.ensemble_by_marginals], labels(models))
    assert not np.array_equal(runs[0].ensemble, runs[0].ensemble_by_marginals)
    assert not np.array_equal(runs[0].predicted, runs[0].by_marginals)


def test_emissions_are_kept_until_the_ensemble_is_stored(tmp_path):
    a, b = invented_fold("a", 0, 30), invented_fold("b", 0, 20)
    b = replace(b, emissions=b.emissions / 2)  # so a has its way
    for run in a, invented_fold("b", 1):
        save_run(run, tmp_path)
    folds.store_ensembles(tmp_path)
    assert all(run.emissions is not None for run in load_runs(tmp_path, folds=True))

    for _ in range(2):  # the second time is as after a call that was killed between the two files
        save_run(b, tmp_path)
        folds.store_ensembles(tmp_path)
        *pair, waiting = load_runs(tmp_path, folds=True)
        assert all(run.emissions is None and np.array_equal(run.ensemble, a.predicted) for run in pair)
        assert waiting.ensemble is None
