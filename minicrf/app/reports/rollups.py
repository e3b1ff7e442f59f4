"""Utterances rolled up to the user's own rows, to turns or to conversations, for a statistics package."""

import numpy as np

from minicrf.app.reports.counts import about_acts, spread
from minicrf.app.reports.talk import Columns, Factor, Talk, tally

THEIRS = "user:"  # marks a column of the user's, until the report settles any clash of names


def row_identities(talk: Talk, rows: np.ndarray) -> Columns:
    """The file and the conversation of each of these utterances."""
    sources = talk.conversation.at(rows)
    return {"file": [file for file, _ in sources], "conversation": [name for _, name in sources]}


def utterances(talk: Talk) -> Columns:
    """Each utterance, with the act that the report counts for it."""
    chosen = np.flatnonzero(talk.counted)
    return {
        **row_identities(talk, chosen),
        "utterance": talk.position[chosen] + 1,
        "row": talk.row[chosen] + 1,
        "condition": talk.condition.at(chosen),
        "speaker": talk.speaker.at(chosen),
        "text": [talk.text[at] for at in chosen],
        **about_acts(talk, talk.act.codes[chosen]),
        "confidence": talk.confidence[chosen],
        "is_own_label": talk.is_own[chosen],
        **({"kinds": list(map(" ".join, talk.kinds.at(chosen)))} if talk.has_kinds else {}),
    }


def rows(talk: Talk) -> Columns:
    return _stretches(talk, talk.opens_row, "row", talk.row + 1)


def turns(talk: Talk) -> Columns:
    so_far = np.cumsum(talk.opens_turn)
    return _stretches(
        talk, talk.opens_turn, "turn", so_far - so_far[np.arange(len(talk)) - talk.position] + 1
    )


def conversations(talk: Talk) -> Columns:
    units, firsts = _units(talk, talk.conversation.codes)
    table = {
        **row_identities(talk, firsts),
        "condition": talk.condition.at(firsts),
        "turns": tally(units, where=talk.counted & talk.opens_turn),
        **_sums(talk, units),
        **(spread(units, talk.act, "act_", talk.counted) if talk.scheme.groups else {}),
    }
    return _with_their_columns(table, talk, units, firsts)


def _stretches(talk: Talk, opens: np.ndarray, heading: str, numbers: np.ndarray) -> Columns:
    """A row for each stretch of one speaker's talk."""
    units, firsts = _units(talk, np.cumsum(opens))
    chosen = np.flatnonzero(talk.counted)
    chosen = chosen[np.argsort(units.codes[chosen], kind="stable")]
    ends = np.cumsum(tally(units, where=talk.counted))
    spans = list(map(slice, [0, *ends[:-1].tolist()], ends.tolist()))
    texts, labels = [talk.text[at] for at in chosen], talk.act.at(chosen)
    table = {
        **row_identities(talk, firsts),
        heading: numbers[firsts],
        "condition": talk.condition.at(firsts),
        "speaker": talk.speaker.at(firsts),
        "start": talk.start[firsts],
        "end": talk.end[chosen[ends - 1]],
        "text": [" ".join(texts[span]) for span in spans],
        "acts": ["; ".join(labels[span]) for span in spans],
        **_sums(talk, units),
    }
    return _with_their_columns(table, talk, units, firsts)


def _units(talk: Talk, codes: np.ndarray) -> tuple[Factor, np.ndarray]:
    """Each counted utterance's unit, and each unit's first one. A unit with two conditions is split."""
    chosen = np.flatnonzero(talk.counted)
    pairs = (codes * len(talk.condition.names) + talk.condition.codes)[chosen]
    _, firsts, inverse = np.unique(pairs, return_index=True, return_inverse=True)
    units = np.zeros(len(talk), int)
    units[chosen] = inverse
    return Factor(units, [None] * len(firsts)), chosen[firsts]


def _sums(talk: Talk, units: Factor) -> Columns:
    return {
        "utterances": tally(units, where=talk.counted),
        "words": tally(units, where=talk.counted, of=talk.words).astype(int),
        "seconds": talk.talk_time(units, talk.counted),
        "doubtful": talk.doubtful(units, where=talk.counted),
        **spread(units, talk.group, "n_", talk.counted),
    }


def _with_their_columns(table: Columns, talk: Talk, units: Factor, firsts: np.ndarray) -> Columns:
    """The table, and each of the user's columns that has one value in every unit."""
    return table | {
        THEIRS + name: column.at(firsts)
        for name, column in talk.columns.items()
        if np.all((column.codes == column.codes[firsts][units.codes])[talk.counted])
    }
