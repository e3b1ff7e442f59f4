"""The head for few labels, against scikit-learn and its own cross-validation; and roles."""

import random
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from minicrf.cli import main
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import minicrf
from minicrf import Conversation, MinicrfError, Utterance, backends
from minicrf.app.codebooks import (
    choosing,
    features,
    fine_tuning,
    head_training,
    plan,
    regression,
    roles,
    validation,
)
from minicrf.app.tagging.components import Head, LogitAdjustment, Roles, head
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.model.batch import Batch
from minicrf.storage.models import save_model

LABELS = ["ask", "echo", "tell", "say"]


def lessons(count=8, seed=0):
    """Only the role tells "tell" from "say", and only the utterance before tells "echo" from "tell"."""
    rng, things = random.Random(seed), ["tea", "the rain", "old red boats"]
    talk = []
    for number in range(count):
        rows = []
        for _ in range(6):
            thing, other = rng.sample(things, 2)
            rows += [("Teacher", f"Do you like {other}?", "ask")] * (rng.random() < 0.5)
            rows += [(f"pupil{'abcdefghij'[number]}{seed}", f"I like {thing}.", "say")]
            rows += [
                ("Teacher", f"I like {thing}.", "echo")
                if rng.random() < 0.4
                else ("Teacher", f"I like {other}.", "tell")
            ]
        talk.append(
            Conversation(str(number), [Utterance(who, text, label=label) for who, text, label in rows])
        )
    return talk


