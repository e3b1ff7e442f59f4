"""The list of runs that reproduce the paper, and how one run is trained and scored."""

import hashlib
import json
import logging
import platform
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minicrf.conversation import Conversation
from minicrf.corpora import swda
from minicrf.evaluation.intervals import count_right
from minicrf.model import decoding, network
from minicrf.model.batch import Batch
from minicrf.model.config import ENCODERS, VARIANTS, Config
from minicrf.model.network import Model
from minicrf.model.parameters import initialise
from minicrf.storage import runs
from minicrf.storage.checkpoints import load_checkpoint, save_checkpoint
from minicrf.storage.runs import Run
from minicrf.text import TOKENISER_VERSION
from minicrf.training import loop, vectors
from minicrf.training.state import Data, Settings, State, start
from minicrf.util.errors import MinicrfError
from minicrf.util.files import cache_folder
from minicrf.util.messages import listed
from minicrf.version import __version__

log = logging.getLogger("minicrf")

ENSEMBLED = ("a", "b")  # the variants whose test emissions are stored, for section 7's ensemble
USUAL_EPOCHS = 10  # the best epoch is about the fifth, and early stopping waits five more


class PlannedRun(NamedTuple):
    variant: str
    encoder: str
    seed: int

    @property
    def name(self) -> str:
        return runs.name_of(*self, self.fold)

    @property
    def fold(self) -> int | None:
        """The fold to test on, or None for the paper's test split."""
        return None


def plan(
    variants: Sequence[str] = (), encoders: Sequence[str] = (), seeds: int | None = None
) -> list[PlannedRun]:
    """The runs to do, ordered by seed, so that an unfinished experiment is still balanced.

    The default is all of Table 2, and variant a with each of the paper's other encoders.
    """
    for name, given, known in ("variants", variants, VARIANTS), ("encoders", encoders, ENCODERS):
        if not set(given) <= set(known):
            raise MinicrfError(f"`{name}` has {listed(given)}, but the choices are {', '.join(known)}.")
    found = []
    for encoder in encoders or (["lstm"] if variants else ENCODERS):
        for variant in variants or (VARIANTS if encoder == "lstm" else ["a"]):
            count = seeds or _usual_seeds(variant, encoder)
            found += [PlannedRun(variant, encoder, seed) for seed in range(count)]
    # Within a seed, the main rows (a, b and c) come first, and the other encoders last.
    return sorted(dict.fromkeys(found), key=lambda run: (run.seed, run.encoder != "lstm", len(run.variant)))


