"""A set of labels, with what each one means. SwDA's 42 acts are one scheme, and a user's codes another."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property


@dataclass(frozen=True, slots=True)
class Act:
    """A kind of utterance. Where an example needs what came before it, that is in brackets."""

    label: str
    name: str
    group: str | None = None
    description: str = ""
    example: str = ""


@dataclass(frozen=True)
class Scheme:
    """Acts in a fixed order, their coarse groups, who may use each, and mappings to other schemes."""

    name: str
    acts: Mapping[str, Act]  # by label
    groups: Mapping[str, str] = field(default_factory=dict)  # each one's meaning. The last takes the rest.
    mappings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # [other scheme][our label]
    roles: Mapping[str, frozenset[str]] = field(default_factory=dict)  # who may use a label, if not anyone
    act_sets: Mapping[str, frozenset[str]] = field(default_factory=dict)  # the SwDA acts that a label may be
    merged: Mapping[str, str] = field(default_factory=dict)  # other codes, and the label that each counts as
    # In a codebook that names kinds: the code for each act that it names, and then for each "kind:NAME".
    rules: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def plain(cls, labels: Sequence[str]) -> "Scheme":
        """A scheme of which nothing is known but its labels."""
        return cls("your labels", {label: Act(label, label) for label in labels})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.acts)

    def describes(self, labels: Sequence[str]) -> bool:
        """Whether the labels are some of ours, or all and more. Another scheme may have a "b" of its own."""
        return set(labels) <= self.acts.keys() or set(labels) >= self.acts.keys()

    def with_labels(self, labels: Sequence[str]) -> "Scheme":
        """This scheme with just those labels, in that order. Any that it lacks go in its last group."""
        rest = next(reversed(list(self.groups)), None)
        return replace(self, acts={label: self.acts.get(label, Act(label, label, rest)) for label in labels})

    def with_acts(self, acts: Mapping[str, Act], meanings: Mapping[str, str]) -> "Scheme":
        """This scheme with other acts. If any has a group, each that has none is a group by itself."""
        if not any(act.group for act in acts.values()):
            return replace(self, acts=acts, groups={})
        acts = {label: replace(act, group=act.group or act.name) for label, act in acts.items()}
        groups = {str(act.group): meanings.get(str(act.group), "") for act in acts.values()}
        return replace(self, acts=acts, groups=groups)

    def common_ground(self, other: "Scheme") -> dict[str, str]:
        """The labels of two different schemes, mapped to a third that covers both. Empty if none does."""
        for target in self.mappings.keys() & other.mappings.keys():
            mapping = {**self.mappings[target], **other.mappings[target]}
            if self.name != other.name and mapping.keys() >= {*self.labels, *other.labels}:
                return mapping
        return {}

    def spell(self, typed: str) -> str:
        """The label that a person meant by `typed`, or `typed` itself if it is like none.

        >>> list(map(Scheme.plain(["sd", "qy"]).spell, ["SD", "joke"]))
        ['sd', 'joke']
        """
        return typed if typed in self.acts else self._spellings.get(loose(typed), typed)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        by_name = {loose(act.name): label for label, act in self.acts.items()}
        merged = {loose(other): label for other, label in self.merged.items()}
        return by_name | merged | {loose(label): label for label in self.acts}


def loose(label: str) -> str:
    """The label without what typing varies: case, what stands between its words, and a number's ".0".

    >>> loose("Yes-No  question"), loose("1.0"), loose("-1"), loose("qy^d")
    ('yes no question', '1', '-1', 'qy^d')
    """
    label = unicodedata.normalize("NFKC", label).strip().casefold()
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", re.sub(r"^(-?\d+)[.,]0$", r"\1", label))


def as_role(name: object) -> str:
    """A role or a speaker's name, without what varies between those who have the role.

    >>> as_role("Student 2"), as_role("STUDENT_12"), as_role("2")
    ('student', 'student', '2')
    """
    text = "" if name is None else loose(str(name))
    return text.rstrip("0123456789 #_-") or text


def role_in(name: object, roles: Collection[str]) -> str | None:
    """The one of these roles that a name gives: as the whole of it, or beside a person's name.

    >>> [role_in(name, ["interviewer", "t"]) for name in ("Interviewer (Dana)", "T2", "Mary T", "Kim")]
    ['interviewer', 't', None, None]
    """
    if (whole := as_role(name)) in roles:
        return whole or None
    parts = {as_role(part) for part in re.split(r"[()\[\],:/|]| [-–—] ", str(name or ""))}
    found = [role for role in roles if role and role in parts]
    return found[0] if len(found) == 1 else None
