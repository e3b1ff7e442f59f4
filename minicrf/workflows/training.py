"""`minicrf.train`: from a corpus, files or conversations to a tagger."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from minicrf import backends
from minicrf.conversation import Conversation, Utterance, as_label
from minicrf.corpora import CORPORA, module_of
from minicrf.corpora.download import locate
from minicrf.errors import ArgumentError, MinicrfError
from minicrf.messages import counted, first_few
from minicrf.model.model import Model
from minicrf.storage.models import load_model
from minicrf.training import loop, recipes
from minicrf.training.state import Data
from minicrf.transcripts import folders, reading
from minicrf.transcripts.table import SPLITTERS, Options
from minicrf.workflows import frames, own_labels
from minicrf.workflows.loading import LoadedTagger, Place, codebook_of
from minicrf.workflows.tagging import files_among
from minicrf.workflows.trainer import Trainer

log = logging.getLogger("minicrf")

Labelled = Iterable[Utterance | tuple[str | None, str, Any]]  # a Conversation is one such
_USUAL = {"label_column": "label", "method": "auto", "splitter": "auto", "roles": True}


def train(
    data: Place | Iterable[Place] | Iterable[Labelled],
    output: Place | None = None,
    *,
    label_column: str | int = "label",
    start_from: Place | None = None,
    recipe: str | None = None,
    codebook: Place | None = None,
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
    pretrained: Place | None = None,
    matrices: int | None = None,
    order: int | None = None,
    batch_size: int | None = None,
    limit: int | None = None,
    archive: Place | None = None,
    backend: str = "cpu",
    verbose: bool = False,
    **read_options: Any,
) -> LoadedTagger:
    """Train a tagger, as `minicrf train` does, and save it in `output` if that is given.

    `data` is a corpus's name, a file, a folder or a DataFrame, or a list of one kind. Or it is a list of
    conversations, each of `Utterance`s or (speaker, text, label) triples. One with no label is context.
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
        ("method", method, own_labels.METHODS),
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
    tagging_on = trainer.backend
    if trainer.backend is backends.named("cpu") and (
        precision == "int16" or (precision == "auto" and trainer.recipe != "paper")
    ):
        trainer = replace(trainer, backend=backends.named("int16"))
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
            model = _on_corpus(trainer, corpus, None if archive is None else Path(archive), limit)
        elif archive is None:
            model = _on_mixture(trainer, corpora, limit)
        else:
            raise ArgumentError(
                "`archive` is for one corpus. For several, name their folder in MINICRF_DATA."
            )
    elif archive is not None:
        raise ArgumentError(f"`archive` is for {' or '.join(CORPORA)}, not for files.")
    else:
        codes = None if codebook is None else codebook_of(codebook)
        choices = own_labels.Choices(
            folds=folds, method=method, codebook=codes, roles=roles, splitter=splitter
        )
        name, conversations = _gather(trainer, items, options, files_among(codebook))
        model = own_labels.learn(trainer, name, conversations[:limit], choices)
    return LoadedTagger([model], "a new model" if output is None else str(output), tagging_on)


def _on_corpus(trainer: Trainer, name: str, archive: Path | None, limit: int | None) -> Model:
    """Train on a corpus's own splits, and score the model on its test split."""
    trainer.check_outputs([archive] if archive else [], "the corpus itself")  # before any download
    corpus = module_of(name)
    source = locate(corpus.SOURCE, archive)
    trainer.check_outputs([source], "the corpus itself")
    splits = corpus.load(source)
    data = Data(name=name, labels=corpus.LABELS, train=splits["train"][:limit], valid=splits["valid"][:limit])
    model = _fitted(trainer, data)
    test = loop.encode(splits["test"], model)
    model.training["test_accuracy"] = loop.accuracy(model, test, trainer.backend)
    return model


def _on_mixture(trainer: Trainer, names: Sequence[str], limit: int | None) -> Model:
    """Train on several corpora, into SwDA's acts. With SwDA among them, the bundled model is the teacher."""
    from minicrf.mixing import mixtures

    trainer.check_outputs()
    if "swda" not in names:
        return _fitted(trainer, mixtures.without_teacher(dict.fromkeys(names), limit))
    others = dict.fromkeys(name for name in names if name != "swda")
    return _fitted(trainer, mixtures.with_teacher(load_model(), others, limit=limit))


def _fitted(trainer: Trainer, data: Data) -> Model:
    config, settings = trainer.plan(data)
    sizes = counted(len(data.train), "conversation"), counted(sum(map(len, data.train)), "utterance")
    log.info("Training on %s (%s).", *sizes)
    state = trainer.begin(data, config, settings)
    if state.history:
        trainer.save(state.best_model())  # the run may have ended between its two saves
    trainer.run(state, data)
    return state.best_model()


def _gather(
    trainer: Trainer, items: Sequence[Any], options: Options, others: list[Path]
) -> tuple[str, list[Conversation]]:
    """A name for the user's data, and its conversations. The items are all paths, or all conversations."""
    if not (items and all(isinstance(item, str | os.PathLike) for item in items)):
        trainer.check_outputs(others)
        return "conversations from Python", [_conversation(n, item) for n, item in enumerate(items, 1)]
    paths = [Path(item) for item in items]
    found = {os.path.realpath(file): file for file in folders.expand(paths)}  # each once
    files = [file for real, file in found.items() if real not in map(os.path.realpath, others)]
    trainer.check_outputs([*files, *others])
    transcripts = reading.read_each(files, options)
    conversations = [each for transcript in transcripts for each in transcript.conversations]
    return first_few([f"./{path}" if str(path) in CORPORA else str(path) for path in paths]), conversations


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
