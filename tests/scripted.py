"""A tagger whose acts, kinds and links are written down here, so that no test of plumbing needs weights."""

from dataclasses import replace

from minicrf import Tagger
from minicrf.schemes import SWDA

# Who says what; its act and kinds; and any link, as the text of its reply and the confidence.
MEETING = [
    ("Ana", "Hi, who has the figures?", "qw", ("question", "greeting"), ("I have them.", 0.9)),
    ("Cy", "Is the room booked?", "qy", ("question",), (None, 0.8)),
    ("Ben", "It is raining.", "sd", (), (None, None)),
    ("Ben", "I have them.", "sd", (), (None, None)),
    ("Ana", "Please send them.", "ad", ("request",), ("Will do.", 0.4)),
    ("Ben", "Will do.", "oo_co_cc", ("offer", "yes"), (None, None)),
    ("Ana", "Thanks.", "ft", ("thanks",), (None, None)),
]
TABLE = "start\tspeaker\ttext\n" + "".join(f"{t}\t{row[0]}\t{row[1]}\n" for t, row in enumerate(MEETING))
_SCRIPT = {text: rest for _, text, *rest in MEETING}


class Scripted(Tagger):
    """It knows only the utterances of MEETING. The `model` is any, and is overruled."""

    def __init__(self, model):
        super().__init__([model], "scripted")
        self.scheme, self.labels, self.has_kinds, self.has_links = SWDA, SWDA.labels, True, True

    def tag_many(self, conversations, *, keep_labels=False, probabilities=True):
        for tagged in super().tag_many(conversations):
            texts = [each.text for each in tagged]
            yield [_as_scripted(each, texts) for each in tagged]

    def _tag_latest(self, id, window):
        return replace(_as_scripted(super()._tag_latest(id, window), []), answer_confidence=None)


def _as_scripted(tagged, texts):
    if tagged.text not in _SCRIPT:
        return tagged
    label, kinds, (reply, confidence) = _SCRIPT[tagged.text]
    act, answer = SWDA.acts[label], texts.index(reply) if reply in texts else None
    tagged = replace(tagged, act=label, act_name=act.name, group=act.group, confidence=0.95, runner_up="sv")
    return replace(tagged, kinds=kinds, answer=answer, answer_confidence=confidence)
