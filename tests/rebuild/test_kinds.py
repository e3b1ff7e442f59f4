"""How the kinds are taught: the partial labels, the talk, the losses and the calibration."""

import json
import re
import zipfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from minicrf import MinicrfError, backends, crf
from minicrf.app.tagging.components import kinds
from minicrf.corpora import jsonl
from minicrf.model import network
from minicrf.rebuild import written_talk
from minicrf.rebuild.kinds import heads, labels, open_acts, open_model, talk
from minicrf.schemes.kinds import KINDS
from minicrf.schemes.swda import SWDA


def known(utterance):
    """The kinds that it has, and those that are unknown."""
    names = np.array(list(KINDS))
    return " ".join(names[utterance.kinds == 1]), " ".join(names[np.isnan(utterance.kinds)])


def saved(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("val.jsonl", "\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize(
    ("corpus", "text", "own", "expected"),
    [
        ("ami-pairs", "We could bend it.", ["sug"], ("request", "offer")),
        ("ami-pairs", "Could we bend it?", ["sug"], ("request", "question offer")),
        ("ami-pairs", "It weighs a kilo, sorry.", ["inf"], ("", "apology")),
        ("ami-pairs", "Yeah.", ["bck"], ("", "")),
        ("sgd", "No, thank you.", ["NEGATE", "THANK_YOU"], ("no thanks", "request yes closing")),
        ("circa", "I have a cold.", ["Probably no"], ("no", "request offer")),
        ("dailydialog", "Sit down.", ["directive"], ("", " ".join(KINDS))),
    ],
)
def test_a_label_says_yes_no_or_unknown(corpus, text, own, expected):
    assert known(labels.labelled(corpus, "A", text, own)) == expected


def test_every_row_of_the_table_names_real_kinds():
    assert {kind for row in labels._ROWS for kind in f"{row['is']} {row['may_be']}".split()} == set(KINDS)


def test_a_negative_link_is_a_no_and_a_label_narrows_the_acts(tmp_path):
    rows = [
        {"conversation": "1", "speaker": "A", "text": "Make it red.", "labels": ["sug"]},
        {"conversation": "1", "speaker": "B", "text": "That is ugly.", "labels": ["ass"]},
    ]
    rows[1] |= {"replies_to": [0], "link_types": ["NEG"]}
    (lines,) = jsonl.load("ami-pairs", "valid", saved(tmp_path / "a.zip", rows)).values()
    suggestion, reply = labels._from_lines("ami-pairs", lines)
    assert known(reply) == ("no", "yes") and known(suggestion)[0] == "request"
    assert set(np.array(SWDA.labels)[suggestion.acts]) == {"ad", "oo_co_cc"}


def test_a_missing_or_damaged_corpus_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("MINICRF_DATA", str(tmp_path))
    with pytest.raises(MinicrfError, match=r"does not download circa\.zip"):
        jsonl.load("circa", "valid")
    saved(tmp_path / "circa.zip", [{"text": "No speaker."}])
    with pytest.raises(MinicrfError, match=r"val\.jsonl in .* is damaged"):
        jsonl.load("circa", "valid")
    with pytest.raises(MinicrfError, match=r"no utterances in a train\.jsonl"):
        jsonl.load("circa", "train")


def test_the_written_talk_is_well_formed_and_holds_no_behavioural_case():
    train, valid = written_talk.written("train"), written_talk.written("valid")
    assert not train.keys() & valid.keys() and 8 < len(train) / len(valid) < 11
    said = set()
    idioms = written_talk.read(written_talk.WRITTEN / "idioms/idioms.txt")
    for lines in [*train.values(), *valid.values(), *idioms]:
        for t, u in enumerate(lines):
            assert u.act in SWDA.acts and set(u.kinds) <= KINDS.keys() and u.text.strip(), u
            assert all(other < t and lines[other].calls_for_reply for other in u.replies_to), u
            said |= {u.text.lower(), f"{lines[t - 1].text} > {u.text}".lower()}
    rows = (Path(__file__).parents[2] / "benchmarks/behaviour.tsv").read_text(encoding="utf-8").splitlines()
    cases = {case.lower() for row in rows[1:] for case in row.split("\t")[2:4]}
    # A formula of a few words, such as "Sit down.", is bound to be in any talk.
    assert len(cases) > 300 and not {case for case in cases & said if case.count(" ") > 3}


def test_utterances_that_are_run_together_keep_every_word_and_every_kind():
    rng = np.random.default_rng(0)
    pieces = talk.drawn({"idioms": None}, "train", rng)
    longer = [talk.run_together(piece, rng) for piece in pieces]
    assert sum(map(len, longer)) < sum(map(len, pieces))
    for both in zip(pieces, longer, strict=True):
        before, after = (
            [(u.speaker, word) for u in each for word in re.findall(r"\w+", u.text)] for each in both
        )
        assert before == after and np.array_equal(*(np.max([u.kinds for u in each], axis=0) for each in both))


def test_a_usual_phrase_keeps_its_usual_act_and_any_other_its_whole_set():
    piece = [labels.labelled("ami-pairs", "A", text, ["bck"]) for text in ("Mm-hmm.", "Gosh, turnips.")]
    kept = [set(np.array(SWDA.labels)[u.acts]) for u in open_acts.narrowed([piece])[0]]
    assert kept == [{"b"}, {"b", "bk", "ba", "b^m"}]


def test_the_pieces_hold_each_utterance_once_and_a_disguise_keeps_its_labels():
    rng = np.random.default_rng(0)
    pieces = talk.drawn({"written": None}, "valid", rng)
    whole = labels.conversations("written", "valid")
    assert sorted(u.text for each in pieces for u in each) == sorted(u.text for each in whole for u in each)
    pairs = [pair for piece in pieces for pair in zip(piece, talk.disguised(piece, rng), strict=True)]
    assert all(new.kinds is old.kinds and new.text.strip() for old, new in pairs)
    assert 0.2 < np.mean([old.text != new.text for old, new in pairs]) < 0.6


def test_the_cross_entropy_is_scikit_learn_s_on_the_known_targets():
    rng = np.random.default_rng(0)
    logits, targets = rng.normal(0, 3, (20, 9)), rng.choice([0, 1, np.nan], (20, 9))
    is_known = ~np.isnan(targets)
    expected = log_loss(targets[is_known], expit(logits[is_known]), normalize=False)
    assert heads.cross_entropy(logits, targets) == pytest.approx(expected)


def test_the_loss_of_the_acts_sums_over_the_allowed_paths(toy_model):
    allowed = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 1]], bool)
    unknown = np.full(len(KINDS), np.nan)
    piece = [
        labels.Labelled(*said, unknown, acts)
        for *said, acts in zip("ABA", ["Tea?", "Yeah.", "I"], allowed, strict=True)
    ]
    model = replace(
        toy_model, parameters=toy_model.parameters | heads.first_weights(toy_model, np.random.default_rng(0))
    )
    batch, cpu = open_model._example(piece, model), backends.named("cpu")
    h, G = (
        network.emissions(model.parameters, model, batch, cpu),
        network.transitions(model.parameters, model),
    )
    paths = product(*map(np.flatnonzero, allowed))
    mass = sum(np.exp(crf.log_likelihood(h, G, batch.changes[1:], np.array(path))) for path in paths)
    loss = open_model.loss(model.parameters, model, batch, cpu, network.no_dropout)
    assert loss == pytest.approx(-open_model.ACTS_WEIGHT * np.log(mass), rel=1e-3, abs=1e-4)


def test_a_head_learns_from_partial_labels_and_is_calibrated(toy_model, toy_data):
    rng = np.random.default_rng(0)

    def example(u):
        targets = np.full(len(KINDS), np.nan, np.float32)
        targets[0] = u.label == "qy" if rng.random() < 0.7 else np.nan
        targets[1] = rng.random() < 0.25  # noise, so that the right probability is known
        return labels.Labelled(u.speaker, u.text, targets, None)

    train, valid = (
        heads.examples_of(toy_model, [list(map(example, each)) for each in 8 * list(split)])
        for split in (toy_data.train, toy_data.valid)
    )
    component = heads.calibrated(heads.fit(toy_model, train, epochs=2), valid)
    p, all_valid = expit(heads.logits_of(component.weights, valid)), heads.joined(valid)
    is_question = [u.label == "qy" for each in 8 * list(toy_data.valid) for u in each]
    assert list(p[:, 0] > 0.5) == is_question
    assert p[:, 1].mean() == pytest.approx(all_valid.targets[:, 1].mean(), abs=1e-3)
    assert component.weights.keys() == kinds.parameters_for(toy_model).keys()
