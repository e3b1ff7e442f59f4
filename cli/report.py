"""`minicrf report`"""

import sys
from pathlib import Path
from typing import Any

import click

from .options import Command, any_language_option, hardware_options, tagger_options
from .pseudonyms import pseudonym_options
from .reading import reading_options

FILE = click.Path(path_type=Path, allow_dash=True, readable=False)


def _pairs(ctx: click.Context, _: click.Parameter, typed: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in typed:
        name, sign, value = pair.partition("=")
        if not (name and sign):
            raise click.BadParameter("give a column and a value, as in: --only speaker=Ana")
        values.setdefault(name.strip(), []).append(value)
    return values


_STUDY = [
    click.option(
        "--by",
        metavar="COLUMN",
        help="What to compare: a column, speaker, file or folder. [default: speaker]",
    ),
    click.option(
        "--conditions",
        type=FILE,
        metavar="TABLE",
        help="A table of columns for each file, conversation or speaker.",
    ),
    click.option(
        "--only",
        multiple=True,
        callback=_pairs,
        metavar="COLUMN=VALUE",
        help="Count only these, such as speaker=Ana.",
    ),
    click.option(
        "--pair-by",
        metavar="COLUMN",
        help="What pairs conversations: a column such as participant, or conversation for their names.",
    ),
    tagger_options,
    any_language_option,
    click.option(
        "--label-column", metavar="NAME", help="Your own labels, which count first. [default: label]"
    ),
    click.option("--keep-labels/--no-keep-labels", default=True, help='Whether a column "label" holds acts.'),
    pseudonym_options,
    reading_options,
    hardware_options,
]


def study_options(command: Command) -> Command:
    """What `report` and `check` share: the files, and all that says what is counted in them."""
    for option in reversed(_STUDY):
        command = option(command)
    return click.argument("files", nargs=-1, type=click.Path(allow_dash=True, readable=False))(command)


def named(files: tuple[str, ...], command: str) -> tuple[str, ...]:
    """The files, or else standard input."""
    if "" in files or (not files and (sys.stdin is None or sys.stdin.isatty())):  # Path("") would be "."
        raise click.UsageError(f"Name a transcript, as in: minicrf {command} transcript.tsv")
    return files or ("-",)


@click.command()
@click.option(
    "--checked",
    type=FILE,
    multiple=True,
    metavar="TABLE",
    help="A labelled sample from `minicrf check`, to correct the model's errors. Give each coder's.",
)
@click.option(
    "-o", "--output", type=FILE, metavar="FILE", help="A page (.html), a workbook (.xlsx), or CSV or TSV."
)
@click.option(
    "--table",
    metavar="NAME",
    help="The one table to write: kinds, groups, acts, speakers, comparisons, sequences, act_sequences, "
    "condition_sequences, answers, questions, actions, timeline, conversations, turns, rows or utterances. "
    "With --checked, also agreement, checked_rows, coders or disagreements.",
)
@click.option(
    "--format",
    type=click.Choice(["tsv", "csv", "xlsx", "html"], case_sensitive=False),
    help="[default: a summary on a terminal, and TSV of the groups in a pipe]",
)
@study_options
def report(files: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Count and compare the dialogue acts in transcripts.

    FILES are whatever `minicrf tag` reads, or tables that it has tagged and you may have corrected.
    It tells who does what, how conditions differ, which questions get no answer, and who took on what.
    A model's tags give only leads, until a sample from `minicrf check` corrects them.

    \b
      minicrf report meeting.vtt
      minicrf report meeting.vtt --table actions -o actions.xlsx
      minicrf report tagged.xlsx --by version --checked check.csv -o report.html
      minicrf report study/ --by folder --only speaker=Interviewer -o report.xlsx
    """
    from minicrf.app.reports import reporting

    reporting.report(named(files, "report"), output or "-", **options)