@pytest.fixture(autouse=True)
def base(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(toy_model, Path("base.npz"))


def gathered(model, talk, names=()):
    return features.gather(model, talk, LABELS, names, None, backends.named("cpu"))


def test_it_learns_roles_and_echoes_and_is_stored_whole():
    tagger = minicrf.train(lessons(), "mine.npz", start_from="base.npz")
    assert tagger.training["method"] == "head" and tagger.training["scores"]["macro_f1"] > 0.9
    assert tagger.training["validation"]["labels"] == sum(map(len, lessons()))
    new = lessons(3, seed=1)
    assert minicrf.evaluate(new, "mine.npz")["macro_f1"] > 0.9
    assert minicrf.load("mine.npz").tag(new[0]) == tagger.tag(new[0])
    live = tagger.stream()
    assert [live.add(u).act for u in new[0]][1:] == [each.act for each in tagger.tag(new[0])][1:]

    swapped = [Utterance("Teacher", "I like tea."), Utterance("Zed", "Do you like tea?")]
    assert (tagger.tag(swapped)[1].act, tagger.tag(swapped)[1].runner_up) == ("say", None)
    assert tagger.tag([swapped[0], replace(swapped[1], label="ask")], keep_labels=True)[1].act == "ask"
    assert tagger.tag([("X", "I like tea."), ("Y", "Do you like tea?")])[1].act == "ask"  # nobody has a role
    assert minicrf.train(lessons(), start_from="base.npz", roles=False).pipelines[0].get(Roles) is None


def test_the_regression_is_scikit_learn_s(toy_model, monkeypatch):
    monkeypatch.setattr(regression, "MOST_STEPS", 500)
    found = gathered(toy_model, lessons(3))
    design, rows = regression.Design(found, 0), np.arange(len(found.labels))
    X = np.hstack([design.dense, design.words.toarray()])
    peer = LogisticRegression(C=2.5, class_weight="balanced", fit_intercept=False, tol=1e-8).fit(
        X, found.labels
    )
    assert_allclose(
        design.scores(design.fit(rows, found.labels, 4, 2.5), rows), peer.decision_function(X), atol=0.05
    )


def test_the_model_gives_the_regression_s_scores(toy_model, monkeypatch):
    monkeypatch.setattr(validation, "FEWEST_TO_SPLIT", 1000)  # so that the settings are the usual ones
    talk, names = lessons(2), ["teacher", ""]
    found = gathered(toy_model, talk, names)
    (pipeline,) = minicrf.train(talk, start_from="base.npz").pipelines
    batch = Batch.join([Batch.encode(each.utterances, toy_model.vocabulary) for each in talk])
    order = [pipeline.model.labels.index(label) for label in LABELS]
    h = pipeline.emissions(pipeline.activations([c.utterances for c in talk], batch, backends.named("cpu")))
    h = (h + pipeline.get(LogitAdjustment).bonus)[:, order]
    design, rows = regression.Design(found, 2), np.arange(len(h))
    expected = design.scores(design.fit(rows, found.labels, 4, head_training.C_VALUES[0]), rows)
    gaps = (h - 1.5 * expected)[h > -np.inf]
    assert np.ptp(gaps) < 1e-3


def test_a_fold_has_no_part_in_its_own_scores(toy_model):
    found = gathered(toy_model, lessons(6))
    folds, design = validation.folds(lessons(6), 3), regression.Design(found, 0)
    assert sorted(len(set(found.conversations[fold])) for fold in folds) == [2, 2, 2]
    spoilt = found.labels.copy()
    spoilt[folds[0]] = 0
    first, second = (
        head_training._held_out_scores(
            SimpleNamespace(roles=[]), design, replace(found, labels=labels), LABELS, folds, [2.5]
        )[2.5]
        for labels in (found.labels, spoilt)
    )
    assert np.array_equal(first[folds[0]], second[folds[0]]) and not np.allclose(
        first[folds[1]], second[folds[1]]
    )


def test_what_an_utterance_answers(toy_model):
    talk = [[Utterance(who, "Yeah.") for who in speakers] for speakers in ("AABBBBBA", "BA")]
    batch = Batch.join([Batch.encode(each, toy_model.vocabulary) for each in talk])
    assert head.answered(batch).tolist() == [-1, -1, 1, 1, 1, -1, -1, 6, -1, 8]
    assert_allclose(head._share(batch)[:, 0], [3 / 8] * 2 + [5 / 8] * 5 + [3 / 8, 0.5, 0.5])


def test_calibration_finds_the_true_probabilities():
    rng, log_prior = np.random.default_rng(0), np.log([0.8, 0.15, 0.05])
    scores = rng.standard_normal((6000, 3))
    labels = (2 * scores + log_prior + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert_allclose(choosing.calibration(scores, labels, log_prior), (2, 1), atol=0.15)


@pytest.mark.parametrize("has_pattern", [True, False])
def test_transitions_are_kept_only_where_they_pay(has_pattern):
    rng, N = np.random.default_rng(0), 400
    labels = np.arange(N) % 3 if has_pattern else rng.integers(3, size=N)
    found = features.Examples(
        {}, labels, None, np.arange(N) // 40, np.arange(N) % 40, np.ones(N, int), None, None
    )
    h = 1.5 * np.eye(3)[labels] + rng.standard_normal((N, 3))
    chain, marginals = head_training._with_chain(
        h, found, [np.flatnonzero(found.conversations % 2 == half) for half in (0, 1)], np.zeros(3)
    )
    assert chain.G.any() == has_pattern == (np.mean(marginals.argmax(axis=1) == labels) > 0.95)


def test_with_many_labels_both_ways_are_tried(monkeypatch, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(plan, "ENOUGH_TO_TUNE", 50)
    monkeypatch.setattr(fine_tuning, "TO_LEARN", (1, 1))
    assert minicrf.train(lessons(), "mine.npz", start_from="base.npz").training["method"] == "head"
    assert "Keeping the head" in caplog.text and Pipeline.load(Path("mine.npz")).get(Head)
    tuned = minicrf.train(lessons(), start_from="mine.npz", method="fine-tune").pipelines[0]
    assert not tuned.get(Head) and tuned.get(Roles) and tuned.get(LogitAdjustment)
    for options in {}, {"start_from": "base.npz", "max_epochs": 2}:
        with pytest.raises(MinicrfError, match='method="head"'):
            minicrf.train(lessons(), method="head", **options)


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        (["Teacher Mia", "teacher Leo", "TEACHER Sam"], ["teacher", ""]),
        (["T S1 S2", "T S1"], ["s", "t"]),
        (["Ana Ben", "Cy Di", "Ed Flo"], []),
        (["A B", "A B"], []),
        (["SPEAKER_00 SPEAKER_01"] * 3, []),
        (["Agent Caller"], []),
    ],
)
def test_which_names_are_roles(speakers, expected):
    talk = [Conversation("", [Utterance(name, "Hi.") for name in names.split()]) for names in speakers]
    assert roles.names_in(talk, None) == expected


def test_a_rare_code_is_kept_to_its_role_only_if_the_others_are():
    def allowed(first, second):
        pairs = [
            (role, k)
            for role, counts in enumerate((first, second))
            for k, n in enumerate(counts)
            for _ in range(n)
        ]
        return roles.fit(np.ones((2, len(first)), bool), *np.array(pairs).T).tolist()

    assert allowed([15, 6, 5, 4, 1, 0, 0, 0], [0, 0, 0, 0, 0, 6, 5, 3]) == [
        [1] * 5 + [0] * 3,
        [0] * 5 + [1] * 3,
    ]
    assert allowed([9, 6, 5, 4, 1, 30], [7, 8, 3, 5, 0, 0]) == [[1] * 6, [1] * 5 + [0]]
    assert allowed([900, 2], [3, 900]) == [[1, 0], [0, 1]]  # a few slips


def test_a_role_column_and_a_warning_when_there_is_none():
    rows = [
        f"{c.id},{u.speaker}{c.id}x,{'tutor' if u.speaker == 'Teacher' else 'Pupil'},{u.text},{u.label}\n"
        for c in lessons()
        for u in c
    ]
    Path("talk.csv").write_text("".join(["call,speaker,role,text,label\n", *rows]))
    result = CliRunner().invoke(main, ["train", "talk.csv", "--from", "base.npz"])
    assert 'The role "tutor" never gets "say"' in result.stderr
    assert "no speaker has one" not in CliRunner().invoke(main, ["tag", "talk.csv", "-m", "talk.npz"]).stderr
    assert (
        "no speaker has one"
        in CliRunner().invoke(main, ["tag", "-m", "talk.npz"], input="A: I like tea.").stderr
    )
