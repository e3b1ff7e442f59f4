"""Who does what: how often each kind, group and act occurs, by condition, by speaker and over time."""

import numpy as np

from minicrf.app.reports import categories
from minicrf.app.reports.talk import UNCODED, Columns, Factor, Talk, crossed, distinct, ratio, tally
from minicrf.schemes.kinds import KINDS


def kinds(talk: Talk) -> Columns:
    """An utterance has any number of kinds, so their shares do not sum to 100%."""
    condition, kind, figures = _counts(talk, talk.kinds, categories.of_kinds(talk.kinds.names)[1])
    names = list(KINDS)
    return {"condition": talk.condition.named(condition), "kind": [names[k] for k in kind], **figures}


def groups(talk: Talk) -> Columns:
    condition, group, figures = _counts(talk, talk.group)
    return {"condition": talk.condition.named(condition), "group": talk.group.named(group), **figures}


def acts(talk: Talk) -> Columns:
    condition, act, figures = _counts(talk, talk.act)
    return {"condition": talk.condition.named(condition), **about_acts(talk, act), **figures}


def about_acts(talk: Talk, codes: np.ndarray) -> Columns:
    """The group, label and name of each of these acts."""
    chosen = [talk.acts[code] for code in codes.tolist()]
    return {
        "group": [act.group or act.name for act in chosen],
        "act": [act.label for act in chosen],
        "act_name": [act.name for act in chosen],
    }


def _counts(
    talk: Talk, factor: Factor, into: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, Columns]:
    """Each condition's code beside each of the factor's, and their figures. A count of 0 has its row.

    For the kinds, `into` says which of them each of the factor's combinations counts as.
    """
    counted = talk.counted
    counts = tally(talk.condition, factor, where=counted)
    timed = tally(talk.condition, factor, where=counted & ~np.isnan(talk.seconds))
    totals, is_shown = counts.sum(axis=1, keepdims=True), _is_shown(factor, counts)
    doubtful, is_people_s = talk.doubtful(talk.condition, factor, where=counted), talk.is_own
    if into is not None:
        counts, timed, is_shown = (counts @ into).astype(int), timed @ into, np.ones(into.shape[1], bool)
        doubtful, is_people_s = np.array(np.nan), talk.is_own & ~talk.has_given_kinds
    conversations = distinct(talk.conversation, talk.condition, counted)[:, None]
    figures = {
        "count": counts,
        "share": ratio(counts, totals),
        "utterances": totals,
        "conversations": conversations,
        "per_conversation": ratio(counts, conversations),
        "per_1000_words": ratio(1000 * counts, tally(talk.condition, where=counted, of=talk.words)[:, None]),
        "per_minute": ratio(60 * timed, talk.talk_time(talk.condition, counted)[:, None]),
        "doubtful": doubtful,
        "basis": _bases(talk, is_people_s)[:, None],
    }
    conditions, codes = cells = np.nonzero(totals * is_shown)
    return (
        conditions,
        codes,
        {name: np.broadcast_to(each, counts.shape)[cells] for name, each in figures.items()},
    )


def _is_shown(factor: Factor, counts: np.ndarray) -> np.ndarray:
    """Whether each of the factor's values has rows in a table. `counts` has them on its last axis."""
    is_code = np.array([name != UNCODED for name in factor.names])
    return is_code | counts.reshape(-1, len(factor.names)).any(axis=0)


def _bases(talk: Talk, is_people_s: np.ndarray) -> np.ndarray:
    """For each condition, whether it rests on people's "labels", or at least in part on a "model"."""
    return np.where(tally(talk.condition, where=talk.counted & ~is_people_s), "model", "labels")


def speakers(talk: Talk) -> Columns:
    """Every speaker's talk in each condition, whether or not it is counted elsewhere."""
    units = crossed(talk.condition, talk.speaker)
    words, turns = tally(units, of=talk.words), tally(units, where=talk.opens_turn)
    return {
        "condition": [condition for condition, _ in units.names],
        "speaker": [speaker for _, speaker in units.names],
        "conversations": distinct(talk.conversation, units),
        "utterances": tally(units),
        "turns": turns,
        "words": words.astype(int),
        "words_per_turn": ratio(words, turns),
        "seconds": talk.talk_time(units),
        "doubtful": talk.doubtful(units),
        **spread(units, talk.group, "n_"),
    }


def spread(units: Factor, factor: Factor, prefix: str, where: np.ndarray | None = None) -> Columns:
    """A column for each of the factor's values, with its count in each unit."""
    chosen = True if where is None else where
    return {
        prefix + name: tally(units, where=chosen & (factor.codes == code))
        for code, name in enumerate(factor.names)
    }


def timeline(talk: Talk) -> Columns:
    """Each group's share in each fifth of the conversations."""
    factors = talk.condition, talk.part, talk.group
    counts = tally(*factors, where=talk.counted)
    totals = np.broadcast_to(counts.sum(axis=2, keepdims=True), counts.shape)
    condition, part, group = cells = np.nonzero(totals * _is_shown(talk.group, counts))
    return {
        "condition": talk.condition.named(condition),
        "part": talk.part.named(part),
        "group": talk.group.named(group),
        "count": counts[cells],
        "share": counts[cells] / totals[cells],
        "doubtful": talk.doubtful(*factors, where=talk.counted)[cells],
        "basis": _bases(talk, talk.is_own)[condition],
    }
