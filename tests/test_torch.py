"""`minicrf.torch`, against pytorch-crf and against enumeration."""

import copy
import importlib
import io
import itertools
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from minicrf import crf
from minicrf.backends.cuda import find
from minicrf.crf.padded import UNKNOWN

ROOT = Path(__file__).parent.parent
RELEASE = "74686ec"
B, T, K = 4, 5, 3
HOLES = [[1, 1, 1, 1, 1], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0], [1, 0, 0, 1, 0]]


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="needs PyTorch: install the extra `torch`")
    torch.manual_seed(0)
    return torch


@pytest.fixture
def ours(torch):
    return importlib.import_module("minicrf.torch")


@pytest.fixture
def theirs(torch):
    return pytest.importorskip("torchcrf", reason="needs pytorch-crf to compare with")


@pytest.fixture
def layer(torch, ours):
    """A layer in float64 in which every score matters."""
    layer = ours.CRF(K, constraints=ours.bio_constraints(["O", "B-X", "I-X"])).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    return layer


@pytest.fixture
def batch(torch):
    """Every argument at once: holes, left padding, an empty row, rubbish under the mask and unknown tags."""
    mask = torch.tensor(HOLES)
    return {
        "emissions": torch.randn(B, T, K).double().masked_fill(mask[..., None] == 0, torch.nan),
        "tags": torch.tensor([[1, 2, -100, 0, 1], [-100, 99, 1, 2, 2], [-100] * 5, [-100, 7, -1, 2, 0]]),
        "mask": mask,
        "speakers": torch.tensor([[7, 7, 3, 3, 9], [0, 1, 1, 1, 2], [0] * 5, [4, 5, 5, 4, 5]]),
        "step_transitions": torch.randn(B, T - 1, K, K).double(),
    }


def without(batch, *names):
    return {name: tensor for name, tensor in batch.items() if name not in names}


def enumerate_row(layer, batch, b):
    """The steps that row b keeps, and the score of each path that is allowed and agrees with its tags."""
    steps, scores = batch["mask"][b].nonzero().flatten().tolist(), {}
    for path in itertools.product(range(K), repeat=len(steps)):
        tags = batch["tags"][b, steps].tolist() if "tags" in batch else path
        if any(tag not in (-100, y) for tag, y in zip(tags, path, strict=True)):
            continue
        if (0, 2) in itertools.pairwise((0, *path)):  # I after O, or at the start
            continue
        score = sum(batch["emissions"][b, t, y] for t, y in zip(steps, path, strict=True))
        if path:
            score += layer.start_transitions[path[0]] + layer.end_transitions[path[-1]]
        for (s, i), (t, j) in itertools.pairwise(zip(steps, path, strict=True)):
            score += layer.transitions[i, j] + batch["step_transitions"][b, t - 1, i, j]
            if batch["speakers"][b, s] != batch["speakers"][b, t]:
                score += layer.speaker_change[i, j]
        scores[path] = score.item() if path else 0.0
    return steps, scores


def test_without_pytorch_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "minicrf.torch", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[torch\]"'):
        importlib.import_module("minicrf.torch")


@pytest.mark.filterwarnings("ignore:where received a uint8")
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("mask_type", [None, "bool", "uint8"])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
def test_values_gradients_and_paths_are_pytorch_crfs(torch, ours, theirs, batch_first, mask_type, reduction):
    old, new = theirs.CRF(K, batch_first), ours.CRF(K, batch_first)
    for parameter in [*old.parameters(), *new.parameters()]:
        torch.nn.init.normal_(parameter)
    new.load_state_dict(old.state_dict())
    emissions, tags = torch.randn(B, T, K), torch.randint(K, (B, T))
    mask = torch.arange(T) < torch.tensor([5, 1, 3, 5])[:, None]
    if not batch_first:
        emissions, tags, mask = (x.transpose(0, 1).contiguous() for x in (emissions, tags, mask))
    mask = None if mask_type is None else mask.to(getattr(torch, mask_type))
    weights = torch.randn(B if reduction == "none" else ())

    def results(layer):
        value = layer(emissions.requires_grad_(), tags, mask, reduction)
        assert value.equal(layer(emissions=emissions, tags=tags, mask=mask, reduction=reduction))
        return value, torch.autograd.grad(value, [emissions, *list(layer.parameters())[:3]], weights)

    torch.testing.assert_close(results(new), results(old))
    assert (
        new.decode(emissions, mask)
        == new.decode(emissions=emissions, mask=mask)
        == old.decode(emissions, mask)
    )


