"""One user's job on its way from the store, through the detectors, to a commit."""

import secrets
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from earlyrisk.model import vectors
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import skipped
from earlyrisk.model.step import State, Stream, decide
from earlyrisk.service.engine import ranking, records, repeats
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.engine.records import Receipt, StoredPost, Track, Verdict
from earlyrisk.service.schema import Alert
from earlyrisk.service.stores.contract import Commit, Record


class Case:
    def __init__(self, job: Job, record: Record, boards: Mapping[bytes, Detector]) -> None:
        self.job, self.version = job, record.version
        self.head = records.head_of(record)
        self.seqs, self.new = repeats.number(job, record, self.head.posts)
        self.texts = {seq: post.content for seq, post in self.new.items()}
        self.alerts: list[Alert] = []
        self.verdicts: dict[int, list[Verdict]] = {seq: [] for seq in self.new}
        self._boards = boards
        self._starts = {board: self._start(board) for board in boards} if self.new else {}
        self._read: dict[bytes, list[int]] = {}
        self._skipped: dict[bytes, set[int]] = {}
        self._held: dict[str, bytes] = {}
        self._written: dict[str, bytes] = {}

    def screen(self, dull: Mapping[str, Container[str]]) -> None:
        """Settle which posts each detector reads, given the texts that its screen turns away."""
        for board, (state, earlier) in self._starts.items():
            passed_over = skipped(
                self.texts, dull[self._boards[board].name], has_set=bool(state.kept)
            )
            new = [seq for seq, text in self.texts.items() if text and seq not in passed_over]
            # A set that no post can enter is left where it is, in the store.
            self._read[board] = [*state.kept, *earlier, *new] if new or earlier else []
            self._skipped[board] = passed_over

    def wanted(self) -> list[str]:
        """The fields to `load`: the decisions on repeats, and the vectors of each set."""
        fields = {records.verdicts_field(seq) for seq in self.seqs.values() if seq not in self.new}
        for board, (_, earlier) in self._starts.items():
            fields.update(
                self._field(board, seq) for seq in self._read[board] if seq not in self.new
            )
            fields.update(map(records.post_field, earlier))
        return list(fields)

    def load(self, record: Record) -> None:
        self._held = record.fields

    def unread(self, board: bytes) -> Iterator[tuple[int, str]]:
        """The posts that lack a vector: new ones, and any in a set that is being rebuilt."""
        for seq in self._read[board]:
            if seq in self.texts:
                yield seq, self.texts[seq]
            elif self._field(board, seq) not in self._held:
                stored = records.decode_post(self._held[records.post_field(seq)])
                if text := stored.post().content:
                    yield seq, text

    def read(self, board: bytes, seq: int, vector: vectors.Vector) -> None:
        field = self._field(board, seq)
        self._held[field] = self._written[field] = vectors.to_bytes(vector)

    def stream(self, board: bytes) -> Stream:
        state, earlier = self._starts[board]
        found = {
            seq: vectors.from_bytes(data)
            for seq in self._read[board]
            if (data := self._held.get(self._field(board, seq)))
        }
        new = range(min(self.new), max(self.new) + 1)
        return Stream(state, new, found, earlier, self._skipped[board])

    def judged(self, board: bytes, states: Sequence[State]) -> None:
        detector, user = self._boards[board], self.job.key.user
        track = self.head.tracks.get(detector.name)
        alert = track.alert if track else None
        for (seq, post), state in zip(self.new.items(), states, strict=True):
            self.verdicts[seq].append(
                Verdict.of(decide(detector, state, user, seq, post.id), state, detector.screens)
            )
            if state.alert_seq == seq:
                now = datetime.now(UTC)
                alert = Alert(
                    secrets.token_hex(12), user, detector.name, seq, post.id, state.score, now
                )
                self.alerts.append(alert)
        self.head.tracks[detector.name] = Track(board, max(self.new), states[-1], alert)

    def commit(self) -> Commit:
        self.head.posts = max(self.new)
        fields, now = self._written | {records.HEAD: records.encode(self.head)}, datetime.now(UTC)
        for seq, post in self.new.items():
            stored = StoredPost(post.text, post.title, post.date, post.id, now)
            fields[records.post_field(seq)] = records.encode(stored)
            fields[records.verdicts_field(seq)] = records.encode(self.verdicts[seq])
            if post.id is not None:
                receipt = Receipt(seq, records.digest(post))
                fields[records.receipt_field(post.id)] = records.encode(receipt)
        index = [ranking.entry_of(self.job.key.user, track) for track in self.head.tracks.values()]
        feed = [records.feed_entry(alert) for alert in self.alerts]
        return Commit(self.job.key, self.version, fields, index, feed)

    def decisions(self) -> dict[int, list[Decision]]:
        """For each item of the job."""
        return {
            item: [
                verdict.decision(self.job.key.user, seq)
                for verdict in self.verdicts.get(seq)
                or records.decode_verdicts(self._held[records.verdicts_field(seq)])
            ]
            for item, seq in self.seqs.items()
        }

    def _field(self, board: bytes, seq: int) -> str:
        detector = self._boards[board]
        return records.vector_field(detector.model.reads_as, detector.screens, seq)

    def _start(self, board: bytes) -> tuple[State, Sequence[int]]:
        """The state to go on from, and the earlier posts to rebuild its set from, if it is stale.

        It is stale under a new detector, model or selection. The alert is kept in every case.
        """
        detector, posts = self._boards[board], self.head.posts
        track = self.head.tracks.get(detector.name)
        if track and (track.board, track.seq) == (board, posts):
            return track.state, ()
        kept = {seq for each in self.head.tracks.values() for seq in each.state.kept}
        latest = range(1, posts + 1)[-2 * detector.model.config.k :]
        return State(alert_seq=track.state.alert_seq if track else None), sorted({*kept, *latest})
