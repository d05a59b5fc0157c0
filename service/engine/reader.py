"""Reading back what was decided: rankings, users, posts, decisions and alerts. No model runs."""

from collections.abc import Sequence

from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.state import State
from earlyrisk.service import schema
from earlyrisk.service.engine import cursors, feed, names, ranking, records
from earlyrisk.service.engine.held import Held, with_user
from earlyrisk.service.errors import InvalidError, NotFoundError
from earlyrisk.service.stores.contract import Store, UserKey


class Reader:
    def __init__(self, detectors: Sequence[Detector], store: Store) -> None:
        self.boards = {detector.name: ranking.board_of(detector) for detector in detectors}
        self._store = store

    def detector_name(self, name: str | None) -> str:
        """A served detector's name. It may be left out if there is only one."""
        served = ", ".join(self.boards)
        if name is None and len(self.boards) > 1:
            raise InvalidError(f"detector: name one of {served}.")
        if name is not None and name not in self.boards:
            raise NotFoundError(f"detector: this server runs only {served}.")
        return name or served

    def cohorts(self) -> list[schema.Cohort]:
        return [schema.Cohort(*each) for each in records.cohorts_of(self._store).items()]

    def unranked(self, cohort: str, detector: str) -> int:
        """How many users it last judged with another model or selection."""
        return self._store.count(cohort, ranking.other_boards(self.boards[detector]))

    def ranking(
        self,
        cohort: str,
        detector: str,
        *,
        limit: int = 100,
        cursor: str | None = None,
        alerted: bool | None = None,
        is_open: bool | None = None,
        search: str = "",
    ) -> schema.RankingPage:
        board, partial = self.boards[self.detector_name(detector)], False
        listing = f"ranking {cohort} {board.hex()}"
        after = cursors.unpack(listing, cursor, bytes) if cursor else b""
        ranges = ranking.ranges(board, among=ranking.flags(alerted, is_open), after=after)
        if search.strip():
            found, partial = names.search(self._store, cohort, search)
            entries = [
                entry
                for held in Held.many(self._store, [UserKey(cohort, user) for user in found])
                for entry in ranking.entries_of(held.key.user, held.head.tracks).values()
                if any(low < entry < high for low, high in ranges)
            ]
        else:
            entries = self._store.scan(cohort, ranges, limit + 1)
        entries.sort(key=ranking.place_of)
        page, more = entries[:limit], len(entries) > limit
        following = cursors.pack(listing, ranking.place_of(page[-1])) if more else None
        # A user whose alert came between the reads of two ranges is in both.
        users: dict[str, schema.RankedUser] = {}
        for each in map(ranking.ranked_user, page):
            users.setdefault(each.user, each)
        return schema.RankingPage(
            list(users.values()), following, partial, self.unranked(cohort, detector)
        )

    def user(self, key: UserKey) -> schema.User:
        def read(held: Held) -> tuple[records.Head, dict[str, schema.Alert]]:
            latest = [track.alert for track in held.head.tracks.values() if track.alert]
            return held.head, held.alerts(latest)

        head, alerts = with_user(self._store, key, read)
        standings = []
        for name, track in head.tracks.items():
            rank, state, alert = None, track.state, alerts.get(track.alert or "")
            if self.boards.get(name) == track.board:
                place = ranking.place_of(ranking.entry_of(key.user, track))
                rank = 1 + self._store.count(key.cohort, ranking.ranges(track.board, before=place))
            standings.append(schema.Standing(name, state.score, rank, state.decision, alert))
        return schema.User(key.user, head.posts, head.seq, standings)

    def decisions(
        self,
        key: UserKey,
        detector: str | None = None,
        *,
        limit: int = 1_000,
        cursor: str | None = None,
    ) -> schema.DecisionPage:
        """The decisions on the next `limit` posts. History outlives the detector that made it."""

        def read(held: Held) -> schema.DecisionPage:
            if detector is not None and detector not in held.head.tracks:
                self.detector_name(detector)
            seqs, following = _page(held, "decisions", limit, cursor)
            decisions = [
                verdict.decision(key.user, seq)
                for seq, verdicts in held.verdicts(seqs).items()
                for verdict in verdicts
                if detector in (None, verdict.detector)
            ]
            return schema.DecisionPage(decisions, following)

        return with_user(self._store, key, read)

    def posts(
        self, key: UserKey, *, limit: int = 100, cursor: str | None = None, start: int = 1
    ) -> schema.PostPage:
        def read(held: Held) -> schema.PostPage:
            seqs, following = _page(held, "posts", limit, cursor, start)
            posts = [
                schema.HeldPost(seq, p.kind, p.id, p.date, p.received, p.title, p.text, p.erased)
                for seq, p in held.posts(seqs).items()
            ]
            return schema.PostPage(posts, following)

        return with_user(self._store, key, read)

    def alerts(
        self, cohort: str, *, limit: int = 100, cursor: str | None = None
    ) -> schema.AlertPage:
        return feed.page(self._store, cohort, limit, cursor)

    def alerts_of(self, key: UserKey) -> list[schema.Alert]:
        return with_user(self._store, key, Held.alerts_raised)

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
        for held in Held.many(self._store, [UserKey(cohort, user) for user in others]):
            track = held.head.tracks.get(detector)
            state = track.state if track else State()
            answers[held.key.user] = schema.Answer(held.key.user, state.decision, state.score)
        return list(answers.values())


def _page(
    held: Held, what: str, limit: int, cursor: str | None, start: int = 1
) -> tuple[range, str | None]:
    """The next `seq`s, and the cursor that follows them."""
    listing = f"{what} {held.key.cohort} {held.key.user}"
    start = max(held.head.first, cursors.unpack(listing, cursor, int) if cursor else start)
    end = min(start + limit, held.head.seq + 1)
    return range(start, end), cursors.pack(listing, end) if end <= held.head.seq else None
