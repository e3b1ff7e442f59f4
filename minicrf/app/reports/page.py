"""The report as one self-contained page. It carries the utterances that its counts lead to."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from minicrf.app.export import names, templating
from minicrf.app.export.templating import group_of, shown
from minicrf.app.reports import agreement, difference_figures, planning, questions, sequences, summary
from minicrf.app.reports.figures import Figures
from minicrf.app.reports.labels import joined
from minicrf.app.reports.report import Report
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.statistics import FEWEST_CONVERSATIONS
from minicrf.app.reports.talk import Talk, distinct, records
from minicrf.schemes import Scheme
from minicrf.schemes.kinds import KINDS
from minicrf.util.messages import listed

MOST_UTTERANCES = 100_000  # a larger study's page holds examples of each count
MOST_LISTED = 200  # of the checked rows on which there is a disagreement
_NEIGHBOURS = 2  # on each side of an example


def pieces(report: Report) -> Iterator[str]:
    """The page's text, a piece at a time."""
    talk, sample, figures = report.talk, report.sample, Figures(report)
    conversations = distinct(talk.sample, talk.condition, talk.counted)
    few = talk.condition.named(np.flatnonzero((conversations > 0) & (conversations < FEWEST_CONVERSATIONS)))
    others = talk.condition.named(talk.largest_conditions)
    others = [name for name in others if name not in figures.conditions]
    why = "the sample does not correct them, or they are small" if sample else "they are the smallest"
    scheme, acts, first = talk.scheme, {act.label: act for act in talk.acts}, report.found[0].about
    if sample and not (sample.is_by_groups or sample.is_by_kinds):  # the coders' codes need colours too
        scheme, acts = joined(scheme, sample.codes), acts | dict(sample.codes.acts)
    asked, actions = figures.questions(), figures.actions()
    lists = [*(each[1] for each in (asked["lists"] if asked else [])), *(part for part, _ in actions)]
    quoted = [at for part in lists for exchange in part for at in exchange.utterances]
    return templating.generate(
        "report",
        scheme,
        title=report.origin.title,
        by=talk.by,
        only=report.origin.only,
        basis="checked" if sample else "labels" if talk.is_all_labelled else "model",
        is_tagged=not talk.is_all_labelled,
        size=f"{summary.size(talk, report.origin)} {summary.basis(talk, sample)}",
        unread=report.origin.unread_files,
        warnings=report.warnings,
        findings=report.found,
        two_shares=first and difference_figures.two_shares(figures, first),
        differences=difference_figures.differences(figures, first),
        tested=sum(row.p is not None for row in report.compared),
        untested=few
        and f"There is no interval for {listed(few)}: it needs {FEWEST_CONVERSATIONS} {talk.unit}s.",
        left_out=others
        and f"This page shows {len(figures.conditions)} of {len(talk.largest_conditions):,} conditions. "
        f"It leaves out {listed(others, 4)}, since {why}. The workbook has them all.",
        page=figures,
        on_exchanges=summary.on_exchanges(report.asked, report.actions),
        questions=asked,
        actions=actions,
        kinds=KINDS if report.leads_with_kinds else {},
        corrects_acts=bool(sample and not sample.is_by_kinds),
        check=sample and _check(talk, sample, figures.conditions),
        method=report.method,
        acts=list(acts.values()),
        talk=_utterances(report, scheme, quoted),
    )


def _check(talk: Talk, sample: Sample, conditions: list[str]) -> dict[str, Any]:
    """What the section on the checked sample shows."""
    scores = records(agreement.with_model(talk, sample))
    differing = [row for row in records(agreement.checked_rows(talk, sample)) if row["is_same"] is False]
    unsettled = [row for row in records(agreement.disagreements(talk, sample)) if not row["settled"]]
    return {
        "advice": planning.advice(talk, sample, planning.MARGIN),
        "agreement": {
            name: own for name in conditions if (own := [row for row in scores if row["condition"] == name])
        },
        "coders": records(agreement.of_coders(talk, sample)),
        "differing": differing,
        "is_by_kinds": sample.is_by_kinds,
        "unsettled": unsettled,
        "most": MOST_LISTED,
        "names": {act.label: act.name for act in [*talk.scheme.acts.values(), *sample.codes.acts.values()]},
    }


