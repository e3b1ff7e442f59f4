"""The talk that the two built-in splitters learn from. MRDA and MapTask are in neither."""

from collections.abc import Mapping

import numpy as np

from minicrf.conversation import Conversation
from minicrf.evaluation.act_sets import with_act_sets
from minicrf.mixing.mixtures import written
from minicrf.model.splitter import Splitter
from minicrf.training import splitting

# For each splitter, the share of each corpus that an epoch takes.
SHARES = {
    "splitter": {"swda": 1.0, "ami": 0.4, "dailydialog": 0.3, "persuasion": 0.5, "written": 1.0},
    "open-splitter": {"ami": 1.0, "persuasion": 1.0, "written": 1.0},
}
EPOCHS = 12


def built(name: str) -> Splitter:
    """One of the built-in splitters, trained from nothing."""
    shares, rng = SHARES[name], np.random.default_rng(0)
    corpora = {corpus: _pieces(corpus) for corpus in shares}
    start = splitting.untrained(piece for pieces in corpora.values() for piece in pieces)
    epochs = [_drawn(corpora, shares, rng) for _ in range(EPOCHS)]
    return splitting.trained(start, epochs, {"data": " + ".join(shares)})


def _pieces(corpus: str) -> list[Conversation]:
    conversations = written() if corpus == "written" else with_act_sets(corpus, "train").conversations
    return splitting.in_pieces(conversations)


def _drawn(
    corpora: Mapping[str, list[Conversation]], shares: Mapping[str, float], rng: np.random.Generator
) -> list[Conversation]:
    return [piece for name, share in shares.items() for piece in corpora[name] if rng.random() < share]
