"""The ICSI Meeting Recorder Dialog Act corpus: research meetings, with its five basic labels.

The labels are by Shriberg, Dhillon, Bhagat, Ang and Carvey (2004), and the text edition by Nathan Duran.
The partition in `mrda-splits.tsv` is that of Lee and Dernoncourt (2016).
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from minicrf.conversation import Conversation, Utterance
from minicrf.corpora.archive import members
from minicrf.corpora.checks import SPLITS, Splits, complete_splits, known, parsing
from minicrf.corpora.download import Source, locate
from minicrf.schemes.mrda import BOTH_TAGS, MRDA

SOURCE = Source(
    title="MRDA",
    name="mrda.zip",
    url="https://github.com/NathanDuran/MRDA-Corpus/archive/58006b32d4e36ca518e365899924cd56035466a2.zip",
    check=lambda path: load(path),  # GitHub packs such archives afresh, so they have no lasting hash
)
LICENCE = "GPL-3, from MRDA's text edition, which may bind a model: take it to be for non-commercial use only"
SCHEME, LABELS = MRDA, MRDA.labels
UTTERANCES = {"train": 75_067, "valid": 15_383, "test": 15_064}

_SPELLED = re.compile(r"(?<![\w'])(?:[a-z]\.)+")


def load(data: Path | None = None, splits: Sequence[str] = SPLITS, *, full: bool = False) -> Splits:
    """The meetings of each split, from `data`, `MINICRF_DATA`, the cache or the web, in that order.

    With `full`, a label is the basic tag and then the full one, as in "Q rt".
    """
    path = locate(SOURCE, data)
    wanted = {f"{name}.txt": split for name, split in partition().items() if split in splits}

    meetings = []
    for name, content in sorted(dict(members(path, wanted.__contains__)).items()):
        with parsing(SOURCE, f"{name} in {path}"):
            said = utterances(content.decode("utf-8-sig").splitlines(), full)
        meetings.append((wanted[name], Conversation(name.removesuffix(".txt"), said)))
    return complete_splits(SOURCE, path, meetings, UTTERANCES, splits)


def partition() -> dict[str, str]:
    """The split that each meeting belongs to."""
    lines = Path(__file__).with_name("mrda-splits.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines[1:])


def utterances(lines: Iterable[str], full: bool = False) -> list[Utterance]:
    """One meeting's lines of `speaker|text|basic|general|full`, labelled as `load` says."""
    result = []
    for line in lines:
        speaker, text, basic, _, tag = line.split("|")
        label = known(f"{basic} {tag}", BOTH_TAGS.acts) if full else known(basic, LABELS)
        result.append(Utterance(speaker, clean(text), label=label))
    return result


def clean(text: str) -> str:
    """The text without the stops in spelled words, which the tokeniser would take for ends of sentences.

    A stop at the very end stays, since in this edition it also ends the sentence.

    >>> clean("the b.b.c.'s plan b. is on t.v.")
    "the bbc's plan b is on tv."
    """
    return _SPELLED.sub(lambda word: word[0].replace(".", "") + "." * (word.end() == len(text)), text)
