"""A checked sample of a study: its rows, their weights, people's labels, and the tags that it corrects."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import combinations
from typing import Any

import numpy as np

from minicrf.app.reports import categories, correction, sampling, sheets, tickets
from minicrf.app.reports.categories import Category, kinds_of_act
from minicrf.app.reports.labels import joined
from minicrf.app.reports.predicting import Tags
from minicrf.app.reports.sheets import SETTLED, Entry
from minicrf.app.reports.study import Study
from minicrf.app.reports.talk import UNCODED, Guesses, Talk, is_swda, tally
from minicrf.app.reports.tickets import Ticket
from minicrf.app.transcripts.layout.kinds import parsed
from minicrf.schemes import Act, Scheme
from minicrf.schemes.kinds import KINDS
from minicrf.util.arrays import Array, Indices
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import counted, listed, percent, quoted

log = logging.getLogger("minicrf")

SLACK = 0.01  # the part of the talk that may have been edited since the draw, or lie in unchecked strata
PICKED = 3.5  # standard errors between the tags of the labelled rows and of all, before it refuses
_GROUPS, KINDS_SCHEME = "the groups", "the kinds"
NO_KIND = "none"  # the label of an utterance that has none
MOST_SKIPPED = 0.1  # of the rows up to the last labelled one, before the report warns


@dataclass(frozen=True, eq=False)
class Sample:
    """The n rows that people labelled, with K codes."""

    codes: Scheme  # the codebook, the groups, or the acts or combinations of kinds that were used
    categories: list[Category]  # all that the codes tell the share of: the columns of `checked`
    into: Array  # (K, categories), with 1 where a code counts in a category
    labels: Array  # (n, K), with 1 for each row's code. Codes that tie share it
    tickets: list[Ticket]
    given: list[dict[str, str]]  # each row's codes, by coder
    tagged: Indices | None  # (N,) the model's code for every utterance, or -1. None if it may not be used
    checked: correction.Checked
    is_whole: bool  # does every stratum have a checked row?
    skipped: int  # rows that were passed over, before one that was labelled

    @property
    def rows(self) -> Indices:
        return self.checked.rows

    @property
    def is_by_groups(self) -> bool:
        return self.codes.name == _GROUPS

    @property
    def is_by_kinds(self) -> bool:
        return self.codes.name == KINDS_SCHEME

    @property
    def is_mapped(self) -> bool:
        """Whether the model's acts stand for the coders' codes, so that the two can be compared."""
        return self.tagged is not None and bool(np.mean(self.tagged[self.rows] >= 0) > 0.5)

    @property
    def coders(self) -> list[str]:
        return [name for name in dict.fromkeys(name for row in self.given for name in row) if name != SETTLED]

    def side(self, talk: Talk, where: Array) -> correction.Side | None:
        """The corrected counts of the utterances `where`, or None if the sample cannot stand for them."""
        if not where[self.rows].any():
            return None
        stands_for = self.checked.weights[where[self.rows]].sum()
        if not self.is_whole and stands_for < (1 - SLACK) * where.sum():
            return None
        return correction.side(self.checked, talk.sample.codes, where)


def read(files: Sequence[Any], study: Study) -> Sample | None:
    """The sample in these files or DataFrames, or None if no row has a label yet."""
    talk, entries = study.talk, sheets.read(files, study.talk)
    first = entries[0][1].ticket
    frame = _frame(talk, first.frame)
    if not (entries := [(at, each) for at, each in entries if each.labels]):
        return None
    codes, as_code = _codes([each for _, each in entries], study)
    by_row = _by_row(entries, as_code)
    rows, drawn = np.array(list(by_row)), [ticket for ticket, _ in by_row.values()]
    given = [labels for _, labels in by_row.values()]

    _warn_of_copies(given)
    guesses = _independent_tags(study, frame, first.tags)
    used = {code for labels in given for code in labels.values()}
    mapped: list[str | None]  # the code that each of the guesses stands for
    if guesses and codes.name == KINDS_SCHEME:
        guesses = guesses._replace(act=guesses.kinds)
        mapped = list(map(_as_label, guesses.kinds.names))
    else:
        mapped = [_code_of_act(act, codes, study) for act in guesses.act.names] if guesses else [None]
    used |= set(filter(None, mapped))
    if codes.name == KINDS_SCHEME:
        codes = by_kinds(parsed(code) or () for code in sorted(used))
    elif codes is not study.codebook and codes.name != _GROUPS:  # Most of a model's many acts never occur.
        codes = replace(codes, acts={code: act for code, act in codes.acts.items() if code in used})
    tags, tagged = _tags(
        talk, guesses, np.array([[each == code for code in codes.acts] for each in mapped], float)
    )

    stratum, size, rank = (
        np.array([getattr(each, name) for each in drawn]) for name in ("stratum", "size", "rank")
    )
    labels = np.array([_votes(row, codes) for row in given])
    corrects, into = _categories(codes, talk)
    checked = correction.Checked.fit(tags, rows, sampling.weights(stratum, size), labels).merged(into)
    strata = sampling.rows_of_each(stratum)
    skipped = sum(max(int(rank[each].max()) + 1 - len(each), 0) for each in strata)
    if skipped > MOST_SKIPPED * (skipped + len(rows)):
        if codes.name == KINDS_SCHEME and not any(NO_KIND in row.values() for row in given):
            raise MinicrfError(
                f"The coders left {counted(skipped, 'row')} blank, and labelled none {quoted(NO_KIND)}.\n"
                f"A blank is a row that nobody has checked. Type {quoted(NO_KIND)} where no kind applies."
            )
        _refuse_if_picked(talk, frame, rows, checked.weights, skipped)
        log.warning(
            "The coders passed over %s. If they chose which, the report is biased: label those too.",
            counted(skipped, "row"),
        )
    is_whole = sum(size[each[0]] for each in strata) >= (1 - SLACK / 10) * first.frame
    return Sample(codes, corrects, into, labels, drawn, given, tagged, checked, is_whole, skipped)


def _categories(codes: Scheme, talk: Talk) -> tuple[list[Category], Array]:
    """What labels in these codes tell the share of. A built-in act tells of its kind too."""
    if codes.name == KINDS_SCHEME:
        return categories.of_kinds([parsed(code) or () for code in codes.acts])
    acts = list(codes.acts.values())
    found, into = categories.of_acts(acts, codes)
    if not (talk.has_kinds and all(map(is_swda, acts))):
        return found, into
    kinds, into_kinds = categories.of_kinds(list(map(kinds_of_act, acts)))
    return kinds + found, np.hstack([into_kinds, into])


def _frame(talk: Talk, size: int) -> Array:
    """The rows that the sample was drawn from. They must take in all that the report counts."""
    frame = min([talk.counted, *talk.selections], key=lambda rows: abs(rows.sum() - size))
    if abs(frame.sum() - size) > SLACK * size:
        raise MinicrfError(
            f"The sample was drawn from {size:,} utterances, but this run counts {talk.counted.sum():,}.\n"
            "Give it the files, `only` and `codebook` that the sample was drawn with, or draw another."
        )
    return frame


def _refuse_if_picked(talk: Talk, frame: Array, rows: Indices, weights: Array, skipped: int) -> None:
    """Raise if the labelled rows are too unlike the rest to be left to chance, judging by their tags."""
    is_covered = frame & np.isin(talk.condition.codes, talk.condition.codes[rows])
    expected = tally(talk.group, where=is_covered) / is_covered.sum()
    found = np.bincount(talk.group.codes[rows], weights, len(expected)) / weights.sum()
    n = weights.sum() ** 2 / np.sum(weights**2)
    gaps = abs(found - expected) / np.sqrt((expected * (1 - expected) + 1 / n) / n)  # in standard errors
    if gaps.max() > PICKED:
        k = int(gaps.argmax())
        raise MinicrfError(
            f"The labelled rows seem picked: {percent(found[k])} are tagged {quoted(talk.group.names[k])}, "
            f"against {percent(expected[k])} of the talk.\nThey would bias the report. Label the "
            f"{counted(skipped, 'row')} passed over too, from the top of the sample as it was drawn."
        )


def by_groups(scheme: Scheme) -> Scheme:
    """A scheme whose acts are the groups of this one."""
    groups = {name: meaning for name, meaning in scheme.groups.items() if name != UNCODED}
    return Scheme(_GROUPS, {name: Act(name, name, None, meaning) for name, meaning in groups.items()})


def by_kinds(chosen: Iterable[tuple[str, ...]] | None = None) -> Scheme:
    """A scheme whose acts are combinations of kinds: those `chosen`, or else all of up to three."""
    if chosen is None:
        chosen = (own for n in range(4) for own in combinations(KINDS, n) if not {"yes", "no"} <= set(own))
    meanings = {name: f"{kind.meaning}. {kind.hard_cases}" for name, kind in KINDS.items()}
    meanings[NO_KIND] = "Does none of the things below, like most statements"
    return Scheme(
        KINDS_SCHEME, {code: Act(code, code, None, meanings.get(code, "")) for code in map(_as_label, chosen)}
    )


def _as_label(kinds: tuple[str, ...]) -> str:
    return " ".join(kinds) or NO_KIND


def of_model(study: Study) -> Scheme:
    """The acts that the talk is tagged with."""
    scheme = study.talk.scheme
    return replace(scheme, acts={label: act for label, act in scheme.acts.items() if label != UNCODED})


def _codes(entries: list[Entry], study: Study) -> tuple[Scheme, dict[str, str]]:
    """What the coders coded with: the codebook, the groups, the acts or the kinds. And each label's code.

    If some labels are acts and others are groups, the acts count as their groups.
    """
    every, book = of_model(study), study.codebook
    if book:
        every = joined(every, book)
    typed = {label: each.where for each in reversed(entries) for label in each.labels.values()}
    groups = by_groups(every)
    for codes in filter(None, [book, groups, every]):
        if all(codes.spell(label) in codes.acts for label in typed):
            return codes, {label: codes.spell(label) for label in typed}
    kinds = {label: own for label in typed if (own := parsed(label)) is not None}
    known = [label for label in typed if any(each.spell(label) in each.acts for each in (groups, every))]
    if study.talk.has_kinds and len(kinds) > len(known):
        if odd_one := next((label for label in reversed(typed) if label not in kinds), None):
            raise MinicrfError(
                f"{typed[odd_one]}: the other rows have kinds, but {quoted(odd_one)} is not one.\n"
                f"Type any of {', '.join(KINDS)}; or else {NO_KIND}."
            )
        return by_kinds(kinds.values()), {label: _as_label(own) for label, own in kinds.items()}
    found = {}
    for label, where in reversed(typed.items()):
        act = groups.acts.get(groups.spell(label)) or every.acts.get(every.spell(label))
        if act is None:
            raise _unknown(label, where, book or every)
        found[label] = act.group or act.label
    given = [(each.where, label) for each in entries for label in each.labels.values()]
    odd = [(where, label) for where, label in given if every.spell(label) not in every.acts]
    if len(odd) <= len(given) / 10:  # a slip, which should not cost the correction of every act
        raise MinicrfError(
            f"{odd[0][0]}: {quoted(odd[0][1])} is a group, but the other rows have acts. Give it an act."
        )
    log.info("Some labels are groups and others are acts, so only the groups are corrected.")
    return groups, found


def _code_of_act(label: str, codes: Scheme, study: Study) -> str | None:
    """The code that one of the model's acts stands for, if it stands for one."""
    act = study.talk.scheme.acts.get(label)
    if act and codes.name == _GROUPS:
        return act.group if act.group in codes.acts else None
    is_same = (
        act and label in codes.acts and act.name in (label, codes.acts[label].name)
    )  # not any "b" will do
    return label if is_same else None


