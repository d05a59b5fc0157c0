"""Integrated Gradients: how much each post of a set adds to its logit.

The baseline is a set of the same size in which every vector is zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from captum.attr import IntegratedGradients
from numpy.typing import NDArray
from torch import Tensor

from earlyrisk.model.network import pad
from earlyrisk.model.pacing import passes, pause
from earlyrisk.model.scorer import Scorer
from earlyrisk.model.vectors import PostSet

# Tried in turn, until the attributions add up.
_STEPS = (16, 48, 144, 432)


@dataclass(frozen=True)
class Explanation:
    logit: float
    baseline_logit: float
    attributions: list[float]
    """One for each post, in the set's order. They add up to `logit - baseline_logit`."""


def explain(model: Scorer, posts: PostSet, logit: float | None = None) -> Explanation:
    """Explain a set's logit, or the `logit` on record for it, which may differ by rounding.

    Vectors of zeros stand for posts that are gone, and share what the others do not explain.
    """
    own, baseline_logit = map(float, model.logits([posts, [np.zeros_like(posts[0])] * len(posts)]))
    for steps in _STEPS:
        [attributions] = attribute(model, [posts], steps=steps)
        if abs(own - baseline_logit - attributions.sum()) <= tolerance(own - baseline_logit):
            break
    logit = own if logit is None else logit
    # What is left over is the error of integration and of rounding. Shared out by size, it
    # changes no post's place in the order.
    gone = np.array([not post.any() for post in posts])
    sizes = gone if gone.any() else np.abs(attributions) + 1e-12
    attributions += (logit - baseline_logit - attributions.sum()) * sizes / sizes.sum()
    return Explanation(logit, baseline_logit, attributions.tolist())


def tolerance(difference: float) -> float:
    return max(0.05, 0.02 * abs(difference))


def attribute(
    model: Scorer, sets: Sequence[PostSet], *, steps: int, baseline: Tensor | None = None
) -> list[NDArray[np.float64]]:
    """Each post's attribution in each set, by Gauss-Legendre integration in `steps` steps."""

    def forward(posts: Tensor, mask: Tensor) -> Tensor:
        pause()
        logits: Tensor = model.network(posts, mask)
        return logits

    budget = model.device.batch_tokens
    found: dict[int, NDArray[np.float64]] = {}
    # Captum repeats every set, and its mask, once for each step.
    for group in passes([len(posts) * steps for posts in sets], budget):
        posts, mask = pad([sets[position] for position in group], model.device.place)
        shares = IntegratedGradients(forward).attribute(
            posts,
            baselines=0.0 if baseline is None else baseline.expand_as(posts),
            additional_forward_args=(mask,),
            n_steps=steps,
            internal_batch_size=max(len(group), budget // mask.shape[1]),
        )  # (sets, K, dimension)
        for position, row in zip(group, shares.sum(-1).double().cpu().numpy(), strict=True):
            found[position] = row[: len(sets[position])]
    return [found[position] for position in range(len(sets))]
