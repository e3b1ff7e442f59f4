"""On the checked rows, how far the model agrees with people, and the coders with each other."""

import logging
from typing import Any

import numpy as np

from minicrf.app.reports.categories import Category
from minicrf.app.reports.rollups import row_identities
from minicrf.app.reports.sample import NO_KIND, Sample
from minicrf.app.reports.sheets import SETTLED
from minicrf.app.reports.talk import Columns, Talk, plain, ratio
from minicrf.app.reports.tickets import HEADING
from minicrf.evaluation import coders

log = logging.getLogger("minicrf")

ALL = "(all)"  # conditions, or codes


def accuracy(sample: Sample, where: np.ndarray) -> float | None:
    """The estimated share of the utterances `where` whose tags people would agree with, if tags are codes."""
    if sample.tagged is None or not sample.is_mapped or not (is_here := where[sample.rows]).any():
        return None
    tagged = sample.tagged[sample.rows]
    agreed = sample.labels[np.arange(len(tagged)), tagged] * (tagged >= 0)
    return float(np.average(agreed[is_here], weights=sample.checked.weights[is_here]))


def _tagged(sample: Sample) -> np.ndarray | None:
    """The model's categories for each checked row, (n, C); or None if its acts are not the coders' codes."""
    if sample.tagged is None or not sample.is_mapped:
        return None
    return np.vstack([sample.into, np.zeros(len(sample.categories))])[sample.tagged[sample.rows]]


def with_model(talk: Talk, sample: Sample) -> Columns:
    """For all conditions together and then for each: a row for all codes, and one for each category.

    `checked` and `tagged` count the sample's rows. The scores are weighted, so that they estimate the talk's.
    """
    names = ["condition", *Category._fields, "checked", "tagged", "precision", "recall", "f1"]
    if (tagged := _tagged(sample)) is None:
        log.info("The model's agreement is not known: its acts are not the coders' codes, or have changed.")
        return {name: [] for name in names}
    rows: list[tuple[Any, ...]] = []
    codes = np.unique(talk.condition.codes[sample.rows[talk.counted[sample.rows]]]).tolist()
    for code in [None, *codes] if codes[1:] else codes:
        where = talk.counted if code is None else talk.counted & (talk.condition.codes == code)
        name, is_here = ALL if code is None else talk.condition.names[code], where[sample.rows]
        weights, model, people = (
            each[is_here] for each in (sample.checked.weights, tagged, sample.checked.labels)
        )
        rows.append((name, ALL, None, None, None, len(weights), len(weights), *[accuracy(sample, where)] * 3))
        agreed, found, real = weights @ (model * people), weights @ model, weights @ people
        scores = ratio(agreed, found), ratio(agreed, real), ratio(2 * agreed, found + real)
        figures = map(plain, (people.sum(axis=0), model.sum(axis=0), *scores))
        rows += [
            (name, *category, *own)
            for category, *own in zip(sample.categories, *figures, strict=True)
            if any(own[:2])
            and (sample.is_by_kinds or not category.kind)  # acts do not test the model's kinds
        ]
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def checked_rows(talk: Talk, sample: Sample) -> Columns:
    """Each checked row, in the order of speaking. Codes that tie are all in its `label`."""
    order = np.argsort(sample.rows)
    rows, codes = sample.rows[order], np.array(sample.codes.labels)
    labels = sample.labels[order] > 0
    tagged = np.full(len(rows), -1) if sample.tagged is None else sample.tagged[rows]
    return {
        **_about(talk, rows),
        "act": talk.guesses.act.at(rows),
        "confidence": talk.guesses.confidence[rows],
        **(
            {"kinds": [" ".join(own) or NO_KIND for own in talk.guesses.kinds.at(rows)]}
            if sample.is_by_kinds
            else {}
        ),
        "label": [" / ".join(codes[each]) for each in labels],
        "is_same": [None if k < 0 else bool(each[k]) for k, each in zip(tagged, labels, strict=True)],
        "weight": sample.checked.weights[order],
    }


def between_coders(talk: Talk, sample: Sample) -> dict[str, Any] | None:
    """`coders.agreement` on the sample, or None if no row has two coders."""
    return coders.agreement(_by_coder(sample), talk.conversation.codes[sample.rows].tolist())


def of_coders(talk: Talk, sample: Sample) -> Columns:
    """Alpha and kappa with their intervals: in all, and then for each code against the others."""
    found = between_coders(talk, sample)
    scores = (
        {ALL: found | {"uses": sum(each["uses"] for each in found["codes"].values())}} | found["codes"]
        if found
        else {}
    )
    table: Columns = {"code": list(scores), "uses": [each["uses"] for each in scores.values()]}
    for name in "alpha", "kappa":
        ends = [each[f"{name}_interval"] or (None, None) for each in scores.values()]
        table[name] = [each[name] for each in scores.values()]
        table[f"{name}_low"], table[f"{name}_high"] = [low for low, _ in ends], [high for _, high in ends]
    return table


def disagreements(talk: Talk, sample: Sample) -> Columns:
    """The rows to settle, without the model's act. With `settled` filled in, it is a sheet for `checked`."""
    which = sorted(coders.disagreements(_by_coder(sample)), key=sample.rows.__getitem__)
    given = [sample.given[at] for at in which]
    about = _about(talk, sample.rows[which])
    return {
        **{name: column for name, column in about.items() if name != "condition"},
        "answers": [
            "; ".join(f"{who}: {code}" for who, code in each.items() if who != SETTLED) for each in given
        ],
        SETTLED: [each.get(SETTLED) for each in given],
        HEADING: [sample.tickets[at].text() for at in which],
    }


def _by_coder(sample: Sample) -> list[list[str | None]]:
    names = sample.coders
    return [[given.get(name) for name in names] for given in sample.given]


def _about(talk: Talk, rows: np.ndarray) -> Columns:
    return {
        **row_identities(talk, rows),
        "utterance": talk.position[rows] + 1,
        "condition": talk.condition.at(rows),
        "speaker": talk.speaker.at(rows),
        "text": [talk.text[at] for at in rows],
    }
