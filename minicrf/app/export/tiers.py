"""A tagged conversation as tiers, for ELAN (.eaf) or Praat (.TextGrid). Each speaker has their own."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count, groupby, pairwise
from typing import BinaryIO, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent

from minicrf.app.export.results import Coded, Result
from minicrf.app.export.xml_text import xml_of
from minicrf.app.transcripts.layout.tagged import OF_KINDS, UNKNOWN_SPEAKER
from minicrf.app.transcripts.layout.tiers import OWN_TIERS
from minicrf.conversation import Tagged
from minicrf.schemes import Scheme
from minicrf.util.errors import MinicrfError
from minicrf.util.messages import counted, printable, quoted

log = logging.getLogger("minicrf")

_WORD_MS = 400  # about how long a word takes to say. It gives the last utterance an end, if it has none
_LATEST_MS = 2**32 - 1  # that ELAN's schema allows: 49 days


class Interval(NamedTuple):
    start: int  # milliseconds
    end: int
    values: dict[str, str]  # by tier: each of OWN_TIERS, and of OF_KINDS if the model has kinds


def write(file: BinaryIO, results: Iterable[Result], form: str, scheme: Scheme) -> None:
    """Write the one conversation of the `results`. `form` is "eaf" or "textgrid"."""
    [result, *others] = results
    if others or len(result.tagged) > 1:
        raise MinicrfError(
            "A file of tiers holds one conversation, not several. Tag each alone, or write a table."
        )
    [rows] = result.coded(scheme)
    speakers = _by_speaker(rows, result.has_kinds, printable(result.transcript.name))
    file.write(_elan(speakers, scheme) if form == "eaf" else _textgrid(speakers).encode(errors="replace"))
    file.flush()


def _by_speaker(rows: Sequence[Coded], has_kinds: bool, name: str) -> dict[str, list[Interval]]:
    """Each speaker's intervals, in order. None overlaps the next, as both programs require.

    A person's label goes in the tier of acts, and reads back as theirs because the model's tier differs from
    it. `name` is the file's, for messages.
    """
    times = _times([row.tagged for row in rows], name)
    speakers: dict[str, list[Interval]] = {}
    in_order = sorted(zip(rows, times, strict=True), key=lambda pair: pair[1][0])
    for (each, model_act, label, *kinds), (start, end) in in_order:
        own = speakers.setdefault(each.speaker or UNKNOWN_SPEAKER, [])
        if own:
            start = max(start, own[-1].start + 1)
            own[-1] = own[-1]._replace(end=min(own[-1].end, start))
        acts = label or model_act or "", (model_act != label and model_act) or ""
        values = dict(zip(OWN_TIERS, (each.text.strip(), *acts), strict=True))
        if has_kinds:
            values |= {tier: " ".join(found or ()) for tier, found in zip(OF_KINDS, kinds, strict=True)}
        own.append(Interval(start, max(end, start + 1), values))
    given = {(_milliseconds(each.start), _milliseconds(each.end)) for each, *_ in rows}
    if estimated := sum(interval[:2] not in given for own in speakers.values() for interval in own):
        log.info(
            "%s: the times of %s are estimates, since they shared a time or lacked one.",
            *(name, counted(estimated, "utterance")),
        )
    return speakers


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(min(1000 * seconds, 2 * _LATEST_MS))


def _times(utterances: Sequence[Tagged], name: str) -> Iterator[tuple[int, int]]:
    """Each utterance's start and end. Those that share a cue or a turn divide its time by their lengths."""
    known = [_milliseconds(each.start) for each in utterances]
    if known[0] is None or known.count(None) > len(known) / 2:
        untimed = quoted(utterances[known.index(None)].text)
        raise MinicrfError(f"{name}: tiers need times, and it has none for {untimed}. Write a table instead.")
    starts: list[int] = []
    for start in known:  # one with no time shares that of the one before
        starts.append(starts[-1] if start is None else start)
    if min(starts) < 0 or max(*starts, *(_milliseconds(each.end) or 0 for each in utterances)) > _LATEST_MS:
        raise MinicrfError(f"{name}: its times are not seconds from the start of a recording. Write a table.")
    following = dict(pairwise(sorted(set(starts))))

    def together(index: int) -> tuple[int, str | None]:
        """Utterances with one key share a time. Two speakers who each have an end overlap instead."""
        return starts[index], None if utterances[index].end is None else utterances[index].speaker

    for (start, _), run in groupby(range(len(utterances)), together):
        shared = [utterances[index] for index in run]
        words = sum(len(each.text.split()) for each in shared)
        end = max(_milliseconds(each.end) or 0 for each in shared)
        end = end if end > start else following.get(start, start + _WORD_MS * words)
        lengths = list(accumulate((len(each.text) for each in shared), initial=0))
        edges = [start + round((end - start) * length / lengths[-1]) for length in lengths]
        yield from pairwise(edges)


