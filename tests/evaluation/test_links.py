"""Scoring reply links, on a corpus that is made up here."""

import json
import zipfile

import pytest
from click.testing import CliRunner
from minicrf.cli import main
from sklearn.metrics import precision_recall_fscore_support

import minicrf
from minicrf import MinicrfError
from minicrf.app.evaluation import linking
from minicrf.evaluation.links import Link, summary

from ..scripted import MEETING, Scripted


def archive(path, rows):
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("test.jsonl", "\n".join(json.dumps({"conversation": "m"} | row) for row in rows))
    return path


@pytest.fixture
def meeting(tmp_path):
    """People linked Ben's rain to the second question, and his promise to the request."""
    rows = [{"speaker": speaker, "text": text} for speaker, text, *_ in MEETING]
    for reply, to in (2, 1), (3, 0), (5, 4):
        rows[reply] |= {"replies_to": [to], "link_types": ["POS"]}
    return archive(tmp_path / "ami-pairs.zip", rows)


def test_the_scores_agree_with_scikit_learn_and_with_counting():
    cases = [((), None), ((), None), ((), 3), ((1,), None), ((1, 2), 2), ((1,), 2), ((4,), None)]
    scores = summary([[Link(frozenset(replies), answer, 0.75) for replies, answer in cases]])
    truth, said = [not replies for replies, _ in cases], [answer is None for _, answer in cases]
    expected = precision_recall_fscore_support(truth, said, average="binary")[:3]
    assert [scores["unanswered"][key] for key in ("precision", "recall", "f1")] == pytest.approx(expected)
    assert (scores["right_answer"], scores["calibration_error"]) == pytest.approx((1 / 4, 0.75 - 3 / 7))


def test_the_links_and_the_rule_are_scored_on_the_same_questions(meeting, toy_model):
    scores = minicrf.evaluate("ami-pairs", Scripted(toy_model), archive=meeting)["links"]
    questions = scores["questions"]
    assert questions["utterances"] == 2 and questions["links"]["unanswered"]["predicted"] == 1
    assert questions["links"]["right_answer"] == questions["rule"]["right_answer"] == 0.5
    assert scores["requests_and_offers"]["links"]["right_answer"] == scores["accepted"]["f1"] == 1


def test_the_command_prints_a_table_and_refuses_options_for_files(meeting):
    said = CliRunner().invoke(main, ["evaluate", "ami-pairs", "--data", str(meeting)]).stdout
    assert "Questions: 2, of which 0 got no reply" in said and "\nLinks " in said and "\nRule " in said
    with pytest.raises(MinicrfError, match="`text_column` is for files"):
        minicrf.evaluate("ami-pairs", archive=meeting, text_column="x")


def test_the_game_s_moves_and_other_relations_are_no_replies(tmp_path):
    rows = [
        {"speaker": "A", "text": "Which colour?"},
        {"speaker": "B", "text": "place red 1 1", "action": True},
        {"speaker": "B", "text": "Red.", "replies_to": [0], "labels": ["Question-answer_pair"]},
        {"speaker": "A", "text": "Nice.", "replies_to": [2], "labels": ["Comment"]},
    ]
    (linked,) = linking.load("msdc", "test", archive(tmp_path / "msdc.zip", rows))
    assert len(linked.conversation) == 3 and linked.replies == {0: {1: ""}}
