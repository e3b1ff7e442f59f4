"""The talk that the two built-in segmenters learn from. MRDA and MapTask are in neither."""

from collections.abc import Mapping

import numpy as np

from minicrf.app.segmenting import training
from minicrf.app.segmenting.learned import LearnedSegmenter
from minicrf.conversation import Conversation
from minicrf.corpora.act_sets import with_act_sets
from minicrf.rebuild.written_talk import for_networks, with_acts

# For each segmenter, the share of each corpus that an epoch takes.
SHARES = {
    "splitter": {"swda": 1.0, "ami": 0.4, "dailydialog": 0.3, "persuasion": 0.5, "written": 1.0},
    "open-splitter": {"ami": 1.0, "persuasion": 1.0, "written": 1.0},
}
EPOCHS = 12


def built(name: str) -> LearnedSegmenter:
    """One of the built-in segmenters, trained from nothing."""
    shares, rng = SHARES[name], np.random.default_rng(0)
    corpora = {corpus: _pieces(corpus) for corpus in shares}
    start = training.untrained(piece for pieces in corpora.values() for piece in pieces)
    epochs = [_drawn(corpora, shares, rng) for _ in range(EPOCHS)]
    return training.fit(start, epochs, {"data": " + ".join(shares)})


def _pieces(corpus: str) -> list[Conversation]:
    conversations = (
        with_acts(for_networks()) if corpus == "written" else with_act_sets(corpus, "train").conversations
    )
    return training.in_pieces(conversations)


def _drawn(
    corpora: Mapping[str, list[Conversation]], shares: Mapping[str, float], rng: np.random.Generator
) -> list[Conversation]:
    return [piece for name, share in shares.items() for piece in corpora[name] if rng.random() < share]