def test_state_goes_both_ways_and_starts_the_same(torch, ours, theirs):
    old = torch.nn.Sequential(theirs.CRF(K))
    torch.manual_seed(0)
    plain = torch.nn.Sequential(ours.CRF(num_tags=K, speakers=False))
    torch.testing.assert_close(plain.state_dict(), old.state_dict())
    old.load_state_dict(plain.state_dict())

    new = torch.nn.Sequential(ours.CRF(K))
    torch.nn.init.ones_(new[0].speaker_change)
    new.load_state_dict({}, strict=False)
    assert new[0].speaker_change.all()
    new.load_state_dict(old.state_dict())
    assert not new[0].speaker_change.any()
    new[0](torch.randn(B, T, K), torch.zeros(B, T).long(), torch.tensor(HOLES)).backward()
    assert not new[0].speaker_change.grad.any()  # zeros, for DistributedDataParallel, and not None


@pytest.mark.parametrize("fixed", [False, True])
def test_queries_equal_enumeration(torch, layer, batch, fixed):
    batch = batch if fixed else without(batch, "tags")
    log_partitions, entropies = layer.log_partition(**batch), layer.entropy(**batch)
    marginals, pairs = layer.marginals(**batch), layer.edge_marginals(**batch)
    decoded, (paths, scores) = layer.decode(**batch), layer.best_paths(k=4, **batch)
    samples = layer.sample(n=4000, **batch)
    assert (samples[:, batch["mask"] == 0] == -100).all()
    for b in range(B):
        steps, table = enumerate_row(layer, batch, b)
        log_partition = np.logaddexp.reduce(list(table.values()))
        entropy, true_marginals, true_pairs = 0, np.zeros((T, K)), np.zeros((T - 1, K, K))
        for path, score in table.items():
            p = np.exp(score - log_partition)
            entropy -= p * np.log(p)
            true_marginals[steps, list(path)] += p
            for t, (i, j) in zip(steps[1:], itertools.pairwise(path), strict=True):
                true_pairs[t - 1, i, j] += p
        assert [log_partitions[b].item(), entropies[b].item()] == pytest.approx([log_partition, entropy])
        np.testing.assert_allclose(marginals[b], true_marginals, atol=1e-12)
        np.testing.assert_allclose(pairs[b], true_pairs, atol=1e-12)
        frequencies = (samples[:, b, :, None] == torch.arange(K)).double().mean(0)
        np.testing.assert_allclose(frequencies, true_marginals, atol=0.03)

        best = sorted(table, key=table.get, reverse=True)[:4]
        assert decoded[b] == list(best[0])
        assert paths[: len(best), b, steps].tolist() == [list(path) for path in best]
        assert scores[: len(best), b].tolist() == pytest.approx([table[path] for path in best])
        assert (paths[len(best) :, b] == -100).all() and scores[len(best) :, b].isneginf().all()


@pytest.mark.parametrize("unknown", [False, True])
def test_likelihood_equals_enumeration(layer, batch, unknown):
    if not unknown:
        batch["tags"][0, 2] = batch["tags"][3, 0] = 1
    expected = []
    for b in range(B):
        agreeing, every = (enumerate_row(layer, given, b)[1] for given in (batch, without(batch, "tags")))
        expected.append(np.logaddexp.reduce([*agreeing.values()]) - np.logaddexp.reduce([*every.values()]))
    assert layer(**batch, reduction="none").tolist() == pytest.approx(expected)
    assert layer(**batch, reduction="token_mean").item() == pytest.approx(sum(expected) / 10)


@pytest.mark.parametrize("method", ["forward", "log_partition", "entropy"])
@pytest.mark.parametrize("left_out", [(), ("step_transitions",), ("speakers",)])
def test_gradcheck(torch, layer, batch, method, left_out):
    batch = without(batch, *left_out) | ({"reduction": "none"} if method == "forward" else {"tags": None})
    scores = [batch[name].requires_grad_() for name in ("emissions", "step_transitions") if name in batch]
    # gradcheck nudges its inputs in place, so the layer sees each nudge.
    assert torch.autograd.gradcheck(
        lambda *_: getattr(layer, method)(**batch), [*scores, *layer.parameters()]
    )


