"""The figures for reply links: `python -m benchmarks.links scores`, or `threshold`."""

import logging
from typing import Any
from unittest.mock import patch

import click

import minicrf
from benchmarks.output import head, row
from minicrf.app.evaluation import linking
from minicrf.app.tagging.components import links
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


if __name__ == "__main__":
    main()
