"""Train a built-in model again: `python -m minicrf.rebuild NAME FOLDER`.

    swda         the best recipe's LSTM, on SwDA alone. It is only a teacher, and a start for `bundled`
    teacher      a Transformer after one epoch on SwDA, and on other talk with the acts that `swda` gives it
    transformer  `teacher` after a second such epoch
    bundled      `swda` with today's words, trained on with the acts that `teacher` gives other talk
    open         the acts and the kinds together, from all the talk that allows commercial use
    splitter     the segmenter, which finds the utterances in bare speech. `open-splitter` is `open`'s

Each is kept in FOLDER, and is not trained twice. Those that ship also get their kinds, which `open` teaches
the other two, their reply links, and a look-ahead correction for live tagging. The same command goes on after
an interruption.
MRDA and MapTask are in none of them, so that they can show how the models do on new kinds of talk.
"""

import logging
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from minicrf.app.tagging.components import English, Kinds
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.train import train
from minicrf.app.training.trainer import Trainer
from minicrf.backends.cpu import threads
from minicrf.conversation import Conversation
from minicrf.corpora.act_sets import with_act_sets
from minicrf.model.model import Model
from minicrf.rebuild import look_ahead, segmenters
from minicrf.rebuild.kinds import heads, open_acts, open_model, teaching
from minicrf.rebuild.links import training as links
from minicrf.rebuild.words import with_new_words
from minicrf.rebuild.written_talk import for_networks, with_acts, written
from minicrf.schemes.tables import KINDS
from minicrf.storage.built_in import file_beside
from minicrf.storage.bundle import keep_commonest
from minicrf.storage.models import load_model
from minicrf.training.mixing.mixtures import sample, with_teacher
from minicrf.training.recipes import for_transformer
from minicrf.training.state import Data, Settings, State

OTHER_TALK = {"ami": 20_000, "dailydialog": 20_000, "persuasion": None}  # utterances of each, or all
LOOK_AHEAD_TALK = {  # the talk that each model's look-ahead correction learns from
    "bundled": {"swda": 120_000, **OTHER_TALK},
    "transformer": {"swda": 120_000, **OTHER_TALK},
    "open": {"ami": 15_000, "persuasion": None, "written": 20_000},
}
OPEN_CHECKPOINT = "open-progress.npz"
WORDS, TUNED_WORDS = 20_000, 3000
# A model that is trained for accuracy finds too few of a rare kind. These bonuses raise the mean F1
# over the everyday kinds, and cost little accuracy, on the validation splits of each model's own corpora.
BONUSES = {
    "bundled": {"request": 1.0, "yes": 0.25, "no": 0.5},
    "transformer": {"request": 1.0},
}
STUDENT = Settings(
    max_epochs=3,
    warm_up=0.05,
    word_dropout=0.1,
    roughening=0.1,
    piece=300,
    fewest_utterances=120,
    calibrate=True,
)


def built(name: str, folder: Path) -> Model:
    """The model of that name in the folder, as it would be shipped. It is trained if it is not there."""
    path = folder / f"{name}.npz"
    if not path.exists():
        trainer = Trainer(recipe="best", output=folder / f"{name}-whole.npz", resume=True)
        model = with_bonuses(RECIPES[name](trainer, folder), BONUSES.get(name, {}))
        Pipeline(model, (English(),)).save(path, compact=True)
    return load_model(path)


def add_look_ahead(name: str, folder: Path) -> None:
    """Keep a look-ahead correction beside the model of that name, if there is none."""
    if not (path := file_beside(folder / f"{name}.npz", "look-ahead")).exists():
        talk = [
            piece
            for corpus, size in LOOK_AHEAD_TALK[name].items()
            for piece in sample(training_talk(corpus), size, any_piece=True)
        ]
        look_ahead.fit(built(name, folder), talk).save(path)


def training_talk(corpus: str) -> list[Conversation]:
    """The training split of a corpus, or of the "written" talk."""
    return (
        with_acts(written("train")) if corpus == "written" else with_act_sets(corpus, "train").conversations
    )


def add_kinds(name: str, folder: Path) -> None:
    """Keep the kinds of the model of that name beside it, if they are not there."""
    if (path := file_beside(folder / f"{name}.npz", "kinds")).exists():
        return
    teacher = built("open", folder)
    if name == "open":  # it learnt them with its network, so they need only to be calibrated
        valid = heads.examples_of(teacher, teaching.validation_pieces())
        heads.calibrated(open_model.trained(folder / OPEN_CHECKPOINT)[1], valid).save(path)
        return
    add_kinds("open", folder)
    pieces, its_kinds = teaching.training_pieces(), Kinds.load(folder / "open-kinds.npz", teacher)
    if not (kept := folder / "kinds-to-teach.npz").exists():
        np.savez(kept, *teaching.targets_of(teacher, its_kinds, pieces))
    with np.load(kept) as targets:
        teaching.taught(built(name, folder), pieces, list(targets.values())).save(path)