def test_time_first_is_batch_first_transposed(torch, layer, batch):
    flipped, other = {name: tensor.transpose(0, 1) for name, tensor in batch.items()}, copy.deepcopy(layer)
    other.batch_first = False
    assert other(**flipped, reduction="none").equal(layer(**batch, reduction="none"))
    assert other.marginals(**flipped).equal(layer.marginals(**batch).transpose(0, 1))
    assert other.edge_marginals(**flipped).equal(layer.edge_marginals(**batch).transpose(0, 1))
    assert other.sample(n=2, seed=1, **flipped).equal(layer.sample(n=2, seed=1, **batch).transpose(1, 2))
    assert other.best_paths(k=2, **flipped)[0].equal(layer.best_paths(k=2, **batch)[0].transpose(1, 2))


@pytest.mark.parametrize("shape", [(0, 4), (2, 0), (2, 1), (2, 4)])
def test_batches_with_nothing_in_them(torch, layer, shape):
    emissions, nothing = torch.randn(*shape, K, requires_grad=True), torch.zeros(shape).long()
    steps = torch.randn(shape[0], max(shape[1] - 1, 0), K, K, requires_grad=True)
    for given in {}, {"step_transitions": steps, "speakers": nothing}:
        loss = layer(emissions, nothing, nothing, "token_mean", **given)
        loss.backward()
        assert loss == 0 and not emissions.grad.any() and not layer.transitions.grad.any()
        assert layer.decode(emissions, nothing, **given) == [[] for _ in range(shape[0])]
        assert layer.edge_marginals(emissions, nothing, **given).shape == steps.shape
        assert layer.best_paths(emissions, 2, nothing, **given)[0].shape == (1, *shape)


def test_samples_follow_torchs_seed(torch, layer, batch):
    first, second = layer.sample(n=9, **batch), layer.sample(n=9, **batch)
    assert not first.equal(second)
    torch.manual_seed(1)
    first = layer.sample(n=9, **batch)
    torch.manual_seed(1)
    assert first.equal(layer.sample(n=9, **batch))
    assert first.equal(layer.sample(n=9, seed=torch.Generator().manual_seed(1), **batch))


@pytest.mark.parametrize("tags", [[0, 2, 1], [0, 2, UNKNOWN]])
def test_tags_that_break_a_constraint_get_a_warning(torch, layer, tags):
    emissions = torch.randn(2, 3, K, requires_grad=True)
    with pytest.warns(UserWarning, match="sequence 1 break a constraint"):
        each = layer(emissions, torch.tensor([[0, 1, 2], tags]), reduction="none")
    each.sum().backward()
    assert each.isfinite().tolist() == [True, False]
    assert emissions.grad.isfinite().all() and layer.transitions.grad.isfinite().all()


def test_autocast_computes_in_float32(torch, layer, batch):
    layer, linear = layer.float(), torch.nn.Linear(6, K)
    with torch.autocast("cpu", torch.bfloat16):
        emissions = linear(torch.randn(B, T, 6))
        value = layer(emissions, batch["tags"], batch["mask"].bfloat16())
    value.backward()
    assert (emissions.dtype, value.dtype) == (torch.bfloat16, torch.float32)
    assert value == layer(emissions.float(), batch["tags"], batch["mask"])
    assert linear.weight.grad.any() and linear.weight.grad.isfinite().all()
    assert layer.half()(emissions.half(), batch["tags"], batch["mask"]).item() == pytest.approx(
        value.item(), 0.01
    )


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:tags holds -100")
def test_compiles_into_one_graph(torch, layer, batch):
    """`aot_eager` traces both passes as the default back end does, and spares the C++ compiler."""

    def loss(batch):
        return layer.entropy(**without(batch, "tags")).sum() - layer(**batch, reduction="token_mean")

    def results(function, batch):
        value = function(batch)
        return value, torch.autograd.grad(value, [batch["emissions"], *layer.parameters()])

    batch["emissions"].requires_grad_()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    shorter = {name: tensor[:2, :-1] for name, tensor in without(batch, "step_transitions").items()}
    for given in batch, shorter:
        torch.testing.assert_close(results(compiled, given), results(loss, given))
    assert torch.compile(lambda: layer.decode(**batch), backend="eager")() == layer.decode(**batch)


def test_copies_and_saved_layers_are_the_same(torch, layer, batch):
    value, file = layer(**batch), io.BytesIO()
    torch.save(layer, file)
    file.seek(0)
    for other in copy.deepcopy(layer), torch.load(file, weights_only=False):
        assert other(**batch) == value and other.decode(**batch) == layer.decode(**batch)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["lazy", "cuda", "mps"])
