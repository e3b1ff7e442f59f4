"""The talk in `written/`, which the built-in models learn from. Its README gives the format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from minicrf.conversation import Conversation, Utterance

WRITTEN = Path(__file__).with_name("written")
# The networks of `bundled` and `transformer`, and the segmenters, learn from these files alone.
FOR_NETWORKS = ("calls", "chatbots", "interviews", "lessons", "meetings", "messages", "support")


class Written(NamedTuple):
    """A model-written, model-labelled utterance."""

    speaker: str
    text: str
    act: str
    kinds: tuple[str, ...]
    calls_for_reply: bool
    replies_to: tuple[int, ...]  # indices within its conversation


def written(split: str) -> dict[str, list[Written]]:
    """The conversations of "train" or "valid", by their ids. Every tenth of each file is for validation."""
    return {
        f"{path.stem} {number}": conversation
        for path in sorted(WRITTEN.glob("*.txt"))
        for number, conversation in enumerate(read(path), 1)
        if (number % 10 == 0) == (split == "valid")
    }


def for_networks() -> dict[str, list[Written]]:
    """Every conversation of the files `FOR_NETWORKS`, by its id."""
    return {
        f"{name} {number}": conversation
        for name in FOR_NETWORKS
        for number, conversation in enumerate(read(WRITTEN / f"{name}.txt"), 1)
    }


def with_acts(talk: Mapping[str, list[Written]]) -> list[Conversation]:
    """The conversations, labelled with their acts."""
    return [
        Conversation(name, [Utterance(u.speaker, u.text, label=u.act) for u in lines])
        for name, lines in talk.items()
    ]


def read(path: Path) -> Iterator[list[Written]]:
    """The conversations in one file."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        conversation: list[Written] = []
        index_of: dict[str, int] = {}  # of the utterance that has each number
        for speaker, act, kinds, links, text in (line.split("\t") for line in block.strip().split("\n")):
            numbers = [link for link in links.split() if link.isdigit()]
            replies_to = tuple(index_of[link[1:]] for link in links.split() if link.startswith(">"))
            index_of |= dict.fromkeys(numbers, len(conversation))
            found = () if kinds == "-" else tuple(kinds.split())
            conversation.append(Written(speaker, text, act, found, bool(numbers), replies_to))
        yield conversation
