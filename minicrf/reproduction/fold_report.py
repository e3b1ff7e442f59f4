"""The cross-validation's part of the report: its summary, its section and its figure."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from minicrf.evaluation.figures import drawing
from minicrf.reproduction import fold_claims, folds, paper, tables
from minicrf.reproduction.fold_claims import DECODERS, MARGIN, UNFINISHED, Comparison
from minicrf.reproduction.tables import NOT_RUN, signed, table
from minicrf.storage.runs import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_IN_WORDS = {
    "a": "the speaker-change CRF (a)",
    "b": "the vanilla CRF (b)",
    "b2": "the vanilla CRF with speaker change as an input (b2)",
    "c": "the softmax (c)",
    "c2": "the softmax with speaker change as an input (c2)",
    "ensemble": "the ensemble of a and b",
}

_SECTION = """\
## Results of the cross-validation

{status}

Differences are in points of accuracy, as the mean over the folds that both rows have. Their 95% intervals
allow for conversations, for training's noise and for the folds' shared training data. A claim gets its
interval and its verdict when all ten folds are there. “Equivalent” means that the interval includes 0 and
lies within ±{margin} points. The last column is the paper's own difference, by Viterbi.

{comparisons}

{figure}

Accuracy is in per cent, as mean ± SD over folds. It cannot be compared with Table 2, which has other test
conversations and more training data.

{accuracies}

Every run's accuracy by Viterbi, on the fold that it was tested on:

{every_run}

### Which acts gain from speaker change

{acts}
"""


def status(runs: Sequence[Run]) -> str:
    planned = {run.name for run in folds.plan()}
    done = len(planned & {run.name for run in runs})
    more = f", and {len(runs) - done} more" if len(runs) > done else ""
    trial = tables.trial_warning(runs, conversations=paper.CONVERSATIONS)
    return f"**{done} of the cross-validation's {len(planned)} runs are done{more}.**{trial}"


def summary(runs: Sequence[Run]) -> str:
    """The verdicts so far, without their numbers."""
    if not runs:
        return "**The cross-validation has not been run,** so every result here is from the paper's split."
    lines = [
        [
            f"{_IN_WORDS[first]} beats {_IN_WORDS[second]}".replace("the", "The", 1),
            f"**{viterbi.verdict}**",
            f"**{marginals.verdict}**",
        ]
        for (first, second), viterbi, marginals in _by_both(runs)
        if viterbi.verdict != UNFINISHED
    ]
    if not lines:
        return f"{status(runs)}\n\nNo claim has all ten folds yet, so none has a verdict."
    parts = [status(runs), table("The paper's claim | By Viterbi | By marginals", lines)]
    if acts := fold_claims.act_gains(runs):
        gains, losses = (
            ", ".join(f"`{act.label}`" for act in acts if act.verdict == verdict) or "none"
            for verdict in (fold_claims.GAINS, fold_claims.LOSES)
        )
        parts.append(f"Acts shown to gain from speaker change: {gains}. Acts shown to lose: {losses}.")
    return "\n\n".join(parts)


def section(runs: Sequence[Run], figure: str) -> str:
    """`figure` is the Markdown that shows `differences`."""
    viterbi, marginals = (fold_claims.gather(runs, decoder) for decoder in DECODERS)
    names = sorted(viterbi)
    accuracies = [
        [name, tables.mean_and_count(viterbi[name])[0], *tables.mean_and_count(marginals[name])]
        for name in names
    ]
    every_run = [
        [str(k), *(f"{100 * viterbi[name][k].accuracy:.2f}" if k in viterbi[name] else "" for name in names)]
        for k in sorted({run.seed for run in runs})
    ]
    return _SECTION.format(
        status=status(runs),
        margin=MARGIN,
        comparisons=comparisons(runs),
        figure=figure,
        accuracies=table("Row | By Viterbi | By marginals | Folds", accuracies),
        every_run=table(" | ".join(["Fold", *names]), every_run),
        acts=_acts(runs),
    )


def comparisons(runs: Sequence[Run]) -> str:
    def cells(each: Comparison) -> list[str]:
        verdict = each.verdict if each.verdict == UNFINISHED else f"**{each.verdict}**"
        return [signed(each.estimate) or NOT_RUN, verdict]

    lines = [
        [
            viterbi.claim,
            str(len(viterbi.differences)),
            *cells(viterbi),
            *cells(marginals),
            f"{paper.lead(*pair):+.2f}",
        ]
        for pair, viterbi, marginals in _by_both(runs)
    ]
    return table("Claim | Folds | By Viterbi | Verdict | By marginals | Verdict | Paper", lines)


def differences(runs: Sequence[Run]) -> "Figure":
    """Each claim's difference by each decoder: the single folds, their mean, and its interval."""
    with drawing.new_figure(8.4, 3.4) as figure:
        panels = figure.subplots(1, len(DECODERS), sharex=True, sharey=True)
        for axes, decoder in zip(panels, DECODERS, strict=True):
            axes.axvspan(-MARGIN, MARGIN, color="0.92")
            axes.axvline(0, color=drawing.GREY, linewidth=0.8)
            for y, (_, values, estimate, _) in enumerate(fold_claims.comparisons(runs, decoder)):
                axes.plot(values, [y + 0.22] * len(values), "|", color=drawing.GREY, markersize=6)
                if estimate:
                    axes.plot(estimate.value, y, "o", color=drawing.BLUE)
                if estimate and estimate.interval:
                    axes.plot(estimate.interval, [y, y], color=drawing.BLUE, linewidth=2)
            axes.set(title=f"By {decoder}", xlabel="Difference in accuracy, in points")
            axes.tick_params(axis="y", length=0)
            axes.spines[["top", "right", "left"]].set_visible(False)
        leads = [paper.lead(*pair) for pair in fold_claims.CLAIMS]
        panels[0].plot(leads, range(len(leads)), "D", color=drawing.ORANGE, markersize=5)
        names = [" − ".join(pair) for pair in fold_claims.CLAIMS]
        panels[0].set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5))
        key = f"Dot: mean. Line: 95% interval. Ticks: folds. Diamond: the paper. Band: ±{MARGIN} points."
        figure.supxlabel(key, fontsize="medium", color=drawing.GREY)
    return figure


def _by_both(runs: Sequence[Run]) -> Iterator[tuple[tuple[str, str], Comparison, Comparison]]:
    """Each claim's two rows, and their comparison by Viterbi and by marginals."""
    viterbi, marginals = (fold_claims.comparisons(runs, decoder) for decoder in DECODERS)
    return zip(fold_claims.CLAIMS, viterbi, marginals, strict=True)


def _acts(runs: Sequence[Run]) -> str:
    if not (acts := fold_claims.act_gains(runs)):
        return "This needs all ten folds of a and of b."
    lines = [
        [f"`{label}`", f"{count:,}", "" if recall is None else f"{recall:+.2f}", signed(f1), verdict]
        for label, count, recall, f1, verdict in acts
    ]
    return (
        "Row a minus row b, by Viterbi, in points. The verdict is on F1. The intervals are widened, so that "
        "all of them\ntogether have 95% confidence. Recall is the paper's measure.\n\n"
        + table("Act | Utterances | Recall | F1 | Verdict", lines)
    )
