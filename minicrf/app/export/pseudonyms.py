"""Replacing people's names, email addresses and phone numbers in what is written, once it has been tagged.

A name may be said in one file and be a speaker's only in a later one. So every transcript is first noted,
and only then is anything replaced.
"""

import logging
import pickle
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from minicrf.app.export import contacts, names, people
from minicrf.app.export.key_file import Key
from minicrf.app.export.name_words import ALSO_WORDS, GENERIC
from minicrf.app.export.results import Result
from minicrf.app.transcripts.layout import kinds, tagged
from minicrf.app.transcripts.layout.speakers import Speakers
from minicrf.app.transcripts.table import Cell, Table, as_text, is_blank, key
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Conversation
from minicrf.util.errors import ArgumentError
from minicrf.util.files import StrPath, identity
from minicrf.util.messages import listed

log = logging.getLogger("minicrf")

DEFAULT_KEY = "minicrf-key.csv"
_OF_NAMES = re.compile(  # the headings of columns that hold people's names
    r"(?:speaker|participant|interviewe[er]|respondent|customer|client|agent|patient|student|teacher|author"
    r"|sender|recipient|addressee|contact|user|caller)(?:name)?|(?:full|first|last|sur|real|given|display|nick)?name"
)
_OF_PHONES = re.compile(
    r".*(?:phone|mobile|fax|msisdn).*|(?:tel|cell|contact|caller|callee|to|from)(?:number|no|id)?"
)
_QUOTED = re.compile(r'"([^"\n]*)"|“([^”\n]*)”')


def requested(pseudonymise: bool, key_file: StrPath | None, output: StrPath | None) -> "Pseudonyms | None":
    """The `Pseudonyms` that a command's arguments ask for, or None.

    A key that cannot be used is refused now, before any long work.
    """
    if not pseudonymise:
        if key_file is not None:
            raise ArgumentError("`key_file` is for `pseudonymise=True`. Give both, or neither.")
        return None
    path = Path(DEFAULT_KEY if key_file is None else key_file)
    if path.suffix.lower() != ".csv":
        raise ArgumentError("The key is a CSV file. End the name of `key_file` in .csv.")
    if output is not None and identity(Path(output)) == identity(path):
        raise ArgumentError(f"{path} is the key. Give `output` another name.")
    return Pseudonyms(path)


