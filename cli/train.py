"""`minicrf train`"""

from itertools import islice
from pathlib import Path
from typing import Any

import click

import minicrf
from minicrf import backends
from minicrf.corpora import CORPORA
from minicrf.model.config import VARIANTS
from minicrf.storage import built_in

from .messages import harmless, note, typed
from .options import codebook_option, data_option, hardware_options
from .reading import SPLITTER, labelled_rows_options
from .scores import each_label, learning_curve, overall

POSITIVE = click.IntRange(min=1)
WIDE = 0.2  # an interval wider than this gets a warning


class _Encoders(click.Choice):
    """The encoders' names. They are looked up only when needed, since that loads NumPy."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> list[str]:  # type: ignore[override]
        from minicrf.model.encoders import BY_NAME

        return list(BY_NAME)


@click.command()
@click.argument("sources", nargs=-1, metavar="CORPUS|FILES...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Where to save. [default: the corpus's or the file's name, with .npz]",
)
@click.option(
    "--from",
    "start_from",
    metavar="MODEL",
    help="Start from this model, with its labels or new ones. Besides a file: bundled, transformer or open.",
)
@click.option("--label-column", metavar="NAME", help="The column of your labels in FILES. [default: label]")
@codebook_option
@click.option(
    "--method",
    type=click.Choice(["auto", "head", "fine-tune"]),
    help="Fit a head to the frozen network, or train all of it. [default: auto, by the number of labels]",
)
@click.option("--roles/--no-roles", default=None, help="Learn which codes each role uses. [default: if any]")
@click.option(
    "--splitter",
    type=SPLITTER,
    help="With model, also learn from the rows where an utterance ends. [default: auto, for a new language]",
)
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help="Also cross-validate FILES, by conversation."
)
@click.option(
    "--recipe",
    type=click.Choice(["paper", "best"]),
    help="[default: paper for an LSTM on swda, or else best]",
)
@click.option(
    "--variant",
    type=click.Choice(list(VARIANTS)),
    help="A row of the paper's Table 2: the speaker-change CRF (a), the vanilla CRF (b) or a softmax (c), "
    "with the speaker's identity (1) or change (2) as an input too; or Eq. 7 (joint). [paper: a]",
)
@click.option("--encoder", type=_Encoders(), help="For utterances. [paper: lstm]")
@click.option(
    "--pretrained",
    metavar="NAME|FOLDER",
    help="The BERT that --encoder transformer starts from, on the Hugging Face Hub or in a folder. "
    "[default: all-MiniLM-L6-v2]",
)
@click.option(
    "--matrices",
    type=click.Choice([2, 3]),
    help="With 3, a change on to a third speaker has its own transition matrix. [paper: 2]",
)
@click.option(
    "--order", type=click.Choice([1, 2]), help="With 2, an act depends on the two before it. [paper: 1]"
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, metavar="N")
@click.option("--max-epochs", type=POSITIVE, metavar="N", help="[paper: 100]")
@click.option("--batch-size", type=POSITIVE, metavar="N", help="Conversations a step. [paper: 1]")
@click.option(
    "--limit", type=POSITIVE, metavar="N", help="Train on N conversations only, and validate on at most N."
)
@click.option("--resume", is_flag=True, help="Go on from where an interrupted run was last saved.")
@click.option("--force", is_flag=True, help="Replace an existing model.")
@click.option(
    "--backend",
    type=click.Choice(["cpu", "reference"]),
    default="cpu",
    help="With `reference`, run the plain equations on autograd alone, about 70 times more slowly.",
)
@click.option(
    "--precision",
    type=click.Choice(backends.TRAINING_PRECISIONS),
    help="For the LSTMs' products. `auto` takes the fastest on this processor. [paper: float32]",
)
@click.option("-v", "--verbose", is_flag=True, help="Print every step's loss.")
@data_option
@labelled_rows_options
@hardware_options
def train(sources: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Train a model on a corpus, or on your own labels.

    CORPUS is swda, mrda, ami, dailydialog, maptask or persuasion.

    FILES are tables with a "label" column, in any language that puts spaces between words. Rows with no
    label serve as context, so you can correct a few rows of what `minicrf tag` wrote and train on that.

    \b
      minicrf train swda
      minicrf train swda --limit 50 --max-epochs 2 -o trial.npz
      minicrf train corrected.xlsx --from bundled -o mine.npz
      minicrf train coded.xlsx --from transformer --codebook codes.xlsx
      minicrf train --codebook codes.xlsx
      minicrf train coded/ --encoder transformer
      minicrf train coded/ --label-column code --folds 5
    """
    if "" in sources or not (sources or options["codebook"]):  # Path("") would be "."
        raise click.UsageError("Name a corpus or a file, as in: minicrf train labelled.xlsx")
    output = output or _usual_output(sources)
    given = {name: value for name, value in options.items() if value is not None}
    try:
        record = minicrf.train(sources, output, **given).training
    except KeyboardInterrupt:
        note("\nInterrupted. To go on from where it was last saved, repeat the command with --resume.")
        raise
    if sources and sources[0] in CORPORA:
        click.echo(f"Validation accuracy: {record['history'][record['best_epoch'] - 1]['accuracy']:.2%}")
        if "test_accuracy" in record:  # a mixture has no test split of its own
            click.echo(f"Test accuracy: {record['test_accuracy']:.2%}")
    else:
        _show_scores(record)
    click.echo(f"To use the model: minicrf tag -m {typed(built_in.name_of(output))} transcript.tsv")


def _usual_output(sources: tuple[str, ...]) -> Path:
    name = Path(sources[0]).stem if len(sources) == 1 else ""
    return Path(f"{name if name.strip('.-') else 'model'}.npz")


def _show_scores(record: dict[str, Any]) -> None:
    from minicrf.app.tagging.describing import in_words

    other, score = record["baseline"] or "always giving the commonest label", None
    for key, title in ("validation", "Validation"), ("cross_validation", "Cross-validation"):
        if record.get(key) and not (
            key == "validation" and record["method"] == "head" and "cross_validation" in record
        ):
            score = record[key]
            click.echo(f"{title} accuracy: {in_words(score)}")
            click.echo(harmless(f"  On the same labels, {other} gets {score['baseline']:.2%}."))
    if scores := record.get("scores"):
        lines = ["", *islice(overall(scores), 1, None), "", *each_label(scores), ""]
        click.echo(harmless("\n".join(lines)))
        if curve := record.get("learning_curve"):
            click.echo("\n".join([*learning_curve(curve), ""]))
        if record["labelled"] < record["utterances"]:
            note("If you labelled doubtful or suggested rows, these scores are pessimistic.")
    if score and score["interval"][1] - score["interval"][0] > WIDE:
        folds = (
            ""
            if "cross_validation" in record or record["method"] == "head"
            else ", or use --folds if they span conversations"
        )
        note(f"Warning: so few labels give only a rough idea of the accuracy. Label more rows{folds}.")
