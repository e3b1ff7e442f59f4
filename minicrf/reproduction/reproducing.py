"""`minicrf.reproduce`: do the paper's runs that a folder lacks, and report on them all."""

import logging
from collections.abc import Sequence
from pathlib import Path

from minicrf.backends.cpu import threads
from minicrf.evaluation.figures.drawing import FORMATS
from minicrf.reproduction import experiment, folds, report, runner
from minicrf.reproduction.workers import cluster, processes
from minicrf.storage.runs import load_runs
from minicrf.util.errors import MinicrfError
from minicrf.util.files import StrPath

log = logging.getLogger("minicrf")


def reproduce(
    output: StrPath = "reproduction",
    *,
    runs: StrPath | None = None,
    page: StrPath | None = None,
    format: str = "png",
    report_only: bool = False,
    cross_validate: bool = False,
    afresh: bool = False,
    variants: Sequence[str] | None = None,
    encoders: Sequence[str] | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    archive: StrPath | None = None,
    limit: int | None = None,
    max_epochs: int | None = None,
) -> str:
    """Do as `minicrf reproduce` does, with the same options. Returns the report's main tables, in Markdown.

    Workers are fresh processes, so a script must call this under `if __name__ == "__main__":`.
    """
    counts = {"seeds": seeds, "workers": workers, "limit": limit, "max_epochs": max_epochs}
    training = counts | {
        "variants": variants,
        "encoders": encoders,
        "scheduler": scheduler,
        "archive": archive,
        "afresh": afresh or None,
    }
    for name, value in training.items():
        if report_only and value is not None:
            raise MinicrfError(f"`{name}` is for training, and `report_only` does none.")
    for name, count in counts.items():
        if count is not None and count < 1:
            raise MinicrfError(f"`{name}` is {count}, but must be at least 1.")
    if workers and scheduler:
        raise MinicrfError("Give `workers` for this machine, or `scheduler` for a cluster, but not both.")
    if format not in FORMATS:
        raise MinicrfError(f"`format` is {format!r}, but must be one of {', '.join(FORMATS)}.")
    plan = (folds.plan if cross_validate else experiment.plan)(variants or (), encoders or (), seeds)

    output = Path(output)
    folder, page = Path(runs or output / "runs"), Path(page or output / "README.md")
    runner.make_folder(output)
    report.text_around_report(page)  # refuses a page that cannot be written, before hours of training

    failures = 0
    if not report_only:
        count = min(workers or threads.count(), len(plan))
        with cluster(scheduler) if scheduler else processes(count) as pool:
            swda = experiment.on_swda(Path(archive) if archive else None, limit, max_epochs)
            if cross_validate:
                shipped = [] if afresh else load_runs(folds=True)
                failures = runner.complete(folder, plan, folds.CrossValidation.of(swda), pool, shipped)
            else:
                failures = runner.complete(folder, plan, swda, pool)

    source = folder if runs or folder.exists() else None
    on_split, on_folds = load_runs(source), load_runs(source, folds=True)
    if source is None:
        log.info("Reporting on the runs that ship with minicrf.")
    elif on_folds and not on_split:
        log.info("For the paper's own split, reporting on the runs that ship with minicrf.")
        on_split = load_runs()
    summary = report.write(on_split, output, page, format, on_folds)
    log.info("The whole report is in %s.", page)
    if failures:
        raise MinicrfError(f"{failures} of the runs failed; the reasons are above.")
    return summary
