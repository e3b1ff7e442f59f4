"""The kinds' component, and how the tagger keeps acts and kinds in step."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose
from scipy.special import logit

import minicrf
from minicrf import MinicrfError, Tagger, Utterance
from minicrf.app.tagging.components import Kinds, kinds
from minicrf.app.tagging.pipeline import Pipeline
from minicrf.model.batch import Batch
from minicrf.schemes.kinds import KINDS
from minicrf.storage.models import load_model

STORED = Path(__file__).parents[1] / "stored"
TALK = [("A", "Do you like tea?"), ("B", "Yeah."), ("B", " "), ("A", "I like old red boats.")]
HALVES = np.full(len(KINDS), 0.5, np.float32)


def random_weights(model, dtype=np.float32):
    rng = np.random.default_rng(0)
    return {k: rng.normal(0, 0.3, p.shape).astype(dtype) for k, p in kinds.parameters_for(model).items()}


def always(model, **probabilities):
    """A pipeline whose kinds have these probabilities, whatever is said. The others' are 0.01."""
    weights = {name: 0 * value for name, value in random_weights(model).items()}
    weights["kinds/output.b"][:] = logit([probabilities.get(kind, 0.01) for kind in KINDS])
    return Pipeline(model, (Kinds(weights, HALVES),))


@pytest.fixture
def inputs(toy_model):
    batch = Batch.encode([Utterance(*pair) for pair in TALK], toy_model.vocabulary)
    rng = np.random.default_rng(1)
    return rng.normal(size=(4, 5)), rng.normal(size=(4, 10)), batch


def test_the_logits_are_those_of_a_plain_loop(toy_model, inputs):
    w, (u, v, batch) = random_weights(toy_model, float), inputs
    for t, (_, text) in enumerate(TALK):
        tokens = toy_model.vocabulary.encode(text)
        pairs = [7919 * (before + 2) + token for before, token in pairwise([-1, *tokens])]
        hidden = sum(w["kinds/words"][row % kinds.BUCKETS] for row in tokens + pairs)
        hidden += u[t] @ w["kinds/utterance.W"] + w["kinds/utterance.b"]
        hidden += v[t] @ w["kinds/context.W"] + w["kinds/context.b"]
        expected = np.maximum(hidden, 0) @ w["kinds/output.W"] + w["kinds/output.b"]
        assert_allclose(kinds.logits(w, u, v, batch)[t], expected)


def test_the_gradient_of_the_word_vectors_agrees_with_finite_differences(toy_model, inputs):
    weights = random_weights(toy_model, float)
    table = weights["kinds/words"]
    direction = np.random.default_rng(2).normal(size=table.shape)

    def f(table):
        return (kinds.logits(weights | {"kinds/words": table}, *inputs) ** 2).sum()

    slope = (f(table + 1e-6 * direction) - f(table - 1e-6 * direction)) / 2e-6
    assert (grad(f)(table) * direction).sum() == pytest.approx(slope, rel=1e-5)


def test_every_weight_survives_its_file_though_the_large_ones_are_stored_in_int8(toy_model, tmp_path):
    Kinds(weights := random_weights(toy_model), HALVES).save(tmp_path / "kinds.npz")
    for name, loaded in Kinds.load(tmp_path / "kinds.npz", toy_model).weights.items():
        assert_allclose(loaded, weights[name], atol=0.01)


def test_a_model_without_the_component_gives_no_kinds(toy_model):
    tagger = Tagger([toy_model], "toy")
    assert not tagger.has_kinds and {(t.kinds, t.kind_probabilities) for t in tagger.tag(TALK)} == {
        (None, None)
    }


def test_an_utterance_has_every_kind_that_reaches_its_threshold(toy_model):
    question, _, blank, _ = Tagger([always(toy_model, question=0.6, greeting=0.55, no=0.45)], "toy").tag(TALK)
    assert question.kinds == ("question", "greeting") and blank.kinds is None
    assert question.kind_probabilities["no"] == pytest.approx(0.45) and list(
        question.kind_probabilities
    ) == list(KINDS)


