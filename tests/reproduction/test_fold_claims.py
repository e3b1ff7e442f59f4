"""The cross-validation's analysis and report. With `-s`, the simulations print the manual's figures."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from minicrf.evaluation.figures import drawing
from minicrf.evaluation.intervals import Estimate
from minicrf.reproduction import fold_claims, fold_report, report
from minicrf.reproduction.fold_claims import over_folds
from minicrf.storage.runs import load_runs

from ..invented import invented_fold


def simulated(conversations=0.0, training=0.0, pairs=0.0, shared=0.0, draws=4000):
    """Ten folds' differences where the truth is 0, (draws, 10). Each argument is an SD, in points."""
    rng = np.random.default_rng(0)
    trains_on = np.array([np.roll([0, 0, *[1] * 8], fold) for fold in range(10)])  # [tested, trained on]
    # Each fold's 113 test conversations, with long tails.
    of_conversations = rng.laplace(0, np.sqrt(113 / 2), (draws, 10, 113)).mean(axis=2) if conversations else 0
    # Whatever training on one fold does for testing on another, the second does for the first.
    mutual = rng.normal(size=(draws, 10, 10))
    of_pairs = ((mutual + mutual.transpose(0, 2, 1)) * trains_on).sum(axis=2) / 4
    # Each fold favours one row in every run that trains on it.
    of_shared = rng.normal(size=(draws, 10)) @ trains_on.T / np.sqrt(8)
    of_training = rng.normal(size=(draws, 10))
    return conversations * of_conversations + training * of_training + pairs * of_pairs + shared * of_shared


@pytest.mark.parametrize(
    ("sources", "least", "most"),
    [
        ({"conversations": 0.2, "training": 0.15}, 0.98, 0.998),
        ({"pairs": 0.25}, 0.94, 0.97),
        ({"conversations": 0.2, "training": 0.15, "shared": 0.1}, 0.94, 0.97),
        (
            {"conversations": 0.2, "training": 0.15, "shared": 0.2},
            0.75,
            0.9,
        ),  # the limit that the manual states
    ],
)
def test_the_intervals_coverage(sources, least, most):
    draws = simulated(**sources)
    low, high = np.transpose([over_folds(differences).interval for differences in draws])
    coverage, uncorrected = np.mean((low < 0) & (high > 0)), np.mean(stats.ttest_1samp(draws.T, 0)[1] > 0.05)
    print(f"\n{sources}: {coverage:.1%}, and uncorrected {uncorrected:.1%}")
    assert least < coverage < most


def test_42_intervals_hold_together():
    draws = simulated(pairs=0.25, draws=42 * 300)
    wrong = [fold_claims.verdict(over_folds(each, comparisons=42)) in ("holds", "fails") for each in draws]
    assert np.reshape(wrong, (300, 42)).any(axis=1).mean() < 0.08  # 5%, and the simulation's own error


def test_the_interval_is_students_made_half_as_wide_again():
    differences = np.random.default_rng(1).normal(size=10)
    student = np.array(stats.ttest_1samp(differences, 0).confidence_interval()) - differences.mean()
    assert over_folds(differences).interval == pytest.approx(differences.mean() + 1.5 * student)
    assert over_folds(differences[:9]).interval is None


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.01, 0.9), "holds"),
        ((0.01, 0.1), "holds"),
        ((-0.1, -0.01), "fails"),
        ((-0.19, 0.19), "equivalent"),
        ((-0.21, 0.1), "not settled"),
        ((0.0, 0.21), "not settled"),
        (None, "no verdict yet"),
    ],
)
def test_verdicts(interval, verdict):
    assert fold_claims.verdict(Estimate(0, interval)) == verdict


@pytest.fixture(scope="module")
def runs():
    """Of 40, a gets 30 or 31 by Viterbi, and b 20. By marginals, b is the better. c lacks its last fold."""
    found = [invented_fold("c", k, 10) for k in range(9)]
    for k in range(10):
        a = invented_fold("a", k, 30 + k % 2, by_marginals=32, emissions=None)
        found += [
            replace(a, ensemble=a.predicted, ensemble_by_marginals=a.gold),
            invented_fold("b", k, 20, by_marginals=36, emissions=None),
        ]
    return found


def test_the_acts_against_scikit_learn(runs):
    a, b = ([run for run in runs if run.variant == variant] for variant in "ab")
    f1 = [[f1_score(r.gold, r.predicted, labels=range(24), average=None) for r in row[:2]] for row in (a, b)]
    gains = np.tile(100 * np.subtract(*f1), (5, 1))  # the folds repeat in twos
    acts = fold_claims.act_gains(runs)
    for act, by_fold in zip(acts[:24], gains.T, strict=True):
        half = stats.t.ppf(1 - 0.025 / 24, 9) * 1.5 * stats.sem(by_fold)
        assert act.f1.interval == pytest.approx((by_fold.mean() - half, by_fold.mean() + half))
        assert (act.verdict == "gains") == (by_fold.mean() > half)
    assert {act.verdict for act in acts[24:]} == {"too rare to tell"}
    assert fold_claims.act_gains(runs[:-1]) == []


def page_of(runs, folder):
    page = folder / "page.md"
    page.write_text(f"Mine.\n{report.SUMMARY_BEGIN}stale{report.SUMMARY_END}\n{report.BEGIN}{report.END}")
    with (
        mock.patch.object(report, "_figures", return_value=[]),
        mock.patch.object(fold_report, "differences"),
        mock.patch.object(drawing, "save"),
    ):
        report.write([], folder, page, "png", runs)
    return page.read_text(encoding="utf-8")


def test_only_a_claim_with_ten_folds_has_an_interval_and_a_verdict(runs, tmp_path):
    page = page_of(runs, tmp_path)
    assert (
        "| a beats b | 10 | +26.25 [+24.84, +27.66] | **holds** | -10.00 [-10.00, -10.00] | **fails** |"
        in page
    )
    assert "| a beats c | 9 | +51.11 | no verdict yet | +55.00 | no verdict yet | +0.90 |" in page
    assert "| a beats c2 | 0 | not run | no verdict yet |" in page
    assert "| Fold | a | b | c | ensemble |" in page and "| 9 | 77.50 | 50.00 |  | 77.50 |" in page
    summary = page.partition(report.SUMMARY_END)[0]
    assert "29 of the cross-validation's 50 runs" in summary and "softmax" not in summary
    assert (
        "| The ensemble of a and b beats the speaker-change CRF (a) | **equivalent** | **holds** |" in summary
    )
    assert "(cross-validation.png)" in page and "trial" not in page and "stale" not in page


def test_with_no_folds_the_page_has_no_section(tmp_path):
    summary, _, rest = page_of([], tmp_path).partition(report.SUMMARY_END)
    assert "cross-validation has not been run" in summary and "cross-validation" not in rest


def test_the_figure_shows_the_tables_intervals(runs):
    for axes, decoder in zip(fold_report.differences(runs).axes, fold_claims.DECODERS, strict=True):
        drawn = [tuple(line.get_xdata()) for line in axes.lines if line.get_linewidth() == 2]
        first, *_, last = fold_claims.comparisons(runs, decoder)
        assert drawn == [first.estimate.interval, last.estimate.interval]


def test_the_manual_tells_of_the_folds_that_ship():
    page = (Path(__file__).parents[2] / "docs/reproduction.md").read_text(encoding="utf-8")
    assert fold_report.summary(load_runs(folds=True)) in page
