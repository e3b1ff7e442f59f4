"""Setting some of a user's labels aside, to measure a model on what it has not seen.

Utterances of one conversation share speakers and a topic, so conversations are kept whole. The choice
does not depend on the seed, so that runs with different seeds are scored on the same labels.
"""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

from minicrf.conversation import Conversation
from minicrf.errors import MinicrfError
from minicrf.messages import counted

FEWEST_TO_SPLIT = 10  # labels

Split = tuple[list[Conversation], list[Conversation]]  # to learn from, and to score


def labels_in(*conversations: Conversation) -> int:
    """The number of labelled utterances."""
    return sum(bool(u.label) for conversation in conversations for u in conversation)


def hold_out(conversations: Sequence[Conversation]) -> Split:
    """About a fifth of the labels, or a tenth of very many. Of very few, none."""
    sizes = [labels_in(conversation) for conversation in conversations]
    total, labelled = sum(sizes), _shuffled(sizes)
    if total < FEWEST_TO_SPLIT:
        return list(conversations), []
    target = max(min(total // 5, 1000), total // 10)
    held, count = set(), 0
    for at in labelled:
        if abs(count + sizes[at] - target) < abs(count - target):
            held.add(at)
            count += sizes[at]
    if count >= target / 2:
        return _split(conversations, held)
    smallest, *others = sorted((at for at in labelled if at not in held), key=sizes.__getitem__)
    if others:
        return _split(conversations, held | {smallest})
    start, end = _cut(conversations[smallest], target)  # this one has all the labels, or nearly
    return [start if at == smallest else c for at, c in enumerate(conversations)], [end]


def folds(conversations: Sequence[Conversation], count: int) -> list[Split]:
    """Each labelled conversation is scored in one fold, and the folds have about as many labels each."""
    sizes = [labels_in(conversation) for conversation in conversations]
    labelled = _shuffled(sizes)
    if not 2 <= count <= len(labelled):
        raise MinicrfError(
            f"Cannot make {count} folds from {counted(len(labelled), 'conversation')} with labels.\n"
            "Give `folds` from 2 to that number, or tell conversations apart with `conversation_column`."
        )
    parts: list[set[int]] = [set() for _ in range(count)]
    totals = [0] * count
    for at in sorted(labelled, key=lambda at: -sizes[at]):
        smallest = totals.index(min(totals))
        parts[smallest].add(at)
        totals[smallest] += sizes[at]
    return [_split(conversations, part) for part in parts]


def _shuffled(sizes: Sequence[int]) -> list[int]:
    """The places of the conversations that have labels."""
    rng = random.Random(0)
    return sorted((at for at, count in enumerate(sizes) if count), key=lambda _: rng.random())


def _split(conversations: Sequence[Conversation], held: set[int]) -> Split:
    rest = [conversation for at, conversation in enumerate(conversations) if at not in held]
    return rest, [conversations[at] for at in sorted(held)]


def _cut(conversation: Conversation, labels: int) -> tuple[Conversation, Conversation]:
    """The conversation's start, and its end, which has that many labels."""
    places = [at for at, u in enumerate(conversation) if u.label]
    at = (places[-labels - 1] + places[-labels] + 1) // 2  # halfway between two labels, so both have context
    utterances = conversation.utterances
    return Conversation(conversation.id, utterances[:at]), Conversation(conversation.id, utterances[at:])


class Score(NamedTuple):
    """Counts of labels that a model did not learn from."""

    labels: int
    right: int
    baseline: int  # right with no training: by the starting model, or by always giving the commonest label
    rows: Sequence[Any] = ()  # for each conversation, its labels beside the model's, if they were kept

    @classmethod
    def total(cls, scores: Sequence["Score"]) -> "Score":
        labels, right, baseline, rows = zip(*scores, strict=True)
        return cls(sum(labels), sum(right), sum(baseline), [each for part in rows for each in part])

    def summary(self) -> dict[str, Any]:
        """The accuracies, and Wilson's 95% interval. It suits few labels, but takes them as independent."""
        from scipy.stats import binomtest

        n = self.labels
        interval = [float(end) for end in binomtest(self.right, n).proportion_ci(method="wilson")]
        return {"labels": n, "accuracy": self.right / n, "interval": interval, "baseline": self.baseline / n}