def test_sure_kinds_change_an_act_that_contradicts_them(toy_model):
    assert [t.act for t in Tagger([toy_model], "toy").tag(TALK)] == ["qy", "ny", None, "sd"]
    tagged = Tagger([always(toy_model, question=1 - 1e-6, yes=1e-6)], "toy").tag(TALK)
    assert [t.act for t in tagged] == ["qy", "qy", None, "qy"]


def test_an_act_that_stays_brings_its_kind_and_drops_the_opposite(toy_model):
    tagger = Tagger([always(toy_model, question=0.45, yes=0.45, no=0.55)], "toy")
    assert [(t.act, t.kinds) for t in tagger.tag(TALK[:2])] == [("qy", ("question", "no")), ("ny", ("yes",))]


def test_a_yes_loses_to_a_likelier_no_though_both_reach_their_thresholds(toy_model):
    (component,) = always(toy_model).components
    seen = SimpleNamespace(labels=["ny", "nn"], kinds=np.full((1, 9), 0.01))
    seen.kinds[0, [list(KINDS).index(kind) for kind in ("yes", "no")]] = 0.55, 0.6
    assert component.emissions(seen).tolist() == [[-2, 0]]


def test_leaving_out_the_probabilities_changes_nothing_else(toy_model):
    tagger = Tagger([always(toy_model, no=0.9)], "toy")
    (whole,), (brief,) = (tagger.tag_many([TALK], probabilities=wanted) for wanted in (True, False))
    assert whole[0].kind_probabilities["no"] == pytest.approx(0.9)
    assert brief == [replace(each, kind_probabilities=None) for each in whole]


def test_a_label_that_is_kept_has_its_kind(toy_model):
    tagger = Tagger([always(toy_model, no=0.999, yes=1e-6)], "toy")
    (tagged,) = tagger.tag([Utterance("A", "I like tea.", label="ny")], keep_labels=True)
    assert (tagged.act, tagged.kinds) == ("ny", ("yes",))


def test_an_ensemble_takes_the_mean_of_the_models_that_have_kinds(toy_model):
    tagger = Tagger([toy_model, always(toy_model, thanks=0.9), always(toy_model, thanks=0.3)], "toy")
    assert tagger.tag(TALK)[0].kind_probabilities["thanks"] == pytest.approx(0.6)


def test_the_component_survives_a_model_s_file(toy_model, tmp_path):
    pipeline = Pipeline(toy_model, (Kinds(random_weights(toy_model), HALVES),))
    pipeline.save(tmp_path / "model.npz")
    assert minicrf.load(tmp_path / "model.npz").tag(TALK) == Tagger([pipeline], "toy").tag(TALK)


def test_a_stored_component_opens_and_is_refused_by_another_network():
    model = load_model(STORED / "model-1.npz")
    component = Kinds.load(STORED / "component-1.npz", model)
    (tagged,) = Tagger([Pipeline(model, (component,))], "stored").tag(TALK[:1])
    assert tagged.kind_probabilities["thanks"] == pytest.approx(0.75, abs=1e-3)
    with pytest.raises(MinicrfError, match=r"damaged: kinds/\S+ has shape"):
        Kinds.load(STORED / "component-1.npz", replace(model, config=replace(model.config, hidden_size=99)))


@pytest.mark.parametrize(
    ("before", "text", "expected"),
    [
        (None, "Hi, can you move my booking?", ("request", "greeting")),
        (None, "Raj, please pull the funnel data before Monday", ("request",)),
        (None, "I want to cancel my subscription", ("request",)),
        ("This plan is too costly.", "I disagree", ("no",)),
        ("Please send me the file.", "Will do", ("offer", "yes")),
        ("Just refund it, please.", "No problem, I'll process that today.", ("offer", "yes")),
        ("Where do you live?", "We moved to the coast in March.", ()),
    ],
)
def test_the_bundled_model_finds_plain_kinds_whole_and_live(before, text, expected):
    talk, tagger = [("A", before)] * bool(before) + [("B", text)], minicrf.load()
    stream = tagger.stream()
    assert tagger.tag(talk)[-1].kinds == [stream.add(pair) for pair in talk][-1].kinds == expected
