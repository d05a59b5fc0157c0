"""The set transformer: a set of post vectors in, one logit out."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.device import Device
from earlyrisk.model.pacing import passes
from earlyrisk.model.tuning import Dropout
from earlyrisk.model.vectors import PostSet


class SetTransformer(nn.Module):
    """A standard transformer encoder with no positions, and then one of two poolings.

    With no gate, the logit is read from the masked mean, as in the paper. With one, each post has
    a logit of its own, the transformer corrects it in the light of the others, and the set's is
    their soft maximum, in which one strong post is not drowned.
    """

    centre: Tensor
    spread: Tensor
    calibration: Tensor

    def __init__(self, shape: Architecture, *, dropout: float = 0.0) -> None:
        super().__init__()
        # The mean training post, and a scale for each dimension.
        self.register_buffer("centre", torch.zeros(shape.dimension))
        self.register_buffer("spread", torch.ones(shape.dimension))
        self.project = nn.Linear(shape.dimension, shape.width)
        self.layers = nn.ModuleList(_Layer(shape, dropout) for _ in range(shape.layers))
        self.head = nn.Linear(shape.width, 1)
        self.gate: nn.Linear | None = None
        if shape.gated:
            self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # slope, intercept
            self.gate = nn.Linear(shape.dimension, 1).requires_grad_(False)  # It is fitted apart.
            for weights in self.head.parameters():  # The corrections start at nothing.
                nn.init.zeros_(weights)

    def forward(self, posts: Tensor, mask: Tensor) -> Tensor:
        """`posts` is (sets, K, dimension); `mask` is (sets, K), true where there is a post."""
        hidden = self.project((posts - self.centre) / self.spread)  # (sets, K, width)
        hidden = hidden.to(next(self.layers.parameters()).dtype)
        for layer in self.layers:
            hidden = layer(hidden, mask)
        # Pooling and the head stay in fp32, or scores would fall into ties.
        with torch.autocast(posts.device.type, enabled=False):
            each: Tensor = self.head(hidden.float()).squeeze(-1)  # (sets, K)
            if self.gate is None:
                return (each * mask).sum(1) / mask.sum(1)
            slope, intercept = self.calibration
            logits: Tensor = slope * soft_maximum(self.risks(posts) + each, mask) + intercept
            return logits

    def frozen(self, device: Device) -> Self:
        """As it is served. Only the layers take the device's precision.

        On a CPU, narrow ones gain less from that than a kernel for each shape of batch costs.
        """
        self.to(device.place).eval().requires_grad_(False)
        if device.place.type != "cpu" or self.project.out_features >= 256:
            self.layers.to(device.dtype)
        return self

    def logits(self, sets: Sequence[PostSet], budget: int) -> NDArray[np.float64]:
        """One for each set of post vectors, in passes of at most `budget` posts."""
        logits = np.empty(len(sets))
        for group in passes([len(posts) for posts in sets], budget):
            with torch.inference_mode():
                inputs = pad([sets[position] for position in group], self.centre.device)
                logits[group] = self(*inputs).cpu().numpy()
        return logits

    def risks(self, posts: Tensor) -> Tensor:
        """The gate's logit for each post alone: (..., dimension) to (...)."""
        assert self.gate is not None
        risks: Tensor = self.gate(posts - self.centre).squeeze(-1)
        return risks


def soft_maximum(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.masked_fill(~mask, -torch.inf).logsumexp(-1)


class _Layer(nn.Module):
    """Written out because torch's own layer takes another path in eval than in training."""

    def __init__(self, shape: Architecture, dropout: float) -> None:
        super().__init__()
        self.heads = shape.heads
        self.query_key_value = nn.Linear(shape.width, 3 * shape.width)
        self.mix = nn.Linear(shape.width, shape.width)
        self.widen = nn.Linear(shape.width, 4 * shape.width)
        self.narrow = nn.Linear(4 * shape.width, shape.width)
        self.after_attention = nn.LayerNorm(shape.width)
        self.after_feed_forward = nn.LayerNorm(shape.width)
        self.dropout = Dropout(dropout)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        split = self.query_key_value(hidden).unflatten(-1, (3, self.heads, -1))
        query, key, value = split.permute(2, 0, 3, 1, 4)  # each (sets, heads, K, width / heads)
        # On a CPU in bf16, the gradient of torch's fused attention is several times slower.
        affinity = query @ key.mT / math.sqrt(query.shape[-1])  # (sets, heads, K, K)
        attended = affinity.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1) @ value
        mixed = self.mix(attended.transpose(1, 2).flatten(2))  # (sets, K, width)
        hidden = self.after_attention(hidden + self.dropout(mixed))
        fed = self.narrow(functional.relu(self.widen(hidden)))
        output: Tensor = self.after_feed_forward(hidden + self.dropout(fed))
        return output


def pad(sets: Sequence[PostSet], place: torch.device) -> tuple[Tensor, Tensor]:
    """The network's two inputs. No set may be empty: a row of padding alone gives NaN."""
    sizes = np.array([len(posts) for posts in sets])
    if not sizes.all():
        raise ValueError("An empty set has no score.")
    mask = np.arange(sizes.max()) < sizes[:, None]
    rows = np.array([vector for posts in sets for vector in posts])
    padded = np.zeros((*mask.shape, rows.shape[1]), rows.dtype)
    padded[mask] = rows
    return torch.from_numpy(padded).to(place).float(), torch.from_numpy(mask).to(place)
