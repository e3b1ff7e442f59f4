"""`minicrf.load`: from model files to a tagger."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from minicrf import backends
from minicrf.app.tagging.components import BESIDE
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.transcripts import codebooks
from minicrf.storage import built_in
from minicrf.util.errors import ArgumentError, MinicrfError, ModelError
from minicrf.util.files import StrPath

log = logging.getLogger("minicrf")

Models = Tagger | StrPath | Sequence[StrPath]  # several are an ensemble, and none is the bundled model

# Starting a GPU takes seconds, so "auto" looks for one only once the CPU has worked for about as long.
TOKENS_BEFORE_GPU = 500_000


def load(
    path: StrPath | None = None,
    *more: StrPath,
    device: str | None = None,
    pretrained: StrPath | None = None,
    precision: str = "auto",
    codebook: StrPath | None = None,
) -> Tagger:
    """A built-in model ("bundled", which is the default, "transformer" or "open"), or the one in a file.

    Several make an ensemble, which averages their scores. A `Path` is always a file.
    `device` is "cpu" (the default), "cuda", or "auto", which moves to a GPU once there is enough work.
    A built-in Transformer gets its words from the Hub on first use, or from the folder `pretrained`.
    `precision` is "float32", "int8", or "auto" for int8 with built-in models only.
    `codebook` is a table of codes, or a DataFrame, that the model's labels are merged into.
    """
    if precision == "int8" and device == "cuda":
        raise ArgumentError('`precision="int8"` runs only on the CPU. Leave out `device="cuda"`.')
    names = [path, *more]
    cpu = backends.for_tagging(precision, all(map(_is_built_in, names)))
    codes = None if codebook is None else codebooks.of(codebook)
    pipelines = [pipeline_of(name, Path(pretrained) if pretrained else None) for name in names]
    backend = cpu if device in (None, "cpu", "auto") else backends.choose(device)
    if may_move := device == "auto" and precision != "int8":
        log.info("Using the CPU. Only a large job looks for a GPU.")
    name = " + ".join(map(built_in.name_of, names))
    return Tagger(pipelines, name, backend, codes, TOKENS_BEFORE_GPU if may_move else math.inf)


def _is_built_in(name: StrPath | None) -> bool:
    return name is None or name in built_in.NAMES


def pipeline_of(name: StrPath | None, pretrained: Path | None = None, fetch: bool = True) -> Pipeline:
    """The pipeline in a model's file, or a built-in model with the components that are kept beside it."""
    path = built_in.path_of(name)
    pipeline = Pipeline.load(path, pretrained, fetch)
    if not _is_built_in(name):
        return pipeline
    files = {kind: built_in.file_beside(path, ending) for ending, kind in BESIDE.items()}
    return pipeline.adding(*(kind.load(file, pipeline.model) for kind, file in files.items()))


@dataclass(frozen=True)
class ModelChoice:
    """The tagger that a user asked for, with the arguments of `load`. It is loaded only when it is needed.

    So a mistyped file name is reported at once, and a table that has its acts already needs no model.
    """

    models: Models = ()
    device: str | None = None
    precision: str = "auto"
    codebook: Any = None
    pretrained: StrPath | None = None

    @property
    def paths(self) -> Sequence[StrPath]:
        """The models' names or files. A `Tagger` that is loaded already has none."""
        if isinstance(self.models, Tagger):
            return []
        return [self.models] if isinstance(self.models, str | os.PathLike) else self.models

    @cached_property
    def tagger(self) -> Tagger:
        """The tagger. A fault in loading it is a `ModelError`."""
        given = {
            field.name: value
            for field in fields(self)[2:]
            if (value := getattr(self, field.name)) is not None
            and not (isinstance(value, str) and value == "auto")
        }
        if isinstance(self.models, Tagger):
            if given:
                raise ArgumentError(
                    f"`models` is loaded already. Give `{next(iter(given))}` to `minicrf.load` instead."
                )
            return self.models
        try:
            return load(*self.paths, device=self.device, **given)
        except ArgumentError:
            raise
        except MinicrfError as error:
            raise ModelError(*error.args) from error

    def pipelines_without_download(self) -> list[Pipeline]:
        """The pipelines, for a caller that will not tag: any words that come from the Hub are missing."""
        if isinstance(self.models, Tagger):
            return self.models.pipelines
        return [pipeline_of(path, fetch=False) for path in self.paths or ["bundled"]]
