"""The screen: logistic regression on words, which glances at every post before the encoder does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from earlyrisk.model.passages import Passages

EXCERPT_CHARS = 850
# A passage that scores this far below a post's best would only dilute it.
_MARGIN = 6.0
DAMPING = 150.0
"""Added to a text's squared length, or a lone word would outscore any account."""


class Glance(NamedTuple):
    logit: float
    """That of the whole post or of its best passage, whichever is higher."""
    excerpt: str
    """What the encoder is to read: the post or, if it is long, its most telling passages."""


@dataclass(frozen=True)
class Screen:
    weights: NDArray[np.float32]
    rarity: NDArray[np.float32]
    """Inverse document frequencies. A text's features are scaled by them, to about unit length."""
    bias: NDArray[np.float32]

    def __call__(self, passages: Passages) -> list[Glance]:
        return glances(
            passages, self.logits(passages.post_features), self.logits(passages.features)
        )

    def logits(self, features: csr_array) -> NDArray[np.float32]:
        total, squares = (features @ self._table).T
        logits: NDArray[np.float32] = total / np.sqrt(squares + DAMPING) + self.bias
        return logits

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        return np.stack([self.weights * self.rarity, self.rarity**2], axis=1)


def glances(
    passages: Passages, of_posts: NDArray[np.float32], of_passages: NDArray[np.float32]
) -> list[Glance]:
    """One for each post, from the logits of the whole posts and of their passages."""
    logits = np.maximum(of_posts, np.maximum.reduceat(of_passages, passages.starts[:-1]))
    excerpts = [
        post
        if len(post) <= EXCERPT_CHARS
        else excerpt(passages.texts[passages.of(n)], of_passages[passages.of(n)])
        for n, post in enumerate(passages.posts)
    ]
    return list(map(Glance, logits.tolist(), excerpts))


def excerpt(texts: Sequence[str], logits: NDArray[np.float32], room: int = EXCERPT_CHARS) -> str:
    """The best passages that fit: the very best, and then the others in the post's order.

    The encoder heeds a text's start most, so left in place, late evidence would count for less.
    """
    best, *rest = np.argsort(-logits, kind="stable").tolist()
    kept, used = [], len(texts[best])
    for place in rest:
        used += len(texts[place])
        if used > room or logits[place] < logits[best] - _MARGIN:
            break
        kept.append(place)
    return " ".join(texts[place] for place in [best, *sorted(kept)])
