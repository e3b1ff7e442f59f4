"""`minicrf.train`: from a corpus, files or conversations to a tagger."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from minicrf import backends
from minicrf.app.codebooks import own_labels, plan
from minicrf.app.codebooks.features import examples_of
from minicrf.app.tagging.reading import read_transcripts
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.training.corpora import train_on_corpus, train_on_mixture
from minicrf.app.training.trainer import Trainer
from minicrf.app.transcripts import codebooks, folders, frames
from minicrf.app.transcripts.own_outputs import is_sample
from minicrf.app.transcripts.table import SPLITTERS, Options
from minicrf.conversation import Conversation, Utterance, as_label
from minicrf.corpora import CORPORA
from minicrf.schemes import Scheme
from minicrf.training import recipes
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath, paths_among

log = logging.getLogger("minicrf")

Labelled = Iterable[Utterance | tuple[str | None, str, Any]]  # a Conversation is one such
_USUAL = {"label_column": "label", "method": "auto", "splitter": "auto", "roles": True}


def train(
    data: StrPath | Iterable[StrPath] | Iterable[Labelled] = (),
    output: StrPath | None = None,
    *,
    label_column: str | int = "label",
    start_from: StrPath | None = None,
    recipe: str | None = None,
    codebook: StrPath | None = None,
    method: str = "auto",
    roles: bool = True,
    splitter: str = "auto",
    folds: int | None = None,
    seed: int = 0,
    max_epochs: int | None = None,
    resume: bool = False,
    force: bool = False,
    device: str | None = None,
    precision: str = "auto",
    variant: str | None = None,
    encoder: str | None = None,
    pretrained: StrPath | None = None,
    matrices: int | None = None,
    order: int | None = None,
    batch_size: int | None = None,
    limit: int | None = None,
    archive: StrPath | None = None,
    backend: str = "cpu",
    verbose: bool = False,
    **read_options: Any,
) -> Tagger:
    """Train a tagger, as `minicrf train` does, and save it in `output` if that is given.

    `data` is a corpus's name, a file, a folder or a DataFrame, or a list of one kind. Or it is a list of
    conversations, each of `Utterance`s or (speaker, text, label) triples. One with no label is context.
    With no label at all, or no `data`, it learns from the examples in the `codebook`.
    `start_from` is a model's file, or a built-in model's name. `pretrained` is a BERT's folder, or its name
    on the Hub. `codebook` is a table of codes, or a DataFrame. `archive` is where the corpus is, and
    `read_options` are those of `minicrf.read`. The rest are the command's flags. The scores are in the
    result's `training`.
    """
    for name, value in {"max_epochs": max_epochs, "batch_size": batch_size, "limit": limit}.items():
        if value is not None and value < 1:
            raise MinicrfError(f"`{name}` is {value}, but must be at least 1.")
    if backend not in ("cpu", "reference"):
        raise MinicrfError(
            f'`backend` is {backend!r}, but must be "cpu" or "reference". For a GPU, use `device`.'
        )
    for name, choice, values in (
        ("method", method, plan.METHODS),
        ("splitter", splitter, SPLITTERS),
        ("precision", precision, backends.TRAINING_PRECISIONS),
    ):
        if choice not in values:
            raise ArgumentError(f"`{name}` is {choice!r}, but must be one of {', '.join(values)}.")
    if pretrained and encoder not in (None, "transformer"):
        raise ArgumentError(f'`pretrained` is for a Transformer. Leave out `encoder="{encoder}"`.')
    encoder = "transformer" if pretrained and start_from is None else encoder
    options = Options(label_column=label_column, **read_options)
    is_one = isinstance(data, str | os.PathLike | Conversation) or frames.is_frame(data)
    items: list[Any] = [data] if is_one else list(cast(Iterable[Any], data))
    if items and all(map(frames.is_frame, items)):
        columns = {"label_column": label_column} | read_options
        items = [each for frame in items for each in frames.labelled_conversations(frame, **columns)]
    corpora = list(dict.fromkeys(item for item in items if isinstance(item, str) and item in CORPORA))
    if corpora and not all(item in corpora for item in items):
        raise ArgumentError(f"Give either corpora or files. A folder of that name is ./{corpora[0]}.")
    corpus = " + ".join(corpora)
    trainer = Trainer(
        recipe=recipe or recipes.USUAL.get(corpus, "best"),
        config={
            "variant": variant,
            "encoder": encoder,
            "matrices": matrices,
            "order": order,
            "pretrained": pretrained,
        },
        settings={"seed": seed, "max_epochs": max_epochs, "batch_size": batch_size},
        start_from=start_from,
        output=None if output is None else Path(output),
        resume=resume,
        force=force,
        backend=backends.choose(device, reference=backend == "reference"),
        verbose=verbose,
    )
    if recipe is None and trainer.recipe == "paper" and trainer.has_transformer:
        trainer = replace(trainer, recipe="best")  # the paper has no recipe for a Transformer
    if trainer.backend is backends.named("cpu") and (precision != "auto" or trainer.recipe != "paper"):
        trainer = replace(trainer, steps_backend=backends.for_training(precision))
    if corpus:
        for_files = {
            "folds": folds,
            "codebook": codebook,
            "method": method,
            "splitter": splitter,
            "roles": roles,
        }
        for name, given in (read_options | for_files | {"label_column": label_column}).items():
            if given is not None and given != _USUAL.get(name):
                raise ArgumentError(f"`{name}` is for files, not for {corpus}.")
        if len(corpora) == 1:
            pipeline = train_on_corpus(trainer, corpus, None if archive is None else Path(archive), limit)
        elif archive is None:
            pipeline = train_on_mixture(trainer, corpora, limit)
        else:
            raise ArgumentError(
                "`archive` is for one corpus. For several, name their folder in MINICRF_DATA."
            )
    elif archive is not None:
        raise ArgumentError(f"`archive` is for {' or '.join(CORPORA)}, not for files.")
    else:
        codes = None if codebook is None else codebooks.of(codebook)
        choices = plan.Choices(folds=folds, method=method, codebook=codes, roles=roles, splitter=splitter)
        conversations = _gather(trainer, items, options, paths_among(codebook), codes)[:limit]
        pipeline = own_labels.train(trainer, conversations, choices)
    return Tagger([pipeline], "a new model" if output is None else str(output), trainer.backend)


def _gather(
    trainer: Trainer, items: Sequence[Any], options: Options, others: list[Path], codebook: Scheme | None
) -> list[Conversation]:
    """The user's conversations. The items are all paths, or all conversations."""
    if not (items and all(isinstance(item, str | os.PathLike) for item in items)):
        trainer.check_outputs(others)
        return [_conversation(number, item) for number, item in enumerate(items, 1)]
    files = folders.expand(map(Path, items), without=others)
    trainer.check_outputs([*files, *others])
    # Beside a codebook's examples, a file with no labels is of use too: it shows which words are rare.
    options = replace(options, needs_labels=options.label_column != "label" or not any(examples_of(codebook)))
    conversations = []
    for transcript in read_transcripts(files, options):
        if not is_sample(transcript.table):
            conversations += transcript.conversations
        elif len(files) > 1:
            log.info("Passed over %s, a sample from `minicrf check`.", transcript.name)
        else:
            raise MinicrfError(
                f"{transcript.name} is a sample from `minicrf check`, which is for testing a model's tags.\n"
                "To label rows for training, write a page with `minicrf tag FILES -o label.html`."
            )
    return conversations


def _conversation(number: int, items: Any) -> Conversation:
    utterances = []
    for item in items:
        if isinstance(item, Utterance):
            utterances.append(replace(item, label=as_label(item.label)))
        elif isinstance(item, tuple | list) and len(item) == 3:
            speaker, text, label = item
            utterances.append(Utterance(as_label(speaker), as_label(text) or "", label=as_label(label)))
        else:
            raise TypeError(
                'Expected a list of conversations, each of triples such as ("A", "Hello.", "greeting"), '
                f"but conversation {number} holds {item!r:.60}."
            )
    return Conversation(items.id if isinstance(items, Conversation) else str(number), utterances)
