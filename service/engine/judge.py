"""A batch of jobs: load the users' state, embed once, step, commit, answer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import Reading, Wanted
from earlyrisk.model.step import rebuild, step
from earlyrisk.service.engine import changes, ranking
from earlyrisk.service.engine.archive import Archive
from earlyrisk.service.engine.case import Case
from earlyrisk.service.engine.changes import Change
from earlyrisk.service.engine.held import ATTEMPTS, CONTENDED, Held, Overtaken
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.engine.update import Update
from earlyrisk.service.errors import ServiceError, UnavailableError
from earlyrisk.service.metrics import Metrics
from earlyrisk.service.stores.contract import HEAD, Store


class Judge:
    """`change` says what a job does to its user's history."""

    def __init__(
        self,
        detectors: Sequence[Detector],
        store: Store,
        archive: Archive,
        metrics: Metrics,
        change: Callable[[Job, Held], Change],
    ) -> None:
        self._boards = {ranking.board_of(detector): detector for detector in detectors}
        self._store, self._archive, self._metrics, self._change = store, archive, metrics, change
        self._scores = {each.name: metrics.scores.labels(each.name) for each in detectors}

    def __call__(self, jobs: Sequence[Job]) -> None:
        """Settle every job. One whose user was written by another in the meantime goes again."""
        self._archive.save()
        reading = Reading(detector.model for detector in self._boards.values())
        for _ in range(ATTEMPTS):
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
        raise UnavailableError(CONTENDED)

    def _open(self, jobs: Sequence[Job]) -> list[Case]:
        cases = []
        for job, record in zip(jobs, changes.open_jobs(self._store, jobs, HEAD), strict=True):
            try:
                held = Held(self._store, job.key, record)
                cases.append(Case(job, held, self._change(job, held), self._boards))
            except Overtaken:
                continue
            except ServiceError as error:
                job.fail(error)
        return cases

    def _screen(self, cases: Sequence[Case], reading: Reading) -> None:
        for detector, updates in self._by_detector([case for case in cases if case.updates]):
            dull = reading.dull(detector, [text for each in updates for text in each.texts()])
            for update in updates:
                update.screen(dull)

    def _load(self, cases: Sequence[Case]) -> list[Case]:
        """The cases that are to be judged. Pure repeats are answered here."""
        wanted = {case: fields for case in cases if (fields := case.wanted())}
        records = self._store.read([(case.job.key, fields) for case, fields in wanted.items()])
        loaded = [case for case in cases if case not in wanted]
        for case, record in zip(wanted, records, strict=True):
            with suppress(Overtaken):
                case.held.add(record)
                loaded.append(case)
        for case in loaded:
            if not case.updates:
                self._answer(case)
        return [case for case in loaded if case.updates]

    def _embed(self, cases: Sequence[Case], reading: Reading) -> None:
        unread, wanted = [], []
        for detector, updates in self._by_detector(cases):
            own = [
                (case, *each) for case, u in zip(cases, updates, strict=True) for each in u.unread()
            ]
            unread.append(own)
            wanted.append(Wanted(detector.model, [text for _, _, text in own], detector.screens))
        for own, found in zip(unread, reading.vectors(wanted), strict=True):
            for (case, field, _), vector in zip(own, found, strict=True):
                case.read(field, vector)

    def _score(self, cases: Sequence[Case]) -> None:
        for detector, updates in self._by_detector(cases):
            if stale := [update for update in updates if update.rebuilds]:
                states = rebuild(detector, [update.earlier() for update in stale])
                for update, state in zip(stale, states, strict=True):
                    update.track.state = state
            histories = step(detector, [update.new() for update in updates])
            for case, update, states in zip(cases, updates, histories, strict=True):
                case.judged(update, states)

    def _commit(self, cases: Sequence[Case]) -> None:
        applied = self._store.commit([case.commit() for case in cases])
        for case, done in zip(cases, applied, strict=True):
            if done:
                self._answer(case)

    def _by_detector(self, cases: Sequence[Case]) -> Iterator[tuple[Detector, list[Update]]]:
        for place, detector in enumerate(self._boards.values()):
            yield detector, [case.updates[place] for case in cases]

    def _answer(self, case: Case) -> None:
        case.job.answer(case.decisions())
        if repeats := len(case.change.seqs) - len(case.change.new):
            self._metrics.repeats.inc(repeats)
        for alert in case.alerts:
            self._metrics.alerts.labels(alert.detector).inc()
        for seq, post in case.change.new.items():
            if post.kind != "post":
                self._metrics.changes.labels(post.kind).inc()
                continue
            self._metrics.posts.inc()
            for verdict in case.verdicts[seq]:
                self._scores[verdict.detector].observe(verdict.score)
