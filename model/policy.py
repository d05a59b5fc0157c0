"""Alert policies: when a user's scores call for an alert."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

RISE_AFTER = 32


def risen(seq: int) -> float:
    """The share of its rise that a threshold has made by a post."""
    return max(0, 1 - (RISE_AFTER / seq) ** 2)


class Policy(Protocol):
    @property
    def memory(self) -> int:
        """How many of a user's latest scores `alerts` needs."""

    def threshold(self, seq: int) -> float:
        """The threshold to report with the decision on post `seq`."""

    def alerts(self, seq: int, scores: Sequence[float]) -> bool:
        """Whether to alert at post `seq`. `scores` ends with its score; blank posts have none."""


@dataclass(frozen=True)
class Threshold:
    """Alert once `consecutive` scores in a row have reached the threshold.

    It is `level` up to post `RISE_AFTER`. From there its logit climbs towards `rise` more, half
    the way by post 45, so that false alerts do not pile up over a long history. It levels
    off so that strong evidence still alerts, however late.
    """

    level: float
    consecutive: int = 1
    rise: float = 0.0

    @property
    def memory(self) -> int:
        return self.consecutive

    def threshold(self, seq: int) -> float:
        if seq <= RISE_AFTER or not self.rise:
            return self.level
        raised = self.level * math.exp(self.rise * risen(seq))
        return raised / (raised + 1 - self.level)

    def alerts(self, seq: int, scores: Sequence[float]) -> bool:
        latest = scores[-self.consecutive :]
        return len(latest) == self.consecutive and min(latest) >= self.threshold(seq)
