"""From sets of acts to one act, and from several corpora to one model."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import minicrf
from minicrf import crf
from minicrf.conversation import Conversation, Utterance
from minicrf.model import decoding
from minicrf.model.batch import Batch
from minicrf.rebuild.words import with_new_words
from minicrf.schemes.swda import ACTS
from minicrf.schemes.tables import KINDS, read_scheme
from minicrf.storage.licences import licences
from minicrf.text import Vocabulary
from minicrf.training.mixing import mixtures
from minicrf.training.mixing.labelling import ANY, possible_acts, taught

SETS = {"reply": frozenset({"b", "sd"}), "ask": frozenset({"qy"}), "other": ANY}


def talk(*rows):
    return Conversation("talk", [Utterance(speaker, text, label=label) for speaker, text, label in rows])


def test_the_teacher_chooses_within_each_set_as_by_enumeration(toy_model):
    rows = [("A", "Do you like tea?", "ask"), ("B", "Yeah.", "reply"), ("A", "I like tea.", "other")]
    conversation = talk(*rows)
    batch = Batch.encode(conversation.utterances, toy_model.vocabulary)
    h, G = decoding.scores([toy_model], [batch], "cpu")
    mass = np.zeros(h.shape)
    for path in product(range(4), repeat=3):
        if all(toy_model.labels[k] in SETS[row[2]] for k, row in zip(path, rows, strict=True)):
            mass[range(3), path] += np.exp(crf.log_likelihood(h, G, batch.changes[1:], np.array(path)))
    expected = [toy_model.labels[k] for k in mass.argmax(axis=1)]

    assert minicrf.Tagger([toy_model], "toy").tag(conversation)[1].act == "ny"  # which the set forbids
    (everywhere,) = taught(toy_model, [conversation], SETS, everywhere=True)
    (settled,) = taught(toy_model, [conversation], SETS)
    assert [u.label for u in everywhere] == expected
    assert [u.label for u in settled] == [*expected[:2], None]


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("Oh, thank you so much.", "inform", {"ft"}),
        ("Sorry I'm late.", None, {"fa"}),
        ("Could you shut the door?", "directive", KINDS["request"]),
        ("Would you like some tea?", "directive", KINDS["request"] | KINDS["question"]),
        ("Sorry, what was that?", "question", KINDS["question"]),
        ("It works, thanks to you.", None, ANY),
    ],
)
def test_words_narrow_or_widen_a_set(text, label, expected):
    assert possible_acts(Utterance("A", text, label=label), read_scheme("dailydialog").act_sets) == expected


def test_a_sample_is_spread_over_the_corpus():
    corpus = [Conversation(str(n), [Utterance("A", "Hi.", label="fp")] * 10) for n in range(100)]
    assert [each.id for each in mixtures.sample(corpus, 40)] == ["24", "49", "74", "99"]


def test_a_new_word_gets_the_vector_that_the_linear_map_gives(toy_model):
    class Bert(Vocabulary):
        def encode(self, text):
            return [0, *super().encode(text), 0]

    rng = np.random.default_rng(0)
    words = ["<unk>", *map("".join, product("bcdfg", "aeiou", "bdlpt", "z"))]
    theirs = 100 * rng.standard_normal((len(words), 4))
    ours = (theirs @ rng.standard_normal((4, 6))).astype(np.float32)
    bert = replace(toy_model, vocabulary=Bert(words), embeddings=theirs)
    old = replace(toy_model, vocabulary=Vocabulary(words[:100]), embeddings=ours[:100])

    new = with_new_words(old, bert, [talk(*[("A", f"{words[-1]} gonna", None)] * 3)], size=110)
    assert new.vocabulary.words[:2] == ["<unk>", words[-1]]  # the talk's commonest word is tuned
    assert set(new.vocabulary.words) == {*words[:109], words[-1]}
    expected = ours[[words.index(word) for word in new.vocabulary.words]]
    np.testing.assert_allclose(new.embeddings, expected, atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("corpora", "is_open"), [(["swda", "persuasion"], False), (["persuasion", "ami"], True)]
)
def test_training_on_several_corpora(corpora, is_open, swda_zip, corpora_read_once):
    tagger = minicrf.train(corpora, limit=1, max_epochs=1)
    assert tagger.training["data"] == " + ".join(corpora)
    assert {"qy", "sd"} <= set(tagger.labels) <= set(ACTS)
    assert tagger.training["teacher"] == minicrf.load("open" if is_open else "bundled").training["data"]
    assert ("NC" not in " ".join(licences(tagger.models[0]))) == is_open
