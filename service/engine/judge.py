"""A batch of jobs: load the users' state, embed once, step, commit, answer."""

from collections.abc import Sequence

from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import Reading, Wanted
from earlyrisk.model.step import step
from earlyrisk.service.engine import ranking, records, repeats
from earlyrisk.service.engine.case import Case
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.errors import ServiceError, UnavailableError
from earlyrisk.service.metrics import Metrics
from earlyrisk.service.stores.contract import Store

_ATTEMPTS = 100


class Judge:
    def __init__(self, detectors: Sequence[Detector], store: Store, metrics: Metrics) -> None:
        self._boards = {ranking.board_of(detector): detector for detector in detectors}
        self._store, self._metrics = store, metrics
        self._scores = {each.name: metrics.scores.labels(each.name) for each in detectors}

    def __call__(self, jobs: Sequence[Job]) -> None:
        """Settle every job. One whose user was written by another in the meantime goes again."""
        reading = Reading(detector.model for detector in self._boards.values())
        for _ in range(_ATTEMPTS):
            with self._metrics.stage("load"):
                cases = self._open(jobs)
            with self._metrics.stage("screen"):
                self._screen(cases, reading)
            with self._metrics.stage("load"):
                cases = self._load(cases)
            if cases:
                with self._metrics.stage("embed"):
                    self._embed(cases, reading)
                with self._metrics.stage("score"):
                    self._score(cases)
                with self._metrics.stage("commit"):
                    self._commit(cases)
            if not (jobs := [job for job in jobs if not job.settled]):
                return
            self._metrics.conflicts.inc(len(jobs))
        raise UnavailableError("Other servers keep writing to this user; try again.")

    def _open(self, jobs: Sequence[Job]) -> list[Case]:
        heads = self._store.read(
            [(job.key, [records.HEAD, *repeats.receipt_fields(job.posts.values())]) for job in jobs]
        )
        cases = []
        for job, record in zip(jobs, heads, strict=True):
            try:
                cases.append(Case(job, record, self._boards))
            except ServiceError as error:
                job.fail(error)
        return cases

    def _screen(self, cases: Sequence[Case], reading: Reading) -> None:
        texts = [text for case in cases for text in case.texts.values()]
        dull = {each.name: reading.dull(each, texts) for each in self._boards.values()}
        for case in cases:
            case.screen(dull)

    def _load(self, cases: Sequence[Case]) -> list[Case]:
        """The cases that have new posts. Pure repeats are answered here."""
        wanted = {case: fields for case in cases if (fields := case.wanted())}
        loaded = self._store.read([(case.job.key, fields) for case, fields in wanted.items()])
        unjudged = [case for case in cases if case not in wanted]
        for case, record in zip(wanted, loaded, strict=True):
            if record.version == case.version:
                case.load(record)
                if case.new:
                    unjudged.append(case)
                else:
                    self._answer(case)
        return unjudged

    def _embed(self, cases: Sequence[Case], reading: Reading) -> None:
        unread = {
            board: [(case, seq, text) for case in cases for seq, text in case.unread(board)]
            for board in self._boards
        }
        wanted = [
            Wanted(detector.model, [text for _, _, text in unread[board]], detector.screens)
            for board, detector in self._boards.items()
        ]
        for board, found in zip(unread, reading.vectors(wanted), strict=True):
            for (case, seq, _), vector in zip(unread[board], found, strict=True):
                case.read(board, seq, vector)

    def _score(self, cases: Sequence[Case]) -> None:
        for board, detector in self._boards.items():
            histories = step(detector, [case.stream(board) for case in cases])
            for case, states in zip(cases, histories, strict=True):
                case.judged(board, states)

    def _commit(self, cases: Sequence[Case]) -> None:
        applied = self._store.commit([case.commit() for case in cases])
        for case, done in zip(cases, applied, strict=True):
            if done:
                self._answer(case)

    def _answer(self, case: Case) -> None:
        case.job.answer(case.decisions())
        self._metrics.posts.inc(len(case.new))
        self._metrics.repeats.inc(len(case.seqs) - len(case.new))
        for alert in case.alerts:
            self._metrics.alerts.labels(alert.detector).inc()
        for verdicts in case.verdicts.values():
            for verdict in verdicts:
                self._scores[verdict.detector].observe(verdict.score)
