"""`minicrf.read`: a transcript's conversations, in the units that a model expects."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from minicrf.conversation import Conversation, Words
from minicrf.errors import MinicrfError, ModelError
from minicrf.storage.built_in import Place
from minicrf.transcripts import folders, reading
from minicrf.transcripts.table import Options

if TYPE_CHECKING:
    from minicrf.model.model import Model
    from minicrf.model.splitter import Splitter
    from minicrf.model.tagger import Tagger


def read(
    path: Place,
    *,
    input_format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    text_column: str | int | None = None,
    speaker_column: str | int | None = None,
    conversation_column: str | int | None = None,
    label_column: str | int | None = None,
    role_column: str | int | None = None,
    split: bool | None = None,
    splitter: str = "auto",
    models: "Tagger | Place | Sequence[Place]" = (),
) -> list[Conversation]:
    """The conversations in a transcript, or in every transcript under a folder. "-" is standard input.

    Whatever is left as None is detected, and logged to the "minicrf" logger. Columns and sheets are
    given by name, or by number from 1. `label_column` fills each utterance's `label`, and keeps rows whole.
    `split=True` cuts even a table's rows, and `split=False` keeps turns and cues whole. The `splitter` is
    "sentences", "model", or "auto" for the model only where there is no punctuation. Which model that is
    follows from `models`, which will tag the result. A damaged or ambiguous file raises `MinicrfError`.
    """
    options = Options(
        input_format=input_format,
        encoding=encoding,
        sheet=sheet,
        text_column=text_column,
        speaker_column=speaker_column,
        conversation_column=conversation_column,
        label_column=label_column,
        role_column=role_column,
        split=split,
        splitter=splitter,
    )
    transcripts = reading.read_each(
        folders.expand([Path(path)]), options, ModelsCutter(lambda: _records(models))
    )
    return [conversation for transcript in transcripts for conversation in transcript.conversations]


def _records(models: "Tagger | Place | Sequence[Place]") -> Sequence["Model"]:
    """The models, without what they would download."""
    if not isinstance(models, str | os.PathLike | Sequence):
        return models.models
    if not models:
        return []
    from minicrf.storage.built_in import path_of
    from minicrf.storage.models import load_model

    paths = [models] if isinstance(models, str | os.PathLike) else models
    return [load_model(path_of(path), fetch=False) for path in paths]


class ModelsCutter:
    """The `Cutter` for some models, or for the bundled one if there are none. It loads them only if asked."""

    def __init__(self, load: Callable[[], Sequence["Model"]]) -> None:
        self._load = load

    @cached_property
    def models(self) -> Sequence["Model"]:
        try:
            return self._load()
        except MinicrfError as error:
            raise ModelError(*error.args) from error

    @cached_property
    def splitter(self) -> "Splitter":
        """A model's own, or else the built-in one that leaves its licence as it is."""
        from minicrf.storage.splitters import built_in_splitter
        from minicrf.workflows.licences import is_open

        own = next((model.splitter for model in self.models if model.splitter), None)
        return own or built_in_splitter(is_open=bool(self.models) and all(map(is_open, self.models)))

    def wants_whole_turns(self) -> bool:
        records = [model.training for model in self.models[:1]]
        return any(record.get("whole_turns", record.get("data") == "dailydialog") for record in records)

    def knows(self, typed: Sequence[str]) -> bool:
        return self.splitter.knows(typed)

    def ends(self, words: Words) -> list[int]:
        from minicrf import backends

        is_built_in = not any(model.splitter for model in self.models)
        return self.splitter.ends(words, backends.for_tagging("auto", is_built_in))
