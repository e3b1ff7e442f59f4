"""What Shang et al. (2020) report, in per cent. Nothing here was measured by minicrf."""

import numpy as np

from minicrf.evaluation.figures import charts

# Table 2: what the row is, and the mean and SD of its accuracy over 10 runs
TABLE_2 = {
    "a": ("speaker-change CRF", 78.70, 0.37),
    "a1": ("speaker-change CRF, identity as input", 78.32, 0.28),
    "a2": ("speaker-change CRF, change as input", 78.65, 0.47),
    "b": ("vanilla CRF", 77.69, 0.38),
    "b1": ("vanilla CRF, identity as input", 77.86, 0.61),
    "b2": ("vanilla CRF, change as input", 78.33, 0.71),
    "c": ("softmax", 77.80, 0.48),
    "c1": ("softmax, identity as input", 77.73, 0.44),
    "c2": ("softmax, change as input", 78.33, 0.49),
    "ensemble": ("a and b, with scores averaged", 78.89, 0.20),
    "joint": ("a and b, trained as one (Eq. 7)", 78.27, 0.47),
}
# Table 3: precision, recall and F1
TABLE_3 = {
    ("a", "sd"): (80.49, 86.36, 83.32),
    ("a", "sv"): (71.54, 67.41, 69.42),
    ("b", "sd"): (77.83, 88.32, 82.74),
    ("b", "sv"): (73.24, 61.48, 66.84),
}
# Table 4: the mean recall of a and of b, and the labels' share of all annotations
TABLE_4 = {"best": (37.08, 31.70, 20), "worst": (59.67, 64.54, 40)}
# Section 7, Table 3 and Appendix A: the labels for which the paper gives a's recall minus b's
RECALL_GAINS = {"sv": 5.9, "aa": 4.1, "b": 1.6, "sd": -2.0, "t1": 20.0}

TRAINING_CONVERSATIONS = 1003
CONVERSATIONS = 1134  # with 112 for validation and 19 for test
FIGURE_4_LABELS = charts.FIGURE_4_LABELS


def lead(first: str, second: str) -> float:
    """One row of Table 2 minus another, in points, or NaN if it lacks one. "b, c" is those rows' mean."""
    return _accuracy(first) - _accuracy(second)


def _accuracy(rows: str) -> float:
    names = rows.removesuffix(" (crossed)").split(", ")
    return float(np.mean([TABLE_2[name][1] if name in TABLE_2 else np.nan for name in names]))