class Pseudonyms:
    """Call `note` on every transcript, then replace what is to be written, and then `save` the key."""

    def __init__(self, key_file: Path) -> None:
        self.key = Key(key_file)
        self._speakers: dict[str, None] = {}
        self._others: dict[str, None] = {}  # names in other columns, and those introduced in the talk
        self._greeted: dict[str, None] = {}  # words that follow such as "Thanks,"
        self._lower_case: set[str] = set()  # the words of the talk that have no capital

    def noting(self, transcripts: Iterable[Transcript]) -> Iterator[Transcript]:
        """The same transcripts, each noted as it passes."""
        for transcript in transcripts:
            self.note(transcript)
            yield transcript

    def note(self, transcript: Transcript) -> None:
        """Gather the names of the speakers, those in columns such as "participant", and those introduced."""
        for conversation in transcript.conversations:
            self._speakers |= dict.fromkeys(each.speaker for each in conversation if each.speaker)
            for utterance in conversation:
                for name, is_sure in people.introduced(utterance.text):
                    (self._others if is_sure else self._greeted)[name] = None
                self._lower_case.update(re.findall(r"(?<![\w@.])[a-z]+\b(?![.\w]*@)", utterance.text))
        table = transcript.table
        for at in _other_columns(table):
            self.note_column(table.columns[at], (row[at] for row in table.rows))

    def note_column(self, heading: str, cells: Iterable[Cell]) -> None:
        """Gather the names in a column, if its heading says that it holds some, or in its JSON objects."""
        holds_names = _OF_NAMES.fullmatch(key(heading))
        # Under a heading such as "teacher", a cell in lower case may be a word such as "novice".
        is_sure = re.fullmatch(".+name", key(heading))
        for cell in cells:
            if isinstance(cell, dict):
                for inner, value in cell.items():
                    self.note_column(inner, [value])
            elif isinstance(cell, list):
                self.note_column(heading, cell)
            elif (
                holds_names
                and isinstance(cell, str)
                and 0 < len(cell.split()) <= 5
                and (is_sure or not cell.islower())
            ):
                self._others[" ".join(cell.split())] = None

    @cached_property
    def _names(self) -> people.Names:
        """Everyone in the key, once those who were noted have been added to it."""
        in_use = {self.key.find(label, "person") for label in self._speakers}  # a label may be "Person 1"
        roles = {
            label: None
            for label in self._speakers
            if people.is_role(label) and label not in in_use and not self.key.find(label, "person")
        }
        for label in roles:
            self.key.reserve(label)
        for label in self._speakers:
            if label not in roles:
                self.key.pseudonym(label, "person")
        if roles:
            log.info("Kept the speakers whose labels name nobody: %s.", listed(roles, 4))

        found = people.Names(self._lower_case)
        for pseudonym, name, kind in self.key.entries.values():
            if kind in ("person", "phrase") and pseudonym != name:
                found.add(name, pseudonym, in_parts=kind == "person")
        words = self._lower_case - ALSO_WORDS  # "Hey, Look!" greets nobody
        greeted = [name for name in self._greeted if not words.issuperset(people.tokens(name))]
        for name in sorted([*self._others, *greeted], key=lambda name: -len(name.split())):
            if not (people.is_role(name) or found.knows(name) or self.key.find(name, "person")):
                found.add(name, self.key.pseudonym(name, "person"), in_parts=True)
        return found

    def speaker(self, label: str) -> str:
        """A speaker's pseudonym; or the label itself, if it is a role."""
        _ = self._names  # the first use adds the speakers to the key
        return self.key.find(label, "person") or label

    def text(self, text: str, present: Collection[str] = (), is_speech: bool = True) -> str:
        """The text with pseudonyms. `present` are those of its conversation's speakers."""
        found: list[str] = []

        def set_aside(contact: str, kind: str) -> str:  # so that no name is found in its pseudonym
            found.append(self.key.pseudonym(contact, kind))
            return "\0"

        names = self._names
        parts = names.replaced(contacts.replaced(text.replace("\0", ""), set_aside), present, is_speech)
        return "".join(part + contact for part, contact in zip(parts.split("\0"), [*found, ""], strict=True))

    def cell(self, heading: str, cell: Cell, present: Collection[str] = ()) -> Cell:
        """A cell of one of the user's other columns, with pseudonyms.

        Bare digits are taken for an id and kept, unless the heading or the key shows them to be a phone
        number.
        """
        if isinstance(cell, dict):
            return {self.heading(inner): self.cell(inner, each, present) for inner, each in cell.items()}
        if isinstance(cell, list):
            return [self.cell(heading, each, present) for each in cell]
        text = as_text(cell).strip()
        if re.fullmatch(r"[1-9]\d*(?:\.\d+)?", text):
            digits = text.removesuffix(".0")
            is_phone = len(digits) >= 7 and (
                _OF_PHONES.fullmatch(key(heading)) or self.key.find(digits, "phone")
            )
            return self.key.pseudonym(digits, "phone") if is_phone else self._as_person(digits) or cell
        if not isinstance(cell, str):
            return cell
        stem, dot, suffix = text.rpartition(".") if "." in text else (text, "", "")
        if len(text) < 200 and (file := self.key.find(stem, "file")):  # such as its recording
            return file + dot + suffix
        return self._as_person(text) or self.text(cell, present, is_speech=" " in text)

    def _as_person(self, text: str) -> str | None:
        """The pseudonym of the person whose whole name this is, or None."""
        return None if len(text) > 200 or (found := self.speaker(text)) == text else found

    def heading(self, heading: str) -> str:
        """A column's heading with pseudonyms, as in "Ana's code". An ordinary word such as "Mark" stays."""
        return heading if heading.strip().casefold() in ALSO_WORDS else self.text(heading)

    def file(self, file: str, is_on_disk: bool = False) -> str:
        """A file's path with pseudonyms. Its name may be a participant's, so only one like "call_03" stays.

        A page may be titled after the folder that a relative path starts from. So if the file `is_on_disk`
        and that folder needs a pseudonym, the pseudonym is put before the path.
        """
        path = PurePosixPath(PureWindowsPath(file).as_posix())
        folders = [self.folder(part) for part in path.parent.parts]
        if is_on_disk and not PureWindowsPath(file).root:
            own = [part for part in folders if part != ".."]
            *_, start = ("", *names.whole_path(file).parent.parts[: -len(own) or None])
            folders = folders if self.folder(start) == start else [self.folder(start), *own]
        suffix = path.suffix if re.fullmatch(r"\.[a-zA-Z]\w{1,7}", path.suffix) else ""
        stem = path.name.removesuffix(suffix)
        replaced = str(PurePosixPath(*folders, self._whole(stem, "file", _is_generic(stem)) + suffix))
        return file if replaced == str(path) else replaced

    def folder(self, name: str) -> str:
        """A folder's name, or its pseudonym if it may name someone."""
        return self._whole(name, "folder", not _has_a_proper_noun(name))

    def conversation(self, name: str) -> str:
        """A conversation's id. One that is named after its file has that file's pseudonym."""
        return self.key.find(name, "file") or self._whole(name, "conversation", not _has_a_proper_noun(name))

    def _whole(self, name: str, kind: str, is_plain: bool) -> str:
        """The pseudonym of a file, folder or conversation; or its name, if that `is_plain` and names nobody.

        Such a name is never replaced in part, since two names could then become one.
        """
        if found := self.key.find(name, kind):
            return found
        is_plain = is_plain and self._names.replaced(name, is_speech=False) == name
        is_plain = is_plain and (name.isdigit() or contacts.replaced(name, lambda *_: "") == name)
        return name if is_plain else self.key.pseudonym(name, kind)

    def messages(self, messages: Iterable[str], files: Iterable[StrPath] = ()) -> list[str]:
        """The warnings for a page, with pseudonyms for people and for these `files`.

        A warning may quote anything, even half a name, so its quotations are left out unless they are
        generic.
        """
        messages = list(messages)
        parts: dict[str, str] = {}
        for path in map(names.whole_path, map(str, files if messages else [])):
            parts |= {f"{part}/": "" for part in path.parent.parts[1:]} | {path.name: self.file(path.name)}
        pattern = "|".join(map(re.escape, sorted(parts, key=len, reverse=True))) or "(?!)"

        def quotation(found: re.Match[str]) -> str:
            opening, inside, closing = found[0][0], found[0][1:-1], found[0][-1]
            return opening + (self._as_person(inside) or (inside if _is_generic(inside) else "…")) + closing

        unquoted = (_QUOTED.sub(quotation, message) for message in messages)
        return [self.text(re.sub(pattern, lambda found: parts[found[0]], each)) for each in unquoted]

    def save(self) -> None:
        """Write the key, and say where it is."""
        _ = self._names  # the first use adds the speakers to the key
        self.key.save()
        self.key.tell()

    def replaced(self, results: Iterable[Result]) -> Iterator[Result]:
        """The results with pseudonyms, and with the same acts and row ids. The key is saved too."""
        with tempfile.TemporaryFile() as spool:
            count = 0
            for result in results:
                self.note(result.transcript)
                pickle.dump(result, spool)
                count += 1
            spool.seek(0)
            try:
                for number in range(count):
                    result = self._result(pickle.load(spool))
                    if not number:  # so that a key that cannot be written stops the run before any output
                        self.key.save()
                    yield result
            finally:
                self.key.save()
        if count:
            self.key.tell()

    def _result(self, result: Result) -> Result:
        transcript = self.transcript(result.transcript)
        conversations = [
            [
                replace(each, conversation=talk.id, speaker=said.speaker, text=said.text)
                for each, said in zip(own, talk, strict=True)
            ]
            for own, talk in zip(result.tagged, transcript.conversations, strict=True)
        ]
        return result._replace(transcript=transcript, tagged=conversations)

    def transcript(self, transcript: Transcript) -> Transcript:
        """The transcript with pseudonyms in its conversations, and in all cells but labels and times."""
        table, name = transcript.table, self.file(transcript.name, is_on_disk=True)
        files = {file: self.file(file) for file in map(as_text, table.cells("file")) if file}
        files.setdefault(transcript.name, name)
        roles = {at: role for role, at in table.roles.items()}
        changing = _other_columns(table)
        rows, conversations, spellings = list(table.rows), [], Speakers()

        def replaced_cell(at: int, cell: Cell, present: set[str]) -> Cell:
            if is_blank(cell):
                return cell
            if roles.get(at) == "file":
                return files[as_text(cell)]
            if roles.get(at) == "conversation":
                own = as_text(cell).strip()
                return cell if (new := files.get(own) or self.conversation(own)) == own else new
            is_name = roles.get(at) == "speaker" and self._as_person(spellings.name(cell) or "")
            return is_name or self.cell(table.columns[at], cell, present)

        for conversation, indices in zip(transcript.conversations, transcript.indices, strict=True):
            speakers = {each.speaker: self.speaker(each.speaker) for each in conversation if each.speaker}
            present, utterances = set(speakers.values()), []
            for each, index in zip(conversation, indices, strict=True):
                row, text = list(rows[index]), self.text(each.text, present)
                for at in changing:
                    row[at] = replaced_cell(at, row[at], present)
                if text != each.text:
                    row[table.roles["text"]] = text
                rows[index] = row
                role = each.role and self.cell("role", each.role, present)
                utterances.append(
                    replace(each, speaker=speakers.get(each.speaker or ""), text=text, role=role)
                )
            conversations.append(
                Conversation(files.get(conversation.id) or self.conversation(conversation.id), utterances)
            )
        table = replace(
            table,
            columns=[self.heading(each) if at in changing else each for at, each in enumerate(table.columns)],
            rows=rows,
            notes=self.messages(table.notes),
            warnings=self.messages(table.warnings),
            left_out=[],
            source_lines=(),
        )
        return replace(transcript, name=name, table=table, conversations=conversations)


def _other_columns(table: Table) -> list[int]:
    """All but the column of text, and those of labels, acts and times, which must stay as they are."""
    named = tagged.our_columns(table.columns) | tagged.tag_columns(table)
    ours = [
        at for name, at in named.items() if name not in tagged.OF_KINDS or kinds.has_only_kinds(table, at)
    ]
    kept = {*ours, tagged.label_column(table), *map(table.roles.get, ("text", "start", "end"))}
    return [at for at in range(len(table.columns)) if at not in kept]


def _is_generic(name: str) -> bool:
    """Whether the name has only numbers, short codes, and words such as "interview"."""
    return all(word in GENERIC or re.fullmatch(r"[a-z]{1,2}|\d+", word) for word in people.tokens(name))


def _has_a_proper_noun(name: str) -> bool:
    return any(
        word.istitle() and len(word) > 2 and people.fold(word) not in GENERIC
        for word in re.findall(r"[^\W\d_][^\W\d_A-Z]*", name)
    )
