"""What is left of an utterance's kinds once a person has said what its act is."""

from collections.abc import Collection
from functools import cache

from minicrf.schemes.kinds import KINDS

KIND_OF_ACT = {act: kind.name for kind in KINDS.values() for act in kind.acts}
CALLS_FOR_A_REPLY = frozenset({"question", "request", "offer"})
_SOCIAL = frozenset({"greeting", "closing", "thanks", "apology"})


def in_order(kinds: Collection[str]) -> tuple[str, ...]:
    return tuple(kind for kind in KINDS if kind in kinds)


@cache
def corrected_kinds(kinds: tuple[str, ...], acts: frozenset[str]) -> tuple[str, ...]:
    """The model's `kinds`, for an utterance whose label stands for one of these SwDA `acts`, if for any.

    They stay if the act is of one of them. Otherwise the model misread the utterance, which gets the act's
    own kind, if it has one. A greeting or the like stays only if the misread kind was another.

    >>> corrected_kinds(("question", "greeting"), frozenset({"ad"}))
    ('request', 'greeting')
    >>> corrected_kinds(("apology",), frozenset({"br"})), corrected_kinds(("yes",), frozenset({"b"}))
    (('question',), ())
    """
    possible = {KIND_OF_ACT.get(act) for act in acts}
    if not acts or not possible.isdisjoint(kinds):
        return kinds
    if None in possible or len(possible) > 1:
        return ()
    beside = () if _SOCIAL.issuperset(kinds) else _SOCIAL.intersection(kinds)
    return in_order({*filter(None, possible), *beside})
