"""`python -m benchmarks.scale`: the `minicrf` command on large inputs, and on its first run."""

import csv
import os
import sys
import tempfile
from collections.abc import Iterable
from itertools import count, cycle, islice
from pathlib import Path
from unittest.mock import patch

import click

import minicrf
from benchmarks.measure import whole_process
from benchmarks.output import head, row
from benchmarks.work import EXAMPLE, data_option
from minicrf.app.tagging import tagger
from minicrf.conversation import Conversation, Utterance
from minicrf.corpora import swda


def write(path: Path, utterances: Iterable[Utterance]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("speaker", "text"), *((u.speaker, u.text) for u in utterances)])


def fill(folder: Path, conversations: list[Conversation], utterances: int) -> None:
    """A file for each conversation, going round the corpus until there are that many utterances."""
    folder.mkdir()
    for number, conversation in zip(count(), cycle(conversations)):
        write(folder / f"{number:05}.csv", conversation.utterances[:utterances])
        utterances -= len(conversation)
        if utterances <= 0:
            return


def report(name: str, *arguments: object) -> None:
    seconds, peak = whole_process([sys.executable, "-m", "minicrf", *map(str, arguments)])
    click.echo(row(name, f"{seconds:.1f}", f"{peak:.0f}"))


def compare_windows(talk: list[Utterance]) -> None:
    """How much it changes a long conversation's results to tag it in windows, rather than whole."""
    click.echo(head("precision", "acts that differ", "largest change in confidence"))
    for precision in "int8", "float32":
        model = minicrf.load(precision=precision)
        in_windows = model.tag(talk)
        with patch.object(tagger, "LONG", len(talk)):
            pairs = list(zip(in_windows, model.tag(talk), strict=True))
        differ = sum(a.act != b.act for a, b in pairs)
        change = max(abs((a.confidence or 0) - (b.confidence or 0)) for a, b in pairs)
        click.echo(row(precision, f"{differ} of {len(talk):,}", f"{change:.3f}"))


@click.command()
@data_option
@click.option("--windows", is_flag=True, help="Only compare tagging in windows with tagging whole.")
def main(data: Path | None, windows: bool) -> None:
    """Time whole processes. It takes a few minutes, on an idle machine."""
    conversations = swda.load(data, ["train"])["train"]
    if windows:
        return compare_windows(list(islice((u for c in conversations for u in c), 20_000)))
    click.echo(head("command", "seconds", "peak MB"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(NUMBA_CACHE_DIR=str(folder / "kernels"), MINICRF_CACHE=str(folder / "cache"))
        report("`tag` a small file, compiling the kernels", "tag", EXAMPLE)
        for size in 100_000, 1_000_000:
            fill(folder / str(size), conversations, size)
            report(f"`tag` a folder of {size:,} utterances", "tag", folder / str(size))
        for size in 10_000, 100_000:
            write(folder / "long.csv", islice((u for c in conversations for u in c), size))
            report(f"`tag` one conversation of {size:,} utterances", "tag", folder / "long.csv")

        os.environ.update(NUMBA_CACHE_DIR=str(folder / "no kernels"))
        trial = ["--limit", 50, "--max-epochs", 2, "-o", folder / "m.npz"]
        if data:
            trial += ["--data", data]
        report("`train swda --limit 50 --max-epochs 2`, with nothing cached", "train", "swda", *trial)
        report("the same again", "train", "swda", *trial, "--force")


if __name__ == "__main__":
    main()
