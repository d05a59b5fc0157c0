"""One detector's share of a case: which posts it reads, and from which state it goes on."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from earlyrisk.model import vectors
from earlyrisk.model.detector import Detector
from earlyrisk.model.reading import skipped
from earlyrisk.model.state import State, Stream
from earlyrisk.service.engine import records
from earlyrisk.service.engine.changes import Change
from earlyrisk.service.engine.held import Held
from earlyrisk.service.engine.records import Head, StoredPost, Track


def needs_rescore(head: Head, name: str, board: bytes) -> bool:
    track = head.tracks.get(name)
    return track is None or track.partial or not _is_current(track, board, head)


def _is_current(track: Track, board: bytes, head: Head) -> bool:
    """Not under a new name, model or selection, nor if the detector has missed a post."""
    return (track.board, track.seq) == (board, head.seq)


class Update:
    """A set that is stale, or loses a post, is first rebuilt from earlier posts."""

    def __init__(self, detector: Detector, board: bytes, held: Held, change: Change) -> None:
        self.detector, self._held, self._new = detector, held, change.new
        self.reader = records.reader_of(detector.model.reads_as, detector.screens)
        head, model = held.head, detector.model
        # To a new detector, the posts that came before it are history.
        old = head.tracks.get(detector.name) or Track(
            board, "", False, 0, State(uncounted=head.seq), spent_until=head.seq
        )
        self.track = replace(old, board=board, model=model.fingerprint, screens=detector.screens)
        current = _is_current(old, board, head)
        self.rebuilds = not current or any(seq in old.state.kept for seq in change.erased)
        self._earlier: dict[int, StoredPost] = {}
        if self.rebuilds or (change.rescore and needs_rescore(head, detector.name, board)):
            self._recall(change, current)
        self._texts = {seq: post.content for seq, post in (self._earlier | self._new).items()}
        self._new_spent = self._spent(self._new)
        self._skipped: set[int] = set()
        self._read: list[int] = []

    def texts(self) -> Iterator[str]:
        return iter(self._texts.values())

    def screen(self, dull: Container[str]) -> None:
        """Settle which posts are read, given the texts that the screen turns away."""
        kept = self.track.state.kept
        self._skipped = skipped(self._texts, dull, has_set=bool(kept))
        offered = [seq for seq, text in self._texts.items() if text and seq not in self._skipped]
        # A set that no post can enter is left where it is, in the store.
        self._read = [*kept, *offered] if offered else []

    def wanted(self) -> list[str]:
        """The vectors that the store may have and, to place history in the set, its dates."""
        if not self._read:
            return []
        old = [seq for seq in self._read if seq not in self._new]
        dated = bool(self._new_spent)
        return [*map(self._field, old), *map(records.post_field, old if dated else ())]

    def unread(self) -> Iterator[tuple[str, str]]:
        """The field and the text of each post that lacks a vector."""
        for seq in self._read:
            if (field := self._field(seq)) not in self._held.fields:
                yield field, self._texts[seq]

    def earlier(self) -> Stream:
        return self._stream(self._earlier, self._spent(self._earlier))

    def new(self) -> Stream:
        spent, state = self._new_spent, self.track.state
        # An edit is no further post, so it must not make the threshold rise.
        if edits := sum(p.kind == "edit" and seq not in spent for seq, p in self._new.items()):
            self.track.state = replace(state, uncounted=state.uncounted + edits)
        return self._stream(self._new, spent)

    def _stream(self, posts: dict[int, StoredPost], spent: set[int]) -> Stream:
        state = self.track.state
        if not self._read:
            return Stream(state, list(posts), {}, self._skipped, spent)
        found = {seq: vectors.from_bytes(self._held.fields[self._field(seq)]) for seq in self._read}
        dated = self._held.posts(state.kept) | posts if spent & found.keys() else {}
        dates = {seq: post.written for seq, post in dated.items()}
        return Stream(state, list(posts), found, self._skipped, spent, dates)

    def _spent(self, posts: dict[int, StoredPost]) -> set[int]:
        name = self.detector.name
        return {seq for seq, post in posts.items() if post.spent(seq, name, self.track)}

    def _recall(self, change: Change, current: bool) -> None:
        """Short of a rescore, from a bounded part: work per post must not grow with the history."""
        head, state = self._held.head, self.track.state
        seqs = list(head.seqs if change.rescore else head.seqs[-2 * self.detector.model.config.k :])
        whole = len(seqs) == len(head.seqs)
        kept = {seq for track in head.tracks.values() for seq in track.state.kept}
        self._earlier = self._held.posts(sorted({*kept, *seqs} - change.erased.keys()))
        self.rebuilds = True
        self.track.partial = not whole and (self.track.partial or not current)
        scores = state.scores if current else ()
        self.track.state = State(
            scores=scores,
            alert_seq=state.alert_seq,
            open_seq=state.open_seq,
            uncounted=state.uncounted,
        )

    def _field(self, seq: int) -> str:
        return records.vector_field(self.reader, seq)
