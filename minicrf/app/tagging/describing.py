"""`minicrf.describe`: what a model file holds, and what this installation can do."""

import os
import platform
from importlib.metadata import version
from typing import Any

from minicrf.app.tagging.loading import pipeline_of
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.backends.cpu import threads
from minicrf.backends.cuda import find
from minicrf.storage import built_in
from minicrf.storage.licences import is_open, licences
from minicrf.util.errors import MinicrfError
from minicrf.util.files import StrPath, cache_folder
from minicrf.version import __version__


def describe(model: str | os.PathLike[str] | None = None) -> dict[str, str]:
    """The lines of `minicrf info`, by title, for a model's file or a built-in model. It downloads nothing."""
    return _about_model(model) | _about_installation()


def _about_model(source: StrPath | None) -> dict[str, str]:
    path, name, pipeline = (
        built_in.path_of(source),
        built_in.name_of(source),
        pipeline_of(source, fetch=False),
    )
    model, config = pipeline.model, pipeline.model.config
    scores = {
        "speaker": "speaker-change CRF",
        "vanilla": "vanilla CRF",
        "softmax": "softmax",
        "joint": "speaker-change CRF with a shared basis",
    }
    extra = "" if config.speaker_input == "none" else f", with speaker {config.speaker_input} as input"
    if config.order == 2:
        extra = f" of second order{extra}"
    if config.matrices == 3:
        extra += ", and a third matrix for a third speaker"
    between = ", " if any(" " in label for label in model.labels) else " "
    size = sum(parameter.size for parameter in model.parameters.values())
    about = {
        "Model": f"{name} ({path.stat().st_size / 1e6:.1f} MB)",
        "Variant": f"{config.variant}: {scores[config.transitions]}{extra}",
        "Network": f"{config.encoder} encoder, {config.hidden_size} hidden units, {size:,} parameters",
        "Vocabulary": f"{len(model.vocabulary):,} words, with {config.embedding_size}-d vectors",
        "Labels": f"{len(model.labels)}: {between.join(model.labels)}",
    }
    if config.encoder == "transformer":
        about["Network"] = (
            f"{config.pretrained} ({config.layers} layers of {config.embedding_size}), "
            f"a BiLSTM of {config.hidden_size} hidden units, {size:,} parameters"
        )
        pieces = f"{len(model.vocabulary):,} word pieces" if model.vocabulary else "word pieces from the Hub"
        about["Vocabulary"] = f"{pieces}, of which it reads {config.positions} an utterance"
    about |= _about_components(pipeline) | _about_training(model.training)
    if found := licences(model):
        about["Licence"] = "; ".join(found)
    return about


def _about_components(pipeline: Pipeline) -> dict[str, str]:
    about = {title: line for each in pipeline.components for title, line in each.describe().items()}
    is_free = is_open(pipeline.model)
    built = "the open one, from AMI and Persuasion" if is_free else "the usual one, for non-commercial use"
    return about | {"Segmenter": about.get("Segmenter", built)}


def _about_training(training: dict[str, Any]) -> dict[str, str]:
    """A line for each part of the record that is there and well formed. The file may come from anywhere."""
    about = {}
    match training:
        case {"data": data, "conversations": int(conversations), "utterances": int(utterances)}:
            about["Trained on"] = f"{data}, {conversations:,} conversations, {utterances:,} utterances"
            if isinstance(labelled := training.get("labelled"), int) and labelled != utterances:
                about["Trained on"] += f", of which {labelled:,} have labels"
    lineage = [training]
    while isinstance(base := lineage[-1].get("base"), dict):
        lineage.append(base)
    if lineage[1:]:
        about["Started from"] = ", from ".join(f"{b.get('model')} ({b.get('data')})" for b in lineage[1:])
    if isinstance(recipe := training.get("recipe"), str):
        about["Recipe"] = recipe
    match training:
        case {"settings": dict(settings), "best_epoch": int(best), "history": list(history)}:
            about["Settings"] = ", ".join(
                f"{name.replace('_', ' ')} {value}" for name, value in settings.items()
            )
            match history[best - 1 : best]:
                case [{"accuracy": float(accuracy)}] if "validation" not in training:
                    about["Best epoch"] = (
                        f"{best} of {len(history)}, validation accuracy in training {accuracy:.2%}"
                    )
                case _ if best:
                    about["Epochs"] = str(best)
    for key, title in ("validation", "Validation"), ("cross_validation", "In folds"):
        match training.get(key):
            case {"labels": int(), "accuracy": float(), "interval": [float(), float()]}:
                about[title] = in_words(training[key])
            case None if key in training:
                about[title] = "none, for want of labels"
    return about


def in_words(score: dict[str, Any]) -> str:
    """A score on a user's held-out labels."""
    low, high = (round(100 * end) for end in score["interval"])
    return f"{score['accuracy']:.2%} of {score['labels']:,} labels (95% interval {low} to {high})"


def _about_installation() -> dict[str, str]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "autograd"))
    try:
        gpu = find.describe()
    except MinicrfError as error:
        gpu = f"none. {error}"
    return {
        "minicrf": f"{__version__}, on Python {platform.python_version()}, {libraries}",
        "Threads": str(threads.count()),
        "GPU": gpu,
        "Cache": str(cache_folder()),
    }
