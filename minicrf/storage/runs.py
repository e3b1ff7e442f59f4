"""A finished training run as one small file, from which every table and figure can be drawn again.

>>> from minicrf.storage.runs import load_runs
>>> accuracies = [run.accuracy for run in load_runs() if (run.variant, run.encoder) == ("a", "lstm")]

`docs/reproduction.md` describes the format.
"""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from minicrf.model.config import ENCODERS, VARIANTS, Config
from minicrf.storage import archives
from minicrf.training.state import Epoch, Settings
from minicrf.util.arrays import Array, Indices
from minicrf.util.errors import MinicrfError

__all__ = ["Run", "load_runs"]

FORMAT = 2  # format 1 is the same, without the fields of a fold
BUNDLED = Path(__file__).with_name("results")
OWN_SETTINGS = ("variant", "encoder", "seed")  # all others are the same for every run in a folder
_OTHER_LABELS = ("by_marginals", "ensemble", "ensemble_by_marginals")  # stored XOR `predicted`, so mostly 0


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """One model's results on T test utterances in B conversations, with K labels. It holds no text."""

    variant: str
    encoder: str
    seed: int
    settings: dict[str, Any]  # all else that decides the run
    made_with: dict[str, str]  # versions and hardware, which may differ between runs
    history: list[Epoch]
    labels: list[str]
    label_counts: Indices  # (K,) in the whole corpus
    gold: Indices  # (T,) the true labels, as places in `labels`
    predicted: Indices  # (T,)
    lengths: Indices  # (B,)
    changes: Indices  # (T - 1,) as `minicrf.crf` takes them
    transitions: Array  # (2, K, K) for the same speaker and a changed one, [change, previous, next]
    emissions: Array | None  # (T, K) for the ensemble's two members only, from `shrink`
    valid_right: Indices  # in each validation conversation, the labels that are right
    valid_lengths: Indices
    # Only in a run of the cross-validation, whose emissions are too many to keep:
    fold: int | None = None  # the one that it was tested on
    by_marginals: Indices | None = None  # (T,) as `predicted`, which is by Viterbi
    ensemble: Indices | None = None  # (T,) of a and b. It replaces their emissions once both are done
    ensemble_by_marginals: Indices | None = None

    @property
    def name(self) -> str:
        return name_of(self.variant, self.encoder, self.seed, self.fold)

    @property
    def accuracy(self) -> float:
        """On the test split, from 0 to 1."""
        return float(np.mean(self.gold == self.predicted))


def name_of(variant: str, encoder: str, seed: int, fold: int | None = None) -> str:
    return f"{variant}-{encoder}-" + (f"seed{seed}" if fold is None else f"fold{fold}")


def shrink(emissions: Array) -> Array:
    """Emissions in a form that compresses well, and almost always decodes to the same labels.

    Adding a number to all of an utterance's scores changes no path's rank, so the best is made 0.
    Scores more than 8 below it hardly ever matter, and are rounded to whole numbers.
    """
    relative = emissions - emissions.max(axis=1, keepdims=True)
    return np.where(relative < -8, np.rint(relative), relative).clip(min=-1000).astype(np.float16)


def save_run(run: Run, folder: Path) -> None:
    """Write the run under its own name, so that a folder can never hold it twice."""
    items = {field.name: getattr(run, field.name) for field in fields(run)}
    arrays = {name: value for name, value in items.items() if isinstance(value, np.ndarray)}
    header = {name: value for name, value in items.items() if name not in arrays and value is not None}
    header["history"] = [{"loss": e.loss, "accuracy": e.accuracy, "seconds": e.seconds} for e in run.history]
    arrays |= {name: arrays[name] ^ run.predicted for name in _OTHER_LABELS if name in arrays}
    for name, array in arrays.items():
        if array.dtype.kind == "i":
            arrays[name] = array.astype(np.min_scalar_type(array.max(initial=0)))
    archives.write(folder / f"{run.name}.npz", "run", FORMAT, header, arrays, compress=True)


