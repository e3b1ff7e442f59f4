"""Runs grouped into the rows of Table 2, and the differences between rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from minicrf import crf
from minicrf.evaluation import intervals, metrics
from minicrf.evaluation.intervals import Estimate
from minicrf.storage.runs import Run
from minicrf.util.arrays import Array, Indices

Row = dict[int, Run]  # by seed
Rows = defaultdict[str, Row]  # by the name in Table 2, or as "a (bilstm)" for another encoder


def gather(runs: Sequence[Run]) -> Rows:
    """The runs by row and seed. The ensemble's rows are added, for each seed that both a and b have."""
    rows: Rows = defaultdict(dict)
    for run in runs:
        rows[row_name(run)][run.seed] = run
    a, b = ({seed: run for seed, run in rows[name].items() if run.emissions is not None} for name in "ab")
    seeds = shared_seeds(a, b)
    rows["ensemble"] = {seed: ensemble(a[seed], b[seed]) for seed in seeds}
    # Runs of one seed start from the same weights and see the same order, so they may be too alike to gain
    # from an ensemble. This row pairs each a with the next seed's b.
    crossed = zip(seeds, seeds[1:] + seeds[:1], strict=True) if len(seeds) > 1 else ()
    rows["ensemble (crossed)"] = {seed: ensemble(a[seed], b[other]) for seed, other in crossed}
    return rows


def row_name(run: Run) -> str:
    return run.variant if run.encoder == "lstm" else f"{run.variant} ({run.encoder})"


def ensemble(a: Run, b: Run) -> Run:
    """Section 7's ensemble: Viterbi on the mean of the two models' scores. It has no validation results."""
    assert a.emissions is not None and b.emissions is not None
    emissions, transitions = (a.emissions + b.emissions) / 2, (a.transitions + b.transitions) / 2
    predicted, _ = crf.viterbi(emissions, transitions, a.changes, lengths=a.lengths)
    return replace(
        a, variant="ensemble", predicted=predicted, transitions=transitions, emissions=emissions, history=[]
    )


def by_marginals(row: Row) -> Row:
    """The runs that have emissions, with each utterance given its likeliest label, as by a softmax.

    Only the test split's emissions are stored, so these runs have no validation results.
    """
    decoded = {}
    for seed, run in row.items():
        if run.emissions is not None:
            marginals = crf.marginals(run.emissions, run.transitions, run.changes, lengths=run.lengths)
            decoded[seed] = replace(run, predicted=marginals.argmax(axis=1), history=[])
    return decoded


def shared_seeds(*rows: Row) -> list[int]:
    return sorted(set(rows[0]).intersection(*rows[1:]))


def difference(first: Row, second: Row, validation: bool = False) -> Estimate | None:
    """The first row's accuracy minus the second's, in points, paired by seed and by conversation."""
    return mean_difference([first], [second], validation)


def mean_difference(firsts: list[Row], seconds: list[Row], validation: bool = False) -> Estimate | None:
    """`difference`, between the mean of some rows and the mean of others."""
    seeds = shared_seeds(*firsts, *seconds)
    if not seeds or (validation and not all(row[seeds[0]].history for row in firsts + seconds)):
        return None

    def right(run: Run) -> Indices:
        return run.valid_right if validation else intervals.count_right(run.gold, run.predicted, run.lengths)

    def mean_right(rows: list[Row]) -> Array:
        return np.mean([[right(row[seed]) for seed in seeds] for row in rows], axis=0)  # (S, B)

    run = firsts[0][seeds[0]]
    sizes = run.valid_lengths if validation else run.lengths
    return intervals.over_seeds_and_conversations(100 * (mean_right(firsts) - mean_right(seconds)), sizes)


def recall_difference(first: Row, second: Row, label: str) -> tuple[Estimate | None, Indices]:
    """`difference` on one label's test utterances, and their number in each conversation that has any.

    The rows must share a seed.
    """
    seeds = shared_seeds(first, second)
    run = first[seeds[0]]
    k = run.labels.index(label)

    def found(predicted: Indices) -> Indices:
        return intervals.count_right(np.where(run.gold == k, k, -1), predicted, run.lengths)

    sizes = found(run.gold)
    leads = np.array([found(first[seed].predicted) - found(second[seed].predicted) for seed in seeds])
    leads, sizes = leads[:, sizes > 0], sizes[sizes > 0]
    return intervals.over_seeds_and_conversations(100 * leads, sizes) if len(sizes) else None, sizes


def confusions(row: Row) -> list[Indices]:
    """Each run's confusion matrix."""
    return [metrics.confusion(run.gold, run.predicted, len(run.labels)) for run in row.values()]


def mean_confusion(row: Row) -> Array:
    """The runs' mean confusion matrix. Its recalls are their mean recalls, as they share a test split."""
    return np.mean(confusions(row), axis=0)


def best_and_worst(first: Array, second: Array) -> dict[str, list[int]]:
    """From two confusion matrices, the ten labels at each end of the difference in recall (Table 4).

    Only labels that occur have a recall. Ties go to the commoner label, and no label is at both ends.
    """
    gains, sizes = np.round(metrics.recall(first) - metrics.recall(second), 12), first.sum(axis=1)
    occurring = np.flatnonzero(sizes).tolist()
    count = min(10, len(occurring) // 2)
    best = sorted(occurring, key=lambda k: (-gains[k], -sizes[k]))[:count]
    worst = sorted(set(occurring) - set(best), key=lambda k: (gains[k], -sizes[k], k))[:count]
    return {"best": best, "worst": worst}
