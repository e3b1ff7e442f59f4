"""A tagger's reply links beside those that people marked, with the answer rule for a baseline."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minicrf.app.tagging import answer_rule
from minicrf.app.tagging.tagger import Tagger
from minicrf.conversation import Conversation, Tagged, Utterance
from minicrf.corpora import jsonl
from minicrf.evaluation import links
from minicrf.evaluation.links import Link
from minicrf.training.augment import without_punctuation, without_speakers
from minicrf.util.errors import ArgumentError

CORPORA = ("ami-pairs", "mrda-pairs", "msdc")
# The Minecraft chats link units by 16 relations. These are the ones that answer, accept or refuse.
_REPLYING = {"Question-answer_pair", "Acknowledgement", "Correction"}
_ACCEPTS = {"POS": True, "NEG": False}  # AMI's types of link. Its PART and UNC do neither


class Linked(NamedTuple):
    """A conversation, with the replies that people marked."""

    conversation: Conversation
    replies: Mapping[int, Mapping[int, str]]  # by an utterance's index: each reply's index and type, or ""


class _Asked(NamedTuple):
    """An utterance that the tagger takes for a question, request or offer."""

    tagged: Tagged
    is_question: bool
    by_links: Link
    by_rule: Link
    accepts: tuple[bool | None, bool | None]  # by the type of its first true reply, and by the predicted one


def load(corpus: str, split: str, archive: Path | None = None) -> list[Linked]:
    """One split of one of the CORPORA. Moves in a game are not talk, so they are left out."""
    conversations = []
    for name, lines in jsonl.load(corpus, split, archive).items():
        index = {old: new for new, old in enumerate(t for t, line in enumerate(lines) if not line.is_action)}
        replies: dict[int, dict[int, str]] = {}
        for t, line in ((t, lines[t]) for t in index):
            for n, to in enumerate(line.replies_to):
                is_reply = corpus != "msdc" or (
                    line.labels[n] in _REPLYING and line.speaker != lines[to].speaker
                )
                if is_reply and to in index:
                    replies.setdefault(index[to], {})[index[t]] = (
                        line.link_types[n] if line.link_types else ""
                    )
        utterances = [Utterance(lines[t].speaker, lines[t].text) for t in index]
        conversations.append(Linked(Conversation(name, utterances), replies))
    return conversations


def link_scores(
    name: str,
    truth: Sequence[Linked],
    tagger: Tagger,
    hide_speakers: bool = False,
    strip_punctuation: bool = False,
) -> dict[str, Any]:
    """What `evaluate` gives for a corpus of links. `name` describes the data."""
    conversations: Iterable[Conversation] = [each.conversation for each in truth]
    if hide_speakers:
        if not tagger.has_links:
            raise ArgumentError(
                f"{tagger.name} has no links, and the rule needs speakers. Leave out `hide_speakers`."
            )
        name, conversations = f"{name}, speakers hidden", map(without_speakers, conversations)
    if strip_punctuation:
        name, conversations = f"{name}, punctuation removed", map(without_punctuation, conversations)
    by_act = any(map(answer_rule.QUESTION.search, tagger.scheme.groups or tagger.labels))
    asked = [
        _asked(each, tagged, by_act)
        for each, tagged in zip(truth, tagger.tag_many(conversations), strict=True)
    ]
    methods = ["links"] * tagger.has_links + ["rule"] * (not hide_speakers)
    subsets: dict[str, Callable[[_Asked], bool]] = {
        "questions": lambda x: x.is_question,
        "questions_needing_reply": lambda x: x.is_question and x.by_links.confidence is not None,
        "requests_and_offers": lambda x: bool({"request", "offer"} & set(x.tagged.kinds or ())),
    }
    scores: dict[str, Any] = {}
    for key, is_in in subsets.items():
        chosen = [list(filter(is_in, each)) for each in asked]
        if count := sum(map(len, chosen)):
            scores[key] = {"utterances": count}
            for method in methods:
                scores[key][method] = links.summary([[getattr(x, f"by_{method}") for x in c] for c in chosen])
        if key == "requests_and_offers" and tagger.has_links:
            scores |= _acceptance([[x.accepts for x in each] for each in chosen])
    sizes = {"conversations": len(truth), "utterances": sum(len(each.conversation) for each in truth)}
    return {"model": tagger.name, "data": name, **sizes, "links": scores}


def _acceptance(conversations: list[list[tuple[bool | None, bool | None]]]) -> dict[str, Any]:
    """How well acceptance and refusal are found, if the corpus's links have types."""
    if all(true is None for each in conversations for true, _ in each):
        return {}
    return {
        key: links.detection(
            [[(true is value, said is value) for true, said in each] for each in conversations]
        )
        for key, value in (("accepted", True), ("declined", False))
    }


def _asked(truth: Linked, tagged: Sequence[Tagged], by_act: bool) -> list[_Asked]:
    """Questions are found as in a report: by their kinds, or else by their acts or their question marks."""

    def is_question(x: Tagged) -> bool:
        if x.kinds is not None:
            return "question" in x.kinds
        return bool(answer_rule.QUESTION.search(x.group or "")) if by_act else x.text.rstrip().endswith("?")

    T, questions = len(tagged), np.array(list(map(is_question, tagged)), bool)
    _, speakers = np.unique([x.speaker or "" for x in tagged], return_inverse=True)
    has_substance = np.array(
        [bool(x.group and not answer_rule.IN_PASSING.search(x.group)) for x in tagged], bool
    )
    by_rule = answer_rule.answers(
        np.arange(T), speakers, np.arange(T) == 0, questions, has_substance
    ).tolist()
    found = []
    for t, x in enumerate(tagged):
        if questions[t] or {"request", "offer"} & set(x.kinds or ()):
            replies, reply = truth.replies.get(t, {}), None if x.answer is None else tagged[x.answer]
            found.append(
                _Asked(
                    x,
                    questions[t] and "rhetorical" not in (x.act_name or "").casefold(),
                    Link(frozenset(replies), x.answer, x.answer_confidence),
                    Link(frozenset(replies), by_rule[t] if by_rule[t] >= 0 else None),
                    (
                        _ACCEPTS.get(next(iter(replies.values()), "")),
                        answer_rule.accepts(reply.kinds or (), reply.text) if reply else None,
                    ),
                )
            )
    return found