def load_run(path: Path) -> Run:
    """Read one run, or say what is wrong with its file."""
    with archives.read(path, "run", FORMAT) as (header, arrays):
        config = Config(variant=header["variant"], encoder=header["encoder"])
        labels = [str(label) for label in header["labels"]]
        lengths = _whole(arrays, "lengths", least=1)
        valid_lengths = _whole(arrays, "valid_lengths", least=1)
        T, K = int(lengths.sum()), len(labels)
        if not (T and len(valid_lengths) and header["history"]):
            raise ValueError("it holds no results")
        predicted, is_fold = _whole(arrays, "predicted", T, below=K), "fold" in header

        def other_labels(name: str) -> Indices:
            return _whole({name: _whole(arrays, name, T) ^ predicted}, name, below=K)

        return Run(
            variant=config.variant,
            encoder=config.encoder,
            seed=int(header["seed"]),
            settings=dict(header["settings"]),
            made_with=dict(header["made_with"]),
            history=[Epoch(**epoch) for epoch in header["history"]],
            labels=labels,
            label_counts=_whole(arrays, "label_counts", K),
            gold=_whole(arrays, "gold", T, below=K),
            predicted=predicted,
            lengths=lengths,
            changes=_whole(arrays, "changes", T - 1, below=2),
            transitions=_real(arrays, "transitions", (2, K, K)),
            emissions=_real(arrays, "emissions", (T, K)) if "emissions" in arrays else None,
            valid_right=_whole(arrays, "valid_right", len(valid_lengths)),
            valid_lengths=valid_lengths,
            fold=int(header["fold"]) if is_fold else None,
            by_marginals=other_labels("by_marginals") if is_fold else None,
            ensemble=other_labels("ensemble") if "ensemble" in arrays else None,
            ensemble_by_marginals=other_labels("ensemble_by_marginals") if "ensemble" in arrays else None,
        )


def load_runs(folder: str | os.PathLike[str] | None = None, *, folds: bool = False) -> list[Run]:
    """The runs that ship with minicrf, or those that `minicrf reproduce` left in `folder`.

    They are the runs on the paper's split or, with `folds`, those of the cross-validation. They come in the
    order of Table 2, then by seed. A folder of runs that do not belong together is refused.
    """
    place = BUNDLED if folder is None else Path(folder)
    if folder is not None and not place.is_dir():
        raise MinicrfError(f"There is no folder {place}. Check its name.")
    runs: list[Run] = []
    for path in sorted(place.glob("[!.]*.npz")):
        if ("-fold" in path.stem) != folds:
            continue
        run = load_run(path)
        if path.stem != run.name:
            raise MinicrfError(f"{path} holds the run {run.name}. Remove it, or name it {run.name}.npz.")
        if runs and (difference := differing(run.settings, runs[0].settings)):
            raise MinicrfError(
                f"{path} was made with {difference} as {runs[0].name} was. Move one to another folder."
            )
        runs.append(run)
    return sorted(runs, key=lambda r: (ENCODERS.index(r.encoder), list(VARIANTS).index(r.variant), r.seed))


def shared_settings(config: Config, settings: Settings) -> dict[str, Any]:
    """The network's and the training's settings, but for those that tell runs apart."""
    return {
        name: value for name, value in (asdict(config) | asdict(settings)).items() if name not in OWN_SETTINGS
    }


def default_settings() -> dict[str, Any]:
    """The paper's recipe."""
    return shared_settings(Config(), Settings())


def differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """The first difference between two runs' settings, as "max epochs 2, not 100"."""
    defaults = default_settings()  # a file that is older than a setting had its default
    first, second = defaults | dict(first), defaults | dict(second)
    for name in dict.fromkeys([*first, *second]):
        if first.get(name) != second.get(name):
            return f"{name.replace('_', ' ')} {first.get(name)}, not {second.get(name)}"
    return None


def _whole(
    arrays: dict[str, Array], name: str, size: int | None = None, least: int = 0, below: int = 2**40
) -> Indices:
    array = arrays[name]
    if array.dtype.kind not in "iu" or array.ndim != 1 or size not in (None, len(array)):
        raise ValueError(f"its {name} have the wrong type or shape")
    array = array.astype(np.int64)
    if not np.all((least <= array) & (array < below)):
        raise ValueError(f"its {name} are out of range")
    return array


def _real(arrays: dict[str, Array], name: str, shape: tuple[int, ...]) -> Array:
    array = arrays[name]
    if array.dtype.kind != "f" or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"its {name} are not finite numbers of shape {shape}")
    return array.astype(np.float32)
