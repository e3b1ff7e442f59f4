"""`minicrf reproduce`"""

import sys
from pathlib import Path
from typing import Any

import click

from minicrf.model.config import ENCODERS, VARIANTS

from .messages import harmless, note
from .options import data_option

POSITIVE = click.IntRange(min=1)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="reproduction",
    show_default=True,
    metavar="DIR",
    help="The folder for the report and its figures.",
)
@click.option(
    "--runs",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder of runs. [default: runs, in -o]",
)
@click.option(
    "--cross-validate",
    is_flag=True,
    help="Test on all of SwDA, in ten folds, and not on the paper's test split. Fold N has seed N.",
)
@click.option("--afresh", is_flag=True, help="Do not count the folds that ship with minicrf as done.")
@click.option(
    "--variants",
    type=_names,
    metavar="a,b,...",
    help=f"Of {', '.join(VARIANTS)}. [default: all; with --cross-validate, a, b, b2, c and c2]",
)
@click.option(
    "--encoders",
    type=_names,
    metavar="lstm,...",
    help=f"Of {', '.join(ENCODERS)}. [default: all, the last two for variant a only; "
    "with --variants or --cross-validate, lstm]",
)
@click.option(
    "--seeds",
    type=POSITIVE,
    metavar="N",
    help="Use seeds 0 to N-1. [default: 10 for a and b, 3 for other variants, 1 for other encoders; "
    "with --cross-validate, 10]",
)
@click.option("--workers", type=POSITIVE, metavar="N", help="Runs at a time. [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler instead.")
@data_option
@click.option(
    "--limit",
    type=POSITIVE,
    metavar="N",
    help="For a trial, cut the training and validation splits to N conversations each.",
)
@click.option("--max-epochs", type=POSITIVE, metavar="N", help="For each run. [default: 100]")
@click.option(
    "--report-only",
    is_flag=True,
    help="Train nothing. Report on the runs in the folder, or on minicrf's own if there is no such folder.",
)
@click.option(
    "--page",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The report's Markdown page. Your own text around the report is kept. [default: README.md, in -o]",
)
@click.option(
    "--format",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    default="png",
    show_default=True,
    help="For figures.",
)
def reproduce(**options: Any) -> None:
    """Run the paper's experiments, and check its claims.

    It trains each variant with several seeds, which takes hours, and then writes the paper's tables and
    figures. Stop it at any time: the same command goes on where it left off.

    \b
      minicrf reproduce --report-only
      minicrf reproduce --variants a,b --seeds 3
      minicrf reproduce --cross-validate
      minicrf reproduce --variants a,b --seeds 2 --limit 20 --max-epochs 2 -o trial
    """
    from minicrf.reproduction.reproducing import reproduce

    try:
        tables = reproduce(**options)
    except KeyboardInterrupt:
        note("\nInterrupted. To go on, repeat the command. To report on the runs so far, use --report-only.")
        raise
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(harmless(tables)))
    else:
        click.echo(tables)
