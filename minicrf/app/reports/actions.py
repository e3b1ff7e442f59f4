"""Requests and offers, and who took each on. It quotes the talk, and writes no summary.

A request, the yes that accepts it, the promise that follows and any later repetition are one `Action`.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

import numpy as np

from minicrf.app.reports import replies, wording
from minicrf.app.reports.rollups import row_identities
from minicrf.app.reports.talk import DELETED, NO_REPLY, Columns, Talk
from minicrf.app.tagging.answer_rule import accepts
from minicrf.schemes.kinds import KINDS

# Distances, in utterances from the last that was said about an action.
NEXT = 3  # within which "I'll do it" can mean that action
NEAR = 10  # within which a word or two in common make it the same action
REMEMBERED = 30  # earlier actions of a conversation, which a summing-up may repeat
STATUSES = {  # in the order of the table
    "accepted": "Someone said yes to it",
    "promised": "The speaker undertook it, unasked",
    "no reply": "Nobody replied",
    "unsure": "The model cannot tell who replied, if anyone did",
    "open": "The reply was neither a yes nor a no",
    "declined": "Someone said no to it",
    "agreed": "A suggestion got a yes, but nobody took it on",
}


@dataclass(eq=False)
class Action:
    """One thing that was asked for or offered. Every int is the index of an utterance."""

    at: int  # where it was first asked for or offered
    is_request: bool
    topic: frozenset[str]
    is_in_passing: bool
    status: str = "no reply"
    said: list[int] = field(default_factory=list)  # all that asks for it, offers it or accepts it
    reply: list[int] = field(default_factory=list)  # the words that accept it, or else decline or answer it
    confidence: float = math.nan  # of the link to that reply
    accepted: int | None = None
    declined: int | None = None
    owner: int | None = None  # something that its owner said
    deadline: int | None = None
    context: int | None = None  # what "I'll do that" refers to

    @property
    def last(self) -> int:
        return max(self.said if self.status == "unsure" else self.said + self.reply)

    @property
    def is_item(self) -> bool:
        """Whether somebody has taken it on, and it outlasts the conversation."""
        return self.owner is not None and not self.is_in_passing


def find(talk: Talk) -> list[Action]:
    """The action items in the order of speaking, and then the other requests and offers by their status."""
    found = [each for each in _Reading(talk).actions() if talk.counted[each.said].any()]
    order = list(STATUSES)
    return sorted(
        found, key=lambda each: () if each.is_item else (each.is_in_passing, order.index(each.status))
    )


class _Reading:
    """One pass through the talk's requests and offers, in which each starts an action or joins one."""

    def __init__(self, talk: Talk) -> None:
        self.talk, self.speaker = talk, talk.speaker.codes
        asked = np.flatnonzero(talk.is_kind("request", "offer"))
        reply, confidence, is_unsure, is_needed = replies.to(talk, asked)
        links = reply.tolist(), confidence.tolist(), (is_unsure | ~is_needed).tolist()
        self.links = dict(zip(asked.tolist(), zip(*links, strict=True), strict=True))
        self.used: set[int] = set()  # the utterances that are part of an action already
        names = wording.words_of(talk.speaker.names)
        self.topic = lru_cache(1000)(lambda at: wording.topic(talk.text[at], names))

    def kinds(self, at: int) -> tuple[str, ...]:
        return tuple(self.talk.kinds.names[self.talk.kinds.codes[at]])

    def is_together(self, at: int, other: int) -> bool:
        """Whether `other` is an utterance of the same conversation."""
        codes = self.talk.conversation.codes
        return 0 <= other < len(codes) and codes[other] == codes[at]

    def refers_back(self, at: int) -> bool:
        """Whether it leaves the task unsaid, like "Will do" or "I'll send it tonight"."""
        text = self.talk.text[at]
        return not self.topic(at) or (len(self.topic(at)) <= 2 and wording.has_pronoun(text))

    def actions(self) -> list[Action]:
        found: list[Action] = []
        for at in self.links:
            if at in self.used:
                continue
            kinds = self.kinds(at)
            is_request = "request" in kinds and (
                "offer" not in kinds or wording.is_suggestion(self.talk.text[at])
            )
            recent = [each for each in found[: -REMEMBERED - 1 : -1] if self.is_together(at, each.at)]
            action = self.continued(recent, at, is_request)
            if action is None:
                action = Action(at, is_request, self.topic(at), wording.is_in_passing(self.talk.text[at]))
                action.context = self.context(at)
                found.append(action)
            action.said.append(at)
            if action.owner is None:
                (self.request if is_request else self.offer)(action, at)
        for action in found:
            action.deadline = self.deadline(action)
            action.is_in_passing |= self.only_asks(action)
            action.is_in_passing &= action.deadline is None
        return found

    def only_asks(self, action: Action) -> bool:
        """Whether it may be a plain question, like "Can you find a seat?", and nobody made a promise."""
        act = self.talk.act.names[self.talk.act.codes[action.at]]
        is_question = "question" in self.kinds(action.at) and act in KINDS["question"].acts
        return is_question and not any("offer" in self.kinds(at) for at in action.said)

    def continued(self, recent: list[Action], at: int, is_request: bool) -> Action | None:
        """The action that this request or offer repeats or takes up, of the `recent` ones, latest first."""
        text, topic = self.talk.text[at], self.topic(at)
        is_in_passing = wording.is_in_passing(text)
        if not (topic or is_request) and recent and recent[0].is_in_passing and at - recent[0].last <= 1:
            return recent[0]
        recent = [each for each in recent if each.is_in_passing == is_in_passing]
        if not is_request:
            recent = [each for each in recent if self.may_take_on(each, at)]
        for each in recent:  # "Send me the list" and "Send me the slides" are two, so one word is not enough
            if len(topic & each.topic) >= max(2, 0.6 * len(topic), 0.6 * len(each.topic)):
                return each
        if not is_request and wording.adds_another(text):
            return None
        for each in recent:
            shared, fewest = len(topic & each.topic), min(len(topic), len(each.topic))
            is_alike = shared > fewest / 2 or (each.owner is None and shared >= fewest / 3)
            if shared and at - each.last <= NEAR and (topic == each.topic if is_request else is_alike):
                return each
        if not recent or at - recent[0].last > NEXT or not self.refers_back(at) or (is_request and topic):
            return None
        answers_another = (  # as in "Who will take the minutes?" "I will."
            at - 1 > recent[0].last
            and "question" in self.kinds(at - 1)
            and self.speaker[at - 1] != self.speaker[at]
            and self.topic(at - 1)
        )
        return None if answers_another else recent[0]

    def may_take_on(self, action: Action, offer: int) -> bool:
        """Whether the action is its speaker's own, or a request that is still anyone's.

        Whoever answers the refusal of their own suggestion, as in "Fine, we'll keep it", gives it up.
        """
        if action.owner is None and action.is_request:
            is_own_refused = action.status == "declined" and self.speaker[action.at] == self.speaker[offer]
            return not (is_own_refused and wording.is_suggestion(self.talk.text[action.at]))
        return bool(self.speaker[action.at if action.owner is None else action.owner] == self.speaker[offer])

    def request(self, action: Action, at: int) -> None:
        """Settle a request by its reply. A yes to a suggestion takes nothing on, unless a promise follows."""
        if self.replied(action, at):
            promise = next((each for each in action.reply if "offer" in self.kinds(each)), None)
            if promise is None and wording.is_suggestion(self.talk.text[at]):
                action.status = "agreed"
            else:
                action.owner = action.reply[0]

    def offer(self, action: Action, at: int) -> None:
        """Settle an offer. One that takes up a request accepts it, and a promise needs no reply."""
        if action.is_request and "question" not in self.kinds(at):
            action.status, action.confidence, action.reply = "accepted", math.nan, [at]
            action.owner = action.accepted = at
            return
        if "question" in self.kinds(at) or wording.is_tentative(self.talk.text[at]):
            action.owner = at if self.replied(action, at) else None
            return
        reply, _, is_unsure = self.links[at]
        is_to_this = reply >= 0 and not is_unsure and ("no" in self.kinds(reply) or not self.topic(reply))
        if not (is_to_this and self.replied(action, at)):
            if is_to_this and action.status == "declined":
                return
            action.reply, action.confidence = [], math.nan
        action.status, action.owner = "promised", at

    def replied(self, action: Action, at: int) -> bool:
        """Note the reply to the request or offer `at` in its action, and return whether it accepts."""
        reply, confidence, is_unsure = self.links[at]
        if reply < 0:
            if not action.reply:
                action.status = "open" if reply == DELETED else "unsure" if is_unsure else "no reply"
                action.confidence = confidence if reply == NO_REPLY else math.nan
            return False
        # An unsure link is quoted, but settles nothing unless a yes or a no follows at once.
        if is_unsure and (reply > at + 1 or self.verdict(at, reply, True) is None):
            if not action.reply:
                action.status, action.reply, action.confidence = "unsure", [reply], confidence
            return False
        if wording.adds_another(self.talk.text[reply]) and not self.talk.opens_turn[reply]:
            reply = reply - 1 if reply - 1 > at else reply  # "I'll also ..." follows the real reply
        turn = [reply]  # and the next two utterances, if the same speaker goes on
        while len(turn) < 3 and self.is_together(at, turn[-1] + 1) and not self.talk.opens_turn[turn[-1] + 1]:
            turn.append(turn[-1] + 1)
        retractions = [each for each in turn[1:] if wording.is_retraction(self.talk.text[each])]
        verdicts = (
            (each, self.verdict(at, each, each in (reply, *retractions))) for each in (*retractions, *turn)
        )
        first, is_accepted = next(((each, own) for each, own in verdicts if own is not None), (reply, None))
        action.reply, action.confidence = [first], confidence
        action.status = {True: "accepted", False: "declined", None: "open"}[is_accepted]
        if is_accepted is False:
            action.declined = first
        elif is_accepted:
            action.accepted = first
            if "offer" not in self.kinds(at):
                action.reply += [each for each in turn if each > first and self.goes_on(first, each)][:1]
            action.said += action.reply
            self.used.update(
                each for each in action.reply if "request" not in self.kinds(each) or self.refers_back(each)
            )
        return bool(is_accepted)

    def verdict(self, at: int, reply: int, is_linked: bool) -> bool | None:
        """Whether `reply` accepts or declines. Unless it is linked to `at`, only a bare one counts."""
        kinds, text = self.kinds(reply), self.talk.text[reply]
        if not (is_linked or self.refers_back(reply)):
            return None
        if wording.does_not_mind(self.talk.text[at], text):
            return True
        if "offer" in self.kinds(at):  # another offer does not accept this one, but thanks for it do
            kinds = tuple("yes" if kind == "thanks" else kind for kind in kinds if kind != "offer")
        elif "question" in kinds or (
            wording.is_in_passing(text) and not wording.is_in_passing(self.talk.text[at])
        ):
            kinds = tuple(kind for kind in kinds if kind != "offer")  # "Let me check" promises nothing
        return accepts(kinds, text)

    def goes_on(self, yes: int, at: int) -> bool:
        """Whether `at` is the promise that spells out a `yes` of the same turn."""
        text = self.talk.text[at]
        is_promise = (
            "offer" in self.kinds(at) and "question" not in self.kinds(at) and not wording.adds_another(text)
        )
        return is_promise and ("offer" not in self.kinds(yes) or not self.topic(yes) or self.refers_back(at))

    def context(self, at: int) -> int | None:
        """For words that leave the task unsaid, the nearest topic before them, unless it is another task."""
        before = (each for each in range(at - 1, at - 1 - NEXT, -1) if self.is_together(at, each))
        nearest = next(filter(self.topic, before), None) if self.refers_back(at) else None
        return None if nearest in self.links else nearest

    def deadline(self, action: Action) -> int | None:
        """The last of its utterances that says when. A bare "By Friday" from either party counts too."""
        parties = set(self.speaker[action.said].tolist())

        def is_bare(at: int) -> bool:
            return self.is_together(action.at, at) and at not in self.links and not self.topic(at)

        after = (at for each in action.said for at in takewhile(is_bare, range(each + 1, each + 1 + NEXT)))
        bare = [
            at
            for at in after
            if self.speaker[at] in parties and {"no", "question"}.isdisjoint(self.kinds(at))
        ]
        sources = sorted({*action.said, *bare}, reverse=True)
        if action.context is not None and "question" in self.kinds(action.context):
            sources.append(action.context)
        return next((at for at in sources if wording.deadline(self.talk.text[at])), None)


