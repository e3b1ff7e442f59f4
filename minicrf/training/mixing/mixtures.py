"""Several corpora as one set of training data, labelled with SwDA's acts."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product

from minicrf.conversation import Conversation
from minicrf.corpora import swda
from minicrf.corpora.act_sets import with_act_sets
from minicrf.model.model import Model
from minicrf.training.loop import pieces
from minicrf.training.mixing.labelling import taught
from minicrf.training.state import Data

log = logging.getLogger("minicrf")

Sizes = Mapping[str, int | None]  # for each corpus, about how many utterances to take, or None for all


def with_teacher(
    teacher: Model,
    sizes: Sizes,
    written: Sequence[Conversation] = (),
    everywhere: bool = False,
    limit: int | None = None,
) -> Data:
    """SwDA, `written` talk that has its acts, and other corpora with a teacher's. Validation is on SwDA.

    `limit` is the most conversations to take from a corpus, for a trial.
    """
    splits = swda.load(None, ["train", "valid"])
    train = [*splits["train"][:limit], *written]
    for name, size in sizes.items():
        log.info("Giving %s SwDA's acts.", name)
        conversations, act_sets = with_act_sets(name, "train")
        train += taught(teacher, sample(conversations[:limit], size, everywhere), act_sets, everywhere)
    return Data(
        name=" + ".join(["swda", *sizes, "written"] if written else ["swda", *sizes]),
        labels=swda.LABELS,
        train=train,
        valid=splits["valid"][:limit],
        teacher=teacher,
    )


def without_swda(teacher: Model, names: Sequence[str], limit: int | None = None) -> Data:
    """Corpora with a teacher's acts, in training and in validation. Only the acts' names come from SwDA."""
    splits: dict[str, list[Conversation]] = {"train": [], "valid": []}
    for name, (split, conversations) in product(names, splits.items()):
        log.info("Giving the %s split of %s SwDA's acts.", split, name)
        own, act_sets = with_act_sets(name, split)
        conversations += taught(teacher, sample(own[:limit], None), act_sets)
    train, valid = splits.values()
    return Data(name=" + ".join(names), labels=swda.LABELS, train=train, valid=valid, teacher=teacher)


def sample(
    conversations: Sequence[Conversation], size: int | None, any_piece: bool = False
) -> list[Conversation]:
    """About `size` utterances, in evenly spaced pieces. Without `any_piece`, only mostly labelled ones."""
    parts = pieces(conversations, 60)
    if size is None or sum(map(len, parts)) <= size:
        return parts
    if not any_piece:
        parts = [part for part in parts if 2 * sum(u.label is not None for u in part) >= len(part)]
    share = min(1, size / sum(map(len, parts)))
    return [part for n, part in enumerate(parts) if int((n + 1) * share) > int(n * share)]
