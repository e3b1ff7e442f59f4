"""The summary that `minicrf report` prints on a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from minicrf.app.export.terminal import _console as new_console
from minicrf.app.export.terminal import _text as plain_text
from minicrf.app.reports import exchanges, summary
from minicrf.app.reports.exchanges import Exchange
from minicrf.app.reports.report import Report
from minicrf.app.reports.talk import records
from minicrf.util.messages import percent

MOST_QUOTED = 10  # unanswered questions, or action items


def show(report: Report) -> None:
    """Print the findings, the shares, the unanswered questions, the action items and the method."""
    console, talk = new_console(), report.talk
    console.print(
        plain_text(f"{summary.size(talk, report.origin)} {summary.basis(talk, report.sample)}"), end="\n\n"
    )
    for each in report.found:
        console.print(
            Text.assemble(plain_text(each.headline, "bold"), " ", plain_text(each.in_full)), end="\n\n"
        )
    _show_shares(console, report)
    on_questions, on_actions = summary.on_exchanges(report.asked, report.actions)
    unanswered, items = report.asked.is_unanswered, [each for each in report.actions if each.is_item]
    _show_quoted(
        console,
        on_questions,
        exchanges.of_questions(report, unanswered, MOST_QUOTED),
        unanswered.sum(),
        "questions",
    )
    _show_quoted(console, on_actions, exchanges.of_actions(report, items, MOST_QUOTED), len(items), "actions")
    console.print(plain_text(report.method, "dim"))


def _show_shares(console: Console, report: Report) -> None:
    """The count and share of each kind, or else of each group, in as many conditions as fit."""
    level, counts = ("kind", report.kinds) if report.leads_with_kinds else ("group", report.groups)
    rows = {(row["condition"], row[level]): row for row in records(counts)}
    conditions = report.talk.condition.named(report.talk.largest_conditions)
    shown = conditions[: max((console.width - 16) // 16, 1)]
    columns = [Column(plain_text(name), justify="right", overflow="fold") for name in shown]
    table = Table(
        Column(level, overflow="fold"), *columns, box=None, pad_edge=False, header_style="underline"
    )
    for name in dict.fromkeys(counts[level]):
        own = [rows.get((condition, name), {"count": 0, "share": 0}) for condition in shown]
        if any(round(row["count"]) for row in own):
            table.add_row(
                plain_text(name), *(f"{round(row['count']):,} {percent(row['share']):>5}" for row in own)
            )
    console.print(table)
    if len(shown) < len(conditions):
        console.print(plain_text(f"These are the {len(shown)} largest of {len(conditions):,}."))
    console.print()


def _show_quoted(console: Console, sentence: str, quoted: Sequence[Exchange], count: int, name: str) -> None:
    if not sentence:
        return
    console.print(plain_text(sentence, "bold"))
    table = Table(Column(overflow="fold", max_width=24), Column(overflow="fold"), box=None, show_header=False)
    for each in quoted:
        lines = [plain_text(f"{line.speaker}: {' '.join(line.text.split())}") for line in each.lines]
        table.add_row(plain_text(each.heading or each.where), Text("\n").join(lines))
    if quoted:
        console.print(table)
    if count > len(quoted):
        console.print(plain_text(f"  For all {count:,}, add --table {name}."))
    console.print()
