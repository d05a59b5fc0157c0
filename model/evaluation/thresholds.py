"""What the same scores would have measured under other thresholds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation.alerts import AlertMeasures, measure_alerts


def sweep(
    scores: Sequence[ArrayLike],
    labels: ArrayLike,
    thresholds: ArrayLike,
    *,
    seqs: Sequence[ArrayLike] | None = None,
) -> list[AlertMeasures]:
    """Measure, for each threshold, an alert at every subject's first score at or above it.

    `scores` holds each subject's scores, oldest first; a subject may have none. They are taken to
    follow posts 1, 2, 3 and so on, unless `seqs` gives the post that each one follows.
    """
    levels = np.asarray(thresholds, dtype=np.float64)
    first_alerts = np.zeros((len(levels), len(scores)), dtype=np.int64)  # (thresholds, subjects)
    for subject, history in enumerate(scores):
        peaks = np.maximum.accumulate(np.asarray(history, dtype=np.float64))
        if np.isnan(peaks).any():
            raise InputError("A score is NaN, so no threshold can be compared with it.")
        posts = np.arange(1, len(peaks) + 1) if seqs is None else seqs[subject]
        # A threshold above every score lands one past the end, on the 0 that means never.
        first_alerts[:, subject] = np.append(posts, 0)[np.searchsorted(peaks, levels)]
    return [measure_alerts(row, labels) for row in first_alerts]
