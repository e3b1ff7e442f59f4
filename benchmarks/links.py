"""The figures for reply links: `python -m benchmarks.links scores`, `threshold` or `cost`."""

import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import click

import minicrf
from benchmarks.output import duration, head, row
from benchmarks.scale import fill
from minicrf.app.evaluation import linking
from minicrf.app.tagging.components import Component, Kinds, Links, links
from minicrf.corpora import swda
from minicrf.rebuild.written_talk import with_acts, written
from minicrf.storage import built_in


def written_talk() -> list[linking.Linked]:
    """The written talk's validation split, with its model-labelled links."""
    talk, linked = written("valid"), []
    for conversation, lines in zip(with_acts(talk), talk.values(), strict=True):
        replies: dict[int, dict[int, str]] = {}
        for t, line in enumerate(lines):
            for earlier in line.replies_to:
                replies.setdefault(earlier, {})[t] = ""
        linked.append(linking.Linked(conversation, replies))
    return linked


def cells(scores: dict[str, Any]) -> list[str]:
    """Precision, recall and F1 on the unanswered; the share of right answers; and the calibration error."""
    shares = [*(scores["unanswered"][key] for key in ("precision", "recall", "f1")), scores["right_answer"]]
    error = scores["calibration_error"]
    return [*(f"{100 * share:.0f}" for share in shares), "" if error is None else f"{error:.2f}"]


COLUMNS = "unanswered: precision", "recall", "F1", "right answer", "calibration error"


@click.group()
def main() -> None:
    logging.getLogger("minicrf").setLevel(logging.ERROR)


@main.command()
@click.argument("models", nargs=-1)
def scores(models: tuple[str, ...]) -> None:
    """Score MODELS, or the built-in ones, on the questions of each corpus's test split."""
    click.echo(head("corpus", "model", "questions (unanswered)", *COLUMNS))
    for corpus in linking.CORPORA:
        for number, name in enumerate(models or built_in.NAMES):
            found = minicrf.evaluate(corpus, name)["links"]
            own = found["questions"]
            count = f"{own['utterances']:,} ({own['rule']['unanswered']['utterances']:,})"
            if not number:
                click.echo(row(f"`{corpus}`", f"The rule, on `{name}`'s tags", count, *cells(own["rule"])))
            click.echo(row("", f"`{name}`", count, *cells(own["links"])))
            for key in filter(found.get, ("accepted", "declined")):
                click.echo(f"{name}, {key}: {found[key]}", err=True)


@main.command()
def threshold() -> None:
    """Score `bundled` on the validation splits, at several values of `links.NO_REPLY`."""
    tagger = minicrf.load()
    click.echo(head("corpus", "threshold", *COLUMNS))
    for name, truth in ("ami-pairs", linking.load("ami-pairs", "valid")), ("written", written_talk()):
        for value in 0.5, 0.6, 0.65, 0.7, 0.75, 0.8:
            with patch.object(links, "NO_REPLY", value):
                own = linking.link_scores(name, truth, tagger)["links"]["questions"]
            click.echo(row(name, str(value), *cells(own["links"])))
        click.echo(row(name, "The rule", *cells(own["rule"])))


@main.command()
def cost() -> None:
    """The time that the kinds and links add to `bundled`, on SwDA's validation split."""
    talk = swda.load(None, ["valid"])["valid"]
    left_out = {"acts alone": [Kinds, Links], "with kinds": [Links], "with kinds and links": []}

    def seconds(work: Callable[[minicrf.Tagger], object], without: list[type[Component]]) -> float:
        with ExitStack() as stack:
            for kind in without:
                stack.enter_context(patch.object(kind, "load", return_value=None))
            tagger, began = minicrf.load(), time.perf_counter()
            work(tagger)
            return time.perf_counter() - began

    click.echo(head("the median of 7 rounds", *left_out))
    with tempfile.TemporaryDirectory() as name:
        fill(folder := Path(name, "talk"), talk, sum(map(len, talk)))
        jobs = {
            "`tag_many`": lambda tagger: list(tagger.tag_many(talk)),
            "`report`, to a page": lambda _: minicrf.report(folder, Path(name, "report.html")),
        }
        for title, work in jobs.items():
            rounds = [[seconds(work, without) for without in left_out.values()] for _ in range(7)]
            click.echo(row(title, *(duration(median(own)) for own in zip(*rounds, strict=True))))


if __name__ == "__main__":
    main()
