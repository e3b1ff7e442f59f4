"""Choosing the kinds' thresholds by leaving out each training corpus in turn: `python -m benchmarks.kinds`.

For each corpus, the `Kinds` component is trained on `bundled`'s frozen network without that corpus, and with
no teacher. It is then scored on that corpus's validation split, at each threshold. Training the whole of
`open` once for each corpus would take many hours. MRDA and MapTask play no part.
"""

import click
import numpy as np
from scipy.special import expit

from minicrf.model.model import Model
from minicrf.rebuild.kinds import heads, talk, teaching
from minicrf.schemes.kinds import KINDS
from minicrf.storage.models import load_model
from minicrf.util.arrays import Array

THRESHOLDS = np.array([0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6])
LEFT_OUT = ("written", "ami-pairs", "persuasion", "circa", "sgd", "multidogo", "nlupp", "hwu64", "swda")
FEWEST = 20  # utterances with a kind, for a corpus to score it
MOST_COMMON = 0.3  # where a kind is commoner than this, finding it everywhere would score well


def examples(model: Model, corpus: str, split: str, size: int | None) -> list[heads.Example]:
    """Disguised pieces of one corpus."""
    rng = np.random.default_rng(0)
    pieces = [talk.disguised(piece, rng) for piece in talk.drawn({corpus: size}, split, rng)]
    return heads.examples_of(model, pieces)


def f1_by_threshold(probabilities: Array, targets: Array) -> Array:
    """F1, (thresholds, 9), over the known targets. It is NaN for a kind that these cannot score."""
    known, true = ~np.isnan(targets), targets == 1
    found = known & (probabilities >= THRESHOLDS[:, None, None])
    f1 = 2 * (found & true).sum(axis=1) / np.maximum(found.sum(axis=1) + true.sum(axis=0), 1)
    is_scored = (true.sum(axis=0) >= FEWEST) & (true.sum(axis=0) <= MOST_COMMON * known.sum(axis=0))
    return np.where(is_scored, f1, np.nan)


@click.command()
@click.option("--epochs", default=2)
def main(epochs: int) -> None:
    """Print each kind's mean F1 over the corpora that were left out, at each threshold."""
    model = load_model()
    sizes = {corpus: min(teaching.SIZES[corpus] or 30_000, 30_000) for corpus in LEFT_OUT}
    train = {corpus: examples(model, corpus, "train", size) for corpus, size in sizes.items()}
    scores = []
    for corpus in LEFT_OUT:
        others = [example for name, own in train.items() if name != corpus for example in own]
        weights, valid = heads.fit(model, others, epochs), examples(model, corpus, "valid", 20_000)
        targets = np.concatenate([example.targets for example in valid])
        scores.append(f1_by_threshold(expit(heads.logits_of(weights, valid)), targets))
        click.echo(f"{corpus}, at 0.3: {np.round(100 * scores[-1][THRESHOLDS == 0.3][0])}", err=True)
    click.echo(f"| threshold | {' | '.join(KINDS)} |\n|{'---|' * (1 + len(KINDS))}")
    for threshold, row in zip(THRESHOLDS, np.nanmean(scores, axis=0), strict=True):
        click.echo(f"| {threshold} | {' | '.join(f'{100 * f1:.1f}' for f1 in row)} |")


if __name__ == "__main__":
    main()
