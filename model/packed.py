"""The fast path for BERT and RoBERTa encoders: one matrix of tokens, with no padding between."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from earlyrisk.model.linear import ROW_STEP, Linear

PROBES = ["Café or TEA? I can't say.", "Rain"]
"""Texts on which to check that this path gives what a model's own code does."""
_FAMILIES = ("bert", "roberta", "xlm-roberta")


class PackedBert:
    """`pool` takes the last layer's (windows, length, width) and its mask to a row a window."""

    def __init__(self, bert: Any, pool: Callable[[Tensor, Tensor], Tensor]) -> None:
        self._pool = pool
        self._embeddings, self._heads = bert.embeddings, bert.config.num_attention_heads
        # RoBERTa counts positions from after its padding index.
        self._first_position = getattr(bert.embeddings, "padding_idx", -1) + 1
        self._layers = [_Layer(layer) for layer in bert.encoder.layer]
        self._like = bert.embeddings.word_embeddings.weight

    @staticmethod
    def suits(bert: Any) -> bool:
        config = getattr(bert, "config", None)
        return config is not None and config.model_type in _FAMILIES and config.hidden_act == "gelu"

    def __call__(self, windows: Sequence[Sequence[int]]) -> Tensor:
        """Token ids to a row for each window. It is quickest with the longest window first."""
        lengths = [len(ids) for ids in windows]
        inputs = np.zeros((2, sum(lengths) + -sum(lengths) % ROW_STEP), np.int64)
        inputs[0, : sum(lengths)] = np.concatenate(windows)
        inputs[1, : sum(lengths)] = np.concatenate([np.arange(length) for length in lengths])
        tokens, positions = torch.from_numpy(inputs).to(self._like.device)
        embeddings = self._embeddings
        hidden = embeddings.word_embeddings(tokens) + embeddings.token_type_embeddings.weight[0]
        hidden += embeddings.position_embeddings(positions + self._first_position)
        hidden = embeddings.LayerNorm(hidden)  # (tokens, width)
        blocks = _blocks(lengths, self._like)
        for layer in self._layers:
            projected, attended = layer.query_key_value(hidden), torch.zeros_like(hidden)
            for block in blocks:
                block.attend(projected, self._heads, attended)
            hidden = layer(hidden, attended)
        return torch.cat([self._pool(block.padded(hidden), block.mask) for block in blocks])


class _Layer:
    def __init__(self, layer: Any) -> None:
        own, mixing = layer.attention.self, layer.attention.output
        self.query_key_value = Linear(own.query, own.key, own.value)
        self._mix, self._after_attention = Linear(mixing.dense), mixing.LayerNorm
        self._widen = Linear(layer.intermediate.dense, gelu=True)
        self._narrow, self._after_feed_forward = Linear(layer.output.dense), layer.output.LayerNorm

    def __call__(self, hidden: Tensor, attended: Tensor) -> Tensor:
        hidden = self._after_attention(self._mix(attended, hidden))
        output: Tensor = self._after_feed_forward(self._narrow(self._widen(hidden), hidden))
        return output


class _Block:
    """Neighbouring windows, padded to one length for attention alone."""

    def __init__(self, start: int, lengths: list[int], padded: int, like: Tensor) -> None:
        mask = np.arange(padded) < np.array(lengths)[:, None]
        self._span = slice(start, start + sum(lengths))
        self._rows = torch.from_numpy(start + mask.cumsum() - 1).to(like.device)
        self._real = torch.from_numpy(np.flatnonzero(mask)).to(like.device)
        self.mask = torch.from_numpy(mask).to(like.device)
        self._bias = self.mask[:, None, None].to(like.dtype).log()  # 0, or minus infinity.

    def padded(self, rows: Tensor) -> Tensor:
        """(tokens, width) to (windows, length, width)."""
        return rows.index_select(0, self._rows).view(*self.mask.shape, -1)

    def attend(self, projected: Tensor, heads: int, out: Tensor) -> None:
        split = self.padded(projected).view(*self.mask.shape, 3, heads, -1).permute(2, 0, 3, 1, 4)
        if projected.is_cpu:  # Here torch's fused attention takes twice as long.
            query, key, value = split.contiguous()  # each (windows, heads, length, width / heads)
            affinity = query @ key.mT
            torch.add(self._bias, affinity, alpha=query.shape[-1] ** -0.5, out=affinity)
            attended = torch.softmax(affinity, -1, out=affinity) @ value
        else:
            query, key, value = split
            attended = functional.scaled_dot_product_attention(query, key, value, self._bias)
        rows = attended.transpose(1, 2).reshape(len(self._rows), -1)
        torch.index_select(rows, 0, self._real, out=out[self._span])


def _blocks(lengths: list[int], like: Tensor) -> list[_Block]:
    # A CPU's softmax is several times slower on a length that does not fill its vector registers.
    # A GPU does best with few blocks.
    step = 32 if like.is_cpu else 128
    blocks, start = [], 0
    for padded, group in groupby(lengths, key=lambda length: length + -length % step):
        own = list(group)
        blocks.append(_Block(start, own, padded, like))
        start += sum(own)
    return blocks
