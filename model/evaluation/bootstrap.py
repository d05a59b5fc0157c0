"""How much the decision-based measures owe to the choice of subjects."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from earlyrisk.model.evaluation.alerts import measure_alerts

RESAMPLES = 1000
Interval = tuple[float, float]


def bootstrap(
    first_alerts: ArrayLike, labels: ArrayLike, keys: Iterable[str], *, seed: int = 0
) -> dict[str, Interval | None]:
    """The 95% percentile interval of each named measure, over subjects drawn with replacement.

    A draw in which a measure is undefined does not count towards that measure's interval.
    """
    seqs, truth, rng = np.asarray(first_alerts), np.asarray(labels), np.random.default_rng(seed)
    draws = (rng.integers(len(truth), size=len(truth)) for _ in range(RESAMPLES))
    results = [measure_alerts(seqs[drawn], truth[drawn]) for drawn in draws]
    return {key: _interval([getattr(result, key) for result in results]) for key in keys}


def _interval(values: list[float | None]) -> Interval | None:
    defined = [value for value in values if value is not None]
    if not defined:
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)
