"""A detector's answer after one post, as served and as written to decisions files."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Decision:
    """`decision` turns 1 at the first alert, `alert_seq`, and stays 1; `score` goes on moving."""

    user: str
    seq: int
    post_id: str | None
    detector: str
    score: float
    threshold: float
    decision: Literal[0, 1]
    alert_seq: int | None
    model: str