def test_results_and_gradients_return_to_the_tensors_device(torch, layer, batch, device):
    """PyTorch's "lazy" device needs no hardware, but like a GPU it shares no memory with NumPy."""
    if device == "lazy":
        pytest.importorskip("torch._lazy.ts_backend").init()
    elif not getattr(torch, device).is_available():
        pytest.skip(f"needs a {device} device")
    batch = {name: x.float() if x.is_floating_point() else x for name, x in batch.items()}
    other, moved = copy.deepcopy(layer.float()).to(device), {name: x.to(device) for name, x in batch.items()}

    def results(layer, batch):
        emissions = batch["emissions"].requires_grad_()
        value = layer(**batch, reduction="token_mean")
        gradients = torch.autograd.grad(value, [emissions, *layer.parameters()])
        return [value, *gradients, layer.marginals(**batch), *layer.best_paths(k=2, **batch)]

    found = results(other, moved)
    assert {result.device.type for result in found} == {device}
    torch.testing.assert_close([result.cpu() for result in found], results(layer, batch))


@pytest.fixture
def gpu(torch, ours, monkeypatch):
    """A function that puts tensors on the GPU. On the simulator, the CPU's tensors stand in for them."""
    if find.simulated():
        return lambda x: (monkeypatch.setattr(ours, "_is_on_our_gpu", lambda tensor: True), x)[1]
    if not torch.cuda.is_available():
        pytest.skip("needs a build of PyTorch for CUDA")
    return lambda x: x.cuda()


@pytest.mark.cuda
@pytest.mark.filterwarnings("ignore:tags holds -100", "ignore:emissions must be finite")
@pytest.mark.parametrize("case", ["known", "unknown", "time first", "overflow", "all masked", "step scores"])
def test_the_gpus_kernels_give_the_cpus_results(torch, layer, batch, gpu, case):
    batch = batch if case == "step scores" else without(batch, "step_transitions")
    if case != "unknown":
        batch["tags"][0, 2] = 0
    if case == "time first":
        layer.batch_first, batch = False, {name: x.transpose(0, 1).contiguous() for name, x in batch.items()}
    if case == "overflow":
        layer, batch["emissions"] = layer.float(), batch["emissions"].float()
        batch["emissions"][1, 3, 0] = torch.inf
    if case == "all masked":
        batch["mask"].zero_()

    def results(batch):
        free, inputs = without(batch, "tags"), [batch["emissions"].requires_grad_(), *layer.parameters()]
        values = [layer(**batch, reduction="none"), layer.log_partition(**batch), layer.entropy(**free)]
        weights = torch.arange(B).to(values[0]) - 1.5
        found = [*values, *(d for value in values for d in torch.autograd.grad(value, inputs, weights))]
        if case != "overflow":
            found += layer.decode(**free, pad=-1), layer.marginals(**batch), layer.edge_marginals(**free)
            found += *layer.best_paths(k=2, **free), layer.sample(n=2, seed=0, **free)
        return [result.cpu() for result in found]

    expected, before = results(batch), batch["emissions"].clone()
    found = results({name: gpu(x.detach()) for name, x in batch.items()})
    if case == "overflow":  # a NaN in a gradient makes GradScaler skip the step, wherever it is
        assert [x.isnan().any() for x in found] == [x.isnan().any() for x in expected]
        found, expected = ([x[0] for x in both[:4]] for both in (found, expected))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(batch["emissions"], before, equal_nan=True)


@pytest.mark.cuda(quick=True)
@pytest.mark.skipif(not find.simulated(), reason="only the simulator records copies")
def test_emissions_and_their_gradient_never_leave_the_gpu(torch, ours, gpu, monkeypatch):
    from minicrf.backends.cuda import simulator

    monkeypatch.setattr(simulator, "copies", copies := [])
    layer, emissions = ours.CRF(2), gpu(torch.randn(1, 9, 2, requires_grad=True))
    layer(emissions, torch.zeros(1, 9).long()).backward()
    assert layer.decode(emissions) and emissions.grad.all()
    assert max(array.size for _, array in copies if array.dtype.kind == "f") == layer.transitions.numel()


