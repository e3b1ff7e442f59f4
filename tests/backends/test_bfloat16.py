"""Training's products in bfloat16, against NumPy's and the reference layers."""

import numpy as np
import pytest
from autograd import grad
from autograd.misc import flatten
from numpy.testing import assert_allclose, assert_array_equal

import minicrf
from minicrf import Utterance, backends
from minicrf.backends.cpu import bfloat16
from minicrf.training import loop

needs_bfloat16 = pytest.mark.skipif(not bfloat16.IS_POSSIBLE, reason="this processor has no AVX-512 BF16")


def draw(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32) / shape[0] ** 0.5


def rounded(x):
    """To 8 significant bits, by arithmetic and not by masks."""
    fraction, exponent = np.frexp(x.astype(float))
    return np.ldexp(np.trunc(256 * fraction + 0.5 * np.sign(fraction)) / 256, exponent)


@needs_bfloat16
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 1, 1), (5, 7, 64), (7, 1, 3), (203, 301, 1000)])
def test_a_product_is_that_of_the_rounded_factors(rows, depth, columns, orders, thread_count):
    a, b = (x.copy(order) for x, order in zip((draw(rows, depth), draw(depth, columns)), orders, strict=True))
    bias, found = draw(columns), []
    for count in 1, 2:
        thread_count(count)
        found.append(bfloat16.matmul(a, b, bias))
    assert_allclose(found[0], rounded(a) @ rounded(b) + bias, atol=1e-6)
    assert_array_equal(*found)


@needs_bfloat16
def test_not_a_number_is_not_rounded_away():
    a = np.array([[np.nan, 1], [1, -np.nan], [1, np.inf]], np.float32)
    assert_array_equal(bfloat16.matmul(a, np.ones((2, 1), np.float32)).ravel(), [np.nan, np.nan, np.inf])


@needs_bfloat16
def test_the_gradient_of_both_lstms_is_near_the_reference():
    def lstm(inputs, seed):
        return draw(inputs, 84, seed=seed), draw(21, 84, seed=seed + 1), draw(84, seed=seed)

    def loss(weights, backend):
        x, words, forward, backward = weights
        u = backend.lstm(x, words, np.arange(30) % 9, np.array([4, 1, 9, 4, 12]), last=True)
        return (backend.bilstm(u, forward, backward, np.arange(5), np.array([3, 2])) ** 2).sum()

    weights = 3 * draw(9, 5), lstm(5, 0), lstm(21, 2), lstm(21, 4)
    found, expected = (grad(loss)(weights, backends.named(name)) for name in ("bfloat16", "reference"))
    assert flatten(found)[0].dtype == np.float32
    for ours, theirs in zip(
        *((each[0], *each[1], *each[2], *each[3]) for each in (found, expected)), strict=True
    ):
        assert 1e-5 < np.abs(ours - theirs).max() / np.abs(theirs).max() < 0.02


@pytest.mark.parametrize(("is_fast", "expected"), [(True, "bfloat16"), (False, "int16")])
def test_it_is_chosen_unasked_only_where_it_pays(is_fast, expected, monkeypatch):
    monkeypatch.setattr(bfloat16, "IS_FAST", is_fast)
    assert backends.for_training("auto") is backends.named(expected)


@needs_bfloat16
def test_only_the_steps_are_in_bfloat16(monkeypatch):
    used = {}
    for name in "steps", "validated":

        def spy(*arguments, name=name, original=getattr(loop, name)):  # noqa: B008
            used[name] = arguments[2].name
            return original(*arguments)

        monkeypatch.setattr(loop, name, spy)
    talk = [[Utterance("A", "Is it?", label="q"), Utterance("B", "It is.", label="a")] * 6] * 4
    minicrf.train(talk, recipe="paper", max_epochs=1, precision="bfloat16")
    assert used == {"steps": "bfloat16", "validated": "cpu"}
