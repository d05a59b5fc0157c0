"""eRisk's decision-based measures: who was alerted, and how soon."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earlyrisk.model.errors import InputError

PENALTY_RATE = 0.0078


@dataclass(frozen=True)
class AlertMeasures:
    """A measure with nothing to be taken over, such as precision with no alerts, is None.

    `f1` and `f_latency` are None only when there are neither positives nor alerts.
    """

    precision: float | None
    recall: float | None
    f1: float | None
    erde_5: float
    erde_50: float
    latency_tp: float | None
    speed: float | None
    f_latency: float | None
    tp: int
    fp: int
    fn: int
    tn: int


def measure_alerts(first_alerts: ArrayLike, labels: ArrayLike) -> AlertMeasures:
    """Measure each subject's first alert (its `seq`, or 0 for never) against their label."""
    seqs, truth = np.asarray(first_alerts), np.asarray(labels)
    if seqs.shape != truth.shape or not seqs.size:
        raise InputError(
            f"Got {seqs.size} subjects and {truth.size} labels; give one label for each subject, "
            "and at least one subject."
        )
    positive, alerted = truth == 1, seqs > 0
    if not np.all(positive | (truth == 0)):
        raise InputError("Every label must be 0 or 1.")
    delays = seqs[positive & alerted].astype(np.float64)
    subjects, positives, tp = len(seqs), int(positive.sum()), len(delays)
    fp, fn = int(alerted.sum()) - tp, positives - tp

    def erde(deadline: int) -> float:
        late = float(_sigmoid(delays - deadline).sum())
        return (late + fp * positives / subjects + fn) / subjects

    f1 = _ratio(2 * tp, 2 * tp + fp + fn)
    penalties = 2 * _sigmoid(PENALTY_RATE * (delays - 1)) - 1
    speed = 1 - float(np.median(penalties)) if tp else None
    return AlertMeasures(
        precision=_ratio(tp, tp + fp),
        recall=_ratio(tp, positives),
        f1=f1,
        erde_5=erde(5),
        erde_50=erde(50),
        latency_tp=float(np.median(delays)) if tp else None,
        speed=speed,
        # With no true positive there is no speed, but F1 is then 0 at any speed.
        f_latency=f1 * speed if f1 and speed is not None else f1,
        tp=tp,
        fp=fp,
        fn=fn,
        tn=subjects - positives - fp,
    )


def _sigmoid(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """No overflow: a delay is at least 1, so `x` is never below -49."""
    return np.asarray(1 / (1 + np.exp(-x)))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
