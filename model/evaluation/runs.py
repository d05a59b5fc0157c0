"""Sorting decisions, given in any order, into one run for each detector."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from earlyrisk.model.errors import InputError

# A decision as evaluation needs it: its place in the source, detector, user, seq, score, decision.
Entry = tuple[int, str, str, int, float, int]


@dataclass(frozen=True, eq=False)
class History:
    """One user's scores, oldest first, and the `seq` of their first alert (0 for never)."""

    seqs: NDArray[np.int64]
    scores: NDArray[np.float64]
    first_alert: int

    def score_after(self, writings: int) -> float:
        """The latest score by then. A user who has none yet ranks below every other."""
        seen = np.searchsorted(self.seqs, writings, side="right")
        return float(self.scores[seen - 1]) if seen else -math.inf


NO_HISTORY = History(np.empty(0, np.int64), np.empty(0), first_alert=0)


@dataclass(frozen=True, eq=False)
class Run:
    """One detector's decisions, by user. `source` says where they came from, for messages."""

    source: str
    histories: dict[str, History] = field(repr=False)


def gather_runs(entries: Iterable[Entry], source: str, unit: str) -> dict[str, Run]:
    """Each detector's run. An error names its place as "`source`, `unit` 12"."""
    # Flat arrays take 32 bytes a decision, a fraction of what objects would.
    tables: defaultdict[str, defaultdict[str, array[float]]]
    tables = defaultdict(lambda: defaultdict(lambda: array("d")))
    for place, detector, user, seq, score, decision in entries:
        if fault := _fault(seq, score, decision):
            raise InputError(f"{source}, {unit} {place}: {fault}.")
        tables[detector][user].extend((place, seq, score, decision))
    where = f"{source}, {unit}"
    return {
        detector: Run(source, {user: _history(rows, where) for user, rows in users.items()})
        for detector, users in sorted(tables.items())
    }


def _fault(seq: int, score: float, decision: int) -> str | None:
    if not 1 <= seq < 2**53:
        return f"seq is {seq}, but it counts a user's posts from 1 (eRisk's round number plus 1)"
    if not math.isfinite(score):
        return f"score is {score}, but it must be a finite number"
    if decision not in (0, 1):
        return f"decision is {decision}, but it must be 0 or 1"
    return None


def _history(rows: "array[float]", where: str) -> History:
    table = np.frombuffer(rows).reshape(-1, 4)
    places, seqs, scores, decisions = table[np.argsort(table[:, 1], kind="stable")].T
    repeated = np.diff(seqs) == 0
    changed = (scores[1:] != scores[:-1]) | (decisions[1:] != decisions[:-1])
    if (clashes := np.flatnonzero(repeated & changed)).size:
        earlier, later = places[clashes[0] : clashes[0] + 2]
        raise InputError(
            f"{where} {later:.0f}: the same user, seq and detector have another score or decision "
            f"in {where} {earlier:.0f}. Give each run its own file or its own detector name."
        )
    kept, alerts = np.append(True, ~repeated), seqs[decisions == 1]
    return History(seqs[kept].astype(np.int64), scores[kept], int(alerts[0]) if alerts.size else 0)
