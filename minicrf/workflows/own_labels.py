"""Training on a user's conversations: the checks, and the choice of a way by the number of labels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from minicrf.adaptation import checks, holdout, roles
from minicrf.adaptation.examples import examples_of
from minicrf.adaptation.holdout import labels_in
from minicrf.conversation import Conversation
from minicrf.errors import ArgumentError
from minicrf.evaluation import metrics
from minicrf.evaluation.scoring import Predictions
from minicrf.messages import counted
from minicrf.model.model import Model
from minicrf.schemes import Scheme
from minicrf.training.state import Data
from minicrf.workflows import few_labels, fine_tuning
from minicrf.workflows.coding import Coding
from minicrf.workflows.licences import licences
from minicrf.workflows.own_splitter import with_splitter
from minicrf.workflows.trainer import Trainer

log = logging.getLogger("minicrf")

METHODS = ("auto", "head", "fine-tune")
# Between these numbers of labels, both ways are tried. Below, only the head; and above, only fine-tuning.
ENOUGH_TO_TUNE, TOO_MANY_FOR_HEAD = 5000, 20_000


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The arguments of `minicrf.train` that are only for a user's own data."""

    folds: int | None = None
    method: str = "auto"
    codebook: Scheme | None = None
    roles: bool = True
    splitter: str = "auto"


def learn(trainer: Trainer, name: str, conversations: Sequence[Conversation], choices: Choices) -> Model:
    """Train and save a model."""
    base, codebook = trainer.base, choices.codebook
    if (
        base
        and base.codebook
        and not codebook
        and checks.are_mostly(checks.count(conversations), base.labels)
    ):
        codebook = base.codebook
    conversations, labels = checks.prepare(
        conversations, base.labels if base and not base.head else (), codebook
    )
    whole = Data(name=name, labels=labels, train=conversations, valid=[])
    splits = [] if choices.folds is None else holdout.folds(conversations, choices.folds)
    trainer.plan(whole)  # any error comes before the work
    methods = _methods(trainer, whole, choices.method)
    is_correction = bool(trainer.base_among(labels)) and "head" not in methods
    has_roles = choices.roles and (not is_correction or bool(choices.codebook and choices.codebook.roles))
    coding = Coding(codebook, roles.names_in(conversations, codebook) if has_roles else [])
    counts = checks.count([*conversations, *examples_of(codebook)])
    for_head = replace(whole, labels=[label for label, _ in counts.most_common()])
    coding.allowed(labels if "fine-tune" in methods else for_head.labels, conversations)
    _tell(trainer, whole, is_correction, methods)

    if methods == ["head"]:
        model = few_labels.learn(trainer, for_head, coding, choices.folds).model
    elif methods == ["fine-tune"]:
        model = fine_tuning.learn(trainer, whole, coding, splits).model
    else:
        head = few_labels.learn(trainer, for_head, coding, choices.folds)
        model = _better(head, fine_tuning.learn(trainer, whole, coding, splits), conversations)
    if model.roles:
        roles.tell(model.roles.names, model.labels, model.roles.scores > -np.inf)
    model.training["whole_turns"] = trainer.record(whole)["whole_turns"]
    if model.training["whole_turns"]:
        log.info("Many rows hold several sentences, so the model will be given whole turns.")
    model = with_splitter(model, conversations, choices.splitter, trainer.settings.get("seed") or 0)
    trainer.save(model)
    return model


def _methods(trainer: Trainer, data: Data, asked: str) -> list[str]:
    """The ways to try."""
    has_encoder = trainer.base is not None or trainer.has_transformer
    options = {name: trainer.config.get(name) for name in ("variant", "matrices", "order")}
    options |= {name: trainer.settings.get(name) for name in ("max_epochs", "batch_size")}
    options["recipe"] = None if trainer.recipe == "best" else trainer.recipe
    of_tuning = [name for name, value in options.items() if value is not None]
    if asked == "head" and not has_encoder:
        raise ArgumentError('`method="head"` needs an encoder to freeze. Give `start_from` or `pretrained`.')
    if asked == "head" and of_tuning:
        raise ArgumentError(
            f'`{of_tuning[0]}` is for training the whole network. Leave it out with `method="head"`.'
        )
    if asked != "auto":
        return [asked]
    is_correction = trainer.base_among(data.labels)
    is_resumed = trainer.resume and trainer.checkpoint and trainer.checkpoint.exists()
    count = labels_in(*data.train)
    if of_tuning or is_correction or not has_encoder or count > TOO_MANY_FOR_HEAD:
        return ["fine-tune"]
    if count >= ENOUGH_TO_TUNE:
        return ["head", "fine-tune"]
    return ["fine-tune"] if is_resumed else ["head"]


def _tell(trainer: Trainer, data: Data, is_correction: bool, methods: list[str]) -> None:
    log.info(
        "Training on %s of %s, among %s in %s.",
        *(counted(labels_in(*data.train), "label"), counted(len(checks.count(data.train)), "kind")),
        *(counted(sum(map(len, data.train)), "utterance"), counted(len(data.train), "conversation")),
    )
    if base := trainer.base:
        whose = "its labels" if is_correction else "your labels in place of its own"
        log.info("Starting from %s, with %s.", trainer.base_name, whose)
        if inherited := licences(base):
            log.info("The new model inherits its licence: %s.", "; ".join(inherited))
        if base.head and "head" in methods:
            log.warning(
                "It learns from these labels alone. Give it those that %s had, too.", trainer.base_name
            )
    if "head" in methods:
        log.info(
            "Fitting a head to the frozen network%s.", ", and then trying to tune it all" * (len(methods) > 1)
        )


def _better(
    head: few_labels.Result, tuned: fine_tuning.Result, conversations: Sequence[Conversation]
) -> Model:
    """The one with the higher macro-F1, on the conversations that the tuning held out, if any is whole."""
    held = set(map(id, tuned.held_out))
    rows = [own for each, own in zip(conversations, head.rows, strict=True) if id(each) in held] or head.rows
    frozen, whole = (metrics.macro_f1(Predictions.of(each).confusion()) for each in (rows, tuned.rows))
    kept = "the tuned network" if whole > frozen else "the head"
    log.info(
        "Macro-F1 is %.1f%% by the head, and %.1f%% by tuning. Keeping %s.", 100 * frozen, 100 * whole, kept
    )
    return tuned.model if whole > frozen else head.model
