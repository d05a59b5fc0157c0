"""Reading back what was decided: rankings, users, decisions and alerts. It needs no model pass."""

from collections.abc import Sequence

from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.step import State
from earlyrisk.service import schema
from earlyrisk.service.engine import cursors, ranking, records
from earlyrisk.service.errors import GoneError, InvalidError, NotFoundError
from earlyrisk.service.stores.contract import Record, Store, UserKey


class Reader:
    def __init__(self, detectors: Sequence[Detector], store: Store) -> None:
        self._boards = {detector.name: ranking.board_of(detector) for detector in detectors}
        self._store = store

    def detector_name(self, name: str | None) -> str:
        """A served detector's name. It may be left out if there is only one."""
        served = ", ".join(self._boards)
        if name is None and len(self._boards) > 1:
            raise InvalidError(f"detector: name one of {served}.")
        if name is not None and name not in self._boards:
            raise NotFoundError(f"detector: this server runs only {served}.")
        return name or served

    def ranking(
        self,
        cohort: str,
        detector: str,
        *,
        limit: int = 100,
        cursor: str | None = None,
        alerted: bool | None = None,
    ) -> schema.RankingPage:
        board = self._boards[self.detector_name(detector)]
        listing = f"ranking {cohort} {board.hex()}"
        after = cursors.unpack(listing, cursor, bytes) if cursor else b""
        ranges = ranking.ranges(board, alerted=alerted, after=after)
        entries = sorted(self._store.scan(cohort, ranges, limit + 1), key=ranking.place_of)
        page, more = entries[:limit], len(entries) > limit
        following = cursors.pack(listing, ranking.place_of(page[-1])) if more else None
        # A user whose first alert came between the reads of the two ranges is in both.
        users: dict[str, schema.RankedUser] = {}
        for each in map(ranking.ranked_user, page):
            users.setdefault(each.user, each)
        return schema.RankingPage(list(users.values()), following)

    def user(self, key: UserKey) -> schema.User:
        head = records.head_of(self.record(key, []))
        standings = []
        for name, track in head.tracks.items():
            rank = None
            if self._boards.get(name) == track.board:
                place = ranking.place_of(ranking.entry_of(key.user, track))
                rank = 1 + self._store.count(key.cohort, ranking.ranges(track.board, before=place))
            state = track.state
            standings.append(schema.Standing(name, state.score, rank, state.decision, track.alert))
        return schema.User(key.user, head.posts, standings)

    def decisions(
        self,
        key: UserKey,
        detector: str | None = None,
        *,
        limit: int = 1_000,
        cursor: str | None = None,
    ) -> schema.DecisionPage:
        """The decisions on the next `limit` posts. History outlives the detector that made it."""
        listing = f"decisions {key.cohort} {key.user}"
        after = max(0, cursors.unpack(listing, cursor, int)) if cursor else 0
        head = records.head_of(self.record(key, []))
        if detector is not None and detector not in head.tracks:
            self.detector_name(detector)
        seqs = range(after + 1, min(head.posts, after + limit) + 1)
        fields = self.record(key, [records.verdicts_field(seq) for seq in seqs]).fields
        decisions = [
            verdict.decision(key.user, seq)
            for seq in seqs
            if (stored := fields.get(records.verdicts_field(seq)))
            for verdict in records.decode_verdicts(stored)
            if detector in (None, verdict.detector)
        ]
        more = after + limit < head.posts
        return schema.DecisionPage(
            decisions, cursors.pack(listing, after + limit) if more else None
        )

    def alerts(
        self, cohort: str, *, limit: int = 100, cursor: str | None = None
    ) -> schema.AlertPage:
        listing, identity = f"alerts {cohort}", self._store.identity
        after: list[int] = []
        if cursor:
            source, after = cursors.unpack(listing, cursor, tuple[str, list[int]])
            if source != identity:
                raise GoneError("cursor: it comes from another store; start again without one.")
        entries, place = self._store.feed(cohort, after, limit)
        alerts = [records.alert_of(entry) for entry in entries]
        return schema.AlertPage(alerts, cursors.pack(listing, (identity, place)))

    def answers(
        self, cohort: str, detector: str, decisions: Sequence[Decision] = ()
    ) -> list[schema.Answer]:
        """What to submit to eRisk: a round's `decisions`, and every other user as they stand."""
        answers = {
            each.user: schema.Answer(each.user, each.decision, each.score)
            for each in decisions
            if each.detector == detector
        }
        others = sorted(set(self._store.users(cohort)) - answers.keys())
        heads = self._store.read([(UserKey(cohort, user), [records.HEAD]) for user in others])
        for user, record in zip(others, heads, strict=True):
            track = records.head_of(record).tracks.get(detector)
            state = track.state if track else State()
            answers[user] = schema.Answer(user, state.decision, state.score)
        return list(answers.values())

    def record(self, key: UserKey, fields: Sequence[str]) -> Record:
        """The head and the named fields of a user who must exist."""
        [record] = self._store.read([(key, [records.HEAD, *fields])])
        if not record.version:
            raise NotFoundError(f"user: cohort {key.cohort} has no such user.")
        return record
