"""`minicrf.evaluate`: a tagger scored against a corpus, or against the labels in a user's files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from minicrf.app.codebooks import checks
from minicrf.app.evaluation import agreement, linking, predicting
from minicrf.app.evaluation.labelled import Labelled, Sources, as_items, corpus_among, read_labelled
from minicrf.app.evaluation.segmenting import splitting_scores
from minicrf.app.tagging.loading import ModelChoice, Models
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.transcripts import codebooks
from minicrf.conversation import Conversation, Tagged, labels_in
from minicrf.corpora.act_sets import Mapped
from minicrf.evaluation import kinds, scoring
from minicrf.schemes import SWDA, Scheme
from minicrf.training.augment import without_punctuation, without_speakers
from minicrf.util.errors import ArgumentError, MinicrfError
from minicrf.util.files import StrPath
from minicrf.util.messages import counted

log = logging.getLogger("minicrf")


class _Run(NamedTuple):
    """A tagger's pass over some conversations."""

    tagger: Tagger
    conversations: list[Conversation]
    tagged: list[list[Tagged]]

    def by_label(self, groups: dict[str, str], warn: bool = True) -> scoring.Predictions:
        return predicting.predict(self.tagger, self.conversations, groups, warn, self.tagged)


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
    codebook: StrPath | None = None,
    pretrained: StrPath | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """The scores that `minicrf evaluate --json` prints. `docs/evaluation.md` lists their keys.

    `sources` is a corpus's name, files and folders, a DataFrame, or labelled conversations. A corpus takes
    `split` ("test" unless given) and `archive`. Files take the arguments of `minicrf.read`, and their
    `label_column` is "label" unless given. `models` and `against` are each a Tagger, or what `load` takes.
    Several coders, as columns or as files of the same talk, are compared. A model is scored on the first.
    With a `splitter`, the utterances are run together, and finding them is scored too.
    On the corpora "ami-pairs", "mrda-pairs" and "msdc", it is the reply links that are scored.
    """
    choice = ModelChoice(models, device, precision, codebook, pretrained)
    if corpus := corpus_among(sources := as_items(sources), linking.CORPORA, reading):
        if against or splitter:
            raise ArgumentError(
                f"`{'against' if against else 'splitter'}` does not apply to reply links. Leave it out."
            )
        split, archive = reading.get("split") or "test", reading.get("archive")
        truth = linking.load(corpus, split, Path(archive) if archive else None)
        return linking.link_scores(
            f"{corpus}, {split} split", truth, choice.tagger, hide_speakers, strip_punctuation
        )
    labelled, coders = read_labelled(sources, **reading), {}
    if len(labelled.coders) > 1:
        scheme = Scheme.plain([]) if codebook is None else codebooks.of(codebook)
        coders["agreement"] = agreement.summary(labelled, scheme.spell)
    if coders and not models and labelled.is_sample:
        return {"data": labelled.name} | coders
    if coders and not models and not checks.are_mostly(checks.count(labelled.conversations), SWDA.labels):
        return {"data": labelled.name} | coders
    taggers = taggers_of(choice, against)
    labelled = without_training_rows(labelled, taggers)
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
        log.info("Not scored, and only context: %s of the rows.", f"{unscored:,}")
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
    errors = kinds.calibration_errors(truth, runs["model"].tagged) if runs["model"].tagger.has_kinds else {}
    summary = kinds.summary(own)
    for kind, scores in summary["scores"].items():
        scores["calibration_error"] = errors.get(kind)
    return summary | {key: kinds.comparison(own, other) for key, other in counts.items()}


def taggers_of(choice: ModelChoice, against: Models) -> list[Tagger]:
    """The tagger, and after it the one to compare it with, if there is one."""
    return [choice.tagger, replace(choice, models=against).tagger] if against else [choice.tagger]


def without_training_rows(labelled: Labelled, taggers: Sequence[Tagger]) -> Labelled:
    """The conversations, less the labels that a tagger has learnt from. Those rows stay as context."""
    if labelled.is_sample:
        raise MinicrfError(
            f"{labelled.name} is a sample from `minicrf check`, whose rows lack the talk around them.\n"
            "To compare it with the model, run: minicrf report FILES --checked SAMPLE --table agreement"
        )
    kept, seen, count = [], taggers[0], 0
    for conversation in labelled.conversations:
        utterances = list(conversation)
        for tagger in taggers:
            for t, was_learnt in enumerate(tagger.has_learnt_from(utterances)):
                if was_learnt and utterances[t].label:
                    utterances[t], seen, count = replace(utterances[t], label=None), tagger, count + 1
        kept.append(Conversation(conversation.id, utterances))
    if not count:
        return labelled
    if not labels_in(*kept):
        raise MinicrfError(
            f"{seen.name} learnt from all {count:,} of these labels, so a score on them would flatter it.\n"
            "Quote the cross-validated score that `minicrf train` printed, which `minicrf info` repeats; "
            "or label other rows."
        )
    log.warning(
        "Not scored, since %s learnt from them or from the very same words: %s.",
        seen.name,
        counted(count, "label"),
    )
    return labelled._replace(
        name=f"{labelled.name}, less {count:,} rows seen in training", conversations=kept
    )
