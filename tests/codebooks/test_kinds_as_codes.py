"""Kinds among a codebook's acts: what its words mean, and which code wins."""

from dataclasses import dataclass

import numpy as np
import pytest

from minicrf import Tagger, Utterance
from minicrf.app.tagging.components import Kinds
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.app.tagging.recoding import Recoding
from minicrf.app.transcripts import codebooks
from minicrf.schemes import SWDA
from minicrf.schemes.codebook import code_by_kinds, recoding
from minicrf.schemes.kinds import KINDS
from minicrf.util.errors import MinicrfError


def book(roles=None, **acts):
    rows = [[code, cell, (roles or {}).get(code)] for code, cell in acts.items()]
    return codebooks.from_rows([["code", "acts", "roles"], *rows], "the codebook")


def code(codebook, act, kinds):
    return code_by_kinds(codebook, act, kinds and kinds.split()) or recoding(codebook, SWDA).get(act)


def test_a_named_act_wins_and_then_the_first_row_with_a_kind_and_then_a_group():
    codebook = book(rest="*", social="social", hello="greetings", ask="question request", open="qw")
    assert code(codebook, "qw", "question greeting") == "open"
    assert code(codebook, "qy", "question greeting") == "hello"
    assert code(codebook, "fc", "request closing") == code(codebook, "bh", "question") == "ask"
    assert (code(codebook, "fc", "closing"), code(codebook, "sd", "yes")) == ("social", "rest")
    assert code(book(ask="question", hello="greeting"), "qy", "question greeting") == "ask"


def test_where_there_are_no_kinds_each_stands_for_its_acts():
    codebook = book(ask="request", refuse="kind:no", open="ar")
    assert recoding(codebook, SWDA) == {"ad": "ask", "ar": "open"} | dict.fromkeys(
        ("nn", "ng", "arp_nd"), "refuse"
    )


def test_a_codebook_that_names_no_kind_means_what_it_always_did(caplog):
    codebook = book(ask="question", reply="ny nn no", sorry="Apology")
    assert not codebook.rules and not caplog.text
    assert [code(codebook, act, "question no apology") for act in ("no", "ng", "bh", "fa")] == [
        "reply",
        None,
        None,
        "sorry",
    ]
    assert recoding(book(refuse="no"), SWDA) == {"no": "refuse"} and "write kind:no" in caplog.text


@pytest.mark.parametrize(
    "acts",
    [
        {"refuse": "Kind: no", "unsure": "no"},
        {"refuse": "no", "unsure": "Other answers", "agree": "yes"},
        {"refuse": "kind:no", "unsure": "no", "agree": "yes"},
    ],
)
def test_the_kind_no_and_the_act_no_can_be_told_apart(acts):
    assert (code(book(**acts), "sd", "no"), code(book(**acts), "no", "")) == ("refuse", "unsure")


@pytest.mark.parametrize(
    ("acts", "message"),
    [
        ({"ask": "request", "reply": "ny no"}, 'in row 3, "no" may be the kind'),
        ({"ask": "request", "refuse": "nn ng", "unsure": "no"}, 'in row 4, "no" may be the kind'),
        ({"ask": "request", "order": "kind:requests"}, "goes to both"),
        ({"ask": "kind:qy"}, "no act, group or kind"),
    ],
)
def test_what_is_ambiguous_or_unknown_is_refused(acts, message):
    with pytest.raises(MinicrfError, match=message):
        book(**acts)


@pytest.mark.parametrize("acts", [{"no": "no", "yes": "yes"}, {"No": "nn ng", "Yes": "ny"}])
def test_i_do_not_know_does_not_pass_for_a_code_called_no(acts):
    found = Recoding(SWDA, book(**acts), None)
    assert found.scheme.labels[found.targets[SWDA.labels.index("no")]] == "Other answers"


def test_a_codes_confidence_comes_from_its_kind_after_what_wins_over_it():
    found = Recoding(SWDA, book(open="qw", ask="question", hello="greeting", rest="*"), None)
    marginals = np.array([[{"qw": 0.2, "qy": 0.5, "sd": 0.3}.get(act, 0) for act in SWDA.labels]])
    p = np.array([[{"question": 0.8, "greeting": 0.1}.get(kind, 0) for kind in KINDS]])
    acts = np.array([SWDA.labels.index("qy")])
    path, shares = found.by_kinds([[Utterance("A", "Well?")]], acts, marginals, [("question",)], p)
    assert found.scheme.labels == ("open", "ask", "hello", "rest") and list(path) == [1]
    assert shares[0] == pytest.approx([0.2, 0.6, 0.1, 0.1, 0])


@dataclass(frozen=True, eq=False)
class ByWord(Kinds):
    """An utterance has the kinds that it names."""

    def probabilities(self, seen):
        texts = [each.text for conversation in seen.conversations for each in conversation]
        return np.array([[0.9 if kind in text else 0.01 for kind in KINDS] for text in texts], np.float32)

    def emissions(self, seen):
        return None


def tagger_of(model, codebook=None):
    return Tagger([Pipeline(model, (ByWord({}, np.full(len(KINDS), 0.5)),))], "toy", codebook=codebook)


def test_a_tagger_codes_by_kinds_and_roles_offline_and_live(toy_model):
    roles = {"order": "teacher", "grateful": "teacher, student"}
    tagger = tagger_of(toy_model, book(roles, order="request", grateful="thanks", rest="*"))
    talk = [
        ("Teacher", "I like request thanks."),
        ("Student", "I like request thanks."),
        ("Student", "I like tea."),
    ]
    tagged, live = tagger.tag(talk), tagger.stream()
    assert (
        [each.act for each in tagged] == [live.add(row).act for row in talk] == ["order", "grateful", "rest"]
    )
    assert [each.confidence for each in tagged] == pytest.approx([0.9, 0.9, 0.99], abs=1e-4)
    assert tagged[0].kinds == ("request", "thanks")


def test_a_label_that_is_kept_takes_away_the_kinds_that_contradict_it(toy_model):
    talk = [Utterance("A", "request greeting", label=label) for label in ("sd", "qy")]
    tagged = tagger_of(toy_model).tag(talk, keep_labels=True)
    assert [each.kinds for each in tagged] == [(), ("question", "greeting")]