def test_second_derivatives_are_refused(torch, layer, batch):
    with pytest.raises(RuntimeError, match="no second derivatives"):
        torch.autograd.grad(layer(**batch), layer.transitions, create_graph=True)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("emissions", lambda x: x[0], r"emissions must have shape \(B, T, 3\), not \(5, 3\)"),
        ("emissions", lambda x: x[..., :2], r"not \(4, 5, 2\)"),
        ("emissions", lambda x: x.flip(0), "emissions must be finite or -inf, but holds nan"),
        ("emissions", lambda x: x.nan_to_num() - np.inf, "every path in sequence 0 is banned"),
        ("tags", lambda x: x.T, r"tags must have shape \(4, 5\), not \(5, 4\).*batch_first=True"),
        ("tags", lambda x: x.abs(), r"tags holds 100 at step 2 of sequence 0, but must be in 0\.\.2"),
        ("tags", lambda x: x.clamp(min=-1), "tags holds -1"),
        ("tags", lambda x: x.float(), "tags must be integers, not torch.float32"),
        ("mask", lambda x: x[:, :1], r"mask must have shape \(4, 5\), not \(4, 1\)"),
        ("mask", lambda x: x.float().log(), "mask must hold 1 for a step and 0 for padding, not -inf"),
        ("speakers", lambda x: x[:, 1:], r"speakers must have shape \(4, 5\), not \(4, 4\)"),
        ("speakers", lambda x: x.tolist(), "speakers must be a tensor, not list"),
        ("step_transitions", lambda x: x[0], r"must have shape \(4, 4, 3, 3\), not \(4, 3, 3\)"),
        ("step_transitions", lambda x: x * np.nan, "step_transitions must be finite or -inf"),
        ("step_transitions", lambda x: x > 0, "must be floating point, with -inf for a ban, not torch.bool"),
        ("reduction", lambda _: "max", "reduction must be one of none, sum, mean, token_mean, not 'max'"),
    ],
)
def test_bad_arguments_are_named(layer, batch, name, spoil, message):
    with pytest.raises((ValueError, TypeError), match=message):
        layer(**batch | {name: spoil(batch.get(name))})


def test_bad_layers_are_named(torch, ours, batch):
    with pytest.raises(ValueError, match="num_tags must be at least 1, not 0"):
        ours.CRF(0)
    with pytest.raises(ValueError, match=r"Booleans of shape \(2, 2\), not torch.int64"):
        ours.CRF(2, constraints=[(0, 1), (1, 0)])
    with pytest.raises(ValueError, match=r"pass bio_constraints\(names\)"):
        ours.CRF(2, constraints=["O", "B-X"])
    with pytest.raises(ValueError, match="made with `speakers=False`"):
        ours.CRF(K, speakers=False)(**batch)


@pytest.mark.parametrize("name", ["transitions", "start_transitions", "end_transitions", "speaker_change"])
def test_a_parameter_that_is_not_a_number_is_named(layer, batch, name):
    getattr(layer, name).data[0] = np.nan
    with pytest.raises(ValueError, match=f"the layer's {name} must be finite.*reset_parameters"):
        layer(**batch)


def test_a_tensor_given_to_a_numpy_function_points_here(torch):
    emissions, transitions = torch.zeros(2, K, requires_grad=True), torch.zeros(1, K, K)
    for scores in (emissions, transitions), (np.zeros((2, K)), list(transitions)):
        with pytest.raises(TypeError, match=r"minicrf\.torch\.CRF"):
            crf.viterbi(*scores, [0])


@pytest.mark.slow
@pytest.mark.parametrize("with_init_weights", [False, True])
def test_from_pretrained_keeps_what_a_checkpoint_has_and_sets_the_rest(
    torch, ours, theirs, tmp_path, poisoned_memory, with_init_weights
):
    transformers = pytest.importorskip("transformers", reason="needs transformers")

    class Tagger(transformers.BertPreTrainedModel):
        def __init__(self, config, make):
            super().__init__(config)
            self.other, self.crf = torch.nn.Linear(1, 1), make(K)
            self.post_init()

        def _init_weights(self, module):
            super()._init_weights(module)
            if with_init_weights and isinstance(module, ours.CRF):
                module.reset_parameters()

    old = Tagger(transformers.BertConfig(), theirs.CRF)
    old.save_pretrained(tmp_path / "theirs")
    new = Tagger.from_pretrained(tmp_path / "theirs", ours.CRF)
    assert torch.equal(new.crf.transitions, old.crf.transitions)
    assert torch.equal(new.crf.speaker_change, torch.zeros(K, K))

    Tagger(transformers.BertConfig(), torch.nn.Identity).save_pretrained(tmp_path / "none")
    for parameter in Tagger.from_pretrained(tmp_path / "none", ours.CRF).crf.parameters():
        assert type(parameter) is torch.nn.Parameter and parameter.abs().max() <= 0.1


