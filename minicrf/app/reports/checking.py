"""`minicrf.check`: draw a random sample of a study's utterances, for people to label."""

import logging
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from minicrf.app.export import outputs
from minicrf.app.export.results import names_beside
from minicrf.app.export.writing import Destination, write_text
from minicrf.app.reports import planning, sample, sampling, study, tickets, writing
from minicrf.app.reports.correction import FEWEST_CHECKED
from minicrf.app.reports.talk import Columns, Talk, plain
from minicrf.app.reports.tickets import Ticket
from minicrf.app.transcripts.table import key
from minicrf.schemes import Scheme
from minicrf.schemes.kinds import KINDS
from minicrf.util.arrays import Indices
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath, paths_among
from minicrf.util.messages import counted

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger("minicrf")

CODES = ("acts", "groups", "kinds")
MAX_ROWS = 100_000  # in one sample
BEFORE, AFTER = 3, 1  # neighbours of a row in a table


def check(
    paths: "StrPath | Iterable[StrPath] | DataFrame",
    output: StrPath | None = None,
    *,
    n: int = 100,
    seed: int = 0,
    codes: str = "acts",
    checked: "StrPath | DataFrame | Sequence[StrPath | DataFrame] | None" = None,
    margin: float = 100 * planning.MARGIN,
    format: str | None = None,
    **options: Any,
) -> dict[str, list[Any]]:
    """Draw `n` rows of each condition, as `minicrf check` does. Returns them as a table that pandas takes.

    Fill in its column "label", and give it to `minicrf.report` as `checked`, with the same `paths` and
    `options`, such as `by`. The sample is also written to `output`: a page, a workbook, or CSV or TSV.
    A page or a workbook offers the codes of the `codebook`, or else the model's "acts" or their "groups";
    or with `codes="kinds"`, the everyday kinds, of which a row may have several or "none".
    With `checked`, the rows that have labels there are passed over, so the new rows extend that sample.
    It logs how many rows it would take to bring the 95% intervals within `margin` points either way.
    """
    for name, value, least in ("n", n, 1), ("seed", seed, 0):
        if not isinstance(value, int | np.integer) or value < least:
            raise ArgumentError(f"`{name}` is {value!r}, but must be a whole number from {least}.")
    if not 0 < margin < 100:
        raise ArgumentError(f"`margin` is {margin!r}, but must be between 0 and 100 points.")
    if codes not in CODES:
        raise ArgumentError(f"`codes` is {codes!r}, but must be one of {', '.join(CODES)}.")
    sheets, (path, form) = study.as_list(checked), writing.destination(output, format)
    with study.opened(paths, path, sheets, **options) as found:
        talk, scheme = found.talk, found.codebook or sample.of_model(found)
        if codes == "groups" and not scheme.groups:
            raise ArgumentError('These codes have no groups. Leave out `codes="groups"`.')
        if codes == "kinds" and not talk.has_kinds:
            raise ArgumentError(
                'This talk has no kinds, which only built-in models give. Leave out `codes="kinds"`.'
            )
        earlier = sample.read(sheets, found) if sheets else None
        rows, drawn = _draw(talk, n, seed, earlier)
        talk, _ = found.shown()
        table = _table(talk, rows, drawn)
        if n < FEWEST_CHECKED and not earlier:
            log.warning("A report needs %d checked rows of a condition to correct it.", FEWEST_CHECKED)
        log.info("%s", planning.advice(talk, earlier, margin / 100))

        def write(file: BinaryIO, destination: Destination) -> None:
            offered = {"acts": scheme, "groups": sample.by_groups(scheme), "kinds": sample.by_kinds()}[codes]
            if form == "html":
                write_text(file, _page(talk, rows, drawn, offered), destination)
            elif form == "xlsx":
                _workbook(file, table, offered, found.origin.warnings)
            else:
                writing.write_table(file, table, form or "csv", destination)

        if path:
            with outputs.writing(path) as file:
                write(file, "terminal" if file.isatty() else "file")
            _tell_what_next(
                found.origin.command, len(rows), Path("check.csv") if form == "html" else path, sheets
            )
        elif output is not None and (form or not sys.stdout.isatty()):
            write(sys.stdout.buffer, "terminal" if sys.stdout.isatty() else "pipe")
        elif output is not None:
            log.info('To write the sample, add `output="check.html"`, or name a workbook or a CSV file.')
    return table