def table(talk: Talk, actions: list[Action]) -> Columns:
    """A row for each action. All of its words are cut from `talk`, so they have any pseudonyms."""
    firsts = np.array([each.at for each in actions], int)
    counted = np.array([next(at for at in each.said if talk.counted[at]) for each in actions], int)

    def speaker(at: int | None) -> str | None:
        return None if at is None else talk.speaker_of(at)

    return {
        **row_identities(talk, firsts),
        "utterance": talk.position[firsts] + 1,
        "condition": talk.condition.at(counted),
        "is_action_item": [each.is_item for each in actions],
        "owner": [speaker(each.owner) if each.is_item else None for each in actions],
        "deadline": [
            None if each.deadline is None else wording.deadline(talk.text[each.deadline]) for each in actions
        ],
        "kind": ["request" if each.is_request else "offer" for each in actions],
        "made_by": talk.speaker.at(firsts),
        "text": [talk.text[at] for at in firsts],
        "status": [each.status for each in actions],
        "accepted_by": [speaker(each.accepted) for each in actions],
        "declined_by": [speaker(each.declined) for each in actions],
        "reply": [" ".join(talk.text[at] for at in each.reply) or None for each in actions],
        "reply_utterance": [
            int(talk.position[each.reply[0]]) + 1 if each.reply else None for each in actions
        ],
        "reply_confidence": np.array([each.confidence for each in actions]),
        "context": [None if each.context is None else talk.text[each.context] for each in actions],
    }