def add_links(name: str, folder: Path) -> None:
    """Keep the reply links of the model of that name beside it, if they are not there."""
    if not (path := file_beside(folder / f"{name}.npz", "links")).exists():
        model = built(name, folder)
        links.fit(Pipeline(model, (Kinds.load(folder / f"{name}-kinds.npz", model),))).save(path)


def with_bonuses(model: Model, bonuses: dict[str, float]) -> Model:
    """The model with a bonus on the emission scores of each of these kinds of act."""
    b = model.parameters["emission.b"].copy()
    for kind, bonus in bonuses.items():
        b[[label in KINDS[kind] for label in model.labels]] += bonus
    return replace(model, parameters=model.parameters | {"emission.b": b})


def _swda(trainer: Trainer, folder: Path) -> Model:
    return keep_commonest(train("swda", trainer.output, recipe="best", resume=True).models[0], 10_000)


def _teacher(trainer: Trainer, folder: Path) -> Model:
    return _fine_tuned(
        trainer, with_teacher(built("swda", folder), OTHER_TALK, written=2 * with_acts(for_networks()))
    )


def _transformer(trainer: Trainer, folder: Path) -> Model:
    model, data = (
        built("teacher", folder),
        with_teacher(built("swda", folder), OTHER_TALK, written=2 * with_acts(for_networks())),
    )
    settings = replace(for_transformer(data)[1], seed=1, learning_rate=1e-3, pretrained_rate=7e-5)
    return _trained_on(trainer, model, data, settings)


def _open(trainer: Trainer, folder: Path) -> Model:
    return open_model.calibrated(open_acts.refitted(open_model.trained(folder / OPEN_CHECKPOINT)[0]))


def _bundled(trainer: Trainer, folder: Path) -> Model:
    teacher, sizes = built("teacher", folder), {"ami": 30_000, "dailydialog": 45_000, "persuasion": None}
    data = with_teacher(teacher, sizes, written=4 * with_acts(for_networks()), everywhere=True)
    model = with_new_words(built("swda", folder), teacher, data.train, WORDS)
    config = replace(model.config, tuned_words=TUNED_WORDS)
    offsets = {"words.tuning": np.zeros((TUNED_WORDS, config.embedding_size), np.float32)}
    model = replace(model, config=config, parameters=model.parameters | offsets)
    return _trained_on(trainer, model, data, STUDENT)


def _trained_on(trainer: Trainer, model: Model, data: Data, settings: Settings) -> Model:
    if trainer.checkpoint and trainer.checkpoint.exists():
        state = trainer.begin(data, model.config, settings)
    else:
        model = replace(model, corpora=data.corpora(), training=data.record() | {"recipe": trainer.recipe})
        state = State.begin(model, settings, data.fingerprint())
    trainer.run(state, data)
    return state.best_model()


def _fine_tuned(trainer: Trainer, data: Data) -> Model:
    trainer = replace(trainer, config={"encoder": "transformer"})
    state = trainer.begin(data, *trainer.plan(data))
    trainer.run(state, data)
    return state.best_model()


RECIPES = {
    "swda": _swda,
    "teacher": _teacher,
    "transformer": _transformer,
    "bundled": _bundled,
    "open": _open,
}


@click.command(help=__doc__.replace("\n\n    ", "\n\n\b\n    "))
@click.argument("name", type=click.Choice([*RECIPES, *segmenters.SHARES]))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--threads", "cores", type=click.IntRange(min=1), help="[default: all cores]")
def main(name: str, folder: Path, cores: int | None) -> None:
    logging.getLogger("minicrf").addHandler(logging.StreamHandler())
    logging.getLogger("minicrf").setLevel(logging.INFO)
    threads.set_count(cores)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name.replace('splitter', 'segmenter')}.npz"
    if name in RECIPES:
        built(name, folder)
    elif not path.exists():
        segmenters.built(name).save(path)
    if name in LOOK_AHEAD_TALK:
        add_kinds(name, folder)
        add_links(name, folder)
        add_look_ahead(name, folder)
    click.echo(f"To ship it, copy {path}, and the files of its components, to minicrf/storage/.")


if __name__ == "__main__":
    main()