@pytest.fixture
def poisoned_memory(torch):
    """In its deterministic mode, PyTorch fills uninitialised memory with NaN."""
    torch._C._set_deterministic_algorithms(True)  # the public function imports the compiler
    assert torch.empty(2).isnan().all()
    yield
    torch._C._set_deterministic_algorithms(False)


def test_a_layer_made_on_the_meta_device_never_holds_raw_memory(torch, ours, poisoned_memory):
    with torch.device("meta"):
        empty, loaded = ours.CRF(K), ours.CRF(K)
    for placeholder in empty.state_dict()["transitions"], torch.nn.Parameter(empty.transitions):
        assert not torch.empty_like(placeholder, device="cpu").any()  # as version 4 of transformers does
    assert not any(parameter.any() for parameter in empty.to_empty(device="cpu").parameters())

    state = {name: torch.randn(value.shape) for name, value in empty.state_dict().items()}
    for name in sorted(state):  # one at a time, as some loaders do
        loaded.load_state_dict({name: state[name]}, strict=False, assign=True)
    torch.testing.assert_close(dict(loaded.state_dict()), state)


def padding_mask(torch, lengths):
    return torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]


@pytest.mark.parametrize(
    ("lengths", "has_their_weights"),
    [([3, 7, 5], False), ([2, 3, 1, 3, 2], False), ([7, 7], True), ([7, 4], True), ([4, 7], True)],
)
def test_time_first_tensors_are_refused_until_batch_first_is_given(
    torch, ours, theirs, lengths, has_their_weights
):
    mask = padding_mask(torch, lengths).T
    emissions, tags = torch.randn(*mask.shape, K), torch.randint(K, mask.shape)
    mask, old = None if mask.all() else mask, theirs.CRF(K)
    unsure, told, told_otherwise = ours.CRF(K), ours.CRF(K, False), ours.CRF(K, True)
    for layer in (unsure, told, told_otherwise)[0 if has_their_weights else 1 :]:
        layer.load_state_dict(old.state_dict())
    for call in lambda: unsure(emissions, tags, mask), lambda: unsure.decode(emissions, mask):
        with pytest.raises(ValueError, match=r"batch_first was not given.*`batch_first=False`"):
            call()
    torch.testing.assert_close(told(emissions, tags, mask), old(emissions, tags, mask))
    assert len(told_otherwise.decode(emissions, mask)) == max(lengths)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lengths", [[3, 7, 5], [7, 5, 3], [3, 3, 2, 2, 1], [2, 2, 2]])
@pytest.mark.parametrize("left_padded", [False, True])
def test_batch_first_tensors_need_no_batch_first(torch, ours, lengths, left_padded):
    mask = padding_mask(torch, lengths).flip([1] if left_padded else [])
    layer = ours.CRF(K)
    layer.load_state_dict(ours.CRF(K).state_dict())
    assert list(map(len, layer.decode(torch.randn(*mask.shape, K), mask))) == lengths


