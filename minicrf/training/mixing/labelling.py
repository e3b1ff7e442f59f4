"""From a label that stands for a set of SwDA's acts, to one act that a model can learn.

Summing the likelihood over each set would leave a model free to drift to any one member in that corpus's
kind of talk. So each utterance is first given one: by a cue in its words, or else by a teacher.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from minicrf.conversation import Conversation, Utterance
from minicrf.model import decoding
from minicrf.model.batch import Batch
from minicrf.model.model import Model
from minicrf.schemes.swda import ACTS
from minicrf.schemes.tables import KINDS

Acts = frozenset[str]
ActSets = Mapping[str, Acts]  # for each of a corpus's labels

ANY = frozenset(ACTS)
_SOCIAL = {"fa", "fc", "fp", "ft"}

# A teacher from SwDA seldom gives these acts, so the words decide. The first cue that fits wins.
_CUES = {
    "ft": r"^\W*(?!no\b)(\w+\W+){0,2}"
    r"(thank you|thank u|thanks(?! to\b)|thankyou|thx|appreciate (it|that|your))\b",
    "fa": r"^\W*(\w+\W+){0,3}(sorry|apologi[sz]e|apologies|excuse me|forgive me)\b[^?]*$",
    "fp": r"^\W*(\w+\W+)?(hello|hi|hey there|good (morning|afternoon|evening)|nice to meet you)\b"
    r"(\W+\w+){0,3}\W*$",
    "fc": r"^\W*(\w+\W+){0,2}(bye|goodbye|see you|good night|take care|have a (good|nice|great))\b"
    r"(\W+\w+){0,2}\W*$",
    "bd": r"^\W*(you're welcome|you are (very )?welcome|no problem|my pleasure)\W*$",
}
_ASKS_FOR_ACTION = re.compile(r"\b((can|could|will|would) you(?! like)|why don't|shall we|please)\b", re.I)


def possible_acts(utterance: Utterance, act_sets: ActSets) -> Acts:
    """The acts that the utterance may be, going by its label and its words. ANY if they settle nothing."""
    acts, text = act_sets[utterance.label] if utterance.label else ANY, utterance.text
    for act, cue in _CUES.items():
        if act in acts and re.search(cue, text, re.IGNORECASE):
            return frozenset([act])
    if acts == {"ft"}:  # praise, in a turn of thanks
        return ANY
    if acts <= KINDS["request"] and text.endswith("?") and not _ASKS_FOR_ACTION.search(text):
        return acts | KINDS["question"]  # "Would you like some?" is an offer elsewhere, and qy in SwDA
    if acts == ANY or acts <= _SOCIAL:
        return acts
    return acts - _SOCIAL  # or a teacher from SwDA takes all that is near a farewell for one


def taught(
    teacher: Model, conversations: Sequence[Conversation], act_sets: ActSets, everywhere: bool = False
) -> Iterator[Conversation]:
    """Each utterance with the teacher's likeliest act among those that are possible.

    Where any act is possible, the utterance is left as context, unless the teacher is trusted `everywhere`.
    """
    for group in decoding.in_groups(conversations, lambda conversation: 12 * len(conversation)):
        batch = Batch.join([Batch.encode(each.utterances, teacher.vocabulary) for each in group])
        possible = [possible_acts(u, act_sets) for conversation in group for u in conversation]
        allowed = np.array([[label in acts for label in teacher.labels] for acts in possible])
        emissions, transitions = decoding.scores([teacher], [batch], "cpu")
        emissions = np.where(allowed, emissions, -np.inf)
        best = decoding.marginals(emissions, transitions, batch, "cpu").argmax(axis=1)
        labels = (
            teacher.labels[k] if everywhere or acts != ANY else None
            for k, acts in zip(best, possible, strict=True)
        )
        for conversation in group:
            yield Conversation(conversation.id, [replace(u, label=next(labels)) for u in conversation])
