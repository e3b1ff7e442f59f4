import random

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from minicrf.conversation import Conversation, Tagged, Utterance
from minicrf.corpora.act_sets import Mapped
from minicrf.evaluation import kinds

SETS = {"ask": {"qy", "qw"}, "order": {"ad"}, "either": {"qy", "ad"}, "tell": {"sd", "ny"}, "ta": {"ft"}}
# Worked out by hand: for each kind, the labels that are of it, and those that do not say.
TRUTH = {"question": ({"ask"}, {"either"}), "request": ({"order"}, {"either"})}
GIVEN = {"question": {"qy", "qw", "br"}, "request": {"ad"}}


def invented(seed, skill):
    """Twenty conversations of (label, act), with the same labels whatever the seed."""
    labels, acts = random.Random(0), random.Random(seed)

    def row():
        label = labels.choices([*SETS, None], [20, 20, 10, 30, 1, 10])[0]
        right = label and acts.random() < skill
        return label, acts.choice(sorted(SETS[label]) if right else ["qy", "br", "ad", "sd", "ft"])

    return [[row() for _ in range(labels.randint(5, 30))] for _ in range(20)]


def counted(talks):
    conversations = [Conversation("c", [Utterance("A", "x", label=label) for label, _ in t]) for t in talks]
    tagged = [[Tagged(speaker="A", text="x", act=act) for _, act in talk] for talk in talks]
    return kinds.count(Mapped(conversations, SETS), tagged)


def binary(talks, kind):
    inside, unsettled = TRUTH[kind]
    rows = [(label, act) for talk in talks for label, act in talk if label and label not in unsettled]
    return [label in inside for label, _ in rows], [act in GIVEN[kind] for _, act in rows]


def test_the_scores_are_scikit_learn_s_on_the_rows_that_settle_a_kind():
    talks = invented(1, 0.6)
    result = kinds.summary(counted([*talks, [(None, "qy")]]))
    labels = [label for talk in talks for label, _ in talk]
    assert list(result["scores"]) == ["question", "request"]
    assert 0 < result["not_scored"]["thanks"] == labels.count("ta") and result["not_scored"]["yes"] == 0
    for kind, scores in result["scores"].items():
        true, said = binary(talks, kind)
        expected = precision_recall_fscore_support(true, said, average="binary")[:3]
        assert [scores["precision"], scores["recall"], scores["f1"]] == pytest.approx(expected)
        assert (scores["utterances"], scores["predicted"]) == (sum(true), sum(said))
        assert scores["left_out"] == labels.count("either")
    assert result["mean_f1"] == pytest.approx(np.mean([f1_score(*binary(talks, kind)) for kind in TRUTH]))


def test_the_difference_s_interval_is_that_of_drawing_the_same_conversations_for_both():
    first, second = invented(1, 0.7), invented(2, 0.4)

    def mean_f1(talks):
        pairs = [np.array(binary(talks, kind)) for kind in TRUTH]
        return np.mean([2 * np.sum(true & said) / (true.sum() + said.sum()) for true, said in pairs])

    draws = np.random.default_rng(1).integers(20, size=(600, 20))
    leads = [mean_f1([first[b] for b in draw]) - mean_f1([second[b] for b in draw]) for draw in draws]
    result = kinds.comparison(counted(first), counted(second))
    assert result["request"]["f1"] == pytest.approx(f1_score(*binary(second, "request")))
    assert result["mean"]["difference"] == pytest.approx(mean_f1(first) - mean_f1(second))
    assert result["mean"]["difference_interval"] == pytest.approx(
        np.percentile(leads, [2.5, 97.5]), abs=0.012
    )
    assert kinds.comparison(counted(first), counted(first))["mean"]["difference_interval"] == (0, 0)


def test_a_few_conversations_get_no_interval():
    result = kinds.summary(counted([[("ask", "qy")] * 10]))
    assert (result["mean_f1"], result["mean_f1_interval"]) == (1, None)


def test_a_model_s_own_kinds_are_scored_in_place_of_its_acts_and_an_offer_is_a_request():
    talk = Mapped(
        [Conversation("c", [Utterance("A", "x", label=k) for k in ["order"] * 10 + ["tell"] * 30])], SETS
    )
    p = dict.fromkeys(["question", "yes", "no", "greeting", "thanks", "apology"], 0.0)
    offer = Tagged(
        speaker="A",
        text="x",
        act="sd",
        kinds=("offer",),
        kind_probabilities=p | {"request": 0.5, "offer": 0.5},
    )
    other = Tagged(
        speaker="A", text="x", act="ad", kinds=(), kind_probabilities=p | {"request": 0.0, "offer": 0.0}
    )
    tagged = [[offer] * 20 + [other] * 20]
    scores = kinds.summary(kinds.count(talk, tagged))["scores"]["request"]
    assert (scores["precision"], scores["recall"]) == (0.5, 1)
    # Half of the rows get 0.75, and are right half of the time. The others get 0, rightly.
    assert kinds.calibration_errors(talk, tagged) == {"request": pytest.approx(0.125)}
