"""A REFI-QDA project (.qdpx) for NVivo, MAXQDA or ATLAS.ti. Each utterance has its act, kinds and speaker."""

import uuid
import zipfile
from collections.abc import Iterable
from itertools import cycle
from typing import BinaryIO
from xml.etree.ElementTree import Element, SubElement

from minicrf.app.export import names
from minicrf.app.export.results import Coded, Result
from minicrf.app.export.templating import COLOURS
from minicrf.app.export.xml_text import valid, xml_of
from minicrf.app.transcripts.formats.refi_codes import CONFIDENCE, KINDS, LABEL, MODEL_USER, SPEAKERS
from minicrf.app.transcripts.layout.tagged import UNKNOWN_SPEAKER
from minicrf.schemes import Act, Scheme, kinds
from minicrf.version import __version__

_NAMESPACE = "urn:QDA-XML:project:1.0"
_PERSON = "your labels"  # the user who gave the labels that were in the transcript


def write(
    file: BinaryIO, results: Iterable[Result], model: str, scheme: Scheme, codebook: Scheme | None = None
) -> None:
    """Write a text for each conversation. The codes are the `scheme`'s acts, and those of the `codebook`."""
    acts = {**scheme.acts, **(codebook.acts if codebook else {})}
    speakers, has_kinds = dict[str, None](), False
    files, origins, sources = [], [], Element("Sources")
    with zipfile.ZipFile(file, "w") as archive:
        for result in results:
            has_kinds |= result.has_kinds
            files.append(result.transcript.name)
            origins += names.sources_of(result.transcript)
            for rows in result.coded(scheme, codebook):
                speakers |= {row.tagged.speaker or UNKNOWN_SPEAKER: None for row in rows}
                acts |= {own: Act(own, own) for row in rows if (own := row.label) and own not in acts}
                source, text = _source(rows, len(sources))
                sources.append(source)
                _add(archive, f"sources/{source.get('guid')}.txt", text.encode())
        headings = [f"{name} ({where})" if where else name for name, where in names.headings(origins)]
        for source, heading in zip(sources, names.numbered(headings), strict=True):
            source.set("name", heading)

        project = Element("Project", xmlns=_NAMESPACE, name=names.title(files))
        project.attrib |= {"origin": f"minicrf {__version__}", "creatingUserGUID": _guid("user", MODEL_USER)}
        users = SubElement(project, "Users")
        for user in (MODEL_USER, _PERSON):
            SubElement(users, "User", guid=_guid("user", user), name=user)
        SubElement(project, "CodeBook").append(_codes(acts.values(), speakers, has_kinds))
        project.append(sources)
        about = f'The codings by the user "{MODEL_USER}" are predictions of the model'
        SubElement(project, "Description").text = f"{about} {names.short_model(model)}."
        _add(archive, "project.qde", xml_of(project))


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    """Add a member to the zip. It has no date, so that the same results give the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o644 << 16
    archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _guid(*parts: object) -> str:
    """An id that is the same in every run, so that a program can merge two projects' codes."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(("minicrf", *parts))))


def _source(rows: list[Coded], number: int) -> tuple[Element, str]:
    """A conversation's element and its text, which has a line for each utterance.

    Positions count code points from 0. Lines end in LF alone, since programs differ in how they count CR LF.
    """
    lines = [
        (
            valid(f"{' '.join(each.speaker.split())}: " if each.speaker else ""),
            valid(" ".join(each.text.split())),
        )
        for each, *_ in rows
    ]
    text = "".join(f"{name}{said}\n" for name, said in lines)
    guid, position = _guid("source", number, text), 0
    source = Element("TextSource", guid=guid, plainTextPath=f"internal://{guid}.txt")
    for (each, model_act, own, found, guessed), (name, said) in zip(rows, lines, strict=True):
        start, end = position + len(name), position + len(name) + len(said)
        selection = SubElement(source, "PlainTextSelection", guid=_guid(guid, start))
        selection.attrib |= {"startPosition": str(start), "endPosition": str(end)}
        if model_act and each.confidence is not None:
            SubElement(selection, "Description").text = f"{CONFIDENCE}{each.confidence:.3f}"
        speaker = each.speaker or UNKNOWN_SPEAKER
        for user, sort, code in (
            (MODEL_USER, "act", model_act),
            (_PERSON, "act", own),
            (MODEL_USER, "speaker", speaker),
            *((MODEL_USER if name in (guessed or ()) else _PERSON, "kind", name) for name in found or ()),
        ):
            if code:
                coding = SubElement(selection, "Coding", guid=_guid(guid, start, user, sort, code))
                coding.set("creatingUser", _guid("user", user))
                SubElement(coding, "CodeRef", targetGUID=_guid(sort, code))
        position = end + 1
    return source, text


def _codes(acts: Iterable[Act], speakers: Iterable[str], has_kinds: bool) -> Element:
    """The acts under their groups. Any kinds, and the speakers, are under headings of their own."""

    def code(parent: Element, sort: str, key: str, name: str, description: str = "") -> Element:
        is_codable = "true" if sort in ("act", "kind", "speaker") else "false"
        element = SubElement(parent, "Code", guid=_guid(sort, key), name=name, isCodable=is_codable)
        if description:
            SubElement(element, "Description").text = description
        return element

    root, groups, colours = Element("Codes"), dict[str, Element](), cycle(COLOURS)
    for act in acts:
        if act.group and act.group not in groups:
            groups[act.group] = code(root, "group", act.group, act.group)
            groups[act.group].set("color", next(colours))
        parent = groups.get(act.group or "", root)
        element = code(parent, "act", act.label, act.name, f"{act.description}\n{LABEL}{act.label}".strip())
        element.set("color", parent.get("color") or next(colours))
    if has_kinds:
        heading = code(root, "heading", "kinds", "Kinds", KINDS)
        for kind in kinds.KINDS.values():
            code(heading, "kind", kind.name, kind.name, f"{kind.meaning}. {kind.hard_cases}.")
    heading = code(root, "heading", "speakers", "Speakers", SPEAKERS)
    for speaker in speakers:
        code(heading, "speaker", speaker, speaker)
    return root
