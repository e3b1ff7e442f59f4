"""What a user asked to be trained: the recipe, the changes to it, the starting point and the files."""

import hashlib
import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from minicrf import backends
from minicrf.app.tagging import suitability
from minicrf.app.tagging.components import English, Head, OwnSegmenter, TrainingRows, WholeTurns
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.training import transfer
from minicrf.backends import Backend
from minicrf.conversation import labels_in
from minicrf.model.config import Config
from minicrf.model.model import Model
from minicrf.storage import archives, built_in, checkpoints, migrations
from minicrf.text import sentences
from minicrf.training import loop, pretrained, recipes
from minicrf.training.schedule import shuffled_steps
from minicrf.training.state import Data, Settings, State, start
from minicrf.util.errors import MinicrfError
from minicrf.util.files import StrPath, check_output

log = logging.getLogger("minicrf")

SECONDS_BETWEEN_CHECKPOINTS = 180


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """In `config` and `settings`, a value of None leaves the recipe's own."""

    recipe: str
    config: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    start_from: StrPath | None = None  # a model's file, or a built-in model's name
    output: Path | None = None  # with None, nothing is written
    resume: bool = False
    force: bool = False
    backend: Backend = field(default_factory=backends.choose)
    steps_backend: Backend | None = None  # if the gradient steps are in fewer bits than all else
    verbose: bool = False

    @cached_property
    def base(self) -> Pipeline | None:
        """The model to start from."""
        if self.start_from is None:
            return None
        return Pipeline.load(built_in.path_of(self.start_from), self._word_folder)

    @property
    def base_name(self) -> str:
        if self.start_from in built_in.NAMES:
            return built_in.name_of(self.start_from)
        return Path(self.start_from or "").name

    @property
    def has_transformer(self) -> bool:
        return (self.base.model.config.encoder if self.base else self.config.get("encoder")) == "transformer"

    def is_correction(self, labels: Iterable[str]) -> bool:
        """Whether these labels correct the starting model: they include its own, and it has no head."""
        return bool(self.base and not self.base.get(Head) and set(self.base.model.labels) <= set(labels))

    @property
    def _word_folder(self) -> Path | None:
        """A starting model keeps its encoder, so a `pretrained` folder gives only words that it lacks."""
        given = self.config.get("pretrained")
        source = pretrained.source_of(given) if given and self.start_from is not None else None
        return source if isinstance(source, Path) else None

    @property
    def checkpoint(self) -> Path | None:
        return self.output and self.output.parent / f"{self.output.name.removesuffix('.npz')}.checkpoint.npz"

    def check_outputs(self, inputs: Iterable[Path] = (), what: str = "one of the inputs") -> None:
        """Raise now, before any long work, if a file cannot or must not be written."""
        output, checkpoint = self.output, self.checkpoint
        if self.resume and self.force:
            raise MinicrfError("`resume` goes on with a run, and `force` starts it again. Give one of them.")
        if output is None or checkpoint is None:
            if self.resume:
                raise MinicrfError("Cannot resume with no output. Give the one that the first run had.")
            return
        inputs = list(inputs)
        for path in output, checkpoint:
            check_output(path, inputs, what)
            if self.start_from is not None:
                check_output(path, [built_in.path_of(self.start_from)], "the model to start from")
            if path == output and path.is_file() and path.stat().st_size and not archives.is_ours(path):
                raise MinicrfError(
                    f"{path} exists and is no model, so it is left as it is. Give `output` another name."
                )
            if path.exists() and not (self.resume or self.force):
                go_on = " To go on with a run that was interrupted, use `resume`." * checkpoint.exists()
                raise MinicrfError(
                    f"{path} exists. Use `force` to replace it, or `output` for another name.{go_on}"
                )
        if self.resume and output.exists() and not checkpoint.exists():
            raise MinicrfError(
                f"Cannot resume: there is no {checkpoint}. Use `force` to train {output} again."
            )

    def plan(self, data: Data) -> tuple[Config, Settings]:
        """The recipe, fitted to the starting model if there is one, with the user's changes."""
        config, settings = recipes.recipe(self.recipe, data)
        if self.has_transformer and self.recipe == "best":
            config, settings = recipes.for_transformer(data)
        changes = _given(self.config)
        given = changes.pop("pretrained", None)
        if given and not (self.has_transformer and self._word_folder):
            changes["pretrained"] = str(pretrained.source_of(given))
        config = replace(config, **changes)
        if self.base:
            config, settings = transfer.plan(self.base, data, config, settings)
            config = replace(
                config, **{name: changes[name] for name in ("matrices", "order") if name in changes}
            )
        for name, value in changes.items():
            if (own := getattr(config, name)) != value:
                raise MinicrfError(
                    f"`start_from` keeps its model's {name}, which is {own or 'none'}, not {value}. "
                    f"Leave out `{name}`."
                )
        if self.has_transformer and not self.base:
            config = pretrained.sized(config)
        return config, replace(settings, **_given(self.settings))

    def begin(self, data: Data, config: Config, settings: Settings) -> State:
        """The saved state if the run is being resumed, or else a new one."""
        if self.resume and self.checkpoint and self.checkpoint.exists():
            state = checkpoints.resume(self.checkpoint, data, config, settings)
            if not self._is_origin(state.origin):
                raise MinicrfError(
                    f"{self.checkpoint} is from a run with another `start_from`. "
                    "Repeat its options to resume it."
                )
            if steps := state.progress.steps:
                log.info("Resuming after step %d of epoch %d.", steps, len(state.history) + 1)
            else:
                log.info("Resuming after epoch %d.", len(state.history))
            return state
        if self.resume:
            log.info("There is no %s, so training starts from the beginning.", self.checkpoint)
        if self.base:
            state = transfer.start_from(self.base, data, config, settings)
        else:
            state = start(data, config, settings)
        state.origin = self._origin()
        state.model.training.update(self.record(data))
        return state

    def record(self, data: Data) -> dict[str, Any]:
        """What a model's record says of how it was asked for. It names no file, since it may be shared."""
        base = None
        if self.base:
            base = {"model": self.base_name if self.start_from in built_in.NAMES else "an earlier model"}
            base["data"] = " + ".join(self.base.model.corpora) or "a user's labels"
        return {"recipe": self.recipe, "labelled": labels_in(*data.train), "base": base}

    def pipeline(self, model: Model, data: Data, keeps_top: bool = True) -> Pipeline:
        """A trained model, with the components that follow from its data and from its starting model.

        Most of the starting model's components suit only its own last layer, so they need `keeps_top`.
        """
        texts = [u.text for conversation in data.train for u in conversation]
        pipeline = Pipeline(model)
        if base := self.base:
            keeps_top = keeps_top and model.labels == base.model.labels and not base.get(Head)
            inherited = [each for each in base.components if not isinstance(each, WholeTurns | English)]
            pipeline = pipeline.adding(*(inherited if keeps_top else [base.get(OwnSegmenter)]))
        if sentences.are_turns(texts[:: len(texts) // 2000 + 1]):
            pipeline = pipeline.adding(WholeTurns())
        if not data.is_private:  # every corpus is English
            return pipeline.adding(English())
        if base and base.get(English) and suitability.other_language(texts, base.model.vocabulary)[1] < 0.5:
            pipeline = pipeline.adding(English())
        return pipeline.adding(
            TrainingRows.of([*data.train, *data.valid], base.get(TrainingRows) if base else None)
        )

    def _origin(self) -> str | None:
        """What tells the starting model from others: a hash of its last layer.

        A built-in model is known by its name alone, since a later release may have trained it again.
        """
        if self.base is None or self.start_from in built_in.NAMES:
            return None if self.base is None else self.base_name
        return hashlib.sha256(self.base.model.parameters["emission.W"].tobytes()).hexdigest()[:16]

    def _is_origin(self, origin: str | None) -> bool:
        if origin == migrations.SOME_FILE:
            return self.base is not None and self.start_from not in built_in.NAMES
        return origin == self._origin()

    def run(self, state: State, data: Data, title: str | None = None) -> None:
        """Train, with a line and a save after each epoch; or with neither, under one bar with a `title`."""
        steps, saved_at = steps_in_epoch(data, state.settings), time.monotonic()
        # They follow from the data and the labels, which no epoch changes.
        components = self.pipeline(state.model, data).components if self.output and not title else ()
        with tqdm(
            total=steps * (state.epochs_left if title else 1),
            desc=title or f"Epoch {len(state.history) + 1}",
            initial=state.progress.steps,
            unit="step",
            leave=False,
            disable=None,
        ) as bar:

            def on_step(loss: float) -> None:
                nonlocal saved_at
                bar.update()
                if not title and time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                    self.save_checkpoint(state.downloaded(self.backend))
                    saved_at = time.monotonic()
                if self.verbose:
                    log.info("Step %d: loss %.4f", state.adam.steps, loss)

            for epoch in loop.fit(state, data, self.backend, on_step, steps_backend=self.steps_backend):
                if title:
                    bar.total = bar.n + steps * state.epochs_left
                    continue
                self.save_checkpoint(state)
                self.save(Pipeline(state.best_model(), components))
                saved_at = time.monotonic()
                number, left = len(state.history), state.epochs_left
                line = f"Epoch {number}: loss {epoch.loss:.4f}, validation accuracy {epoch.accuracy:.2%}"
                line += "" if epoch.macro_f1 is None else f", macro-F1 {epoch.macro_f1:.2%}"
                line += f"{' (best)' if state.best_epoch == number else ''}, {epoch.seconds:.1f} s"
                line += f"; at least {tqdm.format_interval(left * epoch.seconds)} to go" if left else ""
                log.info("%s", line)
                bar.set_description(f"Epoch {number + 1}", refresh=False)
                bar.reset()
        if not title:
            minutes = sum(epoch.seconds for epoch in state.history) / 60
            log.info(
                "Kept epoch %d of %d, after %.1f minutes of training.",
                *(state.best_epoch, len(state.history), minutes),
            )

    def save_checkpoint(self, state: State) -> None:
        if self.checkpoint:
            checkpoints.save_checkpoint(state, self.checkpoint)

    def save(self, pipeline: Pipeline) -> None:
        if self.output:
            pipeline.save(self.output)


def steps_in_epoch(data: Data, settings: Settings) -> int:
    """How many steps the first epoch has. With `fewest_utterances`, others may have a few more or fewer."""
    sizes = [len(piece) for piece in loop.pieces(data.train, settings.piece)]
    return len(shuffled_steps(sizes, settings, np.random.default_rng([settings.seed, 1])))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
