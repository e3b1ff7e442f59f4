"""Tagged conversations, and the lists of kinds and acts, as coloured tables on a terminal."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from minicrf.app.export.results import UNSURE, Result
from minicrf.conversation import Tagged
from minicrf.schemes import Scheme
from minicrf.schemes.kinds import KINDS
from minicrf.util.messages import percent, printable

# Groups take these in turn, as do the labels of a scheme that has no groups.
_STYLES = ("blue", "bold yellow", "yellow", "green", "red", "cyan", "bold magenta", "magenta", "dim", "dim")
_ROWS_AT_ONCE = 200  # rich lays a table out whole, so a long conversation is printed in parts


def show(results: Iterable[Result], several: bool, scheme: Scheme) -> None:
    """Print each conversation as a table. With `several` files, its title names its file."""
    console = _console()
    for result in results:
        rows = result.corrected(scheme).tagged
        for conversation, own in zip(result.transcript.conversations, result.transcript.indices, strict=True):
            title = conversation.id
            if several and title != result.transcript.name:
                title = f"{result.transcript.name}: {title}"
            if several or len(result.tagged) > 1:
                console.rule(_text(title, "bold"), align="left", style="dim")
            _show_conversation(console, [rows[row] for row in own], _styles(scheme))


def _show_conversation(console: Console, tagged: Sequence[Tagged], styles: dict[str | None, str]) -> None:
    widths = _widths(tagged, console.width)
    for first in range(0, len(tagged), _ROWS_AT_ONCE):
        columns = [
            Column(name, width=width, overflow="ellipsis" if name == "name" else "fold")
            for name, width in widths.items()
        ]
        columns[-1].justify = "right"
        table = Table(*columns, box=None, pad_edge=False, show_header=first == 0, header_style="underline")
        for each in tagged[first : first + _ROWS_AT_ONCE]:
            style = styles.get(each.group or each.act, "")
            cells = {
                "speaker": _text(each.speaker, "bold"),
                "text": _text(" ".join(each.text.split())),
                "kinds": _text(" ".join(each.kinds or ()), "bold"),
                "act": _text(each.act, style),
                "name": _text(each.act_name, style),
            }
            if each.confidence is not None:
                cells["conf."] = _text(f"{each.confidence:.0%}", "red" if each.confidence < UNSURE else "")
            table.add_row(*(cells.get(name) for name in widths))
        console.print(table)


def _widths(tagged: Sequence[Tagged], screen: int) -> dict[str, int]:
    """The width of each column. The text gets what the others leave."""

    def widest(heading: str, cells: Iterable[str | None], most: int) -> int:
        return min(max(cell_len(printable(cell or "")) for cell in {heading, *cells}), most)

    widths = {
        "speaker": widest("speaker", (each.speaker for each in tagged), screen // 6),
        "text": widest("text", (each.text[:200] for each in tagged), 100),
        "kinds": widest("kinds", (" ".join(each.kinds or ()) for each in tagged), 8 if screen < 100 else 17),
        "act": widest("act", (each.act for each in tagged), 12),
        "name": widest("name", (each.act_name for each in tagged), screen // 3),
        "conf.": 5,
    }
    if all(each.kinds is None for each in tagged):
        del widths["kinds"]
    elif screen < 100:  # so that the text keeps its room
        widths["name"] = min(widths["name"], screen // 4 + 1)
    if all(each.act_name == each.act for each in tagged):  # a user's own labels have no other name
        widths["act"] = widest("act", (each.act for each in tagged), screen // 3)
        del widths["name"]
    others = sum(width + 2 for name, width in widths.items() if name != "text")
    widths["text"] = min(widths["text"], max(screen - others, 10))
    return widths


def show_kinds() -> None:
    """Print the kinds, each with its meaning and its hard cases."""
    console = _console()
    console.print(Text.assemble(("Kinds", "bold underline"), ": an utterance may have several, or none"))
    table = Table(Column(width=8), Column(), box=None, show_header=False)
    for kind in KINDS.values():
        table.add_row(
            _text(kind.name, "bold"), Text.assemble(f"{kind.meaning}.\n", (f"{kind.hard_cases}.", "italic"))
        )
    console.print(table, "")


def show_acts(scheme: Scheme) -> None:
    """Print the scheme's acts, group by group, each with its description and example."""
    console, styles = _console(), _styles(scheme)
    console.print(
        Text.assemble(("Acts", "bold underline"), ": an utterance has one. These are their groups\n")
    )
    for group, meaning in scheme.groups.items():
        console.print(Text.assemble((group, f"bold {styles[group]}"), f": {meaning}"))
        columns = Column(width=8), Column(width=min(28, console.width // 3), overflow="fold"), Column()
        table = Table(*columns, box=None, show_header=False)
        for act in scheme.acts.values():
            if act.group == group:
                about = Text.assemble(f"{act.description}:\n", (act.example, "italic"))
                table.add_row(_text(act.label, styles[group]), _text(act.name, styles[group]), about)
        console.print(table, "")


def show_report(
    size: str,
    findings: Iterable[tuple[str, str]],
    groups: Sequence[str],
    counts: Mapping[str, Sequence[int]],
    method: str,
) -> None:
    """Print a report's findings, the `counts` of each group for as many conditions as fit, and its method."""
    console = _console()
    console.print(_text(size), end="\n\n")
    for headline, detail in findings:
        console.print(Text.assemble(_text(headline, "bold"), " ", _text(detail)), end="\n\n")
    shown = list(counts)[: max((console.width - 16) // 16, 1)]
    columns = [Column(_text(name), justify="right", overflow="fold") for name in shown]
    table = Table(Column(overflow="fold"), *columns, box=None, pad_edge=False, header_style="underline")
    for at, (group, style) in enumerate(zip(groups, cycle(_STYLES))):
        if any(counts[name][at] for name in shown):
            cells = (
                f"{counts[name][at]:,} {percent(counts[name][at] / sum(counts[name])):>5}" for name in shown
            )
            table.add_row(_text(group, style), *cells)
    console.print(table)
    if len(shown) < len(counts):
        console.print(f"These are the {len(shown)} largest of {len(counts):,}.", highlight=False)
    console.print()
    console.print(_text(method, "dim"))


def _styles(scheme: Scheme) -> dict[str | None, str]:
    return dict(zip(scheme.groups or scheme.labels, cycle(_STYLES)))


def _console() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may not have every character
    return Console()


def _text(text: str | None, style: str = "") -> Text:
    """As `Text`, the user's "[red]" is not taken for rich's markup."""
    return Text(printable(text or ""), style)
