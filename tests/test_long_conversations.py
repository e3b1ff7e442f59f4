"""A very long conversation is tagged in windows."""

from pathlib import Path

import pytest

import minicrf
from minicrf.app.tagging import tagger
from minicrf.conversation import Utterance


@pytest.mark.parametrize("window", [1, 7, 19])
def test_windows_that_see_everything_give_the_results_of_the_whole(monkeypatch, window):
    (talk,) = minicrf.read(Path(__file__).parents[1] / "examples/transcript.tsv")
    talk = [
        *talk.utterances[:5],
        Utterance("Theo", " "),
        Utterance("Maya", "Hm.", label="qy"),
        *talk.utterances[5:],
    ]
    model, conversations = minicrf.load(), [talk[:3], talk, [], talk[4:9]]
    whole = list(model.tag_many(conversations, keep_labels=True))
    for name, value in {"LONG": 10, "WINDOW": window, "CONTEXT": len(talk)}.items():
        monkeypatch.setattr(tagger, name, value)
    for found, expected in zip(model.tag_many(conversations, keep_labels=True), whole, strict=True):
        assert [(x.text, x.act, x.kinds, x.answer) for x in found] == [
            (x.text, x.act, x.kinds, x.answer) for x in expected
        ]


def test_a_window_is_tagged_as_if_it_and_its_context_were_the_conversation(monkeypatch):
    (talk,) = minicrf.read(Path(__file__).parents[1] / "examples/transcript.tsv")
    model = minicrf.load()
    alone = model.tag(talk.utterances[6:18])[2:10]
    for name, value in {"LONG": 10, "WINDOW": 8, "CONTEXT": 2}.items():
        monkeypatch.setattr(tagger, name, value)
    for found, expected in zip(model.tag(talk)[8:16], alone, strict=True):
        assert found.confidence == pytest.approx(expected.confidence, abs=1e-5)
        assert found.answer == (None if expected.answer is None else expected.answer + 6)
