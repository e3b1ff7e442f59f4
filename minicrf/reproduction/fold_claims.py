"""The analysis of the cross-validation. It was fixed before any run, so change none of it to suit a result.

`docs/reproduction.md` gives the reasons for it, and the intervals' coverage in simulations.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from minicrf.evaluation import metrics
from minicrf.evaluation.intervals import Estimate
from minicrf.reproduction.claims import HOLDS, OPEN, TOO_RARE
from minicrf.reproduction.folds import FOLDS, TRAINING_FOLDS, with_ensembles
from minicrf.reproduction.rows import Rows, confusions, row_name, shared_seeds
from minicrf.storage.runs import Run
from minicrf.util.arrays import Array

CLAIMS = ("a", "b"), ("a", "b2"), ("a", "c"), ("a", "c2"), ("ensemble", "a")  # the first beats the second
DECODERS = "Viterbi", "marginals"
MARGIN = 0.2  # points
FAILS, EQUIVALENT, UNFINISHED = "fails", "equivalent", "no verdict yet"
GAINS, LOSES = "gains", "loses"


def over_folds(differences: Array, comparisons: int = 1) -> Estimate:
    """The mean of one difference for each fold. It has an interval only if every fold is there.

    Each fold has its own conversations and its own seed, so the variance between folds includes both.
    The folds share training data, so the variance of their mean is more than 1 / FOLDS of that. Nadeau and
    Bengio's correction adds the ratio of test to training data. With several `comparisons`, Bonferroni's
    rule widens the interval, so that all of them hold together 95% of the time.
    """
    mean = float(differences.mean())
    if len(differences) < FOLDS:
        return Estimate(mean, None)
    variance = (1 / FOLDS + 1 / TRAINING_FOLDS) * differences.var(ddof=1)
    half = float(special.stdtrit(FOLDS - 1, 1 - 0.025 / comparisons) * np.sqrt(variance))
    return Estimate(mean, (mean - half, mean + half))


def verdict(estimate: Estimate | None) -> str:
    """On the claim that a difference is above 0. A clear sign counts before equivalence."""
    if estimate is None or estimate.interval is None:
        return UNFINISHED
    low, high = estimate.interval
    if low > 0 or high < 0:
        return HOLDS if low > 0 else FAILS
    return EQUIVALENT if low > -MARGIN and high < MARGIN else OPEN


def gather(runs: Sequence[Run], decoder: str) -> Rows:
    """The runs by row and fold, with the ensemble's row. Each has that decoder's labels as `predicted`."""
    rows: Rows = defaultdict(dict)
    for run in with_ensembles(runs):
        by_viterbi = {row_name(run): run.predicted, "ensemble": run.ensemble}
        by_marginals = {row_name(run): run.by_marginals, "ensemble": run.ensemble_by_marginals}
        for name, labels in (by_viterbi if decoder == "Viterbi" else by_marginals).items():
            if labels is not None:
                rows[name][run.seed] = replace(run, predicted=labels)
    return rows


class Comparison(NamedTuple):
    """The accuracy of one row minus that of another, in points, on the folds that both have."""

    claim: str
    differences: Array  # (folds,)
    estimate: Estimate | None
    verdict: str


def comparisons(runs: Sequence[Run], decoder: str) -> list[Comparison]:
    rows, found = gather(runs, decoder), []
    for first, second in CLAIMS:
        folds = shared_seeds(rows[first], rows[second])
        differences = 100 * np.array([rows[first][k].accuracy - rows[second][k].accuracy for k in folds])
        estimate = over_folds(differences) if folds else None
        found.append(Comparison(f"{first} beats {second}", differences, estimate, verdict(estimate)))
    return found


class ActGain(NamedTuple):
    """What speaker change does for one act: a minus b, by Viterbi, in points."""

    label: str
    utterances: int
    recall: float | None  # the paper's measure. It also rises if a model merely gives the label more often
    f1: Estimate | None
    verdict: str


def act_gains(runs: Sequence[Run]) -> list[ActGain]:
    """Every act, or none until a and b have every fold. An act is tested if it occurs in every fold."""
    rows = gather(runs, "Viterbi")
    if len(folds := shared_seeds(rows["a"], rows["b"])) < FOLDS:
        return []
    a, b = (confusions({k: rows[name][k] for k in folds}) for name in "ab")  # (FOLDS, K, K) each
    recall, f1 = (
        100 * np.array([score(first) - score(second) for first, second in zip(a, b, strict=True)])
        for score in (metrics.recall, metrics.f1)
    )  # (FOLDS, K) each
    sizes = np.sum(a, axis=2)  # (FOLDS, K)
    is_tested, found = sizes.all(axis=0), []
    for k, label in enumerate(runs[0].labels):
        utterances = int(sizes[:, k].sum())
        if is_tested[k]:
            gain = over_folds(f1[:, k], comparisons=int(is_tested.sum()))
            outcome = {HOLDS: GAINS, FAILS: LOSES}.get(verdict(gain), OPEN)
            found.append(ActGain(label, utterances, float(recall[:, k].mean()), gain, outcome))
        else:
            found.append(ActGain(label, utterances, None, None, TOO_RARE))
    return found
