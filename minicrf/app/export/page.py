"""The page of tagged talk: one self-contained HTML file, with the conversations and their mix of acts.

Everything is in the markup, so the page reads without scripts. Only filters, context and labelling need them.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from markupsafe import Markup

from minicrf.app.export import download, names, suggesting, templating
from minicrf.app.export.labelling import Labelling, OldKeys
from minicrf.app.export.results import UNSURE, Result
from minicrf.app.export.templating import Bar, Slice, group_of
from minicrf.app.transcripts.read_back import TaggedRow, read_back
from minicrf.app.transcripts.transcript import Transcript
from minicrf.conversation import Tagged
from minicrf.schemes import Act, Scheme, scheme_of
from minicrf.schemes.codebook import allowed_codes
from minicrf.schemes.kinds import KINDS

Mixes = dict[str | None, Counter[Act]]  # how often each speaker used each act


class _Link(NamedTuple):
    """The other end of a link between a question, request or offer and its reply."""

    number: int  # its row on the page, from 1
    speaker: str | None
    is_doubtful: bool


class _Links(NamedTuple):
    number: int  # the row's own
    reply: _Link | None
    replies_to: list[_Link]


def pieces(
    results: Iterable[Result],
    model: str,
    scheme: Scheme | None = None,
    codebook: Scheme | None = None,
    warnings: Sequence[str] = (),
) -> Iterator[str]:
    """The page's text, a piece at a time. `model` is the name of what tagged the `results`.

    Rows can be labelled with the codes of the `codebook`, or else with the `scheme`'s acts and new codes.
    `warnings` is read only after the last result, so it may grow until then.
    """
    if scheme is None:
        results = list(results)
        labels = (each.act for result in results for tagged in result.tagged for each in tagged)
        others = (each.runner_up for result in results for tagged in result.tagged for each in tagged)
        scheme = scheme_of(list(filter(None, dict.fromkeys([*labels, *others]))))
    # The summary comes first, but is known last, so the conversations wait on disk.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        talk = _Talk(scheme, codebook, spool)
        table = download.table_of(map(talk.add, results))
        title, everyone = names.title(talk.files), sum(talk.mixes.values(), Counter())
        labelling = talk.labelling.for_scripts("talk", title, table.header, "labelled.csv")
        gives_codes = scheme.acts.keys() <= talk.labelling.codes.acts.keys()
        labelling["suggested"] = suggesting.order(talk.candidates) if gives_codes else []
        labelling |= {"oldKeys": talk.old_keys.for_scripts(), "others": table.others}
        side, sides = talk.sides()
        spool.seek(0)
        yield from templating.generate(
            "talk",
            scheme,
            title=title,
            model=names.short_model(model),
            warnings=list(warnings),
            headings=names.headings(talk.sources),
            speakers=talk.speakers,
            mixes=_bars(talk.mixes, talk.groups),
            side=side,
            sides=sides,
            everyone=everyone,
            uncoded=talk.uncoded,
            kinds=list(KINDS.values()) if talk.has_kinds else [],
            has_links=talk.has_links,
            mentioned=talk.runners_up | everyone.keys(),
            conversations=(Markup(spool.read(length)) for length in talk.lengths),
            labelling=labelling,
            table=table.rows,
            held=[table.header[at] for at in table.others],
            left_out=table.left_out,
        )


class _Talk:
    """Takes in the results one at a time. Their markup goes to the `spool`, and their counts stay here."""

    def __init__(self, scheme: Scheme, codebook: Scheme | None, spool: IO[str]) -> None:
        known = templating.about(scheme)
        self._scheme, self._spool, self.groups = scheme, spool, known["groups"]
        self._macros: Any = templating.TEMPLATES.get_template("conversation.html").make_module(known)
        self.labelling, self.old_keys = Labelling(codebook or scheme, codebook is not None), OldKeys()
        self.candidates: list[suggesting.Candidate] = []
        self.files: list[str] = []
        self.speakers: dict[str | None, int] = {}  # each one's number
        self.mixes: Mixes = defaultdict(Counter)
        self.runners_up: set[Act] = set()  # those that are shown
        self.uncoded = 0  # rows with text and no act
        self.has_kinds = self.has_links = False
        # For each conversation: its file and name, the length of its markup, and its acts.
        self.sources: list[tuple[str, str]] = []
        self.lengths: list[int] = []
        self._totals: list[Counter[Act]] = []

    def add(self, result: Result) -> Transcript:
        transcript, spell = result.transcript, self.labelling.codes.spell
        self.files.append(transcript.name)
        self.sources += names.sources_of(transcript)
        as_before = []
        self.has_kinds, self.has_links = result.has_kinds, result.has_links
        conversations = read_back(transcript, fresh=result.tagged, codebook=self.labelling.codes)
        for rows, tagged in zip(conversations, result.tagged, strict=True):
            self._add_conversation(rows, tagged)
            self._add_to_labelling(rows, tagged)
            as_before += [(r.utterance.speaker, r.utterance.text, r.label and spell(r.label)) for r in rows]
        self.old_keys.add_file(as_before)
        return transcript

    def _add_conversation(self, rows: Sequence[TaggedRow], tagged: Sequence[Tagged]) -> None:
        acts, mixes = self._scheme.acts, defaultdict[str | None, Counter[Act]](Counter)
        for each in tagged:
            self.speakers.setdefault(each.speaker, len(self.speakers))
            if each.act is None:
                self.uncoded += bool(each.text.strip())
                continue
            mixes[each.speaker][acts[each.act]] += 1
            if each.runner_up and (each.confidence or 0) < UNSURE:
                self.runners_up.add(acts[each.runner_up])
        for speaker, mix in mixes.items():
            self.mixes[speaker] += mix
        self._totals.append(sum(mixes.values(), Counter()))
        bars = [bar for bar, _ in _bars(mixes, self.groups)]
        shown = list(zip(tagged, rows, _links(rows, first=len(self.labelling.ids) + 1), strict=True))
        self.lengths.append(self._spool.write(self._macros.conversation(shown, bars, self.speakers)))

    def _add_to_labelling(self, rows: Sequence[TaggedRow], tagged: Sequence[Tagged]) -> None:
        allowed = allowed_codes(self.labelling.codes, [row.utterance for row in rows])
        for row, each, codes in zip(rows, tagged, allowed, strict=True):
            if each.act and each.confidence is not None and not row.label:
                at = len(self.labelling.ids)
                self.candidates.append(suggesting.candidate(at, each.act, each.confidence, each.text))
            self.labelling.add(row.id, row.label, codes)

    def sides(self) -> tuple[str, list[Bar]]:
        """What to set side by side, and a bar for each: the files, or one file's conversations."""
        files = names.short_files(file for file, _ in self.sources)
        mixes = defaultdict[tuple[str, int], Counter[Act]](Counter)
        for number, ((file, name), total) in enumerate(zip(self.sources, self._totals, strict=True)):
            mixes[(files[file], 0) if len(files) > 1 else (name, number)] += total
        bars = [
            Bar(f"{name} ({mix.total():,})", _bar(name, mix, self.groups)[0].slices)
            for (name, _), mix in mixes.items()
        ]
        return "file" if len(files) > 1 else "conversation", bars


