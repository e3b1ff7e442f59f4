"""`minicrf.evaluate`: a tagger scored against a corpus, or against the labels in a user's files."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from minicrf.conversation import Conversation, Tagged, Utterance
from minicrf.corpora import CORPORA, module_of
from minicrf.errors import ArgumentError, MinicrfError
from minicrf.evaluation import agreement, kinds, scoring, segments
from minicrf.evaluation.act_sets import Mapped, with_act_sets
from minicrf.messages import first_few
from minicrf.model.tagger import Tagger
from minicrf.schemes import SWDA, Scheme
from minicrf.training.roughen import without_punctuation, without_speakers
from minicrf.transcripts.folders import expand
from minicrf.transcripts.layout import utterances
from minicrf.transcripts.reading import read_transcript
from minicrf.transcripts.table import Options, Table, as_label, key
from minicrf.workflows import frames
from minicrf.workflows.loading import Place, codebook_of, tagger_of
from minicrf.workflows.reading import ModelsCutter, read

log = logging.getLogger("minicrf")

Sources = Place | Iterable[Place] | Iterable[Conversation]
Models = Tagger | Place | Sequence[Place]  # several are an ensemble, and none is the bundled model

_CODER = re.compile(
    r"(?i)label|(?:label|coder|rater|annotator)(?:\d|[ _.-]+(?!name|id|note|comment|desc|conf)\w+)"
)


class Labelled(NamedTuple):
    """Conversations with true labels."""

    name: str
    conversations: list[Conversation]
    scheme: Scheme | None = None  # known only for a corpus
    in_acts: Callable[[], Mapped] | None = None  # gives a corpus in SwDA's terms

    def groups_shared_with(self, taggers: Iterable[Tagger]) -> dict[str, str]:
        """Each label's group, if a tagger has another scheme's labels and the two have common ground."""
        for tagger in taggers:
            if self.scheme and (groups := self.scheme.common_ground(tagger.scheme)):
                return groups
        return {}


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
    With two label columns, the coders are compared, and a model is scored on the first if one is given.
    With a `splitter`, the utterances are run together, and finding them is scored too.
    """
    loading = {"precision": precision, "codebook": codebook}
    if not (frames.is_frame(sources) or isinstance(sources, str | os.PathLike | Conversation)):
        sources = list[Any](sources)  # it is read more than once
    reading["label_column"], *second = _label_columns(sources, reading) or [None]
    labelled = read_labelled(sources, **reading)
    coders = {}
    if second:
        other = read_labelled(sources, **reading | {"label_column": second[0]})
        spell = (Scheme.plain([]) if codebook is None else codebook_of(codebook)).spell
        coders["agreement"] = agreement.summary(labelled.conversations, other.conversations, spell)
        coders["agreement"]["columns"] = [str(reading["label_column"]), str(second[0])]
        if not models:
            return {"data": labelled.name} | coders
    taggers = taggers_of(models, against, device, **loading)
    if splitter is None:
        return _scores(labelled, taggers, hide_speakers, strip_punctuation) | coders
    if against:
        raise ArgumentError("`splitter` scores one model. Leave out `against`.")
    return (
        _splitting_scores(labelled, taggers[0], Options(splitter=splitter), hide_speakers, strip_punctuation)
        | coders
    )


def _label_columns(sources: Any, reading: dict[str, Any]) -> list[Any]:
    """Those that the user named; or else the two of a table that are headed as coders' are: "label 2"."""
    named = reading.get("label_column")
    columns = list(named) if isinstance(named, list | tuple) else [] if named is None else [named]
    if len(columns) > 2:
        raise ArgumentError("Give `label_column` once, or twice to compare two coders.")
    first = sources[0] if isinstance(sources, list) and sources else sources
    if columns or not (frames.is_frame(first) or isinstance(first, str | os.PathLike)):
        return columns
    if frames.is_frame(first):
        header = list(first.columns)
    elif first in CORPORA or not (
        Path(first).is_file() or Path(first).is_dir()
    ):  # a pipe can be read only once
        return []
    else:
        given = {name: value for name, value in reading.items() if name not in ("archive", "split")}
        try:
            header = read_transcript(expand([Path(first)])[0], Options(**given, split=False)).table.columns
        except MinicrfError:  # the real reading will say what is wrong
            return []
    found = sorted(
        (name for name in header if _CODER.fullmatch(as_label(name) or "")),
        key=lambda name: key(name) != "label",
    )
    return found if len(found) == 2 else []


