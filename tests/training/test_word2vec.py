import autograd.numpy as anp
import numpy as np
from autograd import grad
from numpy.testing import assert_allclose, assert_array_equal

from minicrf.training import vectors, word2vec


def test_a_step_follows_the_gradient_of_the_loss():
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 9, 7)).astype(np.float32)
    # Only the second token takes a step. Word 3 is within its reach, but in the next sentence.
    targets = np.array([[0] * 6, [1, 4, 5, 1, 6, 7], [2] * 6, [3] * 6])
    sentence_of, reach, rate = np.array([0, 0, 0, 1]), np.array([1, 2, 1, 1]), np.array([0, 0.1, 0, 0])

    def loss(h, outputs):  # a random word that is the real one is passed over
        return anp.logaddexp(0, -outputs[1] @ h) + anp.sum(anp.logaddexp(0, outputs[4:8] @ h))

    d_h, d_outputs = grad(loss, (0, 1))(inputs[[0, 2]].mean(axis=0), outputs)
    expected_inputs, expected_outputs = inputs.copy(), outputs - 0.1 * d_outputs
    expected_inputs[[0, 2]] -= 0.1 * d_h
    word2vec.descend(inputs, outputs, targets, sentence_of, reach, rate)
    assert_allclose(inputs, expected_inputs, atol=1e-6)
    assert_allclose(outputs, expected_outputs, atol=1e-6)


def test_without_gensim_words_that_keep_the_same_company_get_like_vectors(monkeypatch, tmp_path):
    rng = np.random.default_rng(0)
    topics = [[f"{topic}{number}" for number in range(50)] for topic in "abcd"]
    sentences = [list(rng.choice(topics[number % 4], 6)) for number in range(600)]
    words = [word for topic in topics for word in topic][1:]  # a text may have other words too
    monkeypatch.setenv("MINICRF_CACHE", str(tmp_path))
    monkeypatch.setattr(vectors, "find_spec", lambda _: None)
    found = vectors.word_vectors(sentences, words, 10)
    assert (found.shape, found.dtype) == ((199, 10), np.float32)
    unit = found / np.linalg.norm(found, axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(199)).argmax(axis=1)
    assert [words[at][0] for at in nearest] == [word[0] for word in words]
    assert_array_equal(word2vec.train(sentences, words, 10, vectors.EPOCHS, lambda: None), found)
    assert "gensim" not in vectors.made_with() and not list(tmp_path.glob("word2vec-*"))
