"""One user's job on its way from the store, through the detectors, to a commit."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from earlyrisk.model import vectors
from earlyrisk.model.decision import Decision
from earlyrisk.model.detector import Detector
from earlyrisk.model.state import State
from earlyrisk.model.step import decide
from earlyrisk.service.engine import feed, records
from earlyrisk.service.engine.changes import Change
from earlyrisk.service.engine.held import Held
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.engine.records import Verdict
from earlyrisk.service.engine.update import Update
from earlyrisk.service.schema import Alert
from earlyrisk.service.stores.contract import Commit


class Case:
    def __init__(
        self, job: Job, held: Held, change: Change, boards: Mapping[bytes, Detector]
    ) -> None:
        self.job, self.held, self.change = job, held, change
        self.updates = [
            Update(detector, board, held, change)
            for board, detector in boards.items()
            if change.new or change.rescore
        ]
        """One for each detector, or none if the job only repeats posts."""
        self.alerts: list[Alert] = []
        self.verdicts: dict[int, list[Verdict]] = {seq: [] for seq in change.new}
        self._repeated = [seq for seq in change.seqs.values() if seq not in change.new]
        self._written: dict[str, bytes] = {}

    def wanted(self) -> list[str]:
        """The fields to load: the decisions on repeats, and the vectors of each set."""
        fields = {field for update in self.updates for field in update.wanted()}
        return [*fields, *map(records.verdicts_field, self._repeated)]

    def read(self, field: str, vector: vectors.Vector) -> None:
        self.held.fields[field] = self._written[field] = vectors.to_bytes(vector)

    def judged(self, update: Update, states: Sequence[State]) -> None:
        detector, track, user = update.detector, update.track, self.job.key.user
        for (seq, post), state in zip(self.change.new.items(), states, strict=True):
            decision = decide(detector, state, user, seq, post.id)
            self.verdicts[seq].append(Verdict.of(decision, state, track.screens))
            if state.open_seq == seq:
                track.alert, now = secrets.token_hex(12), datetime.now(UTC)
                self.alerts.append(
                    Alert(track.alert, user, detector.name, seq, post.id, state.score, now)
                )
            track.state = state

    def commit(self) -> Commit:
        self._advance_head()
        change, head, fields = self.change, self.held.head, self._written
        for seq, post in change.new.items():
            fields[records.post_field(seq)] = records.encode(post)
            fields[records.verdicts_field(seq)] = records.encode(self.verdicts[seq])
        for post_id, receipt in change.receipts.items():
            fields[records.receipt_field(post_id)] = records.encode(receipt)
        for seq, post in change.erased.items():
            blank = replace(post, text="", title="", erased=True)
            fields[records.post_field(seq)] = records.encode(blank)
        for alert in self.alerts:
            fields[records.alert_field(alert.id)] = records.encode(alert)
        removed = [
            records.vector_field(each, seq) for seq in change.erased for each in head.readers
        ]
        return self.held.commit_of(
            fields,
            removed=removed,
            frees=any(post.kind == "deletion" for post in change.new.values()),
            feed=[feed.entry_of(alert) for alert in self.alerts],
            arrived=self.job.request.arrived,
        )

    def decisions(self) -> dict[int, list[Decision]]:
        """For each item of the job."""
        verdicts = self.verdicts | self.held.verdicts(self._repeated)
        return {
            item: [verdict.decision(self.job.key.user, seq) for verdict in verdicts[seq]]
            for item, seq in self.change.seqs.items()
        }

    def _advance_head(self) -> None:
        head, new = self.held.head, self.change.new
        head.seq += len(new)
        head.posts += self.change.posts
        head.alerts += [alert.id for alert in self.alerts]
        for post in new.values():
            head.oldest = min(post.held_since, head.oldest or post.received)
        for update in self.updates:
            update.track.seq = head.seq
            head.tracks[update.detector.name] = update.track
            if update.reader not in head.readers:
                head.readers.append(update.reader)
