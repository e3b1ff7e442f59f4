"""Behavioural tests of the kinds (after Ribeiro et al., 2020): `python -m benchmarks.behaviour`.

`behaviour.tsv` has model-written, model-labelled minimal pairs, which are in no model's training. One case of
a pair has the kind and the other lacks it. In "A > B", someone else says A first. Only B is judged.
"""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

import minicrf
from minicrf.storage import built_in

_NAMES = {"Raj": "Olivia", "Maria": "Kwame", "Tom": "Mei"}
CHANGES: dict[str, Callable[[str], str]] = {  # none of which should change the verdict
    "in capitals": str.upper,
    "in lower case": str.lower,
    "with no punctuation": lambda text: re.sub(r"[.,?!]", "", text),
    "with other names": lambda text: re.sub("|".join(_NAMES), lambda name: _NAMES[name[0]], text),
}


class Case(NamedTuple):
    group: str
    kind: str
    text: str
    has_kind: bool
    hinges_on_punctuation: bool


def cases() -> Iterator[Case]:
    """Both cases of every pair."""
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            for column in "has it", "lacks it":
                yield Case(row["group"], row["kind"], row[column], column == "has it", bool(row["hinges on"]))


def verdicts(tagger: minicrf.Tagger, some: list[Case], change: Callable[[str], str] = str) -> list[bool]:
    """Whether the tagger finds each case's kind."""
    talk = [list(zip("AB", change(case.text).split(" > "), strict=False)) for case in some]
    return [
        case.kind in (tagged[-1].kinds or ())
        for case, tagged in zip(some, tagger.tag_many(talk), strict=True)
    ]


def results(tagger: minicrf.Tagger) -> dict[str, list[tuple[Case, bool]]]:
    """Whether each case passes: by group, in all, and then under each change that alters its text."""
    every, rows = list(cases()), defaultdict(list)
    found = dict(zip(every, verdicts(tagger, every), strict=True))
    for case in every:
        rows[case.group].append((case, found[case] == case.has_kind))
    rows["**all**"] = [(case, found[case] == case.has_kind) for case in every]
    for name, change in CHANGES.items():
        some = [case for case in every if change(case.text) != case.text and not case.hinges_on_punctuation]
        pairs = zip(some, verdicts(tagger, some, change), strict=True)
        rows[f"the same {name}"] = [(case, verdict == found[case]) for case, verdict in pairs]
    return rows


@click.command()
@click.argument("models", nargs=-1)
@click.option("--failures", is_flag=True, help="List the cases that fail, too.")
def main(models: tuple[str, ...], failures: bool) -> None:
    """Print the pass rates of MODELS, which are the built-in ones unless given."""
    logging.getLogger("minicrf").setLevel(logging.ERROR)
    columns = {name: results(minicrf.load(name)) for name in models or built_in.NAMES}
    click.echo(f"| cases | {' | '.join(f'`{name}`' for name in columns)} |\n|{'---|' * (1 + len(columns))}")
    for title, own in next(iter(columns.values())).items():
        rates = (sum(passed for _, passed in column[title]) / len(own) for column in columns.values())
        click.echo(f"| {title} ({len(own)}) | {' | '.join(f'{rate:.0%}' for rate in rates)} |")
    for name, column in columns.items() if failures else ():
        for case in (case for case, passed in column["**all**"] if not passed):
            click.echo(f"{name}: {'missed' if case.has_kind else 'wrongly'} {case.kind}: {case.text}")


if __name__ == "__main__":
    main()
