"""Progress and time left, as log lines, so that they read the same on a terminal and in a file."""

import logging
from collections import deque
from datetime import timedelta
from time import monotonic

from earlyrisk.service.erisk.protocol import MOST_ROUNDS
from earlyrisk.service.erisk.state import State

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 5


class Pace:
    """The protocol does not tell how many rounds there are, so `expected` is the user's word."""

    def __init__(self, expected: int | None) -> None:
        self._expected = expected
        self._ends = deque([monotonic()], maxlen=21)
        self._next_line = 0.0

    def round_closed(self, state: State, writing: int) -> None:
        self._ends.append(now := monotonic())
        if now < self._next_line:
            return
        self._next_line = now + _SECONDS_BETWEEN_LINES
        seconds = (now - self._ends[0]) / (len(self._ends) - 1)
        log.info(
            "Round %d sent: %d of %d subjects wrote, alerts %s, %.1f s a round, %s.",
            state.number,
            writing,
            len(state.subjects),
            "/".join(map(str, alert_counts(state))),
            seconds,
            time_left(state.number + 1, self._expected, seconds),
        )


def time_left(done: int, expected: int | None, seconds_a_round: float) -> str:
    total = expected or MOST_ROUNDS
    if done > total:
        return f"time left unknown past {total} rounds"
    left = timedelta(seconds=round((total - done) * seconds_a_round))
    if expected:
        return f"{done} of {total} rounds done, {left} left"
    return f"{left} left if there are {total} rounds (see --rounds)"


def alert_counts(state: State) -> list[int]:
    return [sum(each.decision for each in state.answers(run)) for run in range(len(state.runs))]
