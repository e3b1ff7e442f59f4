"""`minicrf.load`: from model files to a tagger."""

import logging
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, overload

from minicrf import backends
from minicrf.arrays import Indices
from minicrf.conversation import Tagged
from minicrf.errors import ArgumentError
from minicrf.model.batch import Batch
from minicrf.model.stream import Stream
from minicrf.model.tagger import Prediction, Speech, Tagger
from minicrf.schemes import Scheme
from minicrf.storage import built_in
from minicrf.storage.foresights import beside, load_foresight
from minicrf.storage.models import load_model
from minicrf.workflows import frames

Place = str | os.PathLike[str]

# Starting a GPU takes seconds, so "auto" looks for one only once the CPU has worked for about as long.
TOKENS_BEFORE_GPU = 500_000


class LoadedTagger(Tagger):
    """The tagger that users get. It takes DataFrames, and can move to a GPU part of the way through."""

    tokens_before_gpu = math.inf
    _built_in_files: Sequence[Path | None] = ()  # for each model, since only those have a foresight

    @overload
    def tag(self, conversation: Speech, *, keep_labels: bool = False) -> list[Tagged]: ...

    @overload
    def tag(self, conversation: Any, *, keep_labels: bool = False, **columns: Any) -> Any: ...

    def tag(self, conversation: Any, *, keep_labels: bool = False, **columns: Any) -> Any:
        """A `Tagged` for each utterance; or, for a DataFrame, a copy with five more columns.

        A frame's columns are found as a file's are, or named by `text_column` and the like.
        """
        if frames.is_frame(conversation):
            return frames.tag_frame(self, conversation, keep_labels=keep_labels, **columns)
        return super().tag(conversation, keep_labels=keep_labels, **columns)

    def stream(self, id: str | None = None) -> Stream:
        """A conversation that is still going on. Its `add` takes an utterance, and gives its act at once."""
        for at, file in enumerate(self._built_in_files):
            if file and not self._foresights[at]:
                self._foresights[at] = load_foresight(beside(file), self.models[at])
        return super().stream(id)

    def _predict(self, batches: list[Batch], roles: Indices) -> Iterable[Prediction]:
        self.tokens_before_gpu -= sum(len(batch.tokens) for batch in batches)
        if self.tokens_before_gpu < 0:
            self.tokens_before_gpu = math.inf
            if (found := backends.choose("auto")) is not backends.named("cpu"):
                self._use(found)
        return super()._predict(batches, roles)


def load(
    path: Place | None = None,
    *more: Place,
    device: str | None = None,
    pretrained: Place | None = None,
    precision: str = "auto",
    codebook: Place | None = None,
) -> LoadedTagger:
    """A built-in model ("bundled", which is the default, "transformer" or "open"), or the one in a file.

    Several make an ensemble, which averages their scores. A `Path` is always a file.
    `device` is "cpu" (the default), "cuda", or "auto", which moves to a GPU once there is enough work.
    A built-in Transformer gets its words from the Hub on first use, or from the folder `pretrained`.
    `precision` is "float32", "int8", or "auto" for int8 with built-in models only.
    `codebook` is a table of codes, or a DataFrame, that the model's labels are merged into.
    """
    if precision == "int8" and device == "cuda":
        raise ArgumentError('`precision="int8"` runs only on the CPU. Leave out `device="cuda"`.')
    paths, folder = [path, *more], Path(pretrained) if pretrained else None
    built_in_files = [
        built_in.path_of(each) if each is None or each in built_in.NAMES else None for each in paths
    ]
    cpu = backends.for_tagging(precision, all(built_in_files))
    codes = None if codebook is None else codebook_of(codebook)
    models = [load_model(built_in.path_of(each), folder) for each in paths]
    name = " + ".join(map(built_in.name_of, paths))
    tagger = LoadedTagger(
        models, name, cpu if device in (None, "cpu", "auto") else backends.choose(device), codes
    )
    tagger._built_in_files = built_in_files
    if device == "auto" and precision != "int8":
        logging.getLogger("minicrf").info("Using the CPU. Only a large job looks for a GPU.")
        tagger.tokens_before_gpu = TOKENS_BEFORE_GPU
    return tagger


def codebook_of(source: Any) -> Scheme:
    """The codebook in a file or a DataFrame."""
    from minicrf.transcripts import codebooks

    if isinstance(source, Scheme):
        return source
    if frames.is_frame(source):
        return codebooks.from_rows(frames.as_rows(source), "the codebook")
    return codebooks.read(Path(source))


def tagger_of(models: Tagger | Place | Sequence[Place], device: str | None = None, **options: Any) -> Tagger:
    """The tagger itself, or one loaded from a path or paths. With no path, it has the bundled model.

    The `options` are those of `load`. One that is None is left out.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if options.get("precision") == "auto":
        del options["precision"]
    if not isinstance(models, Tagger):
        paths = [models] if isinstance(models, str | os.PathLike) else models
        return load(*paths, device=device, **options)
    if options:
        raise ArgumentError(
            f"`models` is loaded already. Give `{next(iter(options))}` to `minicrf.load` instead."
        )
    return models
