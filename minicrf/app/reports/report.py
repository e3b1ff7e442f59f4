"""A report: its tables, each worked out when it is first asked for, and its words."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from minicrf.app.export.results import names_beside
from minicrf.app.reports import (
    actions,
    agreement,
    comparisons,
    corrected,
    counts,
    method,
    questions,
    rollups,
    sequences,
    summary,
)
from minicrf.app.reports.actions import Action
from minicrf.app.reports.correction import Side
from minicrf.app.reports.origin import Origin
from minicrf.app.reports.sample import Sample
from minicrf.app.reports.talk import Columns, Talk, plain

_TABLES: dict[str, tuple[str, Callable[["Report"], Columns]]] = {
    "kinds": ("Counts, shares and rates of each everyday kind", lambda r: r.kinds),
    "groups": ("Counts, shares and rates of each group of acts", lambda r: r.groups),
    "acts": ("The same for each act", lambda r: r.acts),
    "speakers": ("Each speaker's words, turns and talk time", lambda r: counts.speakers(r.talk)),
    "comparisons": ("Differences in share, with 95% intervals", lambda r: comparisons.as_table(r.compared)),
    "sequences": ("Which group follows which, observed and expected", lambda r: sequences.of_groups(r.talk)),
    "act_sequences": ("The same for acts", lambda r: sequences.of_acts(r.talk)),
    "condition_sequences": (
        "The same for groups in each condition",
        lambda r: sequences.by_condition(r.talk),
    ),
    "answers": ("Who answers whose questions", lambda r: questions.answers(r.talk, r.asked)),
    "questions": ("Each question, and its answer if any", lambda r: questions.each_question(r.talk, r.asked)),
    "actions": (
        "Each request and offer, with action items first",
        lambda r: actions.table(r.talk, r.actions),
    ),
    "timeline": ("Each group's share in each fifth of a conversation", lambda r: r.timeline),
    "conversations": ("A row for each conversation", lambda r: rollups.conversations(r.talk)),
    "turns": ("A row for each turn", lambda r: rollups.turns(r.talk)),
    "rows": ("A row for each of your own rows that has text", lambda r: rollups.rows(r.talk)),
    "utterances": ("Each utterance, with the act that was counted", lambda r: rollups.utterances(r.talk)),
}
_OF_A_CHECK: dict[str, tuple[str, Callable[[Talk, Sample], Columns]]] = {
    "agreement": ("How far the model agrees with people, by condition and code", agreement.with_model),
    "checked_rows": ("Each checked row, with the model's code and the people's", agreement.checked_rows),
    "coders": ("How far the coders agree with each other, in all and by code", agreement.of_coders),
    "disagreements": ("The rows that coders labelled differently, to settle", agreement.disagreements),
}
OF_KINDS = "kinds", "actions"  # the tables that talk without kinds lacks
TABLES = {name: meaning for name, (meaning, _) in _TABLES.items()}
CHECKED_TABLES = {name: meaning for name, (meaning, _) in _OF_A_CHECK.items()}  # only with a checked sample


class Report(Mapping[str, dict[str, list[Any]]]):
    """What `minicrf.report` returns: tables by name, each a dict of columns that `pandas.DataFrame` takes.

    `findings` has the main results as sentences, and `method` a paragraph that can be quoted.
    """

    talk: Talk

    def __init__(
        self, talk: Talk, origin: Origin, sample: Sample | None = None, spoken: Talk | None = None
    ) -> None:
        """If `talk` has pseudonyms, `spoken` is the same without. Rules read that, so no figure changes."""
        self.talk, self.origin, self.sample, self._spoken = talk, origin, sample, spoken or talk
        self.meanings = {  # of its tables, by name
            name: meaning
            for name, meaning in (TABLES | (CHECKED_TABLES if sample else {})).items()
            if talk.has_kinds or name not in OF_KINDS
        }

    def __getitem__(self, name: str) -> dict[str, list[Any]]:
        if name not in self:
            raise KeyError(name)
        return {heading: plain(column) for heading, column in self.columns(name).items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.meanings)

    def __len__(self) -> int:
        return len(self.meanings)

    def __contains__(self, name: object) -> bool:
        return name in self.meanings

    def __repr__(self) -> str:
        return f"<Report by {self.talk.by}: {', '.join(self)}>"

    @property
    def findings(self) -> list[str]:
        return [f"{each.headline} {each.in_full}" for each in self.found]

    @property
    def method(self) -> str:
        return method.paragraph(self.talk, self.origin, self.sample, self.compared, self.asked, self.actions)

    @property
    def warnings(self) -> list[str]:
        """Whatever the run warned of."""
        return self.origin.warnings

    @cached_property
    def found(self) -> list[summary.Finding]:
        return summary.findings(
            self.talk, self.origin, self.compared, self.kinds if self.leads_with_kinds else None, self.groups
        )

    @cached_property
    def sides(self) -> dict[int, Side]:
        """The corrected counts of each condition that has enough checked rows, by its code."""
        return corrected.sides(self.talk, self.sample) if self.sample else {}

    @cached_property
    def leads_with_kinds(self) -> bool:
        """Whether the kinds come first. Beside corrected figures, they are shown only if corrected too."""
        if sample := self.sample:
            return sample.is_by_kinds or (self.talk.leads_with_kinds and bool(sample.categories[0].kind))
        return self.talk.leads_with_kinds

    @cached_property
    def kinds(self) -> Columns:
        tags = counts.kinds(self.talk)
        return corrected.counts(tags, self.talk, self.sample, self.sides) if self.sample else tags

    @cached_property
    def groups(self) -> Columns:
        tags = counts.groups(self.talk)
        return corrected.counts(tags, self.talk, self.sample, self.sides) if self.sample else tags

    @cached_property
    def acts(self) -> Columns:
        tags = counts.acts(self.talk)
        return corrected.counts(tags, self.talk, self.sample, self.sides) if self.sample else tags

    @cached_property
    def timeline(self) -> Columns:
        tags = counts.timeline(self.talk)
        return corrected.timeline(tags, self.talk, self.sample, self.sides) if self.sample else tags

    @cached_property
    def compared(self) -> list[comparisons.Comparison]:
        return comparisons.compare(self.talk, self.sample)

    @cached_property
    def asked(self) -> questions.Questions:
        return questions.find(self._spoken)

    @cached_property
    def actions(self) -> list[Action]:
        return actions.find(self._spoken) if self.talk.has_kinds else []

    def columns(self, name: str) -> Columns:
        """A table with its final headings. The user's keep their names, as they do in a tagged table."""
        if self.sample and name in _OF_A_CHECK:
            table, by = _OF_A_CHECK[name][1](self.talk, self.sample), self.talk.by
        else:
            table, by = _TABLES[name][1](self), self.talk.by
        if "condition" in table and by.casefold() in ("speaker", "file", "conversation"):
            table = {
                n: c for n, c in table.items() if n != by.casefold() or c != table["condition"]
            }  # not twice
        theirs = {
            each: each.removeprefix(rollups.THEIRS) for each in table if each.startswith(rollups.THEIRS)
        }
        if "condition" in table:
            theirs["condition"] = by
        ours = [each for each in table if each not in theirs]
        headings = theirs | dict(zip(ours, names_beside(theirs.values(), ours), strict=True))
        return {headings[each]: column for each, column in table.items()}
