"""Filling a folder with runs: skip what is done, do the rest, and never mix settings."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

from minicrf.backends.cpu import threads
from minicrf.reproduction import folds
from minicrf.reproduction.experiment import Experiment, PlannedRun
from minicrf.reproduction.workers import Pool, outcomes
from minicrf.storage import runs
from minicrf.util.errors import MinicrfError
from minicrf.util.files import check_writable

log = logging.getLogger("minicrf")


def complete(
    folder: Path,
    plan: Sequence[PlannedRun],
    experiment: Experiment,
    pool: Pool,
    shipped: Sequence[runs.Run] = (),
) -> int:
    """Do the planned runs that `folder` lacks, and save each there. Returns the number that failed.

    Those of `shipped` that have this experiment's settings count as done, and are copied to the folder.
    """

    def is_missing(planned: PlannedRun | runs.Run) -> bool:
        return not (folder / f"{planned.name}.npz").exists()

    make_folder(folder)
    _check_settings(folder, experiment)
    for run in filter(is_missing, shipped):
        if not runs.differing(run.settings, experiment.description):
            log.info("%s ships with minicrf, and counts as done.", run.name)
            runs.save_run(run, folder)
    folds.store_ensembles(folder)
    missing = list(filter(is_missing, plan))
    log.info("Runs in %s: %d done, %d to do.", folder, len(plan) - len(missing), len(missing))
    if not missing:
        return 0
    check_writable(folder / f"{missing[0].name}.npz")
    _forecast(missing, experiment, pool.size())

    failures = 0
    # Another call may be filling the same folder, so both checks are made again at the last moment.
    for outcome in outcomes(filter(is_missing, missing), experiment, pool):
        if isinstance(outcome, MinicrfError):
            failures += 1
            log.error("%s", outcome)
            continue
        _check_settings(folder, experiment)
        runs.save_run(outcome, folder)
        folds.store_ensembles(folder)
        log.info(
            "Finished %s in %s: test accuracy %.2f%%. %d to go.",
            outcome.name,
            duration(sum(epoch.seconds for epoch in outcome.history)),
            100 * outcome.accuracy,
            sum(map(is_missing, missing)) - failures,
        )
    return failures


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MinicrfError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from error


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def _check_settings(folder: Path, experiment: Experiment) -> None:
    done = runs.load_runs(folder, folds=isinstance(experiment, folds.CrossValidation))
    if done and (difference := runs.differing(done[0].settings, experiment.description)):
        raise MinicrfError(
            f"The runs in {folder} were made with {difference}, and cannot be mixed with these.\n"
            "Repeat their options, or choose another folder."
        )


def _forecast(plan: Sequence[PlannedRun], experiment: Experiment, workers: int) -> None:
    """Log how long the runs will take."""
    threads.set_count(1)
    try:
        each = experiment.split_for(plan[0]).seconds_per_run()
    finally:
        threads.set_count(None)
    at_once = min(max(workers, 1), len(plan))
    total = each * math.ceil(len(plan) / at_once)
    log.info(
        "That will take about %s, %d at a time: a run takes about %s on one of this machine's cores.",
        duration(total),
        at_once,
        duration(each),
    )
