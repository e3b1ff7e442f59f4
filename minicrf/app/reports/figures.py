"""What each figure of the report's page shows. The numbers are the tables'; the templates draw them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import numpy as np

from minicrf.app.export.templating import Bar, Slice
from minicrf.app.reports import categories, counts, exchanges, questions, sequences
from minicrf.app.reports.categories import Category
from minicrf.app.reports.comparisons import MOST_COMPARED
from minicrf.app.reports.exchanges import Exchange
from minicrf.app.reports.report import Report
from minicrf.app.reports.talk import Columns, records
from minicrf.util.messages import counted

Figure = tuple[Any, ...]  # the arguments of a chart, in the order in which report.html takes them

_PARTS = {1: "Start", 2: "2nd", 3: "Middle", 4: "4th", 5: "End"}
_NEXT = {
    "new": "When someone else speaks next",
    "same": "When the same speaker goes on",
    "unknown": "Where speakers are not named",
}


def query(**codes: Any) -> str:
    """The query by which report.js finds utterances. It asks for counted ones unless told otherwise."""
    return urlencode({"counted": 1} | codes, safe=",!")


class Figures:
    """A page can show only so much, and the workbook has the rest. Every section has the same conditions.

    With a checked sample, those are the ones that it corrects.
    """

    MOST_SPEAKERS, MOST_ROWS, MOST_ACTIONS = 100, 10, 50

    def __init__(self, report: Report) -> None:
        self.report, self.talk, self.sample = report, report.talk, report.sample
        talk = self.talk
        shown = [code for code in talk.largest_conditions[:MOST_COMPARED] if code in (report.sides or [code])]
        self.conditions = talk.condition.named(np.sort(shown or list(report.sides)[:MOST_COMPARED]))
        self.compared = [row for row in report.compared if row.basis == "checked" or not self.sample]
        self.codes = {
            role: {name: code for code, name in enumerate(getattr(talk, role).names)}
            for role in ("condition", "speaker", "group")
        }
        self._groups, self._acts = self._on_the_page(report.groups), self._on_the_page(report.acts)
        self._kinds = self._on_the_page(report.kinds) if report.leads_with_kinds else {}
        self._corrected = {each: k for k, each in enumerate(self.sample.categories)} if self.sample else {}
        codes = self.sample.codes if self.sample and not self.sample.is_by_kinds else talk.scheme
        self.has_groups = bool(codes.groups)

    def _on_the_page(self, table: Columns) -> dict[str, list[dict[str, Any]]]:
        """The table's rows for each condition that the page shows."""
        found: dict[str, list[dict[str, Any]]] = {name: [] for name in self.conditions}
        kept = [at for at, name in enumerate(table["condition"]) if name in found]
        for row in records(table, kept):
            found[row["condition"]].append(row)
        return found

    def _find(self, **named: str | None) -> dict[str, int]:
        return {role: self.codes[role][name] for role, name in named.items() if name is not None}

    def find(self, category: Category, basis: str) -> dict[str, str]:
        """The part of a query that asks for a category: by the tags, or else by the coders' codes."""
        if self.sample and basis == "checked":
            name, codes = "code", np.flatnonzero(self.sample.into[:, self._corrected[category]]).tolist()
        else:
            name, codes = categories.counted_in(self.talk, category)
        return {name: ",".join(map(str, codes)) or "none"}

    def interval(self, condition: str, category: Category) -> tuple[float, float] | None:
        """That of a corrected share, if it has one."""
        rows = (self._kinds if category.kind else self._acts if category.act else self._groups).get(
            condition, []
        )
        return next((_interval(row) for row in rows if _category(row) == category), None)

    def _slice(self, row: dict[str, Any], more: str = "", **codes: int) -> Slice:
        """A row of a table of counts."""
        category = _category(row)
        find = query(**self._find(condition=row["condition"]), **self.find(category, row["basis"]), **codes)
        about = f"{row['condition']}, {category.name}{more}"
        return Slice(
            category.name, category.group, round(row["count"]), row["share"], about, find, row["doubtful"]
        )

    def _doubtful(self, slices: list[Slice]) -> float | None:
        rated = [(each.size, each.doubtful) for each in slices if each.doubtful is not None]
        total = sum(size for size, _ in rated)
        return sum(size * share for size, share in rated) / total if total else None

    def shares(self) -> Iterator[Figure]:
        """For a few conditions at a time, the kinds, the commonest groups and the commonest acts."""
        levels = {"Groups of acts": self._groups, "The commonest acts": self._acts}
        if not self.has_groups:
            levels = {"The commonest acts": self._groups}
        if any(row["count"] for rows in self._kinds.values() for row in rows):
            levels = {"Everyday kinds": self._kinds} | levels
        for some in np.array_split(np.array(self.conditions, object), -(-len(self.conditions) // 3)):
            charts = []
            for title, rows in levels.items():
                shares = np.array([[row["share"] for row in each] for each in rows.values()])
                order = np.argsort(-shares.sum(axis=0), kind="stable")[: np.count_nonzero(shares.sum(axis=0))]
                chosen = {
                    name: [rows[name][at] for at in order[: self.MOST_ROWS]] for name in self.conditions
                }
                bars = [Bar(name, list(map(self._slice, chosen[name]))) for name in some]
                intervals = [list(map(_interval, chosen[name])) for name in some]
                largest = max(row.get("high") or row["share"] for own in chosen.values() for row in own)
                charts.append((title, bars, intervals, largest, chosen[some[0]][0]["basis"]))
            yield ", ".join(some), charts

    def counts(self) -> Iterator[tuple[Bar, list[Slice]]]:
        for name in self.conditions:
            acts = sorted(self._acts[name], key=lambda row: -row["count"])
            groups, acts = (
                [row for row in rows if round(row["count"])] for rows in (self._groups[name], acts)
            )
            yield Bar(name, list(map(self._slice, groups))), list(map(self._slice, acts * self.has_groups))

    def speakers(self) -> list[dict[str, Any]]:
        table = counts.speakers(self.talk)
        rows = records(
            table, np.sort(np.argsort(-table["words"], kind="stable")[: self.MOST_SPEAKERS]).tolist()
        )
        for row in rows:
            row["find"] = query(
                **self._find(condition=row["condition"], speaker=row["speaker"]), counted="0,1"
            )
            row["about"] = _who(row["speaker"], row["condition"])
        return rows

    def questions(self) -> dict[str, Any] | None:
        """Who answers those who ask most, and the first of the questions that may have got no answer."""
        talk, asked = self.talk, self.report.asked
        if not len(asked.asked):
            return None
        askers = defaultdict(list)
        for row in records(questions.answers(talk, asked)):
            askers[row["condition"], row["asker"]].append(row)
        most = sorted(askers, key=lambda asker: -askers[asker][0]["questions"])[:6]
        answerers = {name: code for code, name in enumerate(questions.answerers(talk, asked).names)}
        lists = {
            "Questions that got no answer": (asked.is_unanswered, questions.NOBODY),
            "Questions whose answer is unsure": (asked.is_unsure, questions.UNSURE),
        }
        return {
            "is_linked": talk.links.is_known[asked.asked].any(),
            "left_out": asked.left_out,
            "note": f"The {len(most)} who ask most." if len(most) < len(askers) else "",
            "bars": [self._answers_to(*asker, askers[asker], answerers) for asker in askers if asker in most],
            "lists": [
                (
                    title,
                    exchanges.of_questions(self.report, where, self.MOST_ROWS),
                    int(where.sum()),
                    query(answerer=answerers[who]),
                )
                for title, (where, who) in lists.items()
                if where.any()
            ],
        }

    def actions(self) -> list[tuple[list[Exchange], int]]:
        """The first action items and the first other requests and offers, each with their number in all."""
        parts = (
            [each for each in self.report.actions if each.is_item == is_item] for is_item in (True, False)
        )
        return [(exchanges.of_actions(self.report, part, self.MOST_ACTIONS), len(part)) for part in parts]

    def _answers_to(
        self, condition: str, asker: str, rows: list[dict[str, Any]], answerers: dict[str, int]
    ) -> Bar:
        """The asker's main answerers, then the rest together, then the unsure and the unanswered."""
        total, who = rows[0]["questions"], _who(asker, condition)
        missing = {questions.UNSURE: "unsure", questions.NOBODY: "nobody"}
        people = sorted(
            (row for row in rows if row["answerer"] not in missing), key=lambda row: -row["count"]
        )
        apart = people if len(people) <= 4 else people[:3]
        parts = [(row["answerer"], [row]) for row in apart]
        parts += [(f"{len(people) - len(apart):,} others", people[len(apart) :])]
        parts += [(name, [row for row in rows if row["answerer"] == who]) for who, name in missing.items()]
        slices = []
        for name, some in parts:
            if size := sum(row["count"] for row in some):
                codes = ",".join(str(answerers[row["answerer"]]) for row in some)
                find = query(**self._find(condition=condition, speaker=asker), answerer=codes)
                about = f"Questions of {who}, " + (
                    "whose answer is unsure" if name == "unsure" else f"answered by {name}"
                )
                doubtful = self._doubtful(
                    [Slice("", None, r["count"], 0, "", "", r["doubtful"]) for r in some]
                )
                slices.append(
                    Slice(
                        name,
                        "answer" if some[0] in people else None,
                        size,
                        size / total,
                        about,
                        find,
                        doubtful,
                    )
                )
        return Bar(f"{who} asks {total:,}", slices)

    def sequences(self) -> Iterator[Figure]:
        """For each kind of next speaker, a matrix of the commonest groups."""
        table = records(sequences.of_groups(self.talk))
        for next_speaker, title in _NEXT.items():
            rows = [row for row in table if row["next_speaker"] == next_speaker]
            sizes: Counter[str] = Counter()
            totals: Counter[str] = Counter()
            for row in rows:
                totals[row["group"]] += row["observed"]
                sizes.update({row["group"]: row["observed"]})
                sizes.update({row["next_group"]: row["observed"]})
            kinds = dict(sizes.most_common(8))
            cells = {}
            for row in rows:
                if (first := row["group"]) in kinds and (second := row["next_group"]) in kinds:
                    z = sequences.NEXT_SPEAKERS.index(next_speaker)
                    find = query(**self._find(group=first), next_group=self.codes["group"][second], change=z)
                    about = f"{first}, then {second} ({next_speaker} speaker)"
                    cells[first, second] = (
                        Slice(second, first, row["observed"], row["share"], about, find, row["doubtful"]),
                        row,
                    )
            if cells:
                yield title, _strongest(rows), cells, totals

    def timeline(self) -> Iterator[Figure]:
        shown = self._on_the_page(self.report.timeline)
        rows = [row for own in shown.values() for row in own]
        used = {row["group"] for row in rows if round(row["count"])}
        legend = [
            group for group in dict.fromkeys(row["group"] for row in rows) if group in used
        ]  # one for all
        for name, rows in shown.items():
            parts = defaultdict(list)
            for row in rows:
                if round(row["count"]):
                    parts[row["part"]].append(
                        self._slice(row, f", part {row['part']} of 5", part=row["part"] - 1)
                    )
            margin = max(row.get("margin") or 0 for row in rows)
            yield (
                name,
                [Bar(_PARTS[part], _filling(each)) for part, each in parts.items()],
                legend,
                rows[0]["basis"],
                margin,
            )


def _filling(slices: list[Slice]) -> list[Slice]:
    """The slices, scaled to fill one bar. Corrected shares that were raised to 0 leave a sum above 1."""
    total = sum(each.share for each in slices)
    return [each._replace(share=each.share / total) for each in slices]


def _category(row: dict[str, Any]) -> Category:
    return Category(*map(row.get, Category._fields))


def _interval(row: dict[str, Any]) -> tuple[float, float] | None:
    return None if row.get("low") is None else (row["low"], row["high"])


def _who(speaker: str, condition: str) -> str:
    return speaker if speaker == condition else f"{speaker} ({condition})"


def _strongest(rows: list[dict[str, Any]]) -> str:
    """The pair that most exceeds what chance would give, in words."""
    row = max(rows, key=lambda row: (row["residual"] or 0) * (row["observed"] >= 5))
    if row["observed"] < 5 or (row["residual"] or 0) <= 2:
        return f"{counted(sum(row['observed'] for row in rows), 'pair')} of utterances."
    return (
        f"“{row['next_group']}” follows “{row['group']}” {row['observed']:,} times, "
        f"where chance would give {row['expected']:,.0f}."
    )
