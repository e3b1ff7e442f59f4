"""A REFI-QDA project (.qdpx), in which NVivo, MAXQDA and ATLAS.ti exchange coded text."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from pathlib import PureWindowsPath
from xml.etree.ElementTree import Element

from minicrf.app.transcripts import limits
from minicrf.app.transcripts.formats import choice
from minicrf.app.transcripts.formats.refi_codes import (
    CONFIDENCE,
    MODEL_USER,
    Code,
    codes_of,
    guid,
    project_of,
)
from minicrf.app.transcripts.formats.refi_rows import Coding, by_word, cells_of, own_units, units_of
from minicrf.app.transcripts.layout import columns
from minicrf.app.transcripts.layout.tagged import OF_KINDS
from minicrf.app.transcripts.sources import Source
from minicrf.app.transcripts.table import Row, Table
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import counted, listed, quoted

_HEADER = ["conversation", "speaker", "text", "label", "codes", "act", "act_name", "group", "confidence"]
_HEADER += OF_KINDS
_WORD = re.compile(r"\S+")


def recognises(source: Source) -> bool:
    return any(name.lower().endswith(".qde") for name in source.parts)


def records(source: Source) -> Table:
    """Each text of the project as a conversation, with a row for each coded stretch or uncoded sentence.

    People's codes go in the column "label". Those that minicrf gave go in "act", as in a tagged table.
    """
    project = project_of(source)
    codes = codes_of(project)
    users = {guid(user): user.get("name", "") for user in project.iterfind("Users/User")}
    files = {PureWindowsPath(name).name.casefold(): data for name, data in source.parts.items()}
    rows: list[Row] = []
    names: Counter[str] = Counter()
    coders: dict[str, None] = {}
    warnings: list[str] = []
    textless = []
    for element in project.iterfind("Sources/*"):
        name = element.get("name") or PureWindowsPath(element.get("plainTextPath", "source")).name
        document = element if element.tag == "TextSource" else element.find("Representation")
        if document is None or not (text := _text(document, files, name)).strip():
            textless.append(name)
            continue
        names[name] += 1
        text, words, codings = _coded_words(text, document, codes, users)
        coders |= dict.fromkeys(
            each.coder for each in codings if each.coder != MODEL_USER and not each.code.is_kind
        )
        covering = by_word(codings, len(words))
        try:
            if not (units := own_units(codings, words)):
                turns = choice.read(source.with_text(text))
                units = list(units_of(turns, words, covering))
                warnings += (f"in {quoted(name)}, {warning}" for warning in turns.warnings)
        except MinicrfError as error:  # a project has memos and articles too
            warnings.append(f"left out {quoted(name)}: {str(error).rstrip('.')}")
            continue
        conversation = name if names[name] == 1 else f"{name} ({names[name]})"
        rows += ([conversation, unit.speaker, unit.text, *cells_of(unit, covering)] for unit in units)
        limits.check(len(rows), limits.MAX_ROWS, "utterances")

    if warnings and not rows:
        raise MinicrfError(f"{warnings[0]}.")
    act, has_kinds = _HEADER.index("act"), any(code.is_kind for code in codes.values())
    width = len(_HEADER) if has_kinds else _HEADER.index("kinds")
    width = width if any(row[act] for row in rows) else act  # only minicrf's projects have acts
    table = columns.with_roles(
        "REFI-QDA project", _HEADER[:width], [row[:width] for row in rows], source.options
    )
    table.warnings += warnings
    _add_notes(table, rows, coders, textless)
    return table


def _add_notes(table: Table, rows: list[Row], coders: Collection[str], textless: list[str]) -> None:
    """Tell whose codes the labels are, which sources were left out, and how many coded rows have no label."""
    if coders:
        table.notes.append(
            f'the column "label" has the codes of {listed(each or "nobody" for each in coders)}'
        )
    if textless:
        table.notes.append(f"left out the sources with no text: {listed(textless, 3)}")
    label, codes = _HEADER.index("label"), _HEADER.index("codes")
    if unlabelled := sum(bool(row[codes] and not row[label]) for row in rows):
        table.warnings.append(
            f"no label for {counted(unlabelled, 'row')} with rival codes, or with only a few words coded; "
            'the column "codes" has them'
        )


def _text(document: Element, files: dict[str, bytes], name: str) -> str:
    """The text of a source, which is either inside its element or among the project's `files`."""
    if not (path := document.get("plainTextPath")):
        return document.findtext("PlainTextContent", "")
    if (data := files.get(PureWindowsPath(path.rpartition("://")[2]).name.casefold())) is None:
        raise MinicrfError(f"the text of {quoted(name)} is not in it. Export the project with its sources.")
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8", "replace")


def _coded_words(
    text: str, document: Element, codes: dict[str, Code], users: dict[str, str]
) -> tuple[str, list[str], list[Coding]]:
    """The text as its program counted it, its words, and the codings of the `document`.

    A selection made with a mouse is not exact, so a word counts as coded if its middle is selected.
    """
    selections = document.findall("PlainTextSelection")
    try:
        spans = [(int(each.attrib["startPosition"]), int(each.attrib["endPosition"])) for each in selections]
    except (KeyError, ValueError) as error:
        raise MinicrfError("one of its codings has no position. Export the project again.") from error
    text = _as_counted(text, spans)
    words = list(_WORD.finditer(text))
    middles = [(word.start() + word.end() - 1) / 2 for word in words]
    codings = []
    for selection, (start, end) in zip(selections, spans, strict=True):
        first, last = bisect_left(middles, start), bisect_left(middles, end)
        confidence = selection.findtext("Description", "").partition(CONFIDENCE)[2].strip() or None
        for coding in selection.iterfind("Coding"):
            coder = users.get(guid(coding, "creatingUser") or guid(selection, "creatingUser"), "")
            for reference in coding.iterfind("CodeRef"):
                if first < last and (code := codes.get(guid(reference, "targetGUID"))):
                    codings.append(
                        Coding(first, last, code, MODEL_USER if code.is_speaker else coder, confidence)
                    )
    return text.replace("\0", ""), [word[0].replace("\0", "") for word in words], codings


def _as_counted(text: str, spans: list[tuple[int, int]]) -> str:
    """The text with one character for each that the project's program counted.

    Programs differ in whether a byte-order mark counts, and whether CR LF or an emoji counts as two. Of those
    ways of counting, this takes the one in which most `spans` start and end at the edge of a word. An emoji
    that counts as two is followed by NUL.
    """
    ways = [text.removeprefix("\ufeff"), text.replace("\ufeff", " ")]
    ways += [way.replace("\r\n", "\n") for way in ways]
    ways += [re.sub("[\U00010000-\U0010ffff]", "\\g<0>\0", way) for way in ways]

    def fit(way: str) -> int:
        words = [word.span() for word in _WORD.finditer(way)]
        starts, ends = {start for start, _ in words}, {end for _, end in words}
        return sum((start in starts) + (end in ends) for start, end in spans)

    return max(dict.fromkeys(ways), key=fit)
