"""The kernels in fewer bits, against plain arithmetic, and for other processors than this one."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from autograd import grad
from autograd.misc import flatten
from llvmlite import binding as llvm
from numpy.testing import assert_allclose, assert_array_equal

import minicrf
from minicrf import MinicrfError, backends
from minicrf.backends.cpu import integer_tile, integers, rows, tile
from minicrf.backends.cpu.activations import exp
from minicrf.backends.cpu.jit import kernel
from minicrf.backends.cpu.target import has, uses_sdot
from minicrf.lstm import cpu, int8
from minicrf.storage.models import BUNDLED
from minicrf.transformer import Block, Weights

ROOT = Path(__file__).parents[2]
needs_int8 = pytest.mark.skipif(not integer_tile.IS_FAST, reason="this processor has neither AVX2 nor sdot")


def draw(*shape, seed=0):
    return (np.random.default_rng([seed, *shape]).standard_normal(shape) / np.sqrt(shape[0])).astype(
        np.float32
    )


def check_exact_products():
    """Numbers that lie on the grids are not rounded, so the sums must be NumPy's. They reach both ends."""
    rng = np.random.default_rng(0)
    for count, depth, columns in (1, 257, 70), (4, 130, 128), (59, 300, 65):
        x, W = rng.integers(256, size=(count, depth)), rng.integers(-127, 128, (depth, columns))
        x[:, 0], x[:, 1:9], W[:9], W[:9, ::2] = 0, 255, 127, -127
        b = np.arange(columns, dtype=np.float32)
        assert_array_equal(
            integers.linear((x - 100).astype(np.float32), W.astype(np.float32), b), (x - 100) @ W + b
        )


def check_fine_products():
    """W is stored in 8 bits, as in a built-in model, so all the error is from rounding x."""
    x, b = draw(30, 200), draw(90)
    W = np.random.default_rng(0).integers(-127, 128, (200, 90)).astype(np.float32)
    W[0] = 127
    coarse, fine = (
        np.std(product(x, W, b) - (x @ W + b)) for product in (integers.linear, integers.fine_linear)
    )
    assert fine < coarse / 3


@needs_int8
def test_integer_products_are_exact():
    check_exact_products()


@needs_int8
def test_a_fine_product_is_nearer():
    check_fine_products()


@needs_int8
def test_a_row_owes_nothing_to_the_others():
    x, W, b = draw(100, 200), draw(200, 90), draw(90)
    x[3], x[4], x[5] = 0, 7, x[5] * 1e6
    together = integers.linear(x, W, b)
    assert_array_equal(together, np.vstack([integers.linear(row[None], W, b) for row in x]))
    assert np.all(np.abs(together - (x @ W + b)) <= 0.04 * np.abs(x).max(axis=1, keepdims=True) + 1e-6)


@needs_int8
def test_a_rounded_matrix_is_forgotten_with_its_original():
    before, W = len(integers._packed), draw(200, 90)
    assert integers.pack(W) is integers.pack(W)
    del W
    assert len(integers._packed) <= before


@needs_int8
def test_the_layers_stay_near_the_reference(monkeypatch):
    monkeypatch.setattr("minicrf.lstm.cpu._CHUNK_STEPS", 7)  # so that one sequence goes in stretches
    D = 128
    lstms = [(draw(D, 4 * D, seed=n), draw(D, 4 * D, seed=n + 2), draw(4 * D, seed=n)) for n in range(2)]
    dense, norm = lambda a, b, n=0: (draw(a, b, seed=n), draw(b)), (np.ones(D, np.float32), draw(D))
    bert = Weights(
        draw(20, D), norm, [Block(dense(D, 3 * D), dense(D, D), norm, dense(D, D, 1), dense(D, D, 2), norm)]
    )
    x, steps, lengths = draw(21, D) * 4, np.arange(21) % 9, np.array([1, 17, 3])
    found, expected = (
        [
            backend.lstm(x, lstms[0], steps, lengths, True),
            backend.bilstm(x, *lstms, steps, lengths),
            backend.transformer(x, bert, lengths, 4),
        ]
        for backend in map(backends.named, ("int8", "reference"))
    )
    for ours, theirs in zip(found, expected, strict=True):
        assert 1e-5 < np.abs(ours - theirs).max() / np.abs(theirs).max() < 0.03


@needs_int8
def test_repeated_inputs_change_nothing():
    x, lstms = draw(4, 128), [(draw(128, 256, seed=n), draw(64, 256, seed=n), draw(256)) for n in range(2)]
    x = np.vstack([x, x[::-1], x[:, ::-1], x[:1, ::-1]])  # a row's reverse has the same checksum
    steps = np.arange(len(x))[::-1], np.array([8, 5])
    assert len(int8._distinct(x)[0]) == 9
    assert_array_equal(int8.bilstm(x, *lstms, *steps), cpu.bilstm(x, *lstms, *steps, int8._PRODUCTS))


def test_sixteen_bits_keep_the_gradient():
    weights = draw(9, 5), *((draw(5, 80, seed=n), draw(20, 80, seed=n), draw(80, seed=n)) for n in range(2))
    found, expected = (
        flatten(
            grad(lambda w, backend=backend: (backend.bilstm(*w, np.arange(9), np.array([6, 3])) ** 2).sum())(
                weights
            )
        )[0]
        for backend in map(backends.named, ("int16", "reference"))
    )
    assert found.dtype == np.float32
    assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_spare_cores_give_the_same_gradient(thread_count):
    weights = draw(9, 5), *((draw(5, 80, seed=n), draw(20, 80, seed=n), draw(80, seed=n)) for n in range(2))
    gradients = []
    for count in 1, 6:
        thread_count(count)
        backend = backends.named("cpu")
        gradients.append(
            flatten(
                grad(lambda w, backend=backend: backend.bilstm(*w, np.arange(9), np.array([9])).sum())(
                    weights
                )
            )[0]
        )
    assert_allclose(*gradients, atol=1e-6)


