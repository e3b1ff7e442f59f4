"""Conversations with true labels, from a corpus, files or a DataFrame; and any other coders' beside them."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from minicrf.app.segmenting.documents import segment_each
from minicrf.app.tagging.tagger import Tagger
from minicrf.app.transcripts import frames
from minicrf.app.transcripts.coders import coder_columns
from minicrf.app.transcripts.failures import Failures
from minicrf.app.transcripts.folders import expand
from minicrf.app.transcripts.layout import tagged
from minicrf.app.transcripts.own_outputs import is_sample
from minicrf.app.transcripts.reading import read_each
from minicrf.app.transcripts.table import CHOSEN_COLUMNS, Options, key
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Conversation
from minicrf.corpora import CORPORA, module_of
from minicrf.corpora.act_sets import Mapped, with_act_sets
from minicrf.schemes import Scheme
from minicrf.util.errors import MinicrfError
from minicrf.util.files import StrPath
from minicrf.util.messages import first_few, listed, printable, quoted

Sources = StrPath | Iterable[StrPath] | Iterable[Conversation]


class Coder(NamedTuple):
    """One column of labels."""

    name: str
    labels: list[str | None]  # for each utterance, conversation by conversation


class Labelled(NamedTuple):
    """Conversations with true labels."""

    name: str
    conversations: list[Conversation]  # with the first coder's labels
    scheme: Scheme | None = None  # known only for a corpus
    in_acts: Callable[[], Mapped] | None = None  # gives a corpus in SwDA's terms
    coders: Sequence[Coder] = ()  # of a user's tables
    is_sample: bool = False  # the rows of `minicrf check`, which lack their context

    def groups_shared_with(self, taggers: Iterable[Tagger]) -> dict[str, str]:
        """Each label's group, if a tagger has another scheme's labels and the two have common ground."""
        for tagger in taggers:
            if self.scheme and (groups := self.scheme.common_ground(tagger.scheme)):
                return groups
        return {}


def read_labelled(
    sources: Sources,
    usual_splits: Sequence[str] = ("test",),
    /,
    archive: StrPath | None = None,
    split: str | None = None,
    **reading: Any,
) -> Labelled:
    """The conversations that `evaluate` scores, from its arguments of the same names."""
    items = as_items(sources)
    is_frame = len(items) == 1 and frames.is_frame(items[0])
    reading = {name: value for name, value in reading.items() if value not in (None, (), [])}
    if corpus := corpus_among(items, CORPORA, reading | {"split": split}):
        return _corpus(corpus, Path(archive) if archive else None, split, usual_splits)
    if archive or split:
        raise MinicrfError(
            f"`{'archive' if archive else 'split'}` is for {', '.join(CORPORA)}, not for files."
        )
    if all(isinstance(item, Conversation) for item in items):
        return Labelled("conversations from Python", items)

    named = reading.pop("label_column", [])
    if not (isinstance(named, list) or (isinstance(named, tuple) and not is_frame)):
        named = [named]  # in a DataFrame, a tuple is the name of one column
    if is_frame:
        reading["label_column"] = named[0] if named else None
        transcript = frames.transcript_of(
            items[0], *(reading.get(f"{role}_column") for role in CHOSEN_COLUMNS)
        )
        return _of_tables("conversations from Python", [transcript], named)
    options = Options(label_column=named[0] if named else "label", needs_labels=bool(named), **reading)
    files, options = expand(map(Path, items)), replace(options, split=False)
    failures = Failures(len(files), strict=True)
    transcripts = segment_each(read_each(files, options, failures), options, None, failures)
    return _of_tables(first_few([str(item) for item in items]), transcripts, named)


def as_items(sources: Sources) -> list[Any]:
    """The sources as a list, even if there is only one."""
    is_one = frames.is_frame(sources) or isinstance(sources, str | os.PathLike | Conversation)
    return [sources] if is_one else list(sources)  # type: ignore[arg-type]


def corpus_among(items: Sequence[Any], corpora: Sequence[str], options: dict[str, Any]) -> str | None:
    """The one of these corpora that the sources name, if any. Its only options are `split` and `archive`."""
    corpus = next((item for item in items if isinstance(item, str) and item in corpora), None)
    if corpus and len(items) > 1:
        raise MinicrfError(f"Give either {corpus} or files. A folder of that name is ./{corpus}.")
    for name, value in options.items() if corpus else ():
        if name == "split" and value not in (None, "train", "valid", "test"):
            raise MinicrfError(f"`split` is {value!r}, but must be train, valid or test.")
        if name not in ("split", "archive") and value not in (None, (), []):
            raise MinicrfError(f"`{name}` is for files, not for {corpus}.")
    return corpus


def _corpus(name: str, archive: Path | None, split: str | None, usual_splits: Sequence[str]) -> Labelled:
    module = module_of(name)
    splits = module.load(archive, [split] if split else usual_splits)
    conversations = [conversation for part in splits.values() for conversation in part]
    first = next(iter(splits))
    in_acts = partial(with_act_sets, name, first, archive, splits[first])
    return Labelled(f"{name}, {' and '.join(splits)} split", conversations, module.SCHEME, in_acts)


def _of_tables(name: str, transcripts: Iterable[Transcript], named: Sequence[Any]) -> Labelled:
    """The tables' talk, with each coder's labels. Two files that hold the very same talk are two coders'."""
    files: dict[tuple[str, ...], tuple[Transcript, list[Coder]]] = {}
    transcripts = list(transcripts)
    talk = [each for each in transcripts if not is_sample(each.table)]
    for transcript in talk or transcripts:
        texts = tuple(u.text.strip() for conversation in transcript.conversations for u in conversation)
        first, known = files.setdefault(texts, (transcript, []))
        for coder in _coders(transcript, named):
            known.append(
                coder if first is transcript else coder._replace(name=f"{coder.name} in {transcript.name}")
            )
    conversations, coders = [], list[Coder]()
    count = 0  # of the utterances so far
    for transcript, own in files.values():
        labels = iter(own[0].labels)
        for each in transcript.conversations:
            conversations.append(Conversation(each.id, [replace(u, label=next(labels)) for u in each]))
        coders += [Coder(coder.name, [None] * count) for coder in own[len(coders) :]]
        count += len(own[0].labels)
        for n, coder in enumerate(coders):
            coder.labels.extend(own[n].labels if n < len(own) else [None] * len(own[0].labels))
    return Labelled(name, conversations, coders=coders, is_sample=not talk)