def _draw(talk: Talk, n: int, seed: int, earlier: sample.Sample | None) -> tuple[Indices, list[Ticket]]:
    """The next n utterances of each condition, in the order for coding, and their tickets."""
    frame = np.flatnonzero(talk.counted)
    condition, confidence = talk.condition.codes[frame], sample.as_counted(talk).confidence[frame]
    stratum = sampling.stratify(condition, confidence)
    sizes, tags = np.bincount(stratum), tickets.of_tags(talk.act, talk.counted, talk.is_own)
    design = tickets.digest((tags, stratum.astype("<i8").tobytes()))
    order = sampling.coding_order(stratum, condition, confidence, seed)
    rank = np.zeros(len(frame), np.int64)
    for each in sampling.rows_of_each(stratum[order]):
        rank[order[each]] = np.arange(len(each))
    if earlier:
        if earlier.tickets[0].design != design:
            raise MinicrfError(
                "The sample in `checked` is of other acts or conditions, so it cannot be extended here.\n"
                "Give the files, the model and the options that it was drawn with."
            )
        order = order[~np.isin(frame[order], earlier.rows)]
        if not len(order):
            raise MinicrfError("Every row has been checked, so there is none left to draw.")
    chosen = sampling.first_of_each(order, condition, n)
    if len(chosen) > MAX_ROWS:
        raise MinicrfError(
            f"That would be {len(chosen):,} rows, and a sample has at most {MAX_ROWS:,}. Give a smaller `n`, "
            "or a column for `by` with fewer values."
        )
    marks = tickets.marks(talk)
    return frame[chosen], [
        Ticket(marks[at], talk.ids[at].decode(), tags, design, own, int(sizes[own]), number, len(frame))
        for at, own, number in zip(*(each[chosen].tolist() for each in (frame, stratum, rank)), strict=True)
    ]


def _table(talk: Talk, rows: Indices, drawn: list[Ticket]) -> Columns:
    """The user's own columns, then each row among its neighbours, and an empty column for its label."""
    headings, sources = talk.headings, talk.conversation.at(rows)
    theirs: Columns = {}
    if len({file for file, _ in talk.conversation.names}) > 1:
        theirs["file"] = [file for file, _ in sources]
    if "conversation" in headings:
        theirs[headings["conversation"]] = [name for _, name in sources]
    if "condition" in headings:
        theirs[headings["condition"]] = talk.condition.at(rows)
    theirs |= {name: column.at(rows) for name, column in talk.columns.items() if key(name) != "label"}
    times = {"start": talk.start, "end": talk.end}
    theirs |= {name: plain(each[rows]) for name, each in times.items() if not np.isnan(each).all()}
    theirs = {f"input_{name}" if key(name) == "label" else name: cells for name, cells in theirs.items()}
    speaker, text = headings.get("speaker", "speaker"), headings["text"]
    before, after, ticket = names_beside([*theirs, speaker, text], ["before", "after", tickets.HEADING])
    return theirs | {
        before: [_neighbours(talk, at, range(at - BEFORE, at)) for at in rows],
        speaker: talk.speaker.at(rows),
        text: [talk.text[at] for at in rows],
        "label": [None] * len(rows),
        after: [_neighbours(talk, at, range(at + 1, at + 1 + AFTER)) for at in rows],
        ticket: [each.text() for each in drawn],
    }


def _neighbours(talk: Talk, row: int, around: range) -> str:
    """A line for each of the utterances `around` that is in the row's conversation."""
    codes = talk.conversation.codes
    return "\n".join(
        f"{talk.speaker.names[talk.speaker.codes[at]]}: {talk.text[at]}"
        for at in around
        if 0 <= at < len(talk) and codes[at] == codes[row]
    )


def _page(talk: Talk, rows: Indices, drawn: list[Ticket], codes: Scheme) -> Iterator[str]:
    from minicrf.app.export import check_page

    whose = talk.conversation.codes[rows].tolist()
    conversations = {code: talk.utterances(code) for code in set(whose)}
    fields = zip(drawn, whose, talk.position[rows].tolist(), talk.condition.at(rows), strict=True)
    items = [check_page.Drawn(each.text(), conversations[code], *more) for each, code, *more in fields]
    return check_page.pieces(items, codes, tickets.HEADING)


def _workbook(file: BinaryIO, table: Columns, codes: Scheme, warnings: list[str]) -> None:
    """The sample, a sheet of the codes, and a sheet that says what to do."""
    from minicrf.app.export import excel

    what = "a code for each row"
    if codes.name == sample.KINDS_SCHEME:
        what = f"each row's kinds, with spaces between, or else “{sample.NO_KIND}”,"
        codes = sample.by_kinds([(), *zip(KINDS)])
    about = [
        f"Type {what} in the column “label”. The sheet “codes” lists them.",
        "Work down from the top. You may stop anywhere, but do not skip the hard rows.",
        f"Leave the column “{tickets.HEADING}” as it is: it says how each row was drawn.",
        *(f"Warning: {warning}" for warning in warnings),
    ]
    listed = [(act.label, act.name, act.group, act.description, act.example) for act in codes.acts.values()]
    *_, before, _, text, _, after, _ = table

    def look(heading: str) -> excel.Look:
        is_long = heading in (before, text, after, "meaning", "examples", "what to do")
        return excel.Look(55 if is_long else 16, wraps=is_long)

    rows = ([writing.fitted(cell) for cell in row] for row in zip(*table.values(), strict=True))
    sheets = {
        "sample": (list(table), rows),
        "codes": (["code", "name", "group", "meaning", "examples"], listed),
        "about": (["what to do"], [[line] for line in about]),
    }
    excel.write_sheets(file, sheets, look)


def _tell_what_next(command: str, rows: int, labelled: Path, earlier: list[Any]) -> None:
    report = command.replace("minicrf check", "minicrf report", 1).removesuffix(" -o check.html")
    sheets = [*(str(each) for each in paths_among(*earlier)), str(labelled)]
    words = shlex.join(word for sheet in dict.fromkeys(sheets) for word in ("--checked", sheet))
    log.info("Label its %s from the top, and then run: %s %s", counted(rows, "row"), report, words)
