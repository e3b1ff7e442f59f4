"""`minicrf check`"""

from pathlib import Path
from typing import Any

import click

from .report import FILE, named, study_options


@click.command()
@click.option(
    "-n", type=click.IntRange(1), default=100, metavar="N", help="Rows of each condition. [default: 100]"
)
@click.option(
    "-o", "--output", type=FILE, metavar="FILE", help="A page (.html), a workbook (.xlsx), or CSV or TSV."
)
@click.option(
    "--codes",
    type=click.Choice(["acts", "groups", "kinds"], case_sensitive=False),
    default="acts",
    help="What coders choose from: the acts or your codebook's codes, their groups, or the everyday kinds. "
    "[default: acts]",
)
@click.option(
    "--checked", type=FILE, multiple=True, metavar="TABLE", help="A labelled sample to extend by N more rows."
)
@click.option(
    "--margin",
    type=click.FloatRange(0, 100, min_open=True, max_open=True),
    default=5,
    metavar="POINTS",
    help="Say how many rows would bring the 95% intervals within this. [default: 5]",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Which random sample. [default: 0]"
)
@click.option(
    "--format",
    type=click.Choice(["tsv", "csv", "xlsx", "html"], case_sensitive=False),
    help="[default: by the output's name, and CSV in a pipe]",
)
@study_options
def check(files: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Draw a random sample for people to label, so that a report can correct the model's errors.

    Give it the FILES and the options of your report. Coders see each row among its neighbours, but not the
    model's answer. They may stop anywhere, if they work down from the top.

    \b
      minicrf check study.csv --by version -o check.html
      minicrf report study.csv --by version --checked check.csv -o report.html
      minicrf check study.csv --by version --checked check.csv -n 50 -o more.html
    """
    from minicrf.app.reports import checking

    checking.check(named(files, "check"), output or "-", **options)