def _coders(transcript: Transcript, named: Sequence[Any]) -> list[Coder]:
    """The table's columns of labels: those that the user named, or else those that look like coders'."""
    table = transcript.table
    if named:
        columns = [table.roles["label"], *(_column(transcript, name) for name in named[1:])]
    elif not (columns := coder_columns(table)):
        name = printable(transcript.name)
        if table.unit != "row":
            raise MinicrfError(f"{name}: it has no columns to take labels from. Give a table.")
        raise MinicrfError(
            f'{name}: it has no column "label". Its columns are {listed(table.columns, 20)}.\n'
            "Type your labels in a new column of that name, or name their column with `label_column`."
        )
    return [Coder(table.columns[at], _labels(transcript, at)) for at in columns]


def _labels(transcript: Transcript, column: int) -> list[str | None]:
    """The labels that were typed in that column. Corrected acts are not among them.

    People correct only what is wrong, so any model would score too low on those.
    """
    typed = tagged.labels(transcript.table, column, corrections={})
    if not any(typed) and tagged.acts_and_corrections(transcript.table)[1]:
        raise MinicrfError(
            f"{printable(transcript.name)}: it has corrected acts, but only of rows that were wrong.\n"
            'Label rows chosen by chance in a column "label". '
            'If you have checked every row, give `label_column="act"`.'
        )
    return [typed[row] for rows in transcript.indices for row in rows]


def _column(transcript: Transcript, name: Any) -> int:
    """The index of the column with that name, or that number from 1."""
    columns = transcript.table.columns
    for at, column in enumerate(columns):
        if key(column) == key(str(name)) or str(at + 1) == str(name):
            return at
    raise MinicrfError(
        f"{printable(transcript.name)}: it has no column {quoted(str(name))} for `label_column`. "
        f"Its columns are {listed(columns, 20)}."
    )
