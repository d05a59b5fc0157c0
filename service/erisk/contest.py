"""The way of a round: fetch it, check it, judge it, record it, submit it."""

import logging
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import SettingError
from earlyrisk.service.erisk.connection import Connection, Round
from earlyrisk.service.erisk.discovery import discover
from earlyrisk.service.erisk.errors import ContestError
from earlyrisk.service.erisk.judges import Judge
from earlyrisk.service.erisk.ledger import POSTS_FILE, RUN_FILES, Ledger
from earlyrisk.service.erisk.pace import Pace, alert_counts
from earlyrisk.service.erisk.patience import Timing
from earlyrisk.service.erisk.protocol import GENERATIONS, MOST_RUNS, Generation
from earlyrisk.service.erisk.state import ANOTHER_STREAM, State, Subject
from earlyrisk.service.erisk.submission import Submitter
from earlyrisk.service.errors import ConflictError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """`decisions` and `alerts` have an entry for each run."""

    rounds: int
    subjects: int
    posts: Path
    decisions: list[Path]
    alerts: list[int]


def check_run_count(count: int) -> None:
    if not 1 <= count <= MOST_RUNS:
        raise SettingError(f"eRisk takes 1 to {MOST_RUNS} runs, one a detector; got {count}.")


@dataclass(frozen=True)
class Contest:
    connection: Connection
    ledger: Ledger
    judge: Judge
    protocol: Generation | None = None
    rounds: int | None = None
    allow_gaps: bool = False
    timing: Timing = field(default_factory=Timing)

    def play(self) -> Outcome:
        """Take part until the stream ends, from wherever the ledger stands."""
        current: Round | None = None
        if state := self.ledger.load():
            self._resume(state)
        else:
            state, current = self._begin()
        submitter = Submitter(
            self.connection, self.ledger, state, self.timing, lenient=self.allow_gaps
        )
        current, pace = current or submitter.fetch(), Pace(self.rounds)
        if len(self.judge.runs) > len(state.runs):
            self._add_runs(state, current)
        while True:
            if current is None or current.number != state.number:
                self._check_nothing_missed(state, current)
            if current is None:
                break
            if current.number != state.number or not state.subjects:
                self.ledger.record(state, current, self._decisions(state, current))
            writing, current = len(current.posts), submitter.close_round()
            pace.round_closed(state, writing)
        state.ended = True
        self.ledger.save(state)
        folder = self.ledger.folder
        files = [folder / name for name in RUN_FILES[: len(state.runs)]]
        return Outcome(
            state.rounds, len(state.subjects), folder / POSTS_FILE, files, alert_counts(state)
        )

    def _begin(self) -> tuple[State, Round]:
        """The folder is bound only once a round has come, so that a typing slip costs nothing."""
        generations = [self.protocol] if self.protocol else GENERATIONS
        generation, first = discover(self.connection, generations, self.timing.first_contact)
        salt = secrets.token_hex(16)
        state = State(
            base_url=self.connection.address,
            salt=salt,
            token_digest=self.connection.token_digest(salt),
            generation=generation,
            cohort=self._new_cohort(),
            runs=self.judge.runs,
        )
        self._check_nothing_missed(state, first)
        self.ledger.save(state)
        log.info("The server gives %s, on %d subjects.", generation, len(first.posts))
        return state, first

    def _resume(self, state: State) -> None:
        state.check_server(self.connection, self.protocol)
        state.check_runs(self.judge.runs)
        for user, subject in list(state.subjects.items())[:1]:
            if self.judge.held(state.cohort, user) < subject.posts:
                raise self._lost(state)
        del state.runs[len(self.judge.runs) :]
        for name in RUN_FILES[len(state.runs) :]:
            state.lengths.pop(name, None)
        self.ledger.trim(state)
        log.info("Resuming at round %d, in cohort %s.", max(0, state.number), state.cohort)

    def _add_runs(self, state: State, current: Round | None) -> None:
        """Judge the first round anew. The old cohort would answer for the old runs alone."""
        if current is None or (state.rounds and current.number != state.number):
            raise state.other_count(len(self.judge.runs))
        state.runs, state.cohort = self.judge.runs, self._new_cohort()
        state.subjects, state.lengths = {}, {}
        self.ledger.save(state)
        self.ledger.trim(state)

    def _new_cohort(self) -> str:
        cohort = f"erisk-{secrets.token_hex(6)}"
        log.info("The posts will be in cohort %s of %s.", cohort, self.judge.place)
        return cohort

    def _check_nothing_missed(self, state: State, following: Round | None) -> None:
        runs = len(state.runs)
        if following and following.number > state.number + 1:
            cause = (
                f"The server is at round {following.number}, and --out lacks the rounds from "
                f"{state.number + 1}. Name the --out that has them, or use another token."
            )
        elif not state.rounds or state.tried == runs:
            return
        elif not state.proven and state.tried:
            raise ContestError(
                f"The server closed round {state.number} after {state.tried} of {runs} runs, so it "
                f"expects {state.tried}. Keep this --out and the first {state.tried} --detector."
            )
        elif state.tried == runs - 1 > 0:
            log.warning("Round %d closed before the last run: a late repeat counted.", state.number)
            return
        else:
            cause = (
                f"Round {state.number} closed without these runs: is the token in use elsewhere?"
            )
        if not self.allow_gaps:
            raise ContestError(f"{cause} To go on without what was missed, add --allow-gaps.")
        log.warning("Going on although rounds were answered elsewhere.")

    def _decisions(self, state: State, new: Round) -> list[dict[str, Decision]]:
        try:
            decisions = self.judge.judge(state.cohort, new.posts)
        except ConflictError:
            raise ContestError(f"Round {new.number} has changed. {ANOTHER_STREAM}") from None
        if any(each.seq <= state.subjects.get(each.user, Subject()).posts for each in decisions):
            raise self._lost(state)
        return [
            {each.user: each for each in decisions if each.detector == run.name}
            for run in state.runs
        ]

    def _lost(self, state: State) -> ContestError:
        return ContestError(
            f"Cohort {state.cohort} in {self.judge.place} lacks posts that were judged before, so "
            "its scores would be wrong. Resume with the store, or the --url, that has them."
        )