def _splitting_scores(
    labelled: Labelled, tagger: Tagger, options: Options, hide_speakers: bool, strip_punctuation: bool
) -> dict[str, Any]:
    truth = labelled.in_acts() if labelled.in_acts and _gives_acts(tagger) else None
    name, conversations = labelled.name, truth.conversations if truth else labelled.conversations
    if hide_speakers:
        name += f", in captions of {segments.CUE} words with no speakers"
        conversations = list(map(without_speakers, conversations))
    if strip_punctuation:
        name += ", in lower case with no punctuation"
        conversations = [
            Conversation(c.id, [replace(u, text=u.text.lower()) for u in without_punctuation(c)])
            for c in conversations
        ]
    labels = {u.label for conversation in conversations for u in conversation if u.label}
    if not labels:
        raise MinicrfError("No utterance has both text and a label. Check `label_column`.")
    act_sets = (
        truth.act_sets if truth else {label: frozenset([tagger.scheme.spell(label)]) for label in labels}
    )
    cutter = ModelsCutter(lambda: tagger.models)

    def find(table: Table) -> list[Utterance]:
        found = utterances.split(table, options.splitter, cutter)
        return list(map(Utterance, found.cells("speaker"), found.cells("text")))

    scores = segments.summary(conversations, find, tagger.tag_many, act_sets)
    if not (_gives_acts(tagger) and scores["questions"]):
        scores |= {"question_f1": None, "question_f1_interval": None}
    return {"model": tagger.name, "data": name, "splitter": options.splitter} | scores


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


def read_labelled(
    sources: Sources,
    usual_splits: Sequence[str] = ("test",),
    /,
    archive: Place | None = None,
    split: str | None = None,
    **reading: Any,
) -> Labelled:
    """The conversations that `evaluate` scores, from its arguments of the same names."""
    if frames.is_frame(sources):
        sources, reading = (
            frames.labelled_conversations(sources, **{k: v for k, v in reading.items() if v is not None}),
            {},
        )
    items: list[Any] = [sources] if isinstance(sources, str | os.PathLike | Conversation) else list(sources)
    reading = {name: value for name, value in reading.items() if value is not None}

    if corpus := next((item for item in items if item in CORPORA), None):
        if len(items) > 1:
            raise MinicrfError(f"Give either {corpus} or files. A folder of that name is ./{corpus}.")
        if reading:
            raise MinicrfError(f"`{next(iter(reading))}` is for files, not for {corpus}.")
        if split not in (None, "train", "valid", "test"):
            raise MinicrfError(f"`split` is {split!r}, but must be train, valid or test.")
        module, path = module_of(corpus), Path(archive) if archive else None
        splits = module.load(path, [split] if split else usual_splits)
        conversations = [conversation for part in splits.values() for conversation in part]
        first = next(iter(splits))
        in_acts = partial(with_act_sets, corpus, first, path, splits[first])
        return Labelled(f"{corpus}, {' and '.join(splits)} split", conversations, module.SCHEME, in_acts)

    if archive or split:
        raise MinicrfError(
            f"`{'archive' if archive else 'split'}` is for {', '.join(CORPORA)}, not for files."
        )
    if all(isinstance(item, Conversation) for item in items):
        return Labelled("conversations from Python", items)
    reading.setdefault("label_column", "label")
    conversations = [each for path in expand(map(Path, items)) for each in read(path, **reading)]
    return Labelled(first_few([str(item) for item in items]), conversations)
