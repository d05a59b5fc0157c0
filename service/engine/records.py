"""What the engine keeps in a user's fields, as MessagePack. This is part of the stored format."""

import hashlib
from datetime import datetime

import msgspec

from earlyrisk.model.corpus import Post
from earlyrisk.model.decision import Decision
from earlyrisk.model.step import State
from earlyrisk.service.errors import UnavailableError
from earlyrisk.service.schema import Alert
from earlyrisk.service.stores.contract import FORMAT_VERSION, Record

HEAD = "head"
encode = msgspec.msgpack.encode


class Track(msgspec.Struct):
    """A user under one detector's name."""

    board: bytes
    """The ranking that the state belongs to. It changes with the model or the selection."""
    seq: int
    state: State
    alert: Alert | None


class Head(msgspec.Struct):
    """The one field that every commit rewrites."""

    version: int = FORMAT_VERSION
    posts: int = 0
    tracks: dict[str, Track] = {}


class StoredPost(msgspec.Struct, array_like=True):
    text: str
    title: str
    date: datetime | None
    id: str | None
    received: datetime

    def post(self) -> Post:
        return Post(self.text, self.title, self.date, self.id)


class Receipt(msgspec.Struct, array_like=True):
    """Where the post with some id is, and a digest of its text."""

    seq: int
    digest: bytes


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
decode_receipt = msgspec.msgpack.Decoder(Receipt).decode
decode_verdicts = msgspec.msgpack.Decoder(list[Verdict]).decode


def head_of(record: Record) -> Head:
    head = _HEAD.decode(record.fields[HEAD]) if record.version else Head()
    if head.version != FORMAT_VERSION:
        raise UnavailableError("A newer release has written to this store; upgrade earlyrisk.")
    return head


def post_field(seq: int) -> str:
    return f"p:{seq}"


def verdicts_field(seq: int) -> str:
    return f"d:{seq}"


def vector_field(reads_as: str, screens: bool, seq: int) -> str:
    """Behind a screen a post may have another vector, so the two are kept apart."""
    return f"{'s' if screens else 'v'}:{reads_as}:{seq}"


def receipt_field(post_id: str) -> str:
    return f"i:{hashlib.blake2b(post_id.encode(), digest_size=12).hexdigest()}"


def digest(post: Post) -> bytes:
    return hashlib.blake2b(post.content.encode(), digest_size=12).digest()


def feed_entry(alert: Alert) -> bytes:
    """It starts with the time, by which a store merges its buckets."""
    return int(alert.time.timestamp() * 1e6).to_bytes(8) + encode(alert)


def alert_of(entry: bytes) -> Alert:
    return msgspec.msgpack.decode(entry[8:], type=Alert)
