"""Taking part in an eRisk evaluation with detectors that run in this process."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from earlyrisk.model.detector import Detector
from earlyrisk.model.policy import Policy, Threshold
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.erisk.connection import Connection
from earlyrisk.service.erisk.contest import Contest, Outcome, check_run_count
from earlyrisk.service.erisk.errors import ContestError
from earlyrisk.service.erisk.judges import LocalJudge
from earlyrisk.service.erisk.ledger import locked
from earlyrisk.service.erisk.patience import Timing
from earlyrisk.service.erisk.protocol import Generation
from earlyrisk.service.limits import Limits
from earlyrisk.service.stores.sqlite import SqliteStore

__all__ = ["ContestError", "Outcome", "Timing", "compete"]


def compete(
    base_url: str,
    token: str,
    detectors: Sequence[Detector],
    out: str | Path,
    *,
    protocol: Generation | None = None,
    rounds: int | None = None,
    allow_gaps: bool = False,
    timing: Timing | None = None,
) -> Outcome:
    """Answer every round with one run for each detector. Called again, it carries on from `out`.

    `rounds` is how many to expect, for the time left. With `allow_gaps` it goes on even if rounds
    were answered without `out`. Raises `ContestError` rather than spoil a run.
    """
    check_run_count(len(detectors))
    timing = timing or Timing()
    # The engine's queue takes any round when it is idle, so this is the one limit that could bite.
    limits = Limits(max_post_chars=sys.maxsize)
    with (
        Connection(base_url, token, timing.timeout) as connection,
        locked(Path(out)) as ledger,
        Engine(detectors, SqliteStore(ledger.folder / "store"), limits) as engine,
    ):
        judge = LocalJudge(engine, [_describe(detector.policy) for detector in detectors])
        return Contest(connection, ledger, judge, protocol, rounds, allow_gaps, timing).play()


def _describe(policy: Policy) -> str:
    """The class, and the settings too if its `repr` shows them, as a dataclass's does."""
    return "" if type(policy) is Threshold else re.sub(r" at 0x\w+", "", repr(policy))
