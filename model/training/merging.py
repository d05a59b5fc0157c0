"""Parameter merging: networks trained from one start, on stratified folds, are averaged."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from torch import Tensor

Places = NDArray[np.int64]


def stratified(labels: Sequence[int], parts: int, seed: int) -> list[tuple[Places, Places]]:
    """For each fold, the places of the rest and of the part held out."""
    return list(StratifiedKFold(parts, shuffle=True, random_state=seed).split(labels, labels))


def averaged(states: Iterable[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """It takes one state at a time, so memory does not grow with their number."""
    mean: dict[str, Tensor] = {}
    for count, state in enumerate(states, 1):
        for name, tensor in state.items():
            if name not in mean:
                mean[name] = tensor.detach().clone()
            elif tensor.is_floating_point():
                mean[name].lerp_(tensor, 1 / count)
    return mean


def validation_parts(labels: Sequence[int]) -> int:
    """One part in five is held out, or more where a class is very small."""
    return max(2, min(5, sum(labels), len(labels) - sum(labels)))
