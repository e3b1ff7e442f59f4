"""Teaching the kinds to a network that stays as it is, by distillation from `open`."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from minicrf.app.tagging.components import Kinds
from minicrf.model.model import Model
from minicrf.rebuild.kinds import heads, talk
from minicrf.util.arrays import Array, bounds_of

SIZES = {
    "written": None,
    "ami-pairs": 40_000,
    "persuasion": None,
    "circa": 16_000,
    "sgd": 10_000,
    "multidogo": 5000,
    "nlupp": None,
    "hwu64": 4000,
    "swda": 60_000,
    "dailydialog": 25_000,  # with no labels but the teacher's
}
VALID = {"written": None, "ami-pairs": 6000, "persuasion": None, "circa": 400, "sgd": 600, "nlupp": None}
IDIOMS = 12  # times over. A frozen LSTM is misled by the "no" of "No problem" unless it meets many such
TEACHERS_SHARE = 0.5  # of a target, where there is a label too


def training_pieces() -> list[talk.Piece]:
    """The talk to teach on. The written talk comes three times, in different disguises."""
    rng = np.random.default_rng(1)
    drawn = talk.drawn(SIZES, "train", rng) + talk.drawn({"written": None}, "train", rng)
    pieces = [talk.disguised(piece, rng) for piece in drawn]
    longer = [talk.run_together(piece, rng) for piece in talk.drawn({"written": None}, "train", rng)]
    idioms = [piece for _ in range(IDIOMS) for piece in talk.drawn({"idioms": None}, "train", rng)]
    return pieces + [talk.disguised(piece, rng) for piece in longer + idioms]


def validation_pieces() -> list[talk.Piece]:
    """The talk to calibrate on. All of it allows commercial use."""
    rng = np.random.default_rng(2)
    return [talk.disguised(piece, rng) for piece in talk.drawn(VALID, "valid", rng)]


def targets_of(teacher: Model, its_kinds: Kinds, pieces: Sequence[talk.Piece]) -> list[Array]:
    """For each piece, (T, 9): the teacher's probabilities, mixed with the labels where there are any."""
    examples = heads.examples_of(teacher, pieces)
    p = expit(heads.logits_of(its_kinds.weights, examples))
    labels = np.concatenate([example.targets for example in examples])
    mixed = np.where(np.isnan(labels), p, TEACHERS_SHARE * p + (1 - TEACHERS_SHARE) * labels)
    return np.split(mixed, bounds_of(np.array(list(map(len, pieces))))[1:-1])


def taught(student: Model, pieces: Sequence[talk.Piece], targets: Sequence[Array]) -> Kinds:
    """The student's component, fitted to the targets and then calibrated."""
    examples = heads.examples_of(student, pieces)
    weights = heads.fit(student, [e._replace(targets=t) for e, t in zip(examples, targets, strict=True)])
    return heads.calibrated(weights, heads.examples_of(student, validation_pieces()))
