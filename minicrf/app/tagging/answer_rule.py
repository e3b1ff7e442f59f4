"""Rules about replies: which is the answer, for a model that has no links, and whether a reply accepts."""

import re
from collections.abc import Collection

import numpy as np

from minicrf.util.arrays import Array, Indices

WITHIN = 5  # utterances after its question, at most, for an answer
# Any codebook may use these words for its groups, or for its acts if it has no groups.
QUESTION = re.compile(r"(?i)question|(?<![a-z])(?:ask|query)")
IN_PASSING = re.compile(r"(?i)backchannel|unfinished|disruption|floor.?mechanism|^other$|^social$")
# After a request these accept it, although in other places they only show that someone is listening.
_ASSENT = re.compile(
    r"(?i)(?:\W*\b(?:ok|okay|kk?|sure|sure thing|all ?right|yeah|yep|yup|got it|noted|understood|will do"
    r"|on it|no (?:problem|worries)|np|of course|certainly|absolutely|fine|deal)\b){1,3}\W*|\s*👍.?\s*"
)


def answers(
    asked: Indices, speakers: Indices, opens_conversation: Array, is_question: Array, has_substance: Array
) -> Indices:
    """The index of the answer to each utterance in `asked`, or -1. The other arrays are (T,).

    An answer is the first thing of substance, and no question, that someone else says. It comes within a few
    utterances, and before the asker takes a new turn.
    """
    answered, is_open = np.full(len(asked), -1), np.ones(len(asked), bool)
    has_given_way = np.zeros(len(asked), bool)
    for step in range(1, WITHIN + 1):
        at = (asked + step) % len(speakers)
        is_other = speakers[at] != speakers[asked]
        is_open &= ~opens_conversation[at] & ~(has_given_way & ~is_other & has_substance[at])
        is_answer = is_open & is_other & has_substance[at] & ~is_question[at]
        answered[is_answer] = at[is_answer]
        is_open &= ~is_answer
        has_given_way |= is_other
    return answered


def accepts(kinds: Collection[str], text: str) -> bool | None:
    """Whether a reply to a request or an offer accepts it or declines it. None if it does neither.

    >>> accepts((), "Okay."), accepts(("no", "offer"), "No, but I can ask."), accepts((), "Which one?")
    (True, False, None)
    """
    if _ASSENT.fullmatch(text[:100]) and "?" not in text:
        return True
    if "no" in kinds:
        return False
    return True if "yes" in kinds or "offer" in kinds else None
