"""`minicrf evaluate`"""

import json
from collections.abc import Iterator
from typing import Any

import click

from .messages import harmless
from .options import MODEL, Command, data_option, hardware_options, tagger_options
from .reading import SPLITTER, labelled_rows_options
from .scores import agreement, each_label, interval, links, overall

against_option = click.option(
    "--against",
    type=MODEL,
    multiple=True,
    metavar="MODEL",
    help="Compare with this model, on the same utterances. Repeat it for an ensemble.",
)


def labelled_options(command: Command) -> Command:
    """The options that say which labelled conversations to read."""
    option = click.option(
        "--label-column", metavar="NAME", help="The column of true labels in FILES. [default: label]"
    )
    return option(_source_options(command))


def _source_options(command: Command) -> Command:
    command = labelled_rows_options(command)
    for option in (
        click.option(
            "--split",
            type=click.Choice(["train", "valid", "test"]),
            help="The part of the corpus. [default: test, to score a model]",
        ),
        data_option,
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="CORPUS|FILES...")
@tagger_options
@against_option
@click.option("--hide-speakers", is_flag=True, help="Tag as if the transcript did not say who speaks.")
@click.option(
    "--strip-punctuation", is_flag=True, help="Tag the text without its punctuation, and report the loss."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the whole confusion matrix.")
@click.option(
    "--label-column",
    metavar="NAME",
    multiple=True,
    help="The column of true labels in FILES. Repeat it to compare coders. [default: label]",
)
@click.option("--splitter", type=SPLITTER, help="Run the utterances together, and score finding them too.")
@_source_options
@hardware_options
def evaluate(as_json: bool, **options: Any) -> None:
    """Score a model against true labels.

    It gives accuracy with a 95% interval, macro-F1, Cohen's kappa, the calibration error, and each label's
    precision, recall and F1.

    CORPUS is swda, mrda, ami, dailydialog, maptask or persuasion. On each, a model with SwDA's acts gets
    F1 for the everyday kinds: question, request, yes, no, greeting, thanks and apology. On mrda, it is also
    scored on the groups that the two share.

    On ami-pairs, mrda-pairs and msdc, it scores the reply links: which questions got no answer, and which
    utterance answers each of the others.

    \b
      minicrf evaluate swda
      minicrf evaluate mrda --strip-punctuation
      minicrf evaluate mrda-pairs
      minicrf evaluate maptask -m a.npz --against b.npz
      minicrf evaluate swda --splitter model --strip-punctuation
      minicrf evaluate checked.xlsx
      minicrf evaluate coded.xlsx --label-column ana --label-column ben
    """
    from minicrf.app.evaluation.evaluating import evaluate

    result = evaluate(**options)
    if as_json:
        click.echo(json.dumps(result))
    else:
        parts = [_overall(result)] if "model" in result else []
        parts += [each_label(result)] if "labels" in result else []
        parts += [_each_kind(result["kinds"])] if "kinds" in result else []
        parts += [links(result["links"])] if "links" in result else []
        parts += [agreement(result["agreement"])] if "agreement" in result else []
        click.echo(harmless("\n\n".join(map("\n".join, parts))))


def _overall(result: dict[str, Any]) -> Iterator[str]:
    yield f"Model:          {result['model']}"
    yield f"Data:           {result['data']}"
    yield f"Conversations:  {result['conversations']:,}"
    yield f"Utterances:     {result['utterances']:,}"
    if "accuracy" in result:
        yield from _accuracy(result)
    elif "dser" in result:
        yield from _splitting(result)
    elif other := result.get("against"):
        yield f"Against:        {other['model']}"


def _accuracy(result: dict[str, Any]) -> Iterator[str]:
    yield from overall(result)
    if before := result.get("with_punctuation"):
        yield ""
        yield f"Punctuation:    accuracy {before['accuracy']:.2%} with it, {result['accuracy']:.2%} without"
        yield f"Loss:           {100 * before['loss']:.2f} points ({interval(before['loss_interval'])})"
    if other := result.get("against"):
        ends = other["difference_interval"]
        yield ""
        yield f"Against:        {other['model']}, with accuracy {other['accuracy']:.2%}"
        yield f"Difference:     {100 * other['difference']:+.2f} points ({interval(ends, '+')})"
        yield (
            f"Right alone:    the model on {other['only_model_right']:,} utterances, "
            f"the other on {other['only_other_right']:,}"
        )
        if ends and ends[0] <= 0 <= ends[1]:
            yield "The interval includes 0, so these data do not show which is better."


def _splitting(result: dict[str, Any]) -> Iterator[str]:
    yield f"Splitter:       {result['splitter']}"
    yield f"DSER:           {result['dser']:.2%} not recovered ({interval(result['dser_interval'])})"
    yield f"DER:            {result['der']:.2%} that, or wrongly tagged ({interval(result['der_interval'])})"
    if (f1 := result["question_f1"]) is not None:
        ends = interval(result["question_f1_interval"])
        yield f"Questions:      F1 {f1:.2%}, on {result['questions']:,} ({ends})"


def _each_kind(kinds: dict[str, Any]) -> Iterator[str]:
    from minicrf.evaluation.kinds import FEWEST_UTTERANCES

    if kinds["scores"]:
        yield "Kind      Utterances  Precision  Recall     F1  Left out  Calibration"
        for kind, scores in kinds["scores"].items():
            precision = f"{100 * scores['precision']:.1f}" if scores["predicted"] else "-"
            line = f"{kind:<8}  {scores['utterances']:>10,}  {precision:>9}  {100 * scores['recall']:>6.1f}"
            error = "-" if scores["calibration_error"] is None else f"{scores['calibration_error']:.3f}"
            yield f"{line}  {100 * scores['f1']:>5.1f}  {scores['left_out']:>8,}  {error:>11}"
        yield f"Mean F1: {kinds['mean_f1']:.2%} ({interval(kinds['mean_f1_interval'])})"
    if few := ", ".join(kinds["not_scored"]):
        yield f"Not scored, since the labels show fewer than {FEWEST_UTTERANCES} utterances of each: {few}"
    for key, title in ("with_punctuation", "F1 with punctuation"), ("against", "The other model's F1"):
        if kinds.get(key):
            yield ""
            yield f"Kind      {title}  Difference"
            for kind, other in kinds[key].items():
                line = f"{kind:<8}  {100 * other['f1']:>{len(title)}.1f}  {100 * other['difference']:>+10.2f}"
                yield f"{line} ({interval(other['difference_interval'], '+')})"
