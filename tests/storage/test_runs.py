import shutil
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from minicrf import MinicrfError
from minicrf.storage import runs

from ..invented import invented_fold, invented_run

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("variant", ["a", "c"])
def test_a_run_survives_its_file(tmp_path, variant):
    run = invented_run(variant)
    runs.save_run(run, tmp_path)
    [loaded] = runs.load_runs(tmp_path)
    for field in fields(run):
        assert np.array_equal(getattr(loaded, field.name), getattr(run, field.name)), field.name
    assert loaded.accuracy == 0.75


def test_a_fold_survives_its_file_and_is_kept_apart_from_the_papers_split(tmp_path):
    labels = {"ensemble": np.arange(400) % 42, "ensemble_by_marginals": np.arange(400) % 41}
    run = invented_fold("a", 3, by_marginals=35, emissions=None, **labels)
    runs.save_run(run, tmp_path)
    runs.save_run(invented_run("a", 3), tmp_path)
    [loaded] = runs.load_runs(tmp_path, folds=True)
    for field in fields(run):
        assert np.array_equal(getattr(loaded, field.name), getattr(run, field.name)), field.name
    assert [run.name for run in runs.load_runs(tmp_path)] == ["a-lstm-seed3"]


@pytest.mark.parametrize(
    "damage", [{"by_marginals": np.full(400, 42)}, {"ensemble": np.zeros(400, np.int64)}]
)
def test_a_damaged_fold_is_named(tmp_path, damage):
    runs.save_run(replace(invented_fold(), **damage), tmp_path)
    with pytest.raises(MinicrfError, match=r"a-lstm-fold0\.npz is damaged"):
        runs.load_runs(tmp_path, folds=True)


def test_format_2_still_loads():
    run = runs.load_run(STORED / "run-2.npz")
    assert (run.name, run.settings["folds"], run.emissions) == ("a-lstm-fold3", 10, None)
    decoded = run.predicted, run.by_marginals, run.ensemble, run.ensemble_by_marginals
    assert [int(np.sum(labels == run.gold)) for labels in decoded] == [24, 13, 19, 13]


def test_format_1_still_loads():
    run = runs.load_run(STORED / "run-1.npz")
    assert (run.name, run.labels, len(run.history)) == ("a-lstm-seed0", ["sd", "b", "qy", "ny"], 3)
    assert run.emissions.shape == (run.lengths.sum(), 4)
    assert run.valid_right.sum() / run.valid_lengths.sum() == max(epoch.accuracy for epoch in run.history)


def test_the_runs_that_ship_follow_the_papers_recipe():
    shipped = runs.load_runs()
    if not shipped:
        pytest.skip("this copy of minicrf has no runs")
    for run in shipped:
        assert runs.default_settings().items() <= (runs.default_settings() | run.settings).items()
        assert (run.settings["train_conversations"], len(run.gold)) == (1003, 4186)


def test_the_folds_that_ship_follow_the_papers_recipe():
    shipped = runs.load_runs(folds=True)
    if not shipped:
        pytest.skip("the cross-validation has not been run")
    wanted = runs.default_settings() | {"folds": 10, "conversations": 1134}
    assert runs.differing(shipped[0].settings, shipped[0].settings | wanted) is None


def test_runs_come_in_the_order_of_table_2_then_by_seed(tmp_path):
    wanted = [("a", "lstm", 2), ("a", "lstm", 10), ("b", "lstm", 0), ("a", "attention", 0)]
    for variant, encoder, seed in wanted:
        runs.save_run(invented_run(variant, seed, encoder=encoder), tmp_path)
    assert [(run.variant, run.encoder, run.seed) for run in runs.load_runs(tmp_path)] == wanted


def test_a_copy_is_not_counted_twice(tmp_path):
    runs.save_run(invented_run(), tmp_path)
    shutil.copy(tmp_path / "a-lstm-seed0.npz", tmp_path / "a-lstm-seed1.npz")
    with pytest.raises(MinicrfError, match="holds the run a-lstm-seed0"):
        runs.load_runs(tmp_path)


def test_other_settings_are_refused_but_other_versions_are_not(tmp_path):
    first = invented_run()
    runs.save_run(first, tmp_path)
    older = {name: value for name, value in first.settings.items() if name != "dropout"}
    runs.save_run(invented_run(seed=1, settings=older, made_with={"minicrf": "0.0"}), tmp_path)
    assert len(runs.load_runs(tmp_path)) == 2
    runs.save_run(invented_run(seed=2, settings=first.settings | {"dropout": 0.5}), tmp_path)
    with pytest.raises(MinicrfError, match=r"dropout 0\.5, not 0\.2"):
        runs.load_runs(tmp_path)


@pytest.mark.parametrize(
    "damage",
    [
        {"predicted": np.full(400, 42)},
        {"gold": np.zeros(3, np.int64)},
        {"transitions": np.full((2, 42, 42), np.nan)},
        {"history": []},
    ],
)
def test_a_damaged_run_is_named(tmp_path, damage):
    runs.save_run(invented_run(**damage), tmp_path)
    with pytest.raises(MinicrfError, match=r"a-lstm-seed0\.npz is damaged"):
        runs.load_runs(tmp_path)


def test_shrinking_keeps_the_gaps_between_likely_labels():
    emissions = np.random.default_rng(0).normal(50, 4, (200, 42)).astype(np.float32)
    gaps = emissions - emissions.max(axis=1, keepdims=True)
    errors = np.abs(runs.shrink(emissions) - gaps)
    assert errors[gaps >= -8].max() < 0.002
    assert errors.max() <= 0.5
