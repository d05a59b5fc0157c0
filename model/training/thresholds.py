"""Fitting calibration and alert thresholds, on scores from the step function that serves."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.detector import Detector
from earlyrisk.model.evaluation import AlertMeasures, measure_alerts, sweep
from earlyrisk.model.model import Model
from earlyrisk.model.policy import RISE_AFTER, Threshold, risen
from earlyrisk.model.replay import replay
from earlyrisk.model.selection import selections_for

LONG_HISTORY = 500
_JOINS = 200
Scores = Sequence[Sequence[float]]


def replayed(model: Model, selection: str, corpus: Corpus, cache: Path | None) -> list[list[float]]:
    """Each subject's score after each of their posts, in the corpus's order of subjects."""
    detector = Detector(selection, model, selections_for(model)[selection], Threshold(1.0))
    scores: dict[str, list[float]] = {user: [] for user in corpus.posts}
    for decision in replay(corpus, [detector], cache=cache):
        scores[decision.user].append(decision.score)
    return list(scores.values())


def calibration(scores: Scores, labels: Sequence[int]) -> tuple[float, float]:
    """The slope and intercept that make a last score the chance of a positive label (Platt)."""
    logits = _logits([own[-1] for own in scores])
    positives, negatives = sum(labels), len(labels) - sum(labels)
    # Targets short of 0 and 1 keep the slope finite where the classes do not overlap.
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    fitted = LogisticRegression(C=1e4).fit(
        np.tile(logits, 2)[:, None], np.repeat([1, 0], len(labels)), np.r_[targets, 1 - targets]
    )
    slope, intercept = float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
    return (slope, intercept) if slope > 0 else (1.0, 0.0)


def best_level(scores: Scores, labels: Sequence[int], objective: str) -> float:
    peaks = _logits([max(own) for own in scores])
    levels = expit(np.linspace(peaks.min(), peaks.max(), 400))
    merits = [_merit(measures, objective) for measures in sweep(scores, labels, levels)]
    return best_stretch(levels, merits, blur=8)


def best_stretch(levels: NDArray[Any], merits: ArrayLike, blur: float) -> float:
    """The level in its middle. A lone peak would owe its height to chance."""
    smooth = gaussian_filter1d(merits, sigma=blur, mode="nearest")
    best = np.flatnonzero(smooth >= smooth.max() - 1e-9)
    return float(levels[best[len(best) // 2]])


def level_within(controls: Scores, budget: float) -> float:
    """The lowest level that alerts on no more than that share of the controls."""
    peaks = _logits([max(own) for own in controls])
    return float(expit(_just_above(peaks, budget)))


def rise_within(joined: Scores, level: float, budget: float) -> float:
    """The lowest rise under which at most that share of long control histories alert late."""
    excess = _logits(joined) - _logits(level)  # (histories, posts)
    growth = [risen(seq) for seq in range(RISE_AFTER + 1, excess.shape[1] + 1)]
    needed = (excess[:, RISE_AFTER:] / growth).max(axis=1)
    needed[(excess[:, :RISE_AFTER] >= 0).any(axis=1)] = 0  # No rise can undo an early alert.
    return _just_above(needed, budget) if (needed > 0).mean() > budget else 0.0


def rise_losing(share: float, positives: Scores, level: float) -> float:
    """The rise at which that share of the alerted positives would be missed, if they came late."""
    excess = _logits([max(own) for own in positives]) - _logits(level)
    return float(np.quantile(excess[excess >= 0], share)) if (excess >= 0).any() else 0.0


def measured(scores: Scores, labels: Sequence[int], policy: Threshold) -> AlertMeasures:
    first_alerts = [
        next((seq for seq, score in enumerate(own, 1) if policy.alerts(seq, [score])), 0)
        for own in scores
    ]
    return measure_alerts(first_alerts, labels)


def joins(controls: Corpus, seed: int, count: int = _JOINS) -> Corpus:
    """Control histories joined end to end, at random, to `LONG_HISTORY` posts each."""
    random, histories = np.random.default_rng(seed), list(controls.posts.values())
    joined: dict[str, list[Post]] = {}
    for number in range(count):
        posts: list[Post] = []
        while len(posts) < LONG_HISTORY:
            posts += histories[random.integers(len(histories))]
        joined[str(number)] = posts[:LONG_HISTORY]
    return Corpus(joined, dict.fromkeys(joined, 0))


def _merit(measures: AlertMeasures, objective: str) -> float:
    value: float = getattr(measures, objective) or 0.0
    return -value if objective.startswith("erde") else value


def _just_above(values: NDArray[np.float64], share: float) -> float:
    """A bound that at most that share of the values reach, clear of rounding in the next."""
    allowed = min(math.floor(share * len(values)), len(values) - 1)
    return float(np.sort(values)[-1 - allowed]) + 0.05


def _logits(scores: float | Sequence[float] | Scores) -> NDArray[np.float64]:
    return np.asarray(logit(np.clip(scores, 1e-12, 1 - 1e-12)), np.float64)
