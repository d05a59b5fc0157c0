"""What the engine keeps in a user's fields, as MessagePack. This is part of the stored format."""

import hashlib
from datetime import UTC, datetime

import msgspec

from earlyrisk.model.corpus import Post
from earlyrisk.model.decision import Decision
from earlyrisk.model.state import State
from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.schema import Alert, PostKind
from earlyrisk.service.stores.contract import FORMAT_VERSION, HEAD, Record, Store

MODELS = ".models"
"""The cohort that holds models in place of users. No route can name it."""
encode = msgspec.msgpack.encode


class Track(msgspec.Struct, omit_defaults=True):
    """A user under one detector's name."""

    board: bytes
    """The ranking that the state belongs to. It changes with the model or the selection."""
    model: str
    screens: bool
    seq: int
    """The last post that the state has seen."""
    state: State
    alert: str | None = None
    """The latest one's id."""
    spent_until: int = 0
    """The posts up to this one were reviewed, or came before the detector did."""
    partial: bool = False
    """Whether the set was rebuilt from only a part of the history."""


class Head(msgspec.Struct):
    """The one field that every commit rewrites."""

    version: int = FORMAT_VERSION
    seq: int = 0
    posts: int = 0
    """How many are held: no edit adds one, and a deletion takes one."""
    first: int = 1
    """The posts before this one have been pruned."""
    oldest: datetime | None = None
    """The earliest `held_since` of the posts, or time of an alert."""
    tracks: dict[str, Track] = {}
    readers: list[str] = []
    """Each `reader_of` under which the user may have vectors."""
    alerts: list[str] = []

    @property
    def seqs(self) -> range:
        return range(self.first, self.seq + 1)


class StoredPost(msgspec.Struct, array_like=True, omit_defaults=True):
    text: str
    title: str
    date: datetime | None
    id: str | None
    received: datetime
    kind: PostKind = "post"
    erased: bool = False
    no_news_to: tuple[str, ...] = ()
    """For an edit of a spent post, the detectors for which it is spent too."""

    @property
    def content(self) -> str:
        return Post(self.text, self.title).content if self.title else self.text.strip()

    @property
    def written(self) -> float:
        """An edit is as new as its arrival. History with no date is older than all that has one."""
        if self.date is None and self.kind == "backfill":
            return float("-inf")
        return (self.received if self.kind == "edit" else self.date or self.received).timestamp()

    @property
    def held_since(self) -> datetime:
        """From when retention counts."""
        if self.date is None or self.kind == "edit":
            return self.received
        return min(self.date, self.received)

    def spent(self, seq: int, detector: str, track: Track | None) -> bool:
        """To a detector that has no track yet, every post is history."""
        reviewed = track is None or seq <= track.spent_until
        return reviewed or self.kind in ("backfill", "deletion") or detector in self.no_news_to


class Receipt(msgspec.Struct, array_like=True):
    """Where the post with some id is."""

    seq: int
    latest: int
    """The `seq` of its last edit, or of its deletion."""
    digest: bytes | None
    """Of its text, for as long as that is the text it came with."""


class Verdict(msgspec.Struct, array_like=True):
    """A decision, and what it takes to explain it."""

    detector: str
    model: str
    post_id: str | None
    score: float
    logit: float | None
    threshold: float
    alert_seq: int | None
    kept: tuple[int, ...]
    screens: bool
    fresh: tuple[int, ...] | None
    """None if no post of the set was spent."""

    @classmethod
    def of(cls, decision: Decision, state: State, screens: bool) -> "Verdict":
        return cls(
            decision.detector,
            decision.model,
            decision.post_id,
            decision.score,
            state.logit,
            decision.threshold,
            decision.alert_seq,
            state.kept,
            screens,
            state.set.fresh if state.spent else None,
        )

    def decision(self, user: str, seq: int) -> Decision:
        return Decision(
            user=user,
            seq=seq,
            post_id=self.post_id,
            detector=self.detector,
            score=self.score,
            threshold=self.threshold,
            decision=0 if self.alert_seq is None else 1,
            alert_seq=self.alert_seq,
            model=self.model,
        )


_HEAD = msgspec.msgpack.Decoder(Head)
decode_post = msgspec.msgpack.Decoder(StoredPost).decode
decode_alert = msgspec.msgpack.Decoder(Alert).decode
decode_receipt = msgspec.msgpack.Decoder(Receipt).decode
decode_verdicts = msgspec.msgpack.Decoder(list[Verdict]).decode


def head_of(record: Record) -> Head:
    head = _HEAD.decode(record.fields[HEAD]) if record.version else Head()
    if head.version != FORMAT_VERSION:
        raise UnavailableError("A newer release has written to this store; upgrade earlyrisk.")
    return head


def cohorts_of(store: Store) -> dict[str, int]:
    """How many users each has, in the order of their names."""
    return {name: users for name, users in sorted(store.cohorts().items()) if name != MODELS}


def post_field(seq: int) -> str:
    return f"p:{seq}"


def verdicts_field(seq: int) -> str:
    return f"d:{seq}"


def reader_of(reads_as: str, screens: bool) -> str:
    """Behind a screen a post may have another vector, so the two are kept apart."""
    return f"{'s' if screens else 'v'}:{reads_as}"


def vector_field(reader: str, seq: int) -> str:
    return f"{reader}:{seq}"


def receipt_field(post_id: str) -> str:
    return f"i:{hashlib.blake2b(post_id.encode(), digest_size=12).hexdigest()}"


def alert_field(alert_id: str) -> str:
    return f"a:{alert_id}"


def digest(post: Post) -> bytes:
    return hashlib.blake2b(post.content.encode(), digest_size=12).digest()


def stored(post: Post, kind: PostKind) -> StoredPost:
    date = post.date and (post.date if post.date.tzinfo else post.date.replace(tzinfo=UTC))
    return StoredPost(post.text, post.title, date, post.id, datetime.now(UTC), kind)