def _unknown(label: str, where: str, scheme: Scheme) -> MinicrfError:
    known = [*scheme.acts, *scheme.groups, *(act.name for act in scheme.acts.values())]
    near = get_close_matches(label, known, 1, 0.75)
    advice = (
        f"Is it {quoted(near[0])}?" if near else f"The codes are {listed(scheme.groups or scheme.acts, 12)}"
    )
    advice += "" if near else ", and their acts." if scheme.groups else "."
    return MinicrfError(
        f"{where}: the label {quoted(label)} is not in the scheme. {advice}\n"
        "Mend it, or give a `codebook` that has it."
    )


def _by_row(
    entries: list[tuple[int, Entry]], as_code: dict[str, str]
) -> dict[int, tuple[Ticket, dict[str, str]]]:
    """Each checked utterance's ticket and coders' codes, in an order that no sort of a sheet changes."""
    by_row: dict[int, tuple[Ticket, dict[str, str]]] = {}
    for at, each in sorted(entries, key=lambda entry: entry[1].ticket.mark):
        _, given = by_row.setdefault(at, (each.ticket, {}))
        for coder, label in each.labels.items():
            if given.setdefault(coder, as_code[label]) != as_code[label]:
                raise MinicrfError(f"{each.where} has a copy with another label. Keep one.")
    return by_row


