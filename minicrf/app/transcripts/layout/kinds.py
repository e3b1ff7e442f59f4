"""The column "kinds" of a tagged table. A cell that differs from "model_kinds" beside it is a person's."""

import re
from collections.abc import Iterable
from functools import cache

from minicrf.app.transcripts.table import Table
from minicrf.schemes import SWDA, Scheme
from minicrf.schemes.codebook import THE_REST
from minicrf.schemes.corrected_kinds import in_order
from minicrf.schemes.kinds import KINDS
from minicrf.util.messages import counted, quoted

Kinds = tuple[str, ...]


def parsed(cell: str) -> Kinds | None:
    """The kinds that a cell names, or None if it has any other word.

    >>> parsed("Thanks, yes"), parsed("none"), parsed("complaint")
    (('yes', 'thanks'), (), None)
    """
    words = set(re.findall(r"\w+", cell.casefold())) - {"and", "none"}
    return in_order(words) if words <= KINDS.keys() else None


def in_column(table: Table, at: int) -> list[Kinds | None]:
    return list(map(cache(parsed), table.texts(at)))


def has_only_kinds(table: Table, at: int) -> bool:
    return None not in map(parsed, set(table.texts(at)))


def edits(table: Table, ours: dict[str, int]) -> dict[int, Kinds]:
    """By row, the kinds that a person typed over the model's. `ours` says where our columns are."""
    if not ours.keys() >= {"kinds", "model_kinds"}:
        return {}
    pairs = enumerate(
        zip(in_column(table, ours["kinds"]), in_column(table, ours["model_kinds"]), strict=True)
    )
    return {row: typed for row, (typed, model) in pairs if typed is not None and typed != model}


def doubts(table: Table, ours: dict[str, int]) -> list[str]:
    """A warning, if a person typed something other than kinds in our column."""
    if "kinds" not in ours or has_only_kinds(table, ours["kinds"]):
        return []
    wrong = [cell for cell in table.texts(ours["kinds"]) if parsed(cell) is None]
    return [
        f"in {counted(len(wrong), 'row')}, {quoted(table.columns[ours['kinds']])} has an unknown word, "
        f"as in {quoted(wrong[0])}; the model's kinds count there. `minicrf labels` lists the kinds"
    ]


def acts_of_labels(labels: Iterable[str | None], codebook: Scheme | None) -> dict[str, frozenset[str]]:
    """The SwDA acts that each of a person's labels may stand for. There are none if that is not known.

    A user's own codes may include a "B" or a "no" by chance, so labels count as SwDA's only if most are.
    """
    distinct = set(filter(None, labels))
    as_acts = {label: act for label in distinct if (act := SWDA.spell(label)) in SWDA.acts}
    found = {label: frozenset([act]) for label, act in as_acts.items() if 2 * len(as_acts) > len(distinct)}
    if codebook and codebook.act_sets:
        named = frozenset[str]().union(*codebook.act_sets.values())
        for label in distinct:
            if acts := codebook.act_sets.get(codebook.spell(label)):
                found[label] = acts | (SWDA.acts.keys() - named) if THE_REST in acts else acts
    return {label: found.get(label, frozenset()) for label in distinct}
