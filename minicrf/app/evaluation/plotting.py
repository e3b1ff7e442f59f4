"""`minicrf plot`: the paper's figures, from any model and any labelled talk.

Each function returns a Matplotlib figure, and saves it if `output` names a .png, .svg or .pdf file.
`labels` is a list of those to show, or "all". The other arguments are those of `minicrf.evaluate`.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from minicrf import backends
from minicrf.app.evaluation import predicting
from minicrf.app.evaluation.evaluating import taggers_of, without_training_rows
from minicrf.app.evaluation.labelled import Sources, read_labelled
from minicrf.app.export import outputs
from minicrf.app.tagging.loading import ModelChoice, Models
from minicrf.app.tagging.reading import read
from minicrf.app.tagging.tagger import Tagger
from minicrf.evaluation.figures import charts, drawing, lattice
from minicrf.model import network
from minicrf.model.batch import Batch
from minicrf.reproduction.rows import best_and_worst
from minicrf.util.errors import MinicrfError
from minicrf.util.files import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_LABELS = 60

Labels = str | Sequence[str] | None  # in one string, commas part them


def plot_transitions(
    models: Models = (),
    *,
    against: Models = (),
    labels: Labels = None,
    output: StrPath | None = None,
    pretrained: StrPath | None = None,
) -> "Figure":
    """Figure 4: which act follows which. By default it shows the paper's twelve labels."""
    _check_output(output)
    taggers, panels = _with_same_labels(ModelChoice(models, pretrained=pretrained), against), []
    for tagger in taggers:
        G = np.mean([network.transitions(model.parameters, model) for model in tagger.models], axis=0)
        if not G.any():
            raise MinicrfError(
                f"{tagger.name} has a softmax, and so no transitions. Give a model with a CRF."
            )
        panels += charts.transition_panels(G, tagger.name)
    known = taggers[0].labels
    shown = _indices(labels, known) if labels else charts.usual_transition_labels(known)
    return _saved(charts.transitions(panels, known, shown), output)


def plot_confusion(
    sources: Sources = "swda",
    models: Models = (),
    *,
    against: Models = (),
    labels: Labels = None,
    output: StrPath | None = None,
    pretrained: StrPath | None = None,
    **reading: Any,
) -> "Figure":
    """Figures 3, 5 and 6: which labels are taken for which. By default it shows the ten commonest.

    With `against`, `labels` may also be "best" or "worst": those on which recall leads or trails most.
    """
    _check_output(output)
    if labels in ("best", "worst") and not against:
        raise MinicrfError(f'`labels="{labels}"` compares two models. Add `against`, with the other model.')
    taggers = _with_same_labels(ModelChoice(models, pretrained=pretrained), against)
    labelled = without_training_rows(read_labelled(sources, **reading), taggers)
    groups = labelled.groups_shared_with(taggers)
    predictions = [predicting.predict(tagger, labelled.conversations, groups) for tagger in taggers]
    counts, known = [each.confusion() for each in predictions], predictions[0].labels
    if labels in ("best", "worst"):
        shown = best_and_worst(*counts)[str(labels)]
        if not shown:
            raise MinicrfError("The data have only one label, so none is best or worst. Leave out `labels`.")
    else:
        shown = _indices(labels, known) if labels else charts.commonest(counts[0].sum(axis=1))
    panels = [(tagger.name, each) for tagger, each in zip(taggers, counts, strict=True)]
    return _saved(charts.confusions(panels, known, shown), output)


def plot_labels(
    sources: Sources = "swda", *, labels: Labels = None, output: StrPath | None = None, **reading: Any
) -> "Figure":
    """Figure 2: how often each label occurs. By default it shows the ten commonest, in a whole corpus."""
    _check_output(output)
    conversations = read_labelled(sources, ("train", "valid", "test"), **reading).conversations
    found = dict(Counter(u.label for c in conversations for u in c if u.label).most_common())
    if not found:
        raise MinicrfError("No utterance has a label. Check `label_column`.")
    known, counts = list(found), np.array(list(found.values()))
    shown = _indices(labels, known) if labels else charts.commonest(counts)
    return _saved(charts.label_counts(counts, known, shown), output)


def plot_lattice(
    file: StrPath | None = None,
    models: Models = (),
    *,
    output: StrPath | None = None,
    pretrained: StrPath | None = None,
    **reading: Any,
) -> "Figure":
    """Figure 1: the network and the chosen path, for an invented conversation or the start of `file`."""
    _check_output(output)
    tagger, utterances = ModelChoice(models, pretrained=pretrained).tagger, list(lattice.EXAMPLE)
    if file:
        spoken = [
            [u for u in conversation if u.text.strip()]
            for conversation in read(file, models=tagger, **reading)
        ]
        utterances = next(filter(None, spoken))[: lattice.MOST_UTTERANCES]  # `read` refuses an empty file
    cpu = backends.named("cpu")
    each = [
        one.emissions(one.activations([utterances], Batch.encode(utterances, one.model.vocabulary), cpu))
        for one in tagger.pipelines
    ]
    return _saved(lattice.lattice(tagger.models, utterances, np.mean(each, axis=0)), output)


def _with_same_labels(choice: ModelChoice, against: Models) -> list[Tagger]:
    taggers = taggers_of(choice, against)
    first, last = taggers[0], taggers[-1]
    if first.labels != last.labels:
        raise MinicrfError(f"{first.name} and {last.name} have different labels. Draw each by itself.")
    return taggers


def _indices(wanted: str | Sequence[str], known: Sequence[str]) -> list[int]:
    """Where each of the wanted labels is among those known."""
    if isinstance(wanted, str):
        wanted = known if wanted == "all" else [name.strip() for name in wanted.split(",")]
    names = list(dict.fromkeys(wanted))
    if len(names) > MOST_LABELS:
        raise MinicrfError(
            f"{len(names):,} labels are too many to draw. Name at most {MOST_LABELS} in `labels`."
        )
    for name in names:
        if name not in known:
            raise MinicrfError(f"There is no label {name!r}. Choose from: {' '.join(known[:MOST_LABELS])}")
    return [known.index(name) for name in names]


def _check_output(output: StrPath | None) -> None:
    """Refuse a bad name before any work is done."""
    if output is None:
        return
    if Path(output).suffix[1:].lower() not in drawing.FORMATS:
        raise MinicrfError(f"Cannot tell what to write in {output}. End its name in .png, .svg or .pdf.")
    outputs.check(Path(output))


def _saved(figure: "Figure", output: StrPath | None) -> "Figure":
    if output is not None:
        with outputs.writing(Path(output)) as file:
            drawing.write(figure, file, Path(output).suffix[1:].lower())
    return figure