def _warn_of_copies(given: list[dict[str, str]]) -> None:
    """One coder's earlier and later files would pass for two coders who always agree."""
    rows, differing = Counter[tuple[str, str]](), set()
    for labels in given:
        for pair in combinations(sorted(labels.keys() - {SETTLED}), 2):
            rows[pair] += 1
            differing |= {pair} if labels[pair[0]] != labels[pair[1]] else set()
    for pair, count in rows.items():
        if count >= correction.FEWEST_CHECKED and pair not in differing:
            log.warning(
                "%s agree on all %d of their shared rows. If they are one coder's, give only the later.",
                *(listed(pair), count),
            )


def _votes(given: dict[str, str], codes: Scheme) -> Array:
    """A row's label, (K,): the settled one, or else the commonest. Codes that tie share it equally."""
    votes = Counter([given[SETTLED]] if SETTLED in given else given.values())
    is_top = np.array([votes[code] == max(votes.values()) for code in codes.acts])
    return is_top / is_top.sum()


def _independent_tags(study: Study, frame: Array, at_the_draw: bytes) -> Guesses | None:
    """Acts that owe nothing to which rows were drawn, or None if there are none.

    A model that has since learnt from the sample is right on just those rows, and so is a table that was
    corrected by it. The sample would then miss the errors everywhere else.
    """
    talk, tagger = study.talk, study.tagger
    if tickets.of_tags(talk.act, frame, talk.is_own) == at_the_draw:
        return as_counted(talk)
    if tickets.of_tags(talk.guesses.act, frame) == at_the_draw:
        return talk.guesses
    is_fresh = study.origin.tagged_now == np.count_nonzero(~talk.is_own & ~talk.is_uncoded)
    conversations = map(talk.utterances, range(len(talk.conversation.names)))
    if tagger and is_fresh and not any(any(tagger.has_learnt_from(each)) for each in conversations):
        return talk.guesses
    log.warning(
        "The acts have changed since the sample was drawn, and may have learnt from it. So the figures rest "
        "on the checked rows alone. For narrower intervals, use the model or table that it was drawn with."
    )
    return None


def as_counted(talk: Talk) -> Guesses:
    """The acts that a report counts, each with a confidence. A person's label is sure."""
    confidence = np.where(talk.is_uncoded, 0, np.clip(np.nan_to_num(talk.confidence, nan=1), 0, 1))
    return talk.guesses._replace(act=talk.act, confidence=confidence)


def _tags(talk: Talk, guesses: Guesses | None, codes: Array) -> tuple[Tags, Indices | None]:
    """The guesses as `predicting` takes them, and each utterance's code by them. `codes` is (acts, K)."""
    if guesses is None:
        nothing = np.zeros(len(talk), np.int64)
        return Tags.of(talk.condition.codes, nothing, nothing, nothing - 1, codes), None
    act, confidence, runner_up, _ = guesses
    indices = {name: at for at, name in enumerate(act.names)}
    second = np.array([indices.get(name, -1) for name in runner_up.names])[runner_up.codes]
    confidence = np.clip(np.nan_to_num(confidence, nan=1), 0, 1)
    tagged = np.where(codes.any(axis=1), codes.argmax(axis=1), -1)[act.codes]
    return Tags.of(talk.condition.codes, act.codes, confidence, second, codes), tagged
