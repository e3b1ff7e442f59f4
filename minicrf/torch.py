"""The CRF as a PyTorch module, on minicrf's kernels. No other part of minicrf imports PyTorch.

layer = CRF(5)                                  # batch first, unlike pytorch-crf
loss = -layer(emissions, tags, mask=mask)       # emissions (B, T, 5); tags and mask (B, T)
paths = layer.decode(emissions, mask=mask)
"""

import warnings
from functools import cache
from itertools import pairwise
from typing import Any

try:
    import torch
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    message = (
        'minicrf.torch needs PyTorch 2.4 or later. In the minicrf checkout, run: pip install ".[torch]". '
        "PyPI has no such version for Intel Macs."
    )
    raise ModuleNotFoundError(message, name="torch") from None

from minicrf import backends, crf
from minicrf.crf.constraints import Constraints, bio_constraints, bioes_constraints
from minicrf.crf.padded import IGNORE, UNKNOWN, Padded
from minicrf.util.arrays import Array, bounds_of

__all__ = ["CRF", "UNKNOWN", "Constraints", "bio_constraints", "bioes_constraints"]

REDUCTIONS = ("none", "sum", "mean", "token_mean")


class CRF(nn.Module):
    """A linear-chain CRF over `num_tags` labels, which may know where the speaker changes.

    It replaces pytorch-crf's layer, with one difference: **it is batch first by default.** With
    `batch_first=False`, T comes before B in every argument and result. If `batch_first` is not given and the
    inputs look time-first, the layer raises an error that asks for it.

    `constraints` is a `Constraints`, as from `bio_constraints`, or just its matrix of allowed moves.
    With `speakers=False`, the layer has no `speaker_change`, so its parameters are exactly pytorch-crf's.

    Every method takes

        emissions         (B, T, K)         the score of each label at each step
        mask              (B, T)            1 for a step, 0 for one to skip, wherever it is
        speakers          (B, T)            integers; the speaker changes where they differ
        step_transitions  (B, T - 1, K, K)  added to the layer's own; [:, t] scores the move into step t + 1
        tags              (B, T)            labels, or UNKNOWN; a query holds the known ones fixed
    """

    speaker_change: nn.Parameter | None
    _layout_is_assumed = False  # `batch_first` was not given, and no mask has yet confirmed it
    _has_pytorch_crf_weights = False

    def __init__(
        self,
        num_tags: int,
        batch_first: bool | None = None,
        *,
        constraints: Any = None,
        speakers: bool = True,
    ) -> None:
        if num_tags < 1:
            raise ValueError(f"num_tags must be at least 1, not {num_tags}")
        super().__init__()
        self.num_tags, self._layout_is_assumed = num_tags, batch_first is None
        self.batch_first = True if batch_first is None else batch_first
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))  # [previous, next]
        # Eq. 6's two matrices are `transitions`, and `transitions + speaker_change`.
        self.speaker_change = nn.Parameter(torch.empty(num_tags, num_tags)) if speakers else None
        # Not buffers: they are needed on the CPU alone, and are no part of the state dict.
        self.constraints = _check_constraints(constraints, num_tags)
        self.reset_parameters()
        for name, parameter in list(self.named_parameters()):
            if parameter.is_meta:
                setattr(self, name, _NotYetLoaded(parameter))

    def reset_parameters(self) -> None:
        """Draw small scores, as pytorch-crf does from the same seed. A change of speaker starts at 0."""
        for scores in self.start_transitions, self.end_transitions, self.transitions:
            nn.init.uniform_(scores, -0.1, 0.1)
        if self.speaker_change is not None:
            nn.init.zeros_(self.speaker_change)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}, batch_first={self.batch_first}"

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        """pytorch-crf's state has no `speaker_change`, so that is loaded as zeros."""
        theirs = [f"{prefix}{name}transitions" for name in ("", "start_", "end_")]
        own = f"{prefix}speaker_change"
        if self.speaker_change is not None and all(name in state_dict for name in theirs):
            self._has_pytorch_crf_weights = own not in state_dict
            state_dict.setdefault(own, torch.zeros_like(state_dict[theirs[0]]))
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)

    def forward(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: str = "sum",
        *,
        speakers: Tensor | None = None,
        step_transitions: Tensor | None = None,
    ) -> Tensor:
        """The log-likelihood of the tags, whose negative is the loss. An UNKNOWN tag is summed over.

        `reduction` is "sum" or "mean" over the sequences, "token_mean" over the steps, or "none", for (B,).
        """
        if reduction not in REDUCTIONS:
            raise ValueError(f"reduction must be one of {', '.join(REDUCTIONS)}, not {reduction!r}")
        if tags is None:
            raise TypeError("tags must be a tensor, not None. To predict them, call decode")
        tensors = self._tensors(
            emissions, mask, tags=tags, speakers=speakers, step_transitions=step_transitions
        )
        each = _score("log_likelihood", tensors).to(emissions.device)
        if reduction == "none":
            return each
        if reduction == "sum":
            return each.sum()
        if reduction == "mean":
            return each.mean()
        if mask is None:
            return each.sum() / max(tags.numel(), 1)
        return each.sum() / mask.count_nonzero().clamp(min=1).to(each.device)

    def log_partition(self, emissions: Tensor, mask: Tensor | None = None, **given: Tensor | None) -> Tensor:
        """The log of the summed weight of each sequence's paths, (B,). Differentiable."""
        return _score("log_partition", self._tensors(emissions, mask, **given)).to(emissions.device)

    def entropy(self, emissions: Tensor, mask: Tensor | None = None, **given: Tensor | None) -> Tensor:
        """The entropy of each sequence's paths, in nats, (B,). Differentiable."""
        return _score("entropy", self._tensors(emissions, mask, **given)).to(emissions.device)

    @torch.compiler.disable
    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, pad: int | None = None, **given: Tensor | None
    ) -> list[list[int]] | Tensor:
        """Each sequence's likeliest path: a list with a label for each step that the mask keeps.

        With `pad`, such as -100, the paths are one tensor (B, T), which holds that value under the mask.
        """
        batch = _padded(self._tensors(emissions, mask, **given))
        path, _ = batch.query(crf.viterbi)
        if pad is not None:
            return self._result(batch.scatter(path, pad), emissions)
        labels = path.tolist()
        return [labels[start:stop] for start, stop in pairwise(bounds_of(batch.lengths).tolist())]

    @torch.compiler.disable
    def marginals(self, emissions: Tensor, mask: Tensor | None = None, **given: Tensor | None) -> Tensor:
        """The probability of each label at each step, (B, T, K), or 0 under the mask. It has no gradient."""
        batch = _padded(self._tensors(emissions, mask, **given))
        return self._result(batch.scatter(batch.query(crf.marginals), 0), emissions)

    @torch.compiler.disable
    def edge_marginals(self, emissions: Tensor, mask: Tensor | None = None, **given: Tensor | None) -> Tensor:
        """The probability of each move, (B, T - 1, K, K), placed as in `step_transitions`. No gradient."""
        batch = _padded(self._tensors(emissions, mask, **given))
        return self._result(batch.scatter_moves(batch.query(crf.edge_marginals)), emissions)

    @torch.compiler.disable
    def best_paths(
        self, emissions: Tensor, k: int, mask: Tensor | None = None, **given: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The k best paths (k, B, T), with -100 under the mask, and their scores (k, B), best first.

        A sequence with fewer than k paths is filled up with -100 and scores of -inf. k shrinks if all are so.
        """
        batch = _padded(self._tensors(emissions, mask, **given))
        paths, scores = batch.query(crf.best_paths, k)
        paths[paths < 0] = IGNORE
        return self._paths(batch, paths, emissions), torch.from_numpy(scores).to(emissions.device)

    @torch.compiler.disable
    def sample(
        self,
        emissions: Tensor,
        n: int,
        mask: Tensor | None = None,
        *,
        seed: Any = None,
        **given: Tensor | None,
    ) -> Tensor:
        """n random paths (n, B, T), with -100 under the mask. With no `seed`, `torch.manual_seed` governs.

        `seed` is an integer, or a `torch.Generator` on the CPU.
        """
        if seed is None or isinstance(seed, torch.Generator):
            seed = int(torch.randint(2**62, (), generator=seed, device="cpu"))
        batch = _padded(self._tensors(emissions, mask, **given))
        return self._paths(batch, batch.query(crf.sample, n, seed), emissions)

    def _result(self, array: Array, emissions: Tensor) -> Tensor:
        """An array (B, T, ...) as a tensor in the caller's layout, on the caller's device."""
        result = torch.from_numpy(array if self.batch_first else array.swapaxes(0, 1))
        return result.contiguous().to(emissions.device)

    def _paths(self, batch: Padded, paths: Array, emissions: Tensor) -> Tensor:
        """n paths of steps end to end, as a padded tensor whose first axis is n."""
        return self._result(batch.scatter(paths.T, IGNORE), emissions).movedim(2, 0).contiguous()

    def _tensors(
        self,
        emissions: Tensor,
        mask: Tensor | None,
        *,
        tags: Tensor | None = None,
        speakers: Tensor | None = None,
        step_transitions: Tensor | None = None,
    ) -> list[Any]:
        """The arguments of `Padded`, as tensors: batch first, and in float32 or float64.

        They are on the CPU, except for emissions on an NVIDIA GPU, where our kernels may read them.
        """
        given = {"step_transitions": step_transitions, "tags": tags, "mask": mask, "speakers": speakers}
        self._check(emissions, given)
        if self._layout_is_assumed and self.batch_first and not torch.compiler.is_compiling():
            self._check_layout(emissions, mask)
        if emissions.dtype == torch.float16:  # a step whose scores are all -inf has overflowed
            emissions = emissions.masked_fill(emissions.isneginf().all(dim=2, keepdim=True), torch.nan)
        dtype = torch.float64 if torch.float64 in (emissions.dtype, self.transitions.dtype) else torch.float32

        def on_cpu(tensor: Any) -> Any:
            if tensor is None:
                return None
            return tensor.to("cpu", dtype) if tensor.is_floating_point() else tensor.cpu()

        own = []
        parts = self.transitions, self.start_transitions, self.end_transitions
        for scores, allowed in zip(map(on_cpu, parts), self.constraints, strict=True):
            own.append(scores if allowed is None else scores.masked_fill(~allowed, -torch.inf))
        steps = [
            emissions.to(dtype) if emissions.is_cuda else on_cpu(emissions),
            *map(on_cpu, given.values()),
        ]
        if not self.batch_first:
            steps = [None if tensor is None else tensor.transpose(0, 1) for tensor in steps]
        return [steps[0], *own, on_cpu(self.speaker_change), *steps[1:]]

    def _check_layout(self, emissions: Tensor, mask: Tensor | None) -> None:
        """Refuse to assume batch first when the mask or the weights point to pytorch-crf's time first."""
        if mask is None and not self._has_pytorch_crf_weights:
            return
        kept = torch.ones(0, 0, dtype=torch.bool) if mask is None else (mask != 0).cpu()
        fits_batch_first = _is_right_padded(kept) or _is_right_padded(kept.flip(1))
        fits_time_first = bool(kept[:1].all()) and _is_right_padded(kept.T)  # as pytorch-crf demands
        if not fits_time_first:
            self._layout_is_assumed = False
            return
        shape = tuple(emissions.shape)
        remedy = (
            f"Make the layer with `batch_first=False` if emissions {shape} is (T, B, K), as pytorch-crf "
            "assumes, or with `batch_first=True` if it is (B, T, K)"
        )
        if not fits_batch_first and len(kept) > 2:
            raise ValueError(f"The mask looks time-first, and batch_first was not given. {remedy}")
        if self._has_pytorch_crf_weights:
            message = f"The weights are pytorch-crf's, and batch_first was not given. {remedy}"
            if shape[0] > shape[1]:  # T is usually the larger
                raise ValueError(message)
            warnings.warn(message, stacklevel=1)

    def _check(self, emissions: Tensor, given: dict[str, Tensor | None]) -> None:
        """Raise an error for a wrong type or shape."""
        K, layout = self.num_tags, "B, T" if self.batch_first else "T, B"
        for name, tensor in {"emissions": emissions, **given}.items():
            if not isinstance(tensor, Tensor) and (tensor is not None or name == "emissions"):
                raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
        if emissions.dim() != 3 or emissions.shape[2] != K:
            raise ValueError(f"emissions must have shape ({layout}, {K}), not {tuple(emissions.shape)}")
        if not emissions.is_floating_point():
            raise ValueError(f"emissions must be floating point, not {emissions.dtype}")
        if given["speakers"] is not None and self.speaker_change is None:
            raise ValueError("speakers were given to a layer that was made with `speakers=False`")

        for name, tensor in given.items():
            if tensor is None:
                continue
            shape = list(emissions.shape[:2])
            if name == "step_transitions":
                time = 1 if self.batch_first else 0
                shape[time] = max(shape[time] - 1, 0)
                shape += [K, K]
            if list(tensor.shape) != shape:
                raise ValueError(
                    f"{name} must have shape {tuple(shape)}, not {tuple(tensor.shape)}, since emissions is "
                    f"({layout}, K) = {tuple(emissions.shape)} with `batch_first={self.batch_first}`"
                )
            if name in ("tags", "speakers") and tensor.is_floating_point():
                raise ValueError(f"{name} must be integers, not {tensor.dtype}")
            if name == "step_transitions" and not tensor.is_floating_point():
                raise ValueError(f"{name} must be floating point, with -inf for a ban, not {tensor.dtype}")


class _NotYetLoaded(nn.Parameter):
    """A parameter of a layer that was made on the meta device, where tensors have no values.

    Hugging Face's `from_pretrained` makes models there. It allocates whatever the checkpoint lacks with
    `torch.empty_like`, and initialises only the layers that it knows. So for these, that gives zeros.
    """

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        function = torch.zeros_like if function is torch.empty_like else function
        result = super().__torch_function__(function, types, args, kwargs or {})
        # `state_dict` and `nn.Parameter` both detach, and loaders go on with what those return.
        return result.as_subclass(cls) if function is Tensor.detach and result.is_meta else result


def _is_right_padded(mask: Tensor) -> bool:
    """Whether each row of a Boolean matrix is some True values and then some False ones."""
    return bool((mask[:, :-1] >= mask[:, 1:]).all())


def _check_constraints(constraints: Any, K: int) -> Constraints:
    """The constraints, as tensors on the CPU."""
    if isinstance(constraints, list | tuple) and any(isinstance(item, str) for item in constraints):
        raise ValueError("constraints must be Booleans, not names. For BIO tags, pass bio_constraints(names)")
    if not isinstance(constraints, Constraints):
        constraints = Constraints(moves=constraints)
    tensors = {}
    for name, shape in ("moves", (K, K)), ("start", (K,)), ("end", (K,)):
        if getattr(constraints, name) is not None:
            allowed = torch.as_tensor(getattr(constraints, name), device="cpu").clone()
            if allowed.shape != shape or allowed.dtype != torch.bool:
                actual = f"{allowed.dtype} of shape {tuple(allowed.shape)}"
                raise ValueError(f"the constraints' {name} must be Booleans of shape {shape}, not {actual}")
            tensors[name] = allowed
    return Constraints(**tensors)


# The bridge to PyTorch's autograd. `name` is that of a query, and `tensors` are the arguments of `Padded`.


def _padded(tensors: Any) -> Padded:
    """The batch for the GPU's kernels, which share the emissions' memory, or else for the CPU's."""
    emissions, step_transitions, mask = tensors[0], tensors[5], tensors[7]
    others: Any = [None if tensor is None else tensor.numpy(force=True) for tensor in tensors[1:]]
    # The GPU's kernels are for a few transition matrices, and at least one step.
    if (
        _is_on_our_gpu(emissions)
        and step_transitions is None
        and (emissions.numel() if mask is None else mask.any())
    ):
        from minicrf.backends.cuda.device import cupy

        return Padded(cupy.from_dlpack(emissions.detach()), *others, backend=backends.named("cuda"))
    return Padded(emissions.numpy(force=True), *others, backend=backends.named("cpu"))


def _is_on_our_gpu(tensor: Tensor) -> bool:
    """Whether it is where our kernels run, which is the first GPU, on the default stream."""
    return (
        tensor.is_cuda
        and tensor.device.index == torch.cuda.current_device() == 0
        and torch.cuda.current_stream() == torch.cuda.default_stream()
        and _has_gpu_kernels()
    )


@cache
def _has_gpu_kernels() -> bool:
    """Whether the extra `cuda` is installed, and the GPU has passed its comparison with the CPU."""
    return backends.choose("auto").name == "cuda"


def _as_tensors(gradients: list[Array], emissions_device: torch.device) -> list[Tensor]:
    """The gradients as tensors that share their memory. The first, the emissions', goes to their device."""
    return [torch.from_dlpack(gradients[0]).to(emissions_device), *map(torch.from_numpy, gradients[1:])]


def _score(name: str, tensors: list[Any]) -> Tensor:
    """Each sequence's log_likelihood, log_partition or entropy, (B,)."""
    if torch.compiler.is_compiling():
        return _operator(name, *tensors)
    return _Score.apply(name, *tensors)


def _for_each_argument(gradients: list[Tensor], given: list[bool]) -> tuple[Tensor | None, ...]:
    """None for `name`, then a gradient for each tensor of scores that was given, and None for the rest."""
    remaining = iter(gradients)
    return None, *[next(remaining, None) if is_given else None for is_given in given]


class _Score(torch.autograd.Function):
    """Keeps the forward pass's lattice for the backward pass."""

    @staticmethod
    def forward(ctx: Any, name: str, *tensors: Any) -> Tensor:
        result, ctx.backward_pass = _padded(tensors).differentiate(name)
        ctx.given, ctx.device = [tensor is not None for tensor in tensors], tensors[0].device
        return torch.from_numpy(result)

    @staticmethod
    def backward(ctx: Any, *d_result: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():  # or else a gradient penalty would silently leave this layer out
            raise RuntimeError(
                "minicrf.torch.CRF has no second derivatives: `create_graph=True` cannot pass it"
            )
        gradients = ctx.backward_pass(d_result[0].numpy(force=True))
        return _for_each_argument(_as_tensors(gradients, ctx.device), ctx.given)


# To stay in torch.compile's graph, the same work must be a pair of operators. Only tensors can pass from
# one to the other, so the second repeats the forward pass.

_ARGUMENTS = (
    "str name, Tensor emissions, Tensor transitions, Tensor start, Tensor end, Tensor? speaker_change, "
    "Tensor? step_transitions, Tensor? tags, Tensor? mask, Tensor? speakers"
)


@torch.library.custom_op("minicrf::crf", mutates_args=(), schema=f"({_ARGUMENTS}) -> Tensor")
def _operator(name: str, *tensors: Tensor | None) -> Tensor:
    return torch.from_numpy(_padded(tensors).differentiate(name)[0])


@torch.library.custom_op(
    "minicrf::crf_backward", mutates_args=(), schema=f"(Tensor d_result, {_ARGUMENTS}) -> Tensor[]"
)
def _backward_operator(d_result: Tensor, name: str, *tensors: Any) -> list[Tensor]:
    _, backward_pass = _padded(tensors).differentiate(name)
    return _as_tensors(backward_pass(d_result.numpy(force=True)), tensors[0].device)


@_operator.register_fake
def _shape_of_result(name: str, emissions: Tensor, *others: Tensor | None) -> Tensor:
    return emissions.new_empty(emissions.shape[0], device="cpu")


@_backward_operator.register_fake
def _shapes_of_gradients(d_result: Tensor, name: str, *tensors: Tensor | None) -> list[Tensor]:
    return [scores.new_empty(scores.shape) for scores in tensors[:6] if scores is not None]


def _keep_arguments(ctx: Any, inputs: Any, output: Tensor) -> None:
    ctx.query = inputs[0]
    ctx.save_for_backward(*inputs[1:])


def _call_backward_operator(ctx: Any, d_result: Tensor) -> tuple[Tensor | None, ...]:
    tensors = ctx.saved_tensors
    gradients = _backward_operator(d_result, ctx.query, *tensors)
    return _for_each_argument(gradients, [tensor is not None for tensor in tensors])


_operator.register_autograd(_call_backward_operator, setup_context=_keep_arguments)
