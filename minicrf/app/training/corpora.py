"""Training on a corpus, or on several."""

import logging
from collections.abc import Sequence
from pathlib import Path

from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.training.trainer import Trainer
from minicrf.corpora import module_of
from minicrf.corpora.download import locate
from minicrf.storage.built_in import path_of
from minicrf.storage.models import load_model
from minicrf.training import loop
from minicrf.training.state import Data
from minicrf.util.messages import counted

log = logging.getLogger("minicrf")


def train_on_corpus(trainer: Trainer, name: str, archive: Path | None, limit: int | None) -> Pipeline:
    """Train on a corpus's own splits, and score the model on its test split."""
    trainer.check_outputs([archive] if archive else [], "the corpus itself")  # before any download
    corpus = module_of(name)
    source = locate(corpus.SOURCE, archive)
    trainer.check_outputs([source], "the corpus itself")
    splits = corpus.load(source)
    data = Data(name=name, labels=corpus.LABELS, train=splits["train"][:limit], valid=splits["valid"][:limit])
    pipeline = _fit(trainer, data)
    model = pipeline.model
    test = loop.encode(splits["test"], model)
    model.training["test_accuracy"] = loop.accuracy(model, test, trainer.backend)
    return pipeline


def train_on_mixture(trainer: Trainer, names: Sequence[str], limit: int | None) -> Pipeline:
    """Train on several corpora, into SwDA's acts. The teacher is `bundled` if SwDA is one, or else `open`."""
    from minicrf.training.mixing import mixtures

    trainer.check_outputs()
    if "swda" not in names:
        return _fit(trainer, mixtures.without_swda(load_model(path_of("open")), names, limit))
    others = dict.fromkeys(name for name in names if name != "swda")
    return _fit(trainer, mixtures.with_teacher(load_model(), others, limit=limit))


def _fit(trainer: Trainer, data: Data) -> Pipeline:
    config, settings = trainer.plan(data)
    sizes = counted(len(data.train), "conversation"), counted(sum(map(len, data.train)), "utterance")
    log.info("Training on %s (%s).", *sizes)
    state = trainer.begin(data, config, settings)
    if state.history:
        trainer.save(
            trainer.pipeline(state.best_model(), data)
        )  # the run may have ended between its two saves
    trainer.run(state, data)
    return trainer.pipeline(state.best_model(), data)
