"""Who answers whose questions, and which get no answer."""

from typing import NamedTuple

import numpy as np

from minicrf.app.reports import replies, sampling, wording
from minicrf.app.reports.rollups import row_identities
from minicrf.app.reports.talk import DELETED, NO_REPLY, UNKNOWN, Columns, Factor, Talk, crossed, ratio, tally
from minicrf.util.arrays import Array, Indices

NOBODY, UNSURE = "(nobody)", "(unsure)"  # in place of an answerer
_NOT_FOR_YES_OR_NO = {"qw", "qw^d", "qo"}  # built-in acts


class Questions(NamedTuple):
    """An entry for each question that was answered, or that called for an answer."""

    asked: Indices  # its utterance
    answered: Indices  # that of its answer, NO_REPLY or DELETED
    confidence: Array  # of that link, or NaN
    is_unsure: Array
    left_out: int  # questions that got no answer, and needed none

    @property
    def is_unanswered(self) -> Array:
        return (self.answered == NO_REPLY) & ~self.is_unsure


def find(talk: Talk) -> Questions:
    """Without links, rhetorical questions are left out, and so are those of unnamed speakers."""
    is_rhetorical = talk.act.where(lambda label: "rhetorical" in talk.scheme.acts[label].name.casefold())
    can_be_answered = talk.links.is_known | (talk.has_speaker & ~is_rhetorical)
    asked = np.flatnonzero(replies.is_question(talk) & talk.counted & can_be_answered)
    answered, confidence, is_unsure, is_needed = replies.to(talk, asked)
    names = wording.words_of(talk.speaker.names)
    is_idle = (answered == NO_REPLY) | is_unsure
    is_idle[is_idle] = [
        not needed or is_rhetorical[at] or wording.is_formula(talk.text[at], names)
        for at, needed in zip(asked[is_idle], is_needed[is_idle], strict=True)
    ]
    kept = ~is_idle
    return Questions(asked[kept], answered[kept], confidence[kept], is_unsure[kept], int(is_idle.sum()))


def answerers(talk: Talk, questions: Questions) -> Factor:
    """Who answered each question: a speaker, UNSURE or NOBODY. If its row was deleted, that is UNKNOWN."""
    names = list(dict.fromkeys([*talk.speaker.names, UNKNOWN, UNSURE, NOBODY]))
    cases = [questions.is_unsure, questions.answered == NO_REPLY, questions.answered == DELETED]
    others = [names.index(name) for name in (UNSURE, NOBODY, UNKNOWN)]
    return Factor(np.select(cases, others, talk.speaker.codes[np.maximum(questions.answered, 0)]), names)


def _yes_or_no(talk: Talk, questions: Questions) -> Array:
    """Whether each answer is a "yes" or a "no", or None. "Yeah, on Monday" is neither after "When?".

    Nor is "Tea, please" after "Tea or coffee?", although it accepts an offer.
    """
    asked, answered = questions.asked, np.maximum(questions.answered, 0)
    is_open = talk.act.where(_NOT_FOR_YES_OR_NO.__contains__) & talk.is_built_in
    is_yes, is_no = talk.is_kind("yes")[answered], talk.is_kind("no")[answered]
    is_either = (questions.answered >= 0) & ~is_open[asked] & (is_yes != is_no)
    is_either[is_either] = [
        not wording.supplies_what_was_asked(talk.text[question], talk.text[answer])
        for question, answer in zip(asked[is_either], answered[is_either], strict=True)
    ]
    return np.where(is_either, np.where(is_yes, "yes", "no").astype(object), np.array(None))


def answers(talk: Talk, questions: Questions) -> Columns:
    """How many of each speaker's questions each other speaker answered, or nobody did."""
    asked, answered = questions.asked, questions.answered
    askers = crossed(*(Factor(each.codes[asked], each.names) for each in (talk.condition, talk.speaker)))
    pairs = crossed(askers, answerers(talk, questions))
    totals = dict(zip(askers.names, tally(askers).tolist(), strict=True))
    all_asked = np.array([totals[asker] for asker, _ in pairs.names], int)
    is_doubtful = talk.is_doubtful[asked] | (talk.is_doubtful[np.maximum(answered, 0)] & (answered >= 0))
    said, waits = _yes_or_no(talk, questions), replies.waits(talk, asked, answered)
    timed, medians = np.flatnonzero(~np.isnan(waits) & ~questions.is_unsure), np.full(len(all_asked), np.nan)
    for rows in sampling.rows_of_each(pairs.codes[timed]) if len(timed) else ():
        medians[pairs.codes[timed[rows[0]]]] = np.median(waits[timed[rows]])
    return {
        "condition": [condition for (condition, _), _ in pairs.names],
        "asker": [asker for (_, asker), _ in pairs.names],
        "answerer": [answerer for _, answerer in pairs.names],
        "count": tally(pairs),
        "share": ratio(tally(pairs), all_asked),
        "questions": all_asked,
        "doubtful": ratio(tally(pairs, of=is_doubtful), tally(pairs, of=talk.is_rated[asked])),
        **{word: tally(pairs, where=(said == word) & ~questions.is_unsure) for word in ("yes", "no")},
        "median_wait": medians,
    }


def each_question(talk: Talk, questions: Questions) -> Columns:
    asked, answered = questions.asked, questions.answered
    status = np.select([questions.is_unsure, questions.is_unanswered], ["unsure", "unanswered"], "answered")
    return {
        **row_identities(talk, asked),
        "utterance": talk.position[asked] + 1,
        "condition": talk.condition.at(asked),
        "asker": talk.speaker.at(asked),
        "question": [talk.text[at] for at in asked],
        "act": talk.act.at(asked),
        "confidence": talk.confidence[asked],
        "is_answered": answered != NO_REPLY,
        "answerer": [talk.speaker_of(at) if at >= 0 else None for at in answered],
        "answer": [talk.text[at] if at >= 0 else None for at in answered],
        "answer_utterance": [int(talk.position[at]) + 1 if at >= 0 else None for at in answered],
        "answer_confidence": questions.confidence,
        "status": status,
        "yes_or_no": _yes_or_no(talk, questions),
        "wait": replies.waits(talk, asked, answered),
    }