@kernel
def reductions(x):
    return rows.total(x), rows.total_of_squares(x), *rows.extremes(x), exp(x[0])


def test_reductions_and_exp():
    for size in 1, 15, 16, 17, 100:
        x = draw(size) * np.float32(30 * np.sqrt(size)).clip(max=30) - 1
        assert_allclose(reductions(x), [x.sum(), (x**2).sum(), x.min(), x.max(), np.exp(x[0])], rtol=1e-5)


@needs_int8
def test_only_built_in_models_use_integers_unasked():
    def name(*paths, **options):
        return minicrf.load(*paths, **options)._backend.name

    assert [name(), name(precision="float32"), name(BUNDLED), name("bundled", BUNDLED)] == [
        "int8",
        "cpu",
        "cpu",
        "cpu",
    ]
    assert name(BUNDLED, precision="int8") == "int8"
    for options in {"precision": "int4"}, {"precision": "int8", "device": "cuda"}:
        with pytest.raises(MinicrfError, match="precision"):
            minicrf.load(**options)


@needs_int8
def test_results_depend_on_neither_threads_nor_company(thread_count):
    tagger, talk = minicrf.load(), minicrf.read(ROOT / "examples/study/interviews.csv")
    thread_count(1)
    alone = [tagger.tag(conversation) for conversation in talk]
    thread_count(3)
    assert list(tagger.tag_many(talk[::-1]))[::-1] == alone


@needs_int8
def test_the_bundled_model_agrees_with_its_float32(swda_corpus):
    acts = [
        [each.act for tagged in minicrf.load(precision=bits).tag_many(swda_corpus["test"]) for each in tagged]
        for bits in ("int8", "float32")
    ]
    assert np.mean(np.equal(*np.array(acts, object))) >= 0.995


@pytest.mark.parametrize(
    ("triple", "name", "expected"),
    [
        ("arm64-apple-darwin", "apple-m1", True),
        ("aarch64-linux-gnu", "neoverse-n1", True),
        ("aarch64-linux-gnu", "cortex-a72", False),  # a Raspberry Pi 4
        ("aarch64-linux-gnu", "generic", False),
    ],
)
def test_which_arm_processors_have_sdot(triple, name, expected):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        llvm.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip("this build of LLVM cannot compile for ARM")
    assert uses_sdot(triple, name, "") == expected


@pytest.mark.skipif(not integer_tile.HAS_SDOT, reason="needs an ARM processor with sdot, or an emulated one")
def test_on_arm_a_tiles_loop_keeps_its_totals_in_registers():
    """Six rows of four registers take 24 multiplications a step, and no other vector arithmetic."""
    integer, real = integers._six_rows, tile.tile(6)
    x, W = draw(6, 16), integers.pack(draw(16, 16))
    for instruction, function, arguments in [
        ("sdot", lambda x, a, W: integer(x, a, x, W[0], W[1], 0, 0), (x, x.astype(np.int8), W)),
        ("fmla", lambda x, a, panels: real(x, a, panels, 0, 0), (x, x, draw(1, 16, 16))),
    ]:
        compiled = numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)
        compiled.compile(tuple(map(numba.typeof, arguments)))
        (code,) = compiled.inspect_asm().values()
        loop = re.search(r"^\.?(LBB\w+):\n((?:\t.*\n)+?)\tb\.\w+\t\.?\1$", code, re.MULTILINE)[2]
        assert loop.count(instruction) == 24
        assert not re.search(r"ld1r|dup|\[sp", loop)  # no copies of an input, and nothing on the stack


AVX2 = "+sse4.2,+avx,+avx2,+fma"
ON_A_TARGET = """
import runpy, sys, numba, numpy as np
from minicrf import backends
from minicrf.backends.cpu import integers, matmul, tile
assert tile.PANEL_BYTES == int(sys.argv[1])
a, b = np.random.default_rng(0).standard_normal((2, 70, 70), np.float32)
assert np.allclose(matmul.row_by_row(a, b), a @ b, atol=1e-4)
assert backends.for_training("bfloat16") is backends.named("cpu")
assert backends.for_training("auto") is backends.named("int16")
if not sys.argv[2]:
    assert backends.for_tagging("int8", True) is backends.named("cpu")
else:
    checks = runpy.run_path(sys.argv[3])
    checks["check_exact_products"]()
    checks["check_fine_products"]()
    (code,) = integers._multiply.inspect_asm().values()
    assert sys.argv[2] in code and ("zmm" in code) == (sys.argv[1] == "256")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "features", "panel_bytes", "instruction"),
    [
        ("generic", None, 64, ""),
        ("haswell", "", 64, ""),  # a name with no features promises none
        ("haswell", AVX2, 64, "vpmaddwd"),
        ("skylake-avx512", f"{AVX2},+avx512f,+avx512bw,+avx512vl", 256, "vpmaddwd"),
        ("cascadelake", f"{AVX2},+avx512f,+avx512bw,+avx512vl,+avx512vnni", 256, "vpdpbusd"),
    ],
)
def test_tiles_follow_the_processor_that_numba_compiles_for(
    name, features, panel_bytes, instruction, tmp_path
):
    if not all(has(feature[1:]) for feature in (features or AVX2).split(",")):
        pytest.skip(f"this processor cannot run code for {name}")
    environment = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CACHE_DIR": str(tmp_path)}
    environment |= {} if features is None else {"NUMBA_CPU_FEATURES": features}
    subprocess.run(
        [sys.executable, "-c", ON_A_TARGET, str(panel_bytes), instruction, __file__],
        env=environment,
        check=True,
    )
