"""The reply to each question, request or offer: by a model's links, or by a rule where there are none."""

from typing import NamedTuple

import numpy as np

from minicrf.app.export.results import UNSURE
from minicrf.app.reports.talk import NO_REPLY, Talk
from minicrf.app.tagging import answer_rule
from minicrf.util.arrays import Array, Indices


class Replies(NamedTuple):
    """An entry for each of some utterances."""

    reply: Indices  # the index of its reply, NO_REPLY or DELETED
    confidence: Array  # the link's, or NaN
    is_unsure: Array
    is_needed: Array  # False where the model finds that no reply is called for


def has_question_codes(talk: Talk) -> bool:
    """Whether any of the scheme's codes is for questions. If none is, question marks tell them."""
    return any(
        map(answer_rule.QUESTION.search, talk.scheme.groups or [a.name for a in talk.scheme.acts.values()])
    )


def is_question(talk: Talk) -> Array:
    """By the utterance's kinds, unless it has none or a person gave it a code of their own."""
    by_kinds = talk.has_given_kinds
    if has_question_codes(talk):
        by_kinds, by_code = (
            by_kinds & (talk.is_built_in | ~talk.is_own),
            talk.group.where(answer_rule.QUESTION.search),
        )
    else:
        by_code = np.array([text.rstrip().endswith("?") for text in talk.text])
    return np.where(by_kinds, talk.is_kind("question"), by_code)


def to(talk: Talk, asked: Indices) -> Replies:
    """The replies to the utterances `asked`. The rule finds none for an unnamed speaker, and is unsure."""
    reply, confidence, is_linked = (each[asked] for each in talk.links)
    # A table may have been tagged as one conversation, and then cut in two by its conditions.
    is_cut_off = (reply >= 0) & (talk.conversation.codes[reply] != talk.conversation.codes[asked])
    is_needed = ~is_linked | ~np.isnan(confidence)
    reply[is_cut_off], confidence[is_cut_off] = NO_REPLY, np.nan
    is_unsure = (confidence < UNSURE) | is_cut_off | (~is_linked & ~talk.has_speaker[asked])
    if (by_rule := ~is_linked & talk.has_speaker[asked]).any():
        has_substance = ~talk.group.where(answer_rule.IN_PASSING.search) | talk.is_kind("yes", "no")
        reply[by_rule] = answer_rule.answers(
            asked[by_rule], talk.speaker.codes, talk.opens_conversation, is_question(talk), has_substance
        )
    return Replies(reply, confidence, is_unsure, is_needed)


def waits(talk: Talk, asked: Indices, reply: Indices) -> Array:
    """The seconds from the end of each utterance to the start of its reply, or NaN. An overlap is 0.

    A chat's messages have only the time at which they were sent, which then counts as their end.
    """
    has_end = ~np.isnan(talk.end[asked])
    gaps = talk.start[reply] - np.where(has_end, talk.end[asked], talk.start[asked])
    is_known = (reply >= 0) & (talk.start[reply] >= talk.start[asked])  # a clock may pass midnight
    return np.where(is_known, np.maximum(gaps, 0), np.nan)