def _elan(speakers: dict[str, list[Interval]], scheme: Scheme) -> bytes:
    """The tiers in ELAN's format, EAF 3.0.

    The other tiers depend on those of utterances. Acts have a vocabulary, which ELAN shows as a menu.
    """
    document = Element("ANNOTATION_DOCUMENT", AUTHOR="minicrf", DATE="1970-01-01T00:00:00Z")
    document.attrib |= {
        "FORMAT": "3.0",
        "VERSION": "3.0",
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    every = [interval for own in speakers.values() for interval in own]
    # Each interval has slots of its own, so that moving one in ELAN moves no other.
    edges = [(each.start, True, at) for at, each in enumerate(every)]
    edges += [(each.end, False, at) for at, each in enumerate(every)]
    order, slots = SubElement(document, "TIME_ORDER"), {}
    for number, (time, is_start, at) in enumerate(sorted(edges), 1):
        slots[at, is_start] = f"ts{number}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
    used = (act for each in every for tier in OWN_TIERS[1:] if (act := each.values[tier]))
    labels = dict.fromkeys([*scheme.acts, *used])
    entries = {label: f"act{number}" for number, label in enumerate(labels, 1)}

    ids, first = count(len(every) + 1), 0
    for speaker, own in speakers.items():
        for level, name in enumerate(own[0].values):
            tier = SubElement(document, "TIER", TIER_ID=f"{name}@{speaker}", PARTICIPANT=speaker)
            tier.set("LINGUISTIC_TYPE_REF", name.removeprefix("model_"))
            if level:
                tier.set("PARENT_REF", f"{OWN_TIERS[0]}@{speaker}")
            for at, value in enumerate((each.values[name] for each in own), first):
                if not level:
                    tag, number = "ALIGNABLE_ANNOTATION", at + 1
                    links = {"TIME_SLOT_REF1": slots[at, True], "TIME_SLOT_REF2": slots[at, False]}
                elif value:
                    tag, number = "REF_ANNOTATION", next(ids)
                    links = {"ANNOTATION_REF": f"a{at + 1}"}
                    links |= {} if name in OF_KINDS else {"CVE_REF": entries[value]}
                else:
                    continue
                annotation = SubElement(
                    SubElement(tier, "ANNOTATION"), tag, links, ANNOTATION_ID=f"a{number}"
                )
                SubElement(annotation, "ANNOTATION_VALUE").text = value
        first += len(own)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(next(ids) - 1)
    _declare_types(document, entries, scheme, has_kinds="kinds" in every[0].values)
    indent(document)
    return xml_of(document)


def _declare_types(document: Element, entries: dict[str, str], scheme: Scheme, has_kinds: bool) -> None:
    """The types of tier, and the vocabulary of acts. `entries` has each label's id in it."""
    association = "Symbolic_Association"
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="utterance", TIME_ALIGNABLE="true")
    acts = SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="act", TIME_ALIGNABLE="false")
    acts.attrib |= {"CONSTRAINTS": association, "CONTROLLED_VOCABULARY_REF": "acts"}
    if has_kinds:
        kinds = SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="kinds", TIME_ALIGNABLE="false")
        kinds.set("CONSTRAINTS", association)
    SubElement(document, "LANGUAGE", LANG_ID="und", LANG_LABEL="undetermined (und)")
    SubElement(document, "CONSTRAINT", STEREOTYPE=association, DESCRIPTION="One annotation for each parent")
    vocabulary = SubElement(document, "CONTROLLED_VOCABULARY", CV_ID="acts")
    SubElement(vocabulary, "DESCRIPTION", LANG_REF="und").text = "Dialogue acts"
    for label, entry in entries.items():
        name = scheme.acts[label].name if label in scheme.acts else label
        parent = SubElement(vocabulary, "CV_ENTRY_ML", CVE_ID=entry)
        SubElement(parent, "CVE_VALUE", LANG_REF="und", DESCRIPTION=name).text = label


def _textgrid(speakers: dict[str, list[Interval]]) -> str:
    """The tiers in Praat's long text format. Intervals must fill all the time, so silences are empty ones."""
    last = max(own[-1].end for own in speakers.values())

    def string(text: str) -> str:
        return '"' + " ".join(text.replace("\0", " ").split()).replace('"', '""') + '"'

    def span(start: int, end: int, depth: int) -> list[str]:
        return [f"{'    ' * depth}xmin = {start / 1000}", f"{'    ' * depth}xmax = {end / 1000}"]

    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *span(0, last, 0)]
    lines += ["tiers? <exists>", f"size = {sum(len(own[0].values) for own in speakers.values())}", "item []:"]
    numbers = count(1)
    for speaker, own in speakers.items():
        edges = sorted({0, last, *(time for each in own for time in each[:2])})
        by_start = {each.start: each.values for each in own}
        for name in own[0].values:
            lines += [f"    item [{next(numbers)}]:", '        class = "IntervalTier"']
            lines += [f"        name = {string(f'{name}@{speaker}')}", *span(0, last, 2)]
            lines.append(f"        intervals: size = {len(edges) - 1}")
            for number, (start, end) in enumerate(pairwise(edges), 1):
                lines += [f"        intervals [{number}]:", *span(start, end, 3)]
                lines.append(
                    f"            text = {string(by_start[start][name] if start in by_start else '')}"
                )
    return "\n".join(lines) + "\n"