@pytest.mark.filterwarnings("error")
def test_their_weights_get_a_warning_until_a_mask_shows_the_layout(torch, ours, theirs):
    layer = ours.CRF(K)
    layer.load_state_dict(theirs.CRF(K).state_dict())
    with pytest.warns(UserWarning, match="The weights are pytorch-crf's"):
        layer.decode(torch.randn(2, 5, K))
    layer.decode(torch.randn(2, 5, K), padding_mask(torch, [3, 5]))
    assert len(layer.decode(torch.randn(9, 2, K))) == 9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "labels",
    [
        [[-100, 1, -100, 2, -100], [-100, 0, -100, -100, -100]],  # [CLS] ... [SEP]
        [[-100, 1, -100, 2, 0], [-100, 0, 1, -100, -100]] * 2,  # only a token for the start
    ],
)
@pytest.mark.parametrize("with_mask", [False, True])
def test_hugging_faces_labels_with_its_attention_mask_are_refused(torch, ours, layer, labels, with_mask):
    labels = torch.tensor(labels)
    emissions = torch.randn(*labels.shape, K).double()
    attention_mask = padding_mask(torch, [5, 3] * (len(labels) // 2)).long() if with_mask else None
    with pytest.raises(ValueError, match=r"pass `mask=tags != -100`.*minicrf\.torch\.UNKNOWN"):
        layer(emissions, labels, attention_mask)

    words = labels[0] != -100
    remedied = layer(emissions, labels, labels != -100, "none")[0]
    assert remedied == layer(emissions[:1, words], labels[:1, words])
    unknown = labels.masked_fill(labels == -100, ours.UNKNOWN)
    agreeing, every = (layer.log_partition(emissions, attention_mask, tags=t) for t in (labels, None))
    torch.testing.assert_close(layer(emissions, unknown, attention_mask, "none"), agreeing - every)


def test_minus_100_among_known_tags_is_unknown_with_a_warning(torch, ours, layer):
    emissions = torch.randn(1, 3, K)
    with pytest.warns(UserWarning, match="at steps that the mask keeps"):
        found = layer(emissions, torch.tensor([[0, -100, 1]]))
    assert found == layer(emissions, torch.tensor([[0, ours.UNKNOWN, 1]]))


@pytest.mark.parametrize("dtype", ["float16", "float32"])  # `Trainer` casts a model's outputs to float32
@pytest.mark.parametrize("sign", [1, float("nan"), -1])
def test_after_an_overflow_the_grad_scaler_skips_the_step(torch, ours, dtype, sign):
    if (dtype, sign) == ("float32", -1):
        sign = torch.tensor([1, -1, -1])  # here, all -inf would be a step with every label banned
    layer, tags = ours.CRF(K), torch.zeros(2, 4).long()
    optimiser, scaler = torch.optim.SGD(layer.parameters(), 0.1), torch.amp.GradScaler("cpu")
    before, scale = layer.transitions.clone(), scaler.get_scale()
    scores = torch.randn(2, 4, K)
    scores[1, 2] = 1e5 * sign
    emissions = scores.half().to(getattr(torch, dtype)).requires_grad_()

    with pytest.warns(UserWarning, match="emissions must be finite.*result is NaN"):
        each = layer(emissions, tags, reduction="none")
    assert each[0] == layer(emissions[:1], tags[:1]) and each[1].isnan()
    scaler.scale(-each.sum()).backward()
    scaler.step(optimiser)
    scaler.update()
    assert emissions.grad[1].isnan().any() and layer.transitions.equal(before) and scaler.get_scale() < scale
    with pytest.raises(ValueError, match="emissions must be finite"):
        layer.decode(emissions)


def test_decode_pads_its_paths_on_request(torch, layer, batch):
    paths, padded = layer.decode(**batch), layer.decode(**batch, pad=-7)
    assert padded.dtype == torch.int64 and padded.eq(-7).equal(batch["mask"] == 0)
    assert [row[row != -7].tolist() for row in padded] == paths
    layer.batch_first = False
    assert layer.decode(**{name: x.transpose(0, 1) for name, x in batch.items()}, pad=-7).equal(padded.T)


@pytest.mark.slow
def test_the_hugging_face_example_learns_its_sentences(torch, monkeypatch, capsys):
    """This downloads sentence-transformers/all-MiniLM-L6-v2."""
    pytest.importorskip("accelerate", reason="the example needs transformers and accelerate")
    monkeypatch.setattr(sys, "argv", ["hugging_face.py"])
    history = runpy.run_path(str(ROOT / "examples/hugging_face.py"))["trainer"].state.log_history
    losses = [step["loss"] for step in history if "loss" in step]
    *_, seen, unseen = capsys.readouterr().out.splitlines()
    assert losses[-1] < losses[0] / 2
    assert seen == "Ada/B-PER Lovelace/E-PER lived/O in/O London/S-LOC"
    assert len(unseen.split()) == 6


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", ["crf.md", f"{RELEASE}:docs/crf.md", f"{RELEASE}:docs/python.md"])
def test_the_manuals_pytorch_runs(theirs, page):
    """Its blocks are marked `py`, since those marked `python` must run on a plain install."""
    if page.startswith(RELEASE):
        shown = subprocess.run(["git", "show", page], cwd=ROOT, capture_output=True, encoding="utf-8")
        text = shown.stdout or pytest.skip(f"needs the commit {RELEASE}")
    else:
        text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```py\n(.*?)^```", text, re.S | re.M)
    assert blocks
    exec("\n".join(blocks), {})
