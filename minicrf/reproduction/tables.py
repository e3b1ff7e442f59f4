"""The report's tables, in Markdown: our figures beside the paper's."""

from collections.abc import Iterable, Sequence

import numpy as np

from minicrf.evaluation import intervals, metrics
from minicrf.evaluation.intervals import Estimate
from minicrf.reproduction import claims, paper
from minicrf.reproduction.rows import (
    Row,
    Rows,
    best_and_worst,
    by_marginals,
    confusions,
    difference,
    mean_confusion,
)
from minicrf.storage.runs import Run, default_settings, differing

NOT_RUN = "not run"
_OTHER_ROWS = {
    "ensemble (crossed)": "the ensemble, with each a and the next seed's b",
    "a (bilstm)": "a, with a BiLSTM encoder",
    "a (attention)": "a, with a BiLSTM and self-attention",
}
ROWS = (*paper.TABLE_2, *_OTHER_ROWS)


def trial_warning(runs: Sequence[Run], **sizes: int) -> str:
    """A paragraph to append, unless the runs have the paper's recipe and these `sizes` of data."""
    if runs and (difference := differing(runs[0].settings, runs[0].settings | default_settings() | sizes)):
        return f"\n\n**This is a trial, and says nothing of the paper:** it has {difference}."
    return ""


def table_2(rows: Rows) -> str:
    lines = []
    for name, (model, mean, sd) in paper.TABLE_2.items():
        gap = f"{_accuracies(rows[name]).mean() - mean:+.2f}" if rows[name] else ""
        lines.append([name, model, f"{mean:.2f} ± {sd:.2f}", *mean_and_count(rows[name]), gap])
    lines += [[name, model, "", *mean_and_count(rows[name]), ""] for name, model in _OTHER_ROWS.items()]
    return table("Row | Model | Paper | Ours | Runs | Ours − paper", lines)


def headline(rows: Rows) -> str:
    """A sentence on a's accuracy beside the paper's. Both used one test split, so only seeds vary."""
    if not rows["a"]:
        return "Model a has not been run."
    ours, theirs = intervals.over_seeds(_accuracies(rows["a"])), paper.TABLE_2["a"][1]
    basis = "in its one run"
    if ours.interval:
        basis = "over {} runs (95% interval over seeds, {:.2f} to {:.2f})".format(
            len(rows["a"]), *ours.interval
        )
    distance = "within 0.5 points of" if abs(ours.value - theirs) <= 0.5 else "more than 0.5 points from"
    return (
        f"Model a has a test accuracy of **{ours.value:.2f}%** {basis}. "
        f"That is {distance} the paper's {theirs:.2f}%."
    )


def comparisons(rows: Rows) -> str:
    lines = [
        [
            each.claim,
            " − ".join(f"mean({side})" if "," in side else side for side in (each.first, each.second)),
            "" if each.paper is None else f"{each.paper:+.2f}",
            signed(each.test) or NOT_RUN,
            str(each.seeds),
            _verdict(each.verdict),
            signed(each.validation),
        ]
        for each in claims.comparisons(rows)
    ]
    return table("Claim | Difference | Paper | Ours, on test | Seeds | Verdict | On validation", lines)


def decoding(rows: Rows) -> str:
    """Two tables: what a and b gain when decoded by marginals, and the claims about a, b and c after that."""
    alike = rows.copy()
    alike.update(a=by_marginals(rows["a"]), b=by_marginals(rows["b"]))
    gains = [
        [
            f"{name}: {paper.TABLE_2[name][0]}",
            *mean_and_count(alike[name]),
            signed(difference(alike[name], rows[name])),
        ]
        for name in "ab"
    ]
    lines = [
        [
            old.claim,
            f"{old.first} − {old.second}",
            signed(old.test) or NOT_RUN,
            signed(new.test) or NOT_RUN,
            str(new.seeds),
            _verdict(new.verdict),
        ]
        for old, new in zip(claims.about_last_layers(rows), claims.about_last_layers(alike), strict=True)
    ]
    return (
        table("Model | By marginals | Runs | Marginals − Viterbi", gains)
        + "\n\n"
        + table("Claim | Difference | By Viterbi | By marginals | Seeds | Verdict, by marginals", lines)
    )


