"""The report of `minicrf reproduce`: one Markdown page and its figures, from any set of runs."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np

from minicrf.evaluation.figures import charts, drawing
from minicrf.evaluation.figures.lattice import lattice
from minicrf.reproduction import fold_report, paper, tables
from minicrf.reproduction.experiment import plan
from minicrf.reproduction.rows import Rows, best_and_worst, gather, mean_confusion
from minicrf.storage.models import load_model
from minicrf.storage.runs import Run
from minicrf.util.errors import MinicrfError
from minicrf.util.files import atomic_write, check_writable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BEGIN = "<!-- Written by `minicrf reproduce`, which replaces all from here to the end mark. -->"
END = "<!-- End of what `minicrf reproduce` writes. -->"
# Where a page's own text has these two marks, the cross-validation's verdicts go between them.
SUMMARY_BEGIN = "<!-- Written by `minicrf reproduce`: the state of the cross-validation. -->"
SUMMARY_END = "<!-- End of the state of the cross-validation. -->"

_TEMPLATE = Path(__file__).with_name("report.md")
_MODELS = {"a": "a: speaker-change CRF", "b": "b: vanilla CRF"}
_FIGURES = {
    1: "The network and the CRF's lattice",
    2: "The ten commonest labels",
    3: "Confusion among the ten commonest labels",
    4: "The learned transition matrices",
    5: "Confusion among the ten labels on which a gains most",
    6: "Confusion among the ten labels on which a loses most",
}


def write(
    runs: Sequence[Run], folder: Path, page: Path, figure_format: str, on_folds: Sequence[Run] = ()
) -> str:
    """Write the page, and its figures in `folder`. Returns its main tables.

    `runs` are on the paper's split, and `on_folds` are the cross-validation's.
    """

    def image(figure: "Figure", name: str, caption: str) -> str:
        path = folder / f"{name}.{figure_format}"
        drawing.save(figure, path)
        link = Path(os.path.relpath(path.resolve(), page.resolve().parent)).as_posix()
        return f"![{caption}]({quote(link)})"

    rows = gather(runs)
    images = dict.fromkeys(_FIGURES, "*Not drawn: it needs runs that are missing.*")
    for number, figure in _figures(runs, rows):
        images[number] = image(figure, f"figure-{number}", _FIGURES[number])

    parts = {
        "status": _status(runs, rows),
        "headline": tables.headline(rows),
        "table_2": tables.table_2(rows),
        "comparisons": tables.comparisons(rows),
        "decoding": tables.decoding(rows),
        "recall_gains": tables.recall_gains(rows),
        "patterns": tables.patterns(rows),
        "table_3": tables.table_3(rows),
        "table_4": tables.table_4(rows),
        "every_run": tables.every_run(runs),
    } | {f"figure_{number}": image for number, image in images.items()}
    body = _TEMPLATE.read_text(encoding="utf-8").format(**parts)
    main = [parts[name] for name in ("status", "table_2", "comparisons")]
    if on_folds:
        figure = fold_report.differences(on_folds)
        shown = image(figure, "cross-validation", "The five differences, by Viterbi and by marginals")
        body = f"{fold_report.section(on_folds, shown)}\n{body}"
        main[:0] = [fold_report.status(on_folds), fold_report.comparisons(on_folds), "On the paper's split:"]

    before, after = text_around_report(page)
    summary = f"{SUMMARY_BEGIN}\n\n{fold_report.summary(on_folds)}\n\n{SUMMARY_END}"
    before = re.sub(f"(?s){re.escape(SUMMARY_BEGIN)}.*?{re.escape(SUMMARY_END)}", lambda _: summary, before)
    with atomic_write(page) as file:
        file.write(f"{before}{BEGIN}\n\n{body}\n{END}{after}".encode())
    return "\n\n".join(main)


def text_around_report(page: Path) -> tuple[str, str]:
    """The page's own text before and after the report. Refuses a page that has no report's marks."""
    check_writable(page)
    if not page.is_file():
        return "# Shang et al. (2020), run again with minicrf\n\n", "\n"
    try:
        before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    except (OSError, UnicodeDecodeError):
        before = rest = ""
    if END not in rest:
        raise MinicrfError(f"{page} exists, and is not a report of minicrf's. Give `page` another name.")
    return before, rest.partition(END)[2]


def _status(runs: Sequence[Run], rows: Rows) -> str:
    planned = {run.name for run in plan()}
    done = len(planned & {run.name for run in runs})
    status = f"**{done} of the {len(planned)} planned runs are done"
    status += f", and {len(runs) - done} more.**" if len(runs) > done else ".**"
    if not all(rows[name] for name in tables.ROWS):
        status += " A row that says “not run” has no evidence either way."
    return status + tables.trial_warning(runs, train_conversations=paper.TRAINING_CONVERSATIONS)


def _figures(runs: Sequence[Run], rows: Rows) -> Iterator[tuple[int, "Figure"]]:
    """Each figure that the runs allow, with its number in the paper."""
    yield 1, lattice([load_model()])
    if not runs:
        return
    labels, frequent = runs[0].labels, charts.commonest(runs[0].label_counts)
    yield 2, charts.label_counts(runs[0].label_counts, labels, frequent)

    confusions, transitions = [], []
    for name, title in _MODELS.items():
        if row := rows[name]:
            basis = f"mean of {len(row)} runs" if len(row) > 1 else "one run"
            confusions.append((f"{title}\n{basis}", mean_confusion(row)))
            G = np.mean([run.transitions for run in row.values()], axis=0)
            transitions += charts.transition_panels(G, f"{title.partition(': ')[2]}, {basis}")
    if confusions:
        yield 3, charts.confusions(confusions, labels, frequent)
        yield 4, charts.transitions(transitions, labels, charts.usual_transition_labels(labels))
    if len(confusions) == 2:
        ends = best_and_worst(confusions[0][1], confusions[1][1])
        yield 5, charts.confusions(confusions, labels, ends["best"])
        yield 6, charts.confusions(confusions, labels, ends["worst"])
