"""The figures of the model card's table: `python -m benchmarks.models`. It takes about five minutes."""

import logging
import time
from collections.abc import Iterator
from itertools import chain

import click
import numpy as np

import minicrf
from minicrf.corpora import swda
from minicrf.corpora.act_sets import with_act_sets
from minicrf.evaluation.kinds import calibration_errors
from minicrf.rebuild.written_talk import with_acts, written
from minicrf.schemes.kinds import KINDS
from minicrf.storage import built_in

CORPORA = ("mrda", "maptask", "swda", "ami", "dailydialog", "persuasion")  # the first two teach no model


def speed(tagger: minicrf.Tagger) -> float:
    """Utterances a second, in the best of three rounds over SwDA's test split."""
    talk, rounds = swda.load(None, ["test"])["test"], []
    for _ in range(3):
        began = time.perf_counter()
        list(tagger.tag_many(talk))
        rounds.append(time.perf_counter() - began)
    return sum(map(len, talk)) / min(rounds)


def figures(name: str, corpora: tuple[str, ...], split: str) -> Iterator[tuple[str, str]]:
    """One model's column, with each row's title."""
    tagger = minicrf.load(name)
    yield "File", f"{built_in.path_of(name).stat().st_size / 1e6:.1f} MB"
    yield "Utterances a second", f"{float(f'{speed(tagger):.2g}'):,.0f}"
    for corpus in corpora:
        scores = minicrf.evaluate(corpus, tagger, split=split)
        if corpus == "swda":
            bare = minicrf.evaluate(corpus, tagger, split=split, strip_punctuation=True)
            yield "`swda`: accuracy", f"{100 * scores['accuracy']:.2f}"
            yield "with no punctuation", f"{100 * bare['accuracy']:.2f}"
            yield "calibration error", f"{scores['calibration_error']:.3f}"
        kinds = scores["kinds"]
        yield f"**`{corpus}`: mean F1**", f"**{100 * kinds['mean_f1']:.1f}**"
        for kind, own in kinds["scores"].items():
            yield f"{kind} ({own['utterances']:,})", f"{100 * own['f1']:.1f}"
        if corpus == "mrda" and tagger.has_kinds:
            truth = with_act_sets(corpus, split)
            errors = calibration_errors(truth, tagger.tag_many(truth.conversations))
            yield f"calibration errors: {', '.join(errors)}", ", ".join(f"{e:.3f}" for e in errors.values())
    if tagger.has_kinds:
        yield from on_written_talk(tagger)


def on_written_talk(tagger: minicrf.Tagger) -> Iterator[tuple[str, str]]:
    """F1 for all nine kinds on the written talk's validation split, which alone labels them all."""
    talk = written("valid")
    true = np.array([[kind in u.kinds for kind in KINDS] for each in talk.values() for u in each])
    tagged = chain.from_iterable(tagger.tag_many(with_acts(talk)))
    found = np.array([[kind in (result.kinds or ()) for kind in KINDS] for result in tagged])
    f1 = 200 * (true & found).sum(axis=0) / (true.sum(axis=0) + found.sum(axis=0))
    yield "**Written talk: mean F1**", f"**{f1.mean():.1f}**"
    for kind, count, own in zip(KINDS, true.sum(axis=0), f1, strict=True):
        yield f"{kind} ({count:,})", f"{own:.1f}"


@click.command()
@click.argument("models", nargs=-1)
@click.option("--corpus", "corpora", multiple=True, default=CORPORA, type=click.Choice(CORPORA))
@click.option("--split", default="test", type=click.Choice(["valid", "test"]))
def main(models: tuple[str, ...], corpora: tuple[str, ...], split: str) -> None:
    """Print a column for each of MODELS, which are the built-in ones unless given."""
    logging.getLogger("minicrf").setLevel(logging.ERROR)
    names = models or built_in.NAMES
    columns = [list(figures(name, corpora, split)) for name in names]
    click.echo(f"| | {' | '.join(f'`{name}`' for name in names)} |\n|{'---|' * (1 + len(names))}")
    for row in zip(*columns, strict=True):
        click.echo(f"| {row[0][0]} | {' | '.join(figure for _, figure in row)} |")


if __name__ == "__main__":
    main()
