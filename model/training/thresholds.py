"""Fitting alert thresholds, on scores from the step function that serves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.detector import Detector
from earlyrisk.model.evaluation import sweep
from earlyrisk.model.model import Model
from earlyrisk.model.policy import Threshold
from earlyrisk.model.replay import replay
from earlyrisk.model.selection import SELECTIONS


def replayed_scores(
    model: Model, selection: str, corpus: Corpus, cache: Path | None
) -> dict[str, list[float]]:
    """Each subject's score after each of their posts."""
    detector = Detector(selection, model, SELECTIONS[selection], Threshold(1.0))
    scores: dict[str, list[float]] = defaultdict(list)
    for decision in replay(corpus, [detector], cache=cache):
        scores[decision.user].append(decision.score)
    return scores


def best_threshold(scores: Mapping[str, Sequence[float]], labels: Mapping[str, int]) -> float:
    """The middle of the best stretch of F1. A lone peak would owe its height to one subject."""
    peaks = logit(np.clip([max(own) for own in scores.values()], 1e-12, 1 - 1e-12))
    levels = expit(np.linspace(peaks.min(), peaks.max(), 400))
    measured = sweep(list(scores.values()), [labels[user] for user in scores], levels)
    merit = gaussian_filter1d([each.f1 or 0.0 for each in measured], sigma=8, mode="nearest")
    best = np.flatnonzero(merit >= merit.max() - 1e-9)
    return float(levels[best[len(best) // 2]])
