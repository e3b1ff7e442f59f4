from contextlib import nullcontext
from dataclasses import replace

import pytest
from click.testing import CliRunner
from minicrf.cli import main

from minicrf import MinicrfError
from minicrf.corpora import swda
from minicrf.evaluation.figures import drawing
from minicrf.model.config import Config
from minicrf.reproduction import experiment, fold_report, report, reproducing
from minicrf.storage import runs

from ..invented import InThisProcess


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, toy_data):
    """A toy corpus and a small network. Figures have tests of their own, so none is drawn."""
    splits = {"train": toy_data.train[:20], "valid": toy_data.valid, "test": toy_data.train[20:]}
    monkeypatch.setattr(swda, "load", lambda data: splits)
    whole, small = experiment.on_swda, Config(embedding_size=6, hidden_size=5)
    monkeypatch.setattr(experiment, "on_swda", lambda *arguments: replace(whole(*arguments), config=small))
    monkeypatch.setattr(report, "_figures", lambda runs, rows: [])
    monkeypatch.chdir(tmp_path)
    return tmp_path


def reproduce(options):
    return CliRunner().invoke(main, ["reproduce", *options.split()], catch_exceptions=False)


@pytest.mark.parametrize("real_workers", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_trial_from_start_to_report(folder, monkeypatch, real_workers):
    if not real_workers:
        monkeypatch.setattr(reproducing, "processes", lambda _: nullcontext(InThisProcess(experiment.train)))
    trial = "--variants a,b --seeds 2 --limit 5 --max-epochs 2 --workers 2"
    first = reproduce(trial)
    assert first.exit_code == 0
    assert "will take about" in first.stderr
    assert "4 of the 46 planned runs" in first.stdout and "This is a trial" in first.stdout
    files = {path: path.stat().st_mtime_ns for path in folder.glob("reproduction/runs/*")}
    assert sorted(path.stem for path in files) == [f"{v}-lstm-seed{seed}" for v in "ab" for seed in (0, 1)]

    again = reproduce(trial)
    assert "4 done, 0 to do" in again.stderr and again.stdout == first.stdout
    assert files == {path: path.stat().st_mtime_ns for path in files}
    assert "train conversations 5, not 6" in reproduce(trial.replace("5", "6")).stderr

    monkeypatch.delattr(swda, "load")
    assert reproduce("--report-only").stdout == first.stdout
    monkeypatch.setattr(runs, "BUNDLED", folder / "reproduction/runs")
    shipped = reproduce("--report-only -o elsewhere --page page.md")
    assert shipped.stdout == first.stdout and "runs that ship with minicrf" in shipped.stderr
    assert (folder / "page.md").read_bytes() == (folder / "reproduction/README.md").read_bytes()


def test_a_cross_validation_goes_on_from_the_runs_that_ship(folder, monkeypatch):
    workers = InThisProcess(experiment.train)
    monkeypatch.setattr(reproducing, "processes", lambda _: nullcontext(workers))
    monkeypatch.setattr(drawing, "save", lambda figure, path: None)
    monkeypatch.setattr(fold_report, "differences", lambda runs: None)
    monkeypatch.setattr(runs, "BUNDLED", folder / "shipped")
    trial = "--cross-validate --limit 2 --max-epochs 1 --seeds 1"
    reproduce(f"{trial} --variants a --runs shipped")
    second = reproduce(f"{trial} --variants a,b")
    assert workers.done == ["a-lstm-fold0", "b-lstm-fold0"]
    assert "2 of the cross-validation's 50 runs" in second.stdout and "This is a trial" in second.stdout
    assert "| ensemble beats a | 1 |" in second.stdout
    assert [run.emissions for run in runs.load_runs("reproduction/runs", folds=True)] == [None, None]
    assert reproduce("--report-only").stdout == second.stdout
    assert "1 of the cross-validation's" in reproduce("--report-only -o elsewhere").stdout
    assert "cannot be mixed" in reproduce(f"{trial} --max-epochs 2").stderr

    for other in "--afresh -o again", "--limit 3 -o other-settings":
        workers.done.clear()
        reproduce(f"{trial} --variants a {other}")
        assert workers.done == ["a-lstm-fold0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cross-validate --seeds 11", "--seeds is 11, but --cross-validate has 10 folds"),
        ("--variants a,d", '--variants has "a" and "d", but the choices are a, a1'),
        ("--report-only --seeds 3", "--seeds is for training"),
        ("--report-only --runs nowhere", "There is no folder nowhere"),
        ("--workers 2 --scheduler unused", "but not both"),
        ("-o .", "README.md exists, and is not a report"),
        ("-o README.md", "Cannot make the folder"),
    ],
)
def test_mistakes_get_a_message_before_any_training(folder, options, message):
    (folder / "README.md").write_text("Mine.")
    result = reproduce(options)
    assert result.exit_code and message in result.stderr
    assert not list(folder.rglob("*.npz"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 0}, "`seeds` is 0"),
        ({"format": "gif"}, "`format` is 'gif'"),
        ({"encoders": ["x"]}, "`encoders`"),
    ],
)
def test_python_errors_name_arguments(arguments, message):
    with pytest.raises(MinicrfError, match=message):
        reproducing.reproduce(**arguments)
