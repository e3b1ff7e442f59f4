"""The same model in PyTorch, with pytorch-crf."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import rnn
from torchcrf import CRF

from benchmarks.padding import buckets, padded
from benchmarks.work import Contender, Work
from minicrf.model.batch import Batch
from minicrf.model.model import Model
from minicrf.util.arrays import Array, Indices


class Network(nn.Module):
    """`waste` says how utterances are batched: see `padding.buckets`. With None, they are packed."""

    in_bfloat16 = False  # whether training runs the layers under autocast

    def __init__(self, model: Model, waste: int | None) -> None:
        super().__init__()
        H, K, self.waste = model.config.hidden_size, len(model.labels), waste
        self.add_encoder(model)
        self.utterances = torch_lstm(model.parameters, "utterances.forward", "utterances.backward")
        self.dropout, self.emission = nn.Dropout(0.2), nn.Linear(2 * H, K)
        self.crf = crf_layer(model.parameters["G"])

        weights = {name: torch.tensor(value) for name, value in model.parameters.items()}
        self.emission.load_state_dict({"weight": weights["emission.W"].T, "bias": weights["emission.b"]})

    def add_encoder(self, model: Model) -> None:
        self.embeddings = nn.Embedding.from_pretrained(torch.tensor(model.embeddings), freeze=True)
        self.words = torch_lstm(model.parameters, "words.forward")

    def first_weight(self) -> Tensor:
        return self.words.weight_ih_l0

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.emission.weight.device)

    def encode(self, batch: Batch) -> Tensor:
        """The utterance embeddings, (T, H)."""
        lengths = batch.utterance_lengths
        if self.waste is None:
            ids = self.tensor(padded(batch.tokens, lengths, np.arange(len(lengths))))
            packed = rnn.pack_padded_sequence(ids, torch.from_numpy(lengths), enforce_sorted=False)
            return self.words(packed._replace(data=self.embeddings(packed.data)))[1][0][0]
        groups, results = buckets(lengths, self.waste), []
        for group in groups:
            states, _ = self.words(self.embeddings(self.tensor(padded(batch.tokens, lengths, group))))
            results.append(states[self.tensor(lengths[group] - 1), self.tensor(np.arange(len(group)))])
        return torch.cat(results)[self.tensor(np.argsort(np.concatenate(groups)))]

    def emissions(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The emissions (longest, B, K), and the mask of the steps that are not padding."""
        u, lengths = self.dropout(self.encode(batch)), batch.lengths
        if len(lengths) == 1:
            v, _ = self.utterances(u[:, None])
        else:
            packed = rnn.pack_sequence(list(u.split(lengths.tolist())), enforce_sorted=False)
            v, _ = rnn.pad_packed_sequence(self.utterances(packed)[0])
        return self.emission(self.dropout(v)), self.tensor(np.arange(len(v))[:, None] < lengths)

    def loss(self, batch: Batch) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.in_bfloat16):
            emissions, mask = self.emissions(batch)
        labels = padded(batch.labels, batch.lengths, np.arange(len(batch.lengths)))
        return -self.crf(emissions.float(), self.tensor(labels), mask)

    def loss_and_gradients(self, batch: Batch) -> list[Array]:
        """What `ours.loss_and_gradients` gives, with no dropout."""
        self.dropout.eval()  # only this layer, since cuDNN gives no gradients for an LSTM in eval mode
        loss = self.loss(batch)
        d_W, d_G = torch.autograd.grad(loss, [self.first_weight(), self.crf.transitions])
        self.dropout.train()
        return [each.detach().cpu().numpy() for each in (loss, d_W.T, d_G)]

    @cached_property
    def optimiser(self) -> torch.optim.Adam:
        return torch.optim.Adam([p for p in self.parameters() if p.requires_grad], 1e-3, eps=1e-7, fused=True)

    def fit(self, examples: Sequence[Batch], batch_size: int = 1) -> None:
        """One pass over the examples."""
        for start in range(0, len(examples), batch_size):
            self.optimiser.zero_grad()
            self.loss(Batch.join(examples[start : start + batch_size])).backward()
            self.optimiser.step()


def torch_lstm(parameters: dict[str, Array], *directions: str) -> nn.LSTM:
    """PyTorch's LSTM, with minicrf's weights of those names."""
    inputs, H = (len(parameters[f"{directions[0]}.{part}"]) for part in "WU")
    layer = nn.LSTM(inputs, H, bidirectional=len(directions) == 2)
    for name, suffix in zip(directions, ("l0", "l0_reverse"), strict=False):
        for theirs, ours in ("weight_ih", "W"), ("weight_hh", "U"), ("bias_ih", "b"):
            getattr(layer, f"{theirs}_{suffix}").data.copy_(torch.tensor(parameters[f"{name}.{ours}"]).t())
        getattr(layer, f"bias_hh_{suffix}").requires_grad_(False).zero_()  # the paper's LSTM has one bias
    return layer


def crf_layer(G: Array) -> CRF:
    """pytorch-crf with that matrix, and with no start or end scores."""
    layer = CRF(len(G))
    layer.transitions.data.copy_(torch.tensor(G))
    layer.start_transitions.requires_grad_(False).zero_()
    layer.end_transitions.requires_grad_(False).zero_()
    return layer


def _configure(work: Work) -> None:
    torch.set_num_threads(work.threads)
    torch.set_flush_denormal(True)
    warnings.filterwarnings("ignore", module="torchcrf")  # its default mask is of a deprecated type


def train(work: Work, waste: int | None, kind: type[Network] = Network, bfloat16: bool = False) -> Contender:
    _configure(work)
    network = kind(work.model, waste)
    network.in_bfloat16 = bfloat16
    return Contender(
        lambda: network.loss_and_gradients(work.slices[0][0]), lambda number: network.fit(work.slices[number])
    )


def tag(work: Work, waste: int | None, together: int, kind: type[Network] = Network) -> Contender:
    """`together` conversations at a time, of similar lengths."""
    _configure(work)
    network = kind(work.model, waste).eval()

    @torch.inference_mode()
    def run(_: int = 0) -> Indices:
        examples = [Batch.encode(c.utterances, work.model.vocabulary) for c in work.valid]
        order = np.argsort([example.lengths[0] for example in examples])
        paths: dict[int, Sequence[int]] = {}
        for first in range(0, len(order), together):
            group = order[first : first + together]
            decoded = network.crf.decode(*network.emissions(Batch.join([examples[index] for index in group])))
            paths.update(zip(group, decoded, strict=True))
        return np.concatenate([paths[index] for index in range(len(examples))])

    return Contender(lambda: [run()], run)


def crf_gradient(work: Work, device: str = "cpu") -> Contender:
    _configure(work)
    emissions, G, labels = work.crf_problem()
    layer, path = crf_layer(G).to(device), torch.tensor(labels[:, None], device=device)
    scores = torch.tensor(emissions[:, None], device=device, requires_grad=True)

    def run(_: int = 0) -> list[Tensor]:
        value = layer(scores, path)
        return [value, *torch.autograd.grad(value, [scores, layer.transitions])]

    return Contender(lambda: [result.detach().squeeze().cpu().numpy() for result in run()], run)


def crf_viterbi(work: Work) -> Contender:
    _configure(work)
    emissions, G, _ = work.crf_problem()
    layer, scores = crf_layer(G), torch.tensor(emissions[:, None])

    @torch.inference_mode()
    def run(_: int = 0) -> list[int]:
        return layer.decode(scores)[0]

    return Contender(lambda: [np.array(run())], run)
