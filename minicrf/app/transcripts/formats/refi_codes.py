"""The XML of REFI-QDA, and the codes in a codebook (.qdc) or a project (.qdpx)."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from minicrf.app.transcripts import sources
from minicrf.app.transcripts.failures import about_file
from minicrf.app.transcripts.formats import markup
from minicrf.app.transcripts.sources import Source
from minicrf.app.transcripts.table import Options, Row
from minicrf.schemes import kinds
from minicrf.schemes.scheme import loose
from minicrf.util.errors import MinicrfError

# What marks minicrf's own work in a project. Other programs keep users and descriptions, but not ids.
MODEL_USER = "minicrf"
SPEAKERS = "Who said each utterance. minicrf finds the utterances by these codes."
KINDS = "What each utterance does. It may have several of these codes, or none."
LABEL = "Label in minicrf: "
CONFIDENCE = "Confidence: "


class Code(NamedTuple):
    label: str  # no other code has it
    name: str
    group: str | None  # the code at the top of its tree
    meaning: str
    is_codable: bool
    is_speaker: bool
    is_kind: bool


def codebook_rows(path: Path) -> list[Row]:
    """The codes of a .qdc or .qdpx file, as a table with the columns of a codebook."""
    with about_file(str(path)):
        source = Source(sources.load(path), Options())
        codes = codes_of(project_of(source) if source.is_zip else _parse(source.data)).values()
    usable = [code for code in codes if code.is_codable and not (code.is_speaker or code.is_kind)]
    return [["code", "name", "group", "meaning"], *(code[:4] for code in usable)]


def _parse(xml: bytes) -> Element:
    """The root of a codebook's or a project's XML, with no namespaces in its tags."""
    root = markup.parse(xml)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("Project", "CodeBook"):
        raise MinicrfError("it is no REFI-QDA codebook or project. Export it again as one.")
    return root


def project_of(source: Source) -> Element:
    """The root of the XML that describes the project in this zip."""
    for name, xml in source.parts.items():
        if name.lower().endswith(".qde") and not name.startswith("__MACOSX"):
            return _parse(xml)
    raise MinicrfError("it is no REFI-QDA project, which is a zip with a .qde file. Export it again as one.")


def guid(element: Element, attribute: str = "guid") -> str:
    """The id in an element's `attribute`. Programs differ in its case, and in putting braces round it."""
    return element.get(attribute, "").strip("{}").lower()


def codes_of(root: Element) -> dict[str, Code]:
    """Every code, by its id. Codes that share a name are told apart by their parents: "Cost > Other"."""

    def paths(parent: Element, above: list[Element]) -> Iterator[list[Element]]:
        for child in parent.iterfind("Code"):
            yield [*above, child]
            yield from paths(child, [*above, child])

    every = [path for codes in root.iter("Codes") for path in paths(codes, [])]
    headings = [path[0].findtext("Description", "").strip() for path in every]
    counts = Counter(
        loose(path[-1].get("name", ""))
        for path, heading in zip(every, headings, strict=True)
        if heading != KINDS
    )
    codes, taken = {}, Counter[str]()
    for path, heading in zip(every, headings, strict=True):
        speaks = heading == SPEAKERS
        is_kind = heading == KINDS and loose(path[-1].get("name", "")) in kinds.KINDS
        element, names = path[-1], [each.get("name", "").strip() for each in path]
        meaning, _, label = element.findtext("Description", "").partition(LABEL)
        name = names[-1] if speaks or is_kind or label or counts[loose(names[-1])] <= 1 else " > ".join(names)
        label = label.strip() or name or "unnamed"
        is_codable = element.get("isCodable", "true").strip() not in ("false", "0")
        if is_codable and not (speaks or is_kind):  # a group may have the name of one of its codes
            taken[loose(label)] += 1
            label += f" ({taken[loose(label)]})" if taken[loose(label)] > 1 else ""
        group = names[0] if len(path) > 1 or element.find("Code") is not None else None
        codes[guid(element) or label] = Code(
            label, name, group, " ".join(meaning.split()), is_codable, speaks, is_kind
        )
    return codes
