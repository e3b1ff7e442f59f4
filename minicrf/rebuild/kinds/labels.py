"""Partial labels: for each kind, a corpus's label says yes, no or unknown.

A row of `labels.tsv` applies to an utterance if its patterns match the corpus, one of the utterance's labels
and, where it has one, the text. The utterance has each kind that any such row says it `is`. A kind that it
`may_be` is unknown, and is left out of the loss. It lacks every other kind.
"""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minicrf.app.tagging.components.kinds import acts_of_kinds
from minicrf.corpora import jsonl, module_of
from minicrf.corpora.act_sets import with_act_sets
from minicrf.rebuild.written_talk import WRITTEN, Written, read, written
from minicrf.schemes.kinds import KINDS
from minicrf.schemes.swda import SWDA
from minicrf.util.arrays import Array

with Path(__file__).with_name("labels.tsv").open(encoding="utf-8", newline="") as _file:
    _ROWS = list(csv.DictReader(_file, delimiter="\t", quoting=csv.QUOTE_NONE))


class Labelled(NamedTuple):
    """An utterance, with what is known of it."""

    speaker: str | None
    text: str
    kinds: Array  # (9,) 1, 0, or NaN for unknown
    acts: Array  # (42,) whether it may be each of SwDA's acts


@cache
def conversations(corpus: str, split: str) -> list[list[Labelled]]:
    """One split of a corpus, or of the "written" talk; or all the "idioms"."""
    if corpus == "written":
        return list(map(_from_written, written(split).values()))
    if corpus == "idioms":
        return list(map(_from_written, read(WRITTEN / "idioms" / "idioms.txt")))
    if corpus in jsonl.NAMES:
        found = jsonl.load(corpus, split).values()
        return [_from_lines(corpus, each) for each in found if corpus != "circa" or each[-1].labels]
    return [
        [labelled(corpus, u.speaker, u.text, [u.label] if u.label else []) for u in each]
        for each in with_act_sets(corpus, split).conversations
    ]


def _from_written(lines: list[Written]) -> list[Labelled]:
    return [
        Labelled(u.speaker, u.text, _flags(u.kinds, KINDS), _flags([u.act], SWDA.labels) > 0) for u in lines
    ]


def _from_lines(corpus: str, lines: list[jsonl.Line]) -> list[Labelled]:
    """A typed link adds a label, such as "ass NEG to sug" for an assessment that rejects a suggestion."""
    result = []
    for line in lines:
        links = zip(line.link_types, line.replies_to, strict=False)
        added = [f"{line.labels[0]} {link} to {lines[other].labels[0]}" for link, other in links]
        result.append(labelled(corpus, line.speaker, line.text, [*line.labels, *added]))
    return result


def labelled(corpus: str, speaker: str | None, text: str, labels: Sequence[str]) -> Labelled:
    """What an utterance's labels say of its kinds, and of its act."""
    kinds = np.zeros(len(KINDS), np.float32)
    if not any(row["corpus"] == corpus for row in _ROWS):
        kinds[:] = np.nan
    for label in labels or [""]:
        for pattern, present, possible in _rows_for(corpus, label):
            if pattern.search(text):
                kinds[possible & (kinds == 0)], kinds[present] = np.nan, 1
    # An act is ruled out by the label's own set of acts, or if the utterance lacks that act's kind.
    of_kind = acts_of_kinds(SWDA.labels)
    acts = ~of_kind.any(axis=1) | of_kind[:, kinds != 0].any(axis=1)
    own = _act_set(corpus, labels[0] if labels else "")
    return Labelled(speaker, text, kinds, acts & own if (acts & own).any() else own)


@cache
def _rows_for(corpus: str, label: str) -> list[tuple[re.Pattern[str], Array, Array]]:
    return [
        (re.compile(row["text"], re.I), *(_flags(row[key].split(), KINDS) > 0 for key in ("is", "may_be")))  # type: ignore[misc]
        for row in _ROWS
        if re.fullmatch(row["corpus"], corpus) and re.fullmatch(row["label"], label)
    ]


@cache
def _act_set(corpus: str, label: str) -> Array:
    name = corpus.removesuffix("-pairs")
    known = {} if name in jsonl.NAMES else module_of(name).SCHEME.act_sets
    return _flags(known.get(label, SWDA.labels), SWDA.labels) > 0


def _flags(some: Collection[str], among: Iterable[str]) -> Array:
    return np.array([each in some for each in among], np.float32)
