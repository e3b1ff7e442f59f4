"""`minicrf.evaluate`: a tagger scored against a corpus, or against the labels in a user's files."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from minicrf.adaptation import checks
from minicrf.conversation import Conversation, Tagged
from minicrf.errors import ArgumentError, MinicrfError
from minicrf.evaluation import kinds, scoring
from minicrf.evaluation.act_sets import Mapped
from minicrf.model.tagger import Tagger
from minicrf.schemes import SWDA
from minicrf.training.roughen import without_punctuation, without_speakers
from minicrf.workflows.labelled import Labelled, Sources, read_with_coders
from minicrf.workflows.loading import Place, codebook_of, tagger_of
from minicrf.workflows.splitting import splitting_scores

log = logging.getLogger("minicrf")

Models = Tagger | Place | Sequence[Place]  # several are an ensemble, and none is the bundled model


class _Run(NamedTuple):
    """A tagger's pass over some conversations."""

    tagger: Tagger
    conversations: list[Conversation]
    tagged: list[list[Tagged]]

    def by_label(self, groups: dict[str, str], warn: bool = True) -> scoring.Predictions:
        return scoring.predict(self.tagger, self.conversations, groups, warn, self.tagged)


def evaluate(
    sources: Sources,
    models: Models = (),
    *,
    against: Models = (),
    hide_speakers: bool = False,
    strip_punctuation: bool = False,
    splitter: str | None = None,
    device: str | None = None,
    precision: str = "auto",
    codebook: Place | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """The scores that `minicrf evaluate --json` prints. `docs/evaluation.md` lists their keys.

    `sources` is a corpus's name, files and folders, a DataFrame, or labelled conversations. A corpus takes
    `split` ("test" unless given) and `archive`. Files take the arguments of `minicrf.read`, and their
    `label_column` is "label" unless given. `models` and `against` are each a Tagger, or what `load` takes.
    With two label columns, the coders are compared, and a model that has their labels is scored on the first.
    With a `splitter`, the utterances are run together, and finding them is scored too.
    """
    labelled, coders = read_with_coders(
        sources, None if codebook is None else codebook_of(codebook), **reading
    )
    if coders and not models and not checks.are_mostly(checks.count(labelled.conversations), SWDA.labels):
        return {"data": labelled.name} | coders
    taggers = taggers_of(models, against, device, precision=precision, codebook=codebook)
    if splitter is None:
        return _scores(labelled, taggers, hide_speakers, strip_punctuation) | coders
    if against:
        raise ArgumentError("`splitter` scores one model. Leave out `against`.")
    return splitting_scores(labelled, taggers[0], splitter, hide_speakers, strip_punctuation) | coders


def _scores(
    labelled: Labelled, taggers: list[Tagger], hide_speakers: bool, strip_punctuation: bool
) -> dict[str, Any]:
    name, conversations = labelled.name, labelled.conversations
    truth = labelled.in_acts() if labelled.in_acts and _gives_acts(taggers[0]) else None
    if groups := labelled.groups_shared_with(taggers):
        other = next(tagger for tagger in taggers if labelled.groups_shared_with([tagger]))
        name += f", in the groups that it shares with {other.scheme.name}"
    by_label = bool(groups) or not _only_kinds(labelled, taggers)
    if truth and not by_label:
        conversations = truth.conversations
    if hide_speakers:
        name += ", speakers hidden"
        conversations = list(map(without_speakers, conversations))

    runs = {}
    if strip_punctuation:
        name += ", punctuation removed"
        runs["with_punctuation"] = _tag(taggers[0], conversations)
        conversations = list(map(without_punctuation, conversations))
    runs["model"] = _tag(taggers[0], conversations)
    if taggers[1:]:
        runs["against"] = _tag(taggers[1], conversations)

    result: dict[str, Any] = {"model": taggers[0].name, "data": name}
    result |= _label_scores(runs, groups) if by_label else _sizes(runs)
    if truth:
        result["kinds"] = _kind_scores(runs, truth)
    if unscored := sum(map(len, conversations)) - result["utterances"]:
        log.info("Not scored, for want of a label or of text: %s of the rows.", f"{unscored:,}")
    return result


def _tag(tagger: Tagger, conversations: list[Conversation]) -> _Run:
    return _Run(tagger, conversations, list(tagger.tag_many(conversations)))


def _gives_acts(tagger: Tagger) -> bool:
    """Whether its labels are the acts in which the everyday kinds are defined, or some of them."""
    return SWDA.describes(tagger.labels)


def _only_kinds(labelled: Labelled, taggers: Sequence[Tagger]) -> bool:
    """Whether the taggers give SwDA's acts, on a corpus that has other labels."""
    if labelled.scheme is None or SWDA.describes(labelled.scheme.labels):
        return False
    if _gives_acts(taggers[0]) != _gives_acts(taggers[-1]):
        raise MinicrfError(
            f"Cannot compare {taggers[0].name} with {taggers[-1].name} on {labelled.scheme.name}: "
            "only one of them has SwDA's acts.\nScore each by itself, without `against`."
        )
    return _gives_acts(taggers[0])


def _label_scores(runs: dict[str, _Run], groups: dict[str, str]) -> dict[str, Any]:
    predictions = runs["model"].by_label(groups)
    result = scoring.summary(predictions)
    if before := runs.get("with_punctuation"):
        result["with_punctuation"] = scoring.loss(before.by_label(groups, warn=False), predictions)
    if rival := runs.get("against"):
        comparison = scoring.comparison(predictions, rival.by_label(groups))
        result["against"] = {"model": rival.tagger.name} | comparison
    return result


def _sizes(runs: dict[str, _Run]) -> dict[str, Any]:
    """What `_label_scores` gives beside its scores."""
    sizes = [sum(bool(u.label and u.text.strip()) for u in each) for each in runs["model"].conversations]
    result: dict[str, Any] = {"conversations": sum(map(bool, sizes)), "utterances": sum(sizes)}
    if rival := runs.get("against"):
        result["against"] = {"model": rival.tagger.name}
    return result


def _kind_scores(runs: dict[str, _Run], truth: Mapped) -> dict[str, Any]:
    counts = {key: kinds.count(truth, run.tagged) for key, run in runs.items() if _gives_acts(run.tagger)}
    own = counts.pop("model")
    return kinds.summary(own) | {key: kinds.comparison(own, other) for key, other in counts.items()}


def taggers_of(models: Models, against: Models, device: str | None = None, **loading: Any) -> list[Tagger]:
    """The tagger, and after it the one to compare it with, if there is one."""
    return [tagger_of(each, device, **loading) for each in ([models, against] if against else [models])]