def _coded(talk: Talk, sample: Sample) -> dict[str, np.ndarray]:
    """Each utterance's `label` among the sample's codes, and its `code`: that, or else the model's."""
    label = np.full(len(talk), -1)
    label[sample.rows] = sample.labels.argmax(axis=1)
    return {
        "code": label if sample.tagged is None else np.where(label < 0, sample.tagged, label),
        "label": label,
    }


def _utterances(report: Report, scheme: Scheme, quoted: list[int]) -> dict[str, Any]:
    """What report.js reads. Each of the `codes` is something that a query may ask for.

    A large study's page holds only some utterances, but always those that it has `quoted`.
    """
    talk = report.talk
    answerer, answer = np.full((2, len(talk)), -1)
    answer[report.asked.asked] = report.asked.answered
    answerer[report.asked.asked] = questions.answerers(talk, report.asked).codes
    codes = {
        "counted": talk.counted.astype(int),
        "condition": talk.condition.codes,
        "act": talk.act.codes,
        "group": talk.group.codes,
        "kinds": talk.kinds.codes,
        "part": talk.part.codes,
        "change": sequences.changes(talk),
        "next_group": np.roll(talk.group.codes, -1),
        "speaker": talk.speaker.codes,
        "answerer": answerer,
    }
    codes |= _coded(talk, report.sample) if report.sample else {}
    rows = np.arange(len(talk)) if len(talk) <= MOST_UTTERANCES else _examples(codes, quoted)
    used, conversation = np.unique(talk.conversation.codes[rows], return_inverse=True)
    headings = names.headings(talk.conversation.names)
    groups = templating.about(scheme)["groups"]
    columns = {name: values[rows] for name, values in codes.items()} | {
        "conversation": conversation,
        "position": talk.position[rows],
        "to_answer": np.where(answer[rows] < 0, 0, answer[rows] - rows),  # in utterances
        "doubtful": talk.is_doubtful[rows].astype(int),
        "confidence": np.nan_to_num(100 * talk.confidence[rows], nan=-1).round().astype(int),
    }
    return {
        "is_sample": len(rows) < len(talk),
        "held": rows.tolist() if len(rows) < len(talk) else None,
        "kinds": [" ".join(own) if report.leads_with_kinds else "" for own in talk.kinds.names],
        "columns": {name: values.tolist() for name, values in columns.items()}
        | {"text": [shown(talk.text[at]) for at in rows]},
        "conversations": [
            shown(f"{name} ({file})" if file else name) for name, file in (headings[at] for at in used)
        ],
        "codes": [shown(act.name) for act in report.sample.codes.acts.values()] if report.sample else [],
        "speakers": list(map(shown, talk.speaker.names)),
        "acts": [
            {
                "label": shown(act.label),
                "name": shown(act.name),
                "colour": groups.index(group_of(act)) % len(templating.COLOURS),
                "hasMeaning": bool(act.description),
            }
            for act in talk.acts
        ],
    }


def _examples(codes: dict[str, np.ndarray], quoted: list[int]) -> np.ndarray:
    """Those `quoted`, and the first few utterances of each count, however rare; with their neighbours."""
    size = len(codes["act"])
    ranks = np.full(size, size)
    for asked in (  # what the figures' queries ask for together
        ("counted", "condition", "act", "part"),
        ("counted", "group", "next_group", "change"),
        ("counted", "condition", "kinds"),
        ("condition", "speaker", "answerer"),
    ):
        order = np.lexsort([codes[name] for name in asked])
        is_first = np.any([np.diff(codes[name][order], prepend=-2) != 0 for name in asked], axis=0)
        rank = np.arange(size) - np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
        ranks[order] = np.minimum(ranks[order], rank)
    if "label" in codes:
        ranks[codes["label"] >= 0] = 0  # the checked rows
    chosen = np.argsort(ranks, kind="stable")[: MOST_UTTERANCES // (2 * _NEIGHBOURS + 1)]
    chosen = np.append(chosen, np.array(quoted, int))
    return np.unique(np.clip(chosen[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1), 0, size - 1))
