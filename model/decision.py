"""What a detector or the post classifier answers, as served and as written to files."""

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


@dataclass(frozen=True, slots=True)
class Classification:
    """`score` is from 0 to 1, for label 1. The label is 1 from a score of one half."""

    label: Literal[0, 1]
    score: float
