"""Word vectors: word2vec on the training utterances, as in section 6.

They are gensim's, as the paper's were. Where gensim has no wheels, as on Python 3.14, they are our own.
"""

import hashlib
import logging
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np

from minicrf.util.arrays import Array
from minicrf.util.errors import MinicrfError
from minicrf.util.files import atomic_write, cache_folder

log = logging.getLogger("minicrf")

EPOCHS = 30
_QUICK = 2000  # sentences; fewer take about a second, and need no explaining


def made_with() -> dict[str, str]:
    """Which word2vec is in use, for the record of a run."""
    return {"gensim": version("gensim")} if find_spec("gensim") else {"word2vec": "minicrf's own"}


def word_vectors(sentences: Sequence[Sequence[str]], words: Sequence[str], size: int) -> Array:
    """A vector for each of `words`, (len(words), size). They are trained once for a text, then cached."""
    digest = hashlib.sha256(f"{size} {EPOCHS} {words}".encode())
    for sentence in sentences:
        digest.update(f"{' '.join(sentence)}\n".encode())
    name = "word2vec" if find_spec("gensim") else "own-word2vec"
    path = cache_folder() / f"{name}-{digest.hexdigest()[:16]}.npz"
    with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile), path.open("rb") as cached:
        return np.load(cached)["vectors"]

    vectors = _word2vec(sentences, words, size)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.savez(file, vectors=vectors)
    except (OSError, MinicrfError):
        log.warning("Word vectors are not cached: cannot write in %s.", path.parent)
    return vectors


def _word2vec(sentences: Sequence[Sequence[str]], words: Sequence[str], size: int) -> Array:
    from tqdm import tqdm

    from minicrf.training import word2vec

    if len(sentences) > _QUICK:
        log.info("Training word vectors for %s words; later runs skip this.", f"{len(words):,}")
    train = _with_gensim if find_spec("gensim") else word2vec.train
    with tqdm(total=EPOCHS, desc="word2vec", unit="pass", leave=False, disable=None) as bar:
        return train(sentences, words, size, EPOCHS, bar.update)


def _with_gensim(
    sentences: Sequence[Sequence[str]],
    words: Sequence[str],
    size: int,
    passes: int,
    on_pass: Callable[[], object],
) -> Array:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Progress(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            on_pass()

    # One worker, because gensim repeats its results with no more.
    model = Word2Vec(
        sentences, vector_size=size, min_count=1, epochs=passes, workers=1, seed=1, callbacks=[Progress()]
    )
    return model.wv[list(words)]
