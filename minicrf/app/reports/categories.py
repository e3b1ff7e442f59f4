"""What a share can be of: one of the everyday kinds, a group of acts, or one act."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from minicrf.app.reports.talk import Factor, Talk, is_swda
from minicrf.schemes import Act, Scheme
from minicrf.schemes.corrected_kinds import KIND_OF_ACT
from minicrf.schemes.kinds import KINDS
from minicrf.util.arrays import Array


class Category(NamedTuple):
    """A kind has only its `kind`, and a group only its `group`."""

    group: str | None = None
    act: str | None = None
    act_name: str | None = None
    kind: str | None = None

    @property
    def name(self) -> str:
        return str(self.kind or self.act_name or self.group)


def of_acts(acts: Sequence[Act], scheme: Scheme) -> tuple[list[Category], Array]:
    """The acts' groups and then the acts; and (acts, categories), with 1 where an act counts in one.

    Where the scheme has no groups, each act is a group by itself, and nothing more.
    """
    present = dict.fromkeys(act.group or act.name for act in acts)
    found = [Category(group) for group in dict.fromkeys([*scheme.groups, *present]) if group in present]
    found += [Category(str(act.group), act.label, act.name) for act in acts if scheme.groups]
    into = [
        [each.group == (act.group or act.name) and each.act in (None, act.label) for each in found]
        for act in acts
    ]
    return found, np.array(into, float)


def of_kinds(combinations: Sequence[Collection[str]]) -> tuple[list[Category], Array]:
    """The nine kinds; and (combinations, 9), with 1 where a combination has a kind."""
    into = [[kind in each for kind in KINDS] for each in combinations]
    return [Category(kind=kind) for kind in KINDS], np.array(into, float)


def kinds_of_act(act: Act | None) -> tuple[str, ...]:
    """The kind that a built-in act is of, if any."""
    return (KIND_OF_ACT[act.label],) if act and is_swda(act) and act.label in KIND_OF_ACT else ()


def counted_in(talk: Talk, category: Category) -> tuple[str, list[int]]:
    """The name of the factor of `talk` that tells which utterances count in a category, and their codes."""
    if category.kind:
        return "kinds", [code for code, kinds in enumerate(talk.kinds.names) if category.kind in kinds]
    name = "act" if category.act else "group"
    factor: Factor = getattr(talk, name)
    return name, [factor.names.index(category.act or category.group)]
