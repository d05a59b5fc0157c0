"""A very cheap network that spares the encoder the posts that are plainly irrelevant."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_SPAN, _STRIDE = 32, 24
_WORD_WIDTH, _FEATURES = 48, 64


class Screen(nn.Module):
    """Reads the encoder's own word vectors in threes, over short overlapping spans.

    A post's logit is that of its highest span, so one sentence anywhere in it is enough.
    """

    def __init__(self, word_dimension: int) -> None:
        super().__init__()
        self.project = nn.Linear(word_dimension, _WORD_WIDTH)
        self.phrases = nn.Linear(3 * _WORD_WIDTH, _FEATURES)
        self.head = nn.Sequential(
            nn.Linear(_FEATURES, _FEATURES), nn.ReLU(), nn.Linear(_FEATURES, 1)
        )

    def forward(self, posts: Sequence[Sequence[int]], words: Tensor) -> Tensor:
        """Each post's token ids, and the encoder's (vocabulary, dimension), to (posts,)."""
        used, spans, owners = (torch.from_numpy(each).to(words.device) for each in _spans(posts))
        table = self.project(functional.normalize(words[used].float()) * words.shape[1] ** 0.5)
        # Projected once for each distinct token and each place in a phrase. Row 0 is padding.
        parts = functional.pad(table, (0, 0, 1, 0)) @ self.phrases.weight.view(-1, _WORD_WIDTH).T
        parts = parts.view(-1, _FEATURES, 3).transpose(1, 2).reshape(-1, _FEATURES)
        threes = spans.unfold(1, 3, 1) * 3 + torch.arange(3, device=words.device)
        phrases = functional.embedding_bag(threes.reshape(-1, 3), parts, mode="sum")
        features = phrases.view(len(spans), -1, _FEATURES).amax(1) + self.phrases.bias
        logits: Tensor = self.head(functional.relu(features)).squeeze(-1)  # (spans,)
        return logits.new_zeros(len(posts)).scatter_reduce(
            0, owners, logits, "amax", include_self=False
        )


def _spans(posts: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct token ids; each span as places among those, counted from 1; and its post."""
    lengths = np.array([len(ids) for ids in posts])
    used, places = np.unique(np.fromiter(chain.from_iterable(posts), np.int64), return_inverse=True)
    counts = 1 + np.maximum(0, -((_SPAN - lengths) // _STRIDE))
    owners = np.repeat(np.arange(len(posts)), counts)
    numbers = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    starts = np.minimum(numbers * _STRIDE, np.maximum(0, lengths - _SPAN)[owners])
    offsets = starts[:, None] + np.arange(_SPAN)  # (spans, _SPAN)
    inside = offsets < lengths[owners, None]
    spans = np.zeros(offsets.shape, np.int64)
    spans[inside] = 1 + places[((lengths.cumsum() - lengths)[owners, None] + offsets)[inside]]
    return used, spans, owners
