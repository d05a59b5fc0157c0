"""Alert policies: when a user's scores call for an alert."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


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
    """Alert once `consecutive` scores in a row have reached `level`."""

    level: float
    consecutive: int = 1

    @property
    def memory(self) -> int:
        return self.consecutive

    def threshold(self, seq: int) -> float:
        return self.level

    def alerts(self, seq: int, scores: Sequence[float]) -> bool:
        return len(scores) >= self.consecutive and min(scores[-self.consecutive :]) >= self.level
