"""Getting one round's answers to the server, whatever becomes of the requests.

A submission names no round. One that is repeated after its round has closed would count for the
next, so nothing is sent again before a GET has shown that the round is still open.
"""

import logging
from functools import partial
from time import monotonic, sleep

from earlyrisk.service.erisk.connection import Connection, Round
from earlyrisk.service.erisk.errors import ContestError, PassingError, RefusedError
from earlyrisk.service.erisk.ledger import Ledger
from earlyrisk.service.erisk.patience import Timing, persist
from earlyrisk.service.erisk.state import State

log = logging.getLogger(__name__)


class Submitter:
    def __init__(
        self, connection: Connection, ledger: Ledger, state: State, timing: Timing, *, lenient: bool
    ) -> None:
        self._connection, self._ledger, self._state = connection, ledger, state
        self._timing, self._lenient = timing, lenient
        self._latest: Round | None = None
        self._refusal: RefusedError | None = None
        self._in_flight = bool(state.tried)  # An earlier process may have died in mid-request.
        self._wary_until = monotonic() + timing.timeout * self._in_flight

    def fetch(self) -> Round | None:
        attempt = partial(self._connection.fetch, self._state.generation)
        try:
            current = persist(attempt, 0 if self._state.ended else self._timing.patience)
        except ContestError:
            if not self._state.ended:
                raise
            log.warning("The server gives no round, and --out has seen the end of its stream.")
            return None
        if current:
            self._state.check_stream(current)
        return current

    def close_round(self) -> Round | None:
        """Submit the recorded round until the server leaves it, and give what follows it."""
        state, started, self._refusal = self._state, monotonic(), None
        first, repeated = max(0, state.tried - 1), False
        while True:
            for run in range(first, len(state.runs)):
                if not persist(partial(self._submit, run), self._timing.patience):
                    return self._latest
            if self._closes_within(max(5 * self._timing.settle, 2 * state.submit_seconds)):
                return self._latest
            hopeful = state.proven and not self._refusal
            if repeated and not (hopeful and monotonic() - started < self._timing.patience):
                raise self._stalled()
            log.warning("The server stays at round %d; sending every run again.", state.number)
            first, repeated = 0, True

    def _submit(self, run: int) -> bool:
        """False, with nothing sent, if the round turns out to be closed."""
        state = self._state
        repeat, last = run < state.tried, run == len(state.runs) - 1
        # The round closes early if the server wants fewer runs, or if a request that was given
        # up on lands late and stands in for the last run.
        wary = run > 0 and (not state.proven or (last and monotonic() < self._wary_until))
        settle = max(self._timing.settle, 2 * state.submit_seconds)
        if (repeat or wary) and self._closes_within(settle if repeat and self._in_flight else 0):
            return False
        if not repeat:
            state.tried = run + 1
            self._ledger.save(state)
        started, self._in_flight = monotonic(), False
        try:
            self._connection.submit(run, state.answers(run))
        except PassingError as error:
            if error.in_flight:
                self._in_flight, self._wary_until = True, monotonic() + self._timing.timeout
            raise
        except RefusedError as error:
            if not repeat:  # A repeat is refused because the first one counted.
                self._refused(run, error)
            elif not state.proven:
                log.info("%s Taking it that the server has that run already.", error)
        else:
            state.submit_seconds = max(monotonic() - started, 0.9 * state.submit_seconds)
        return True

    def _refused(self, run: int, error: RefusedError) -> None:
        if not (self._state.proven or self._lenient):
            self._state.tried = run
            self._ledger.save(self._state)
            fewer = f"If the server takes only {run} runs, drop the last --detector. " * bool(run)
            raise ContestError(
                f"{error} {fewer}If another client has answered this round, see --allow-gaps."
            )
        log.warning("%s Going on, in case the server has that run already.", error)
        self._refusal = error

    def _closes_within(self, seconds: float) -> bool:
        deadline, pause = monotonic() + seconds, 0.25
        while True:
            asked, self._latest = monotonic(), self.fetch()
            if self._latest is None or self._latest.number != self._state.number:
                return True
            if asked >= deadline:
                return False
            sleep(max(0, min(pause, deadline - monotonic())))
            pause *= 2

    def _stalled(self) -> ContestError:
        state = self._state
        if self._refusal:
            cause = str(self._refusal)
        elif state.proven:
            cause = "Ask its keepers why; the same command then carries on."
        else:
            cause = (
                f"It may expect more runs than {len(state.runs)}: add a --detector for each, after "
                "the present ones, and keep this --out."
            )
        return ContestError(
            f"The server stays at round {state.number}, though every run was sent again. {cause}"
        )
