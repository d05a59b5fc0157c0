"""Precision, recall and F1 for label 1, with bootstrap intervals over posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation.bootstrap import RESAMPLES, Interval
from earlyrisk.model.posts.table import SinglePost


@dataclass(frozen=True)
class PostMeasures:
    """A measure with nothing to divide by is 0."""

    posts: int
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float
    intervals: dict[str, Interval]
    """95%, for each of the three."""


def measure_posts(predicted: ArrayLike, labels: ArrayLike) -> PostMeasures:
    counts = np.bincount(2 * np.asarray(predicted) + np.asarray(labels), minlength=4)
    posts, (_, fn, fp, tp) = int(counts.sum()), counts.tolist()
    draws = np.random.default_rng(0).multinomial(posts, counts / posts, RESAMPLES)
    low, high = np.percentile(_measures(draws), [2.5, 97.5], axis=1).tolist()
    precision, recall, f1 = _measures(counts).tolist()
    intervals = dict(zip(("precision", "recall", "f1"), zip(low, high, strict=True), strict=True))
    return PostMeasures(posts, tp, fp, fn, precision, recall, f1, intervals)


def measure_predictions(
    predictions: Sequence[SinglePost], truth: Sequence[SinglePost]
) -> PostMeasures:
    """Matched by id, in any order. Every post of the truth must have a prediction."""
    predicted, labels = _by_id(predictions, "predictions"), _by_id(truth, "labels")
    if missing := len(labels.keys() - predicted.keys()):
        raise InputError(
            f"{missing} of the {len(labels)} labelled posts have no prediction under their id. "
            f"Predict on the same file, and keep its ids as text."
        )
    return measure_posts([predicted[each] for each in labels], list(labels.values()))


def _by_id(posts: Sequence[SinglePost], role: str) -> dict[str, int]:
    found: dict[str, int] = {}
    for number, post in enumerate(posts, 1):
        assert post.label is not None
        if found.setdefault(" ".join(post.id.split()), post.label) != post.label:
            raise InputError(f"Post {number} of the {role} repeats an id with another label.")
    return found


def _measures(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    _, fn, fp, tp = counts.T
    return np.array([tp, tp, 2 * tp] / np.maximum(1, [tp + fp, tp + fn, 2 * tp + fp + fn]))