def _usual_seeds(variant: str, encoder: str) -> int:
    if encoder != "lstm":
        return 1
    return 10 if variant in ENSEMBLED else 3


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """The data and settings that all runs share. A worker needs nothing else: no corpus, no word2vec."""

    data: Data
    test: Sequence[Conversation]
    label_counts: Sequence[int]
    config: Config
    settings: Settings

    @property
    def parts(self) -> Mapping[str, Sequence[Conversation]]:
        return {"train": self.data.train, "valid": self.data.valid, "test": self.test}

    @property
    def sizes(self) -> dict[str, int]:
        return {f"{part}_conversations": len(conversations) for part, conversations in self.parts.items()}

    @cached_property
    def description(self) -> dict[str, Any]:
        """Everything that decides a run except its variant, encoder and seed. Equal ones may be pooled."""
        return (
            {"data": self.data.name}
            | self.sizes
            | runs.shared_settings(self.config, self.settings)
            | {"tokeniser": TOKENISER_VERSION, "word2vec_epochs": vectors.EPOCHS}
            | {"data_fingerprint": _digest([list(self.data.labels), *map(_contents, self.parts.values())])}
        )

    def split_for(self, planned: PlannedRun) -> "Experiment":
        """The conversations that this run trains, validates and tests on. Only folds differ in them."""
        return self

    @cached_property
    def template(self) -> Model:
        """An untrained model, for its vocabulary and word vectors. Once made, it is pickled with the rest."""
        return start(self.data, self.config, self.settings).model

    def start(self, planned: PlannedRun) -> State:
        """The state that `training.state.start` gives for this run, without tokenising the text again."""
        config = replace(self.config, variant=planned.variant, encoder=planned.encoder)
        rng = np.random.default_rng([planned.seed, 0])
        embeddings = self.template.embeddings.copy()
        embeddings[0] = rng.uniform(-0.05, 0.05, config.embedding_size)
        parameters = initialise(config, len(self.data.labels), rng)
        model = replace(self.template, config=config, embeddings=embeddings, parameters=parameters)
        return State.begin(model, replace(self.settings, seed=planned.seed))

    def seconds_per_run(self) -> float:
        """An estimate of a run's time on one core of this machine, from a few steps of training."""
        state = self.start(PlannedRun("a", "lstm", 0))
        sample = loop.encode(self.data.train[:: max(1, len(self.data.train) // 20)], state.model)
        list(loop.steps(state, sample[:1], "cpu"))  # compiles the kernels, which then serve local workers too
        began = time.perf_counter()
        list(loop.steps(state, sample, "cpu"))
        per_conversation = (time.perf_counter() - began) / len(sample)
        per_epoch = per_conversation * (len(self.data.train) + len(self.data.valid) / 3)
        return per_epoch * min(USUAL_EPOCHS, self.settings.max_epochs)


def on_swda(data: Path | None, limit: int | None, max_epochs: int | None) -> Experiment:
    """The paper's experiment. `limit` shortens the training and validation splits, for a trial."""
    splits = swda.load(data)
    counts = Counter(u.label for conversations in splits.values() for c in conversations for u in c)
    return Experiment(
        data=Data(
            name="swda", labels=swda.LABELS, train=splits["train"][:limit], valid=splits["valid"][:limit]
        ),
        test=splits["test"],
        label_counts=[counts[label] for label in swda.LABELS],
        config=Config(),
        settings=Settings(max_epochs=max_epochs) if max_epochs else Settings(),
    )


def train(planned: PlannedRun, experiment: Experiment) -> Run:
    """Train and score one run. If this machine has a checkpoint of it, training resumes from there."""
    checkpoint = cache_folder() / "runs" / f"{_digest(experiment.description)}-{planned.name}.npz"
    split = experiment.split_for(planned)
    try:
        state = load_checkpoint(checkpoint)
        log.info("%s: resuming after epoch %d.", planned.name, len(state.history))
    except MinicrfError:
        state = split.start(planned)
    for epoch in loop.fit(state, split.data):
        with suppress(OSError, MinicrfError):  # with nowhere to write, the run merely cannot be resumed
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            save_checkpoint(state, checkpoint)
        scores = f"validation accuracy {epoch.accuracy:.2%}, {epoch.seconds:.0f} s"
        log.info("%s: epoch %d, %s", planned.name, len(state.history), scores)
    run = _results(planned, split, state, experiment.description)
    with suppress(OSError):
        checkpoint.unlink()
    return run


def _results(planned: PlannedRun, split: Experiment, state: State, settings: dict[str, Any]) -> Run:
    model = state.best_model()
    batches = list(decoding.joined(loop.encode(split.test, model)))  # a whole fold would take much memory
    emissions = np.concatenate([network.emissions(model.parameters, model, each, "cpu") for each in batches])
    test, transitions = Batch.join(batches), decoding.transitions_of([model], "cpu")
    examples = loop.encode(split.data.valid, model)
    valid = Batch.join(examples)
    return Run(
        variant=planned.variant,
        encoder=planned.encoder,
        seed=planned.seed,
        settings=settings,
        made_with={"minicrf": __version__, "machine": f"{platform.system()} {platform.machine()}"}
        | {name: version(name) for name in ("numpy", "numba")}
        | vectors.made_with(),
        history=state.history,
        labels=model.labels,
        label_counts=np.array(split.label_counts),
        gold=test.labels,
        predicted=decoding.best_labels(emissions, transitions, test, "cpu"),
        lengths=test.lengths,
        changes=test.changes[1:],
        transitions=network.transitions(model.parameters, model)[:2],
        emissions=runs.shrink(emissions)
        if planned.variant in ENSEMBLED and planned.encoder == "lstm"
        else None,
        valid_right=count_right(valid.labels, loop.predict([model], examples), valid.lengths),
        valid_lengths=valid.lengths,
        fold=planned.fold,
        by_marginals=None
        if planned.fold is None
        else decoding.best_labels(emissions, transitions, test, "cpu", "marginals"),
    )


def _contents(conversations: Iterable[Conversation]) -> list[str]:
    return [_digest([(u.speaker, u.text, u.label) for u in c]) for c in conversations]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