def _links(rows: Sequence[TaggedRow], first: int) -> list[_Links]:
    """The links of each row of a conversation, whose first row has that number on the page."""
    links = [_Links(number, None, []) for number in range(first, first + len(rows))]
    indices = {row.id: at for at, row in enumerate(rows)}
    for at, row in enumerate(rows):
        if row.answer:
            to, is_doubtful = indices[row.answer], (row.answer_confidence or 0) < UNSURE
            links[at] = links[at]._replace(reply=_Link(first + to, rows[to].utterance.speaker, is_doubtful))
            links[to].replies_to.append(_Link(first + at, row.utterance.speaker, is_doubtful))
    return links


def _bars(mixes: Mixes, groups: list[str]) -> list[tuple[Bar, list[Slice]]]:
    """`_bar` for each speaker. Those who say most come first."""
    ordered = sorted(mixes.items(), key=lambda each: -each[1].total())
    return [_bar(speaker or "Unknown speaker", mix, groups) for speaker, mix in ordered]


def _bar(name: str, mix: Counter[Act], groups: list[str]) -> tuple[Bar, list[Slice]]:
    """A mix of acts as a bar of their groups, and as a slice for each act."""
    total, counts, acts = mix.total(), Counter[str](), []
    for act, count in mix.most_common():
        counts[group_of(act)] += count
        acts.append(Slice(act.name, group_of(act), count, count / total, f"{name}, {act.name}"))
    used = [group for group in groups if group in counts]
    slices = [Slice(group, group, counts[group], counts[group] / total, f"{name}, {group}") for group in used]
    return Bar(name, slices), acts