def recall_gains(rows: Rows) -> str:
    lines = [
        [
            each.label,
            "" if each.utterances is None else f"{each.utterances:,}",
            f"{each.paper:+.1f}",
            NOT_RUN if each.utterances is None else signed(each.test),
            _verdict(each.verdict),
        ]
        for each in claims.recall_gains(rows)
    ]
    return table("Label | Test utterances | Paper | Ours | Verdict", lines)


def patterns(rows: Rows) -> str:
    lines = [
        [str(a.number), a.statement, signed(a.lead) or NOT_RUN, _verdict(a.verdict), signed(joint.lead)]
        for a, joint in zip(claims.patterns(rows["a"]), claims.patterns(rows["joint"]), strict=True)
    ]
    return table("Pattern | Statement | Lead | Verdict | Lead in joint", lines)


def table_3(rows: Rows) -> str:
    lines = []
    for (name, label), theirs in paper.TABLE_3.items():
        ours = [NOT_RUN, "", ""]
        if row := rows[name]:
            k = next(iter(row.values())).labels.index(label)
            scores = metrics.precision, metrics.recall, metrics.f1
            ours = [
                f"{100 * np.mean([score(counts)[k] for counts in confusions(row)]):.2f}" for score in scores
            ]
        lines.append([name, label, *ours, *(f"{value:.2f}" for value in theirs)])
    return table("Model | Label | Precision | Recall | F1 | Paper's P | Paper's R | Paper's F1", lines)


def table_4(rows: Rows) -> str:
    lines = []
    for end, (a, b, share) in paper.TABLE_4.items():
        ours = [NOT_RUN, "", "", ""]
        if rows["a"] and rows["b"]:
            counts = mean_confusion(rows["a"]), mean_confusion(rows["b"])
            chosen, corpus = best_and_worst(*counts)[end], next(iter(rows["a"].values())).label_counts
            first, second = (100 * metrics.recall(each)[chosen].mean() for each in counts)
            ours = _recalls(first, second, 100 * corpus[chosen].sum() / corpus.sum())
        lines += [[f"10 {end}", "ours", *ours], ["", "paper", *_recalls(a, b, share)]]
    return table("Labels | From | a | b | a − b | Share of the corpus", lines)


def every_run(runs: Sequence[Run]) -> str:
    lines = []
    for run in runs:
        valid = [epoch.accuracy for epoch in run.history]
        epochs = f"{np.argmax(valid) + 1} of {len(valid)}"
        lines.append([run.name, epochs, f"{100 * max(valid):.2f}", f"{100 * run.accuracy:.2f}"])
    return table("Run | Best epoch | Validation | Test", lines)


def _accuracies(row: Row) -> np.ndarray:
    return np.array([100 * run.accuracy for run in row.values()])


def mean_and_count(row: Row) -> tuple[str, str]:
    if not row:
        return NOT_RUN, "0"
    values = _accuracies(row)
    return f"{values.mean():.2f}" + (f" ± {values.std(ddof=1):.2f}" if len(row) > 1 else ""), str(len(row))


def _recalls(a: float, b: float, share: float) -> list[str]:
    return [f"{a:.2f}", f"{b:.2f}", f"{a - b:+.2f}", f"{share:.0f}%"]


def signed(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return f"{estimate.value:+.2f}" + (
        " [{:+.2f}, {:+.2f}]".format(*estimate.interval) if estimate.interval else ""
    )


def _verdict(verdict: str) -> str:
    return verdict if verdict in (claims.TOO_FEW, claims.TOO_RARE) else f"**{verdict}**"


def table(heading: str, lines: Iterable[Sequence[str]]) -> str:
    rule = "|---" * len(heading.split("|")) + "|"
    return "\n".join([f"| {heading} |", rule, *(f"| {' | '.join(line)} |" for line in lines)])
