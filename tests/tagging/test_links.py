"""The links' component, beside plain loops, and what the tagger makes of it."""

import math

import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose

import minicrf
from minicrf import Tagger, Utterance, backends
from minicrf.app.tagging import tagger as tagger_module
from minicrf.app.tagging.components import Links, links
from minicrf.app.tagging.components.links_windows import WINDOW, Surroundings
from minicrf.model.batch import Batch

from .test_kinds import always

TALK = [
    ("A", "Do you like tea?"),
    ("A", "I like old red boats."),
    ("B", "Yeah."),
    ("C", "I like tea."),
    ("A", "Do you like red boats?"),
    (None, "Yeah."),
    ("B", "I like boats."),
]


def random_links(model, dtype=np.float32):
    rng = np.random.default_rng(0)
    weights = {k: rng.normal(0, 0.3, p.shape).astype(dtype) for k, p in links.parameters_for(model).items()}
    return Links(weights, rng.integers(links.WORDS + 1, size=len(model.vocabulary)))


def batch_of(model, *talks):
    return Batch.join([Batch.encode([Utterance(*pair) for pair in talk], model.vocabulary) for talk in talks])


def test_a_window_has_the_facts_that_a_plain_loop_finds(toy_model):
    batch = batch_of(toy_model, TALK[:3], TALK)
    windows = Surroundings(batch, np.ones(len(batch.tokens), bool)).windows(3 + np.arange(len(TALK)))
    words = [set(toy_model.vocabulary.encode(text)) for _, text in TALK]
    for i, (asker, _) in enumerate(TALK):
        for step in range(1, WINDOW + 1):
            j, features = i + step, windows.features[i, step]
            if j >= len(TALK):
                assert features[0] and not windows.may_reply[i, step - 1]
                continue
            speaker = TALK[j][0]
            assert windows.at[i, step] == 3 + j
            assert windows.may_reply[i, step - 1] == (speaker is None or speaker != asker)
            assert features[6] == (None not in (asker, speaker) and speaker in dict(TALK[i + 1 : j]))
            assert features[8] == pytest.approx(math.sqrt(len(words[i] & words[j])))


def test_the_gradient_agrees_with_finite_differences(toy_model):
    pipeline, component = always(toy_model, question=0.9), random_links(toy_model, float)
    seen = pipeline.activations([], batch_of(toy_model, TALK), backends.named("cpu"))
    seen = seen._replace(**{name: getattr(seen, name).astype(float) for name in ("u", "v", "kinds")})
    rng = np.random.default_rng(1)
    direction = {name: rng.normal(size=x.shape) for name, x in component.weights.items()}

    def f(weights):
        return (Links(weights, component.ranks).scores(seen, np.array([0, 4]))[:, [1, -2, -1]] ** 2).sum()

    ahead, behind = ({k: x + h * direction[k] for k, x in component.weights.items()} for h in (1e-6, -1e-6))
    slope = sum((d * direction[name]).sum() for name, d in grad(f)(component.weights).items())
    assert slope == pytest.approx((f(ahead) - f(behind)) / 2e-6, rel=1e-4)


def test_no_reply_wins_only_when_it_is_clearly_likelier_than_all_the_replies():
    p = np.zeros((3, WINDOW + 2))
    p[0, [1, 2, links.IGNORED]] = 0.3, 0.15, 0.55
    p[1, [0, links.IGNORED, links.NEEDS_NONE]] = 0.3, 0.45, 0.25
    p[2, [0, links.IGNORED, links.NEEDS_NONE]] = 0.3, 0.25, 0.45
    distances, confidences = links.decided(p)
    assert distances.tolist() == [2, 0, -1]
    assert_allclose(confidences, [0.3, 0.7, 0.7])


def test_a_newer_question_by_someone_else_takes_a_reply_that_it_claims_more_strongly():
    asked, p = np.array([0, 1, 2, 3]), np.zeros((4, WINDOW))
    p[range(4), 3 - asked] = 0.7, 0.6, 0.9, 0.2  # each one's claim to utterance 4
    claims = links.rival_claims(p, asked, speakers=np.array([0, 1, 1, 0, 2]))
    assert claims[range(4), 3 - asked].tolist() == [0.9, 0, 0, 0]


@pytest.fixture
def next_speaker(toy_model):
    """A tagger for which all is a question, and the reply is the first thing that someone else says."""
    component = random_links(toy_model)
    for weight in component.weights.values():
        weight[...] = 0
    component.weights["links/none.b"][:] = -20, -30
    return Tagger([always(toy_model, question=0.9).adding(component)], "toy")


def test_an_answer_is_an_index_into_its_own_conversation_with_its_blank_rows(next_speaker):
    talk = [("A", "Tea?"), ("B", " "), ("A", "Boats?"), ("C", ""), ("B", "Yeah."), ("B", "Tea?")]
    for tagged in next_speaker.tag_many([talk, talk]):
        assert [each.answer for each in tagged] == [4, None, 4, None, None, None]
        assert [each.answer_confidence for each in tagged][:2] == [pytest.approx(0.5), None]
        assert tagged[-1].answer_confidence == 1


def test_links_cross_the_windows_of_a_long_conversation(next_speaker, monkeypatch):
    for name, value in {"LONG": 10, "WINDOW": 8, "CONTEXT": 3}.items():
        monkeypatch.setattr(tagger_module, name, value)
    tagged = next_speaker.tag([("AB"[t % 2], "Tea?") for t in range(30)])
    assert [each.answer for each in tagged] == [*range(1, 30), None]


def test_live_tagging_gives_no_links(next_speaker):
    assert next_speaker.stream().add(("A", "Tea?")).answer_confidence is None


def test_the_component_survives_its_file(toy_model, tmp_path):
    (component := random_links(toy_model)).save(tmp_path / "links.npz")
    loaded = Links.load(tmp_path / "links.npz", toy_model)
    assert loaded.ranks.tolist() == component.ranks.tolist()
    assert_allclose(loaded.weights["links/lstm.U"], component.weights["links/lstm.U"], atol=0.01)


def test_the_bundled_model_follows_a_clarification_and_sees_a_change_of_subject():
    talk = [
        ("Ana", "How many people signed up?"),
        ("Ben", "Sorry, what was that?"),
        ("Ana", "How many signed up?"),
        ("Ben", "About three hundred."),
        ("Cy", "Who's going to tell the sales team?"),
        ("Ana", "Next topic is the onboarding survey."),
        ("Ana", "It has forty questions."),
    ]
    tagged = minicrf.load().tag(talk)
    assert [tagged[t].answer for t in (0, 2, 4)] == [3, 3, None] and tagged[4].answer_confidence > 0.5
