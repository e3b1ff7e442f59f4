"""The network with a Transformer, in PyTorch and `transformers`. It too encodes a repeated utterance once."""

import numpy as np
import torch
from torch import Tensor
from transformers import BertModel, logging

from benchmarks import torch_peer
from benchmarks.padding import buckets, padded
from benchmarks.work import Contender, Work
from minicrf.model.batch import Batch
from minicrf.model.encoders.transformer import distinct_utterances
from minicrf.model.model import Model

logging.set_verbosity_error()
logging.disable_progress_bar()


class Network(torch_peer.Network):
    """With fused attention, and utterances in buckets by length. Like minicrf's, it has no dropout."""

    def add_encoder(self, model: Model) -> None:
        self.bert = BertModel.from_pretrained(
            model.config.pretrained,
            add_pooling_layer=False,
            attn_implementation="sdpa",
            hidden_dropout_prob=0,
            attention_probs_dropout_prob=0,
        )
        self.bert.embeddings.word_embeddings.requires_grad_(False)

    def first_weight(self) -> Tensor:
        return self.bert.encoder.layer[0].intermediate.dense.weight

    def encode(self, batch: Batch) -> Tensor:
        distinct, rows = distinct_utterances(batch)
        lengths, means = distinct.utterance_lengths, []
        for group in (groups := buckets(lengths, self.waste or 0, most=1024)):
            tokens = self.tensor(np.ascontiguousarray(padded(distinct.tokens, lengths, group).T))
            mask = self.tensor(np.arange(tokens.shape[1]) < lengths[group, None])
            states = self.bert(tokens, attention_mask=mask).last_hidden_state
            means.append((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return torch.cat(means)[self.tensor(np.argsort(np.concatenate(groups))[rows])]


def transformer_tag(work: Work, waste: int) -> Contender:
    return torch_peer.tag(work, waste, together=len(work.valid), kind=Network)


def transformer_train(work: Work, waste: int) -> Contender:
    return torch_peer.train(work, waste, kind=Network)
