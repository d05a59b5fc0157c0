"""What a job does to a user's history: new posts, repeats, an edit or a deletion.

An edit or a deletion takes the next `seq`, like a post, so no committed decision changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from earlyrisk.model.corpus import Post
from earlyrisk.model.detector import Detector
from earlyrisk.model.edits import is_fresh
from earlyrisk.service.engine import records
from earlyrisk.service.engine.held import Held
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.engine.records import Receipt, StoredPost
from earlyrisk.service.errors import ConflictError, GoneError, NotFoundError
from earlyrisk.service.schema import PostKind
from earlyrisk.service.stores.contract import Record, Store


@dataclass(slots=True)
class Change:
    seqs: dict[int, int] = field(default_factory=dict)
    """For each item of the job, the `seq` whose decisions answer it."""
    new: dict[int, StoredPost] = field(default_factory=dict)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    erased: dict[int, StoredPost] = field(default_factory=dict)
    """The posts that lose their text and vectors."""
    posts: int = 0
    """How many more are held."""
    rescore: bool = False


def open_jobs(store: Store, jobs: Sequence[Job], *more: str) -> list[Record]:
    """For each job, the receipts of its ids, and `more` fields."""

    def fields(job: Job) -> list[str]:
        ids = [post.id for post in job.posts.values() if post.id is not None]
        return [*more, *map(records.receipt_field, ids)]

    return store.read([(job.key, fields(job)) for job in jobs])


def refuse_conflicts(store: Store, jobs: Sequence[Job]) -> None:
    """Before any user is committed, so that a reused id stores nothing."""
    for job, record in zip(jobs, open_jobs(store, jobs), strict=True):
        if record.fields or len(job.posts) > 1:
            adding(job, Held(store, job.key, record._replace(version="")))


def adding(job: Job, held: Held, kind: PostKind = "post") -> Change:
    """An id with other text than before is a conflict, unless that post was edited or deleted."""
    change = Change()
    for item, post in job.posts.items():
        seq, receipt = held.head.seq + len(change.new) + 1, None
        if post.id is not None:
            digest = records.digest(post)
            if not (receipt := change.receipts.get(post.id) or held.receipt(post.id)):
                change.receipts[post.id] = Receipt(seq, seq, digest)
            elif receipt.digest not in (None, digest):
                raise ConflictError(
                    f"item {item}, id: this user has a post with that id and other text. "
                    f"Give a new post a new id, or PUT an edit."
                )
        if not receipt:
            change.new[seq] = records.stored(post, kind)
        change.seqs[item] = receipt.seq if receipt else seq
    change.posts = len(change.new)
    return change


def editing(job: Job, held: Held, detectors: Sequence[Detector]) -> Change:
    post, receipt, old = _target(job, held)
    if receipt is None or old is None:
        raise NotFoundError("id: this user has no such post. POST it as a new one.")
    if old.kind == "deletion":
        raise GoneError("id: that post was deleted, and stays so.")
    new = records.stored(post, "edit")
    new.date = new.date or old.date
    if (new.text, new.title, new.date) == (old.text, old.title, old.date):
        return Change({0: receipt.latest})

    def no_news(detector: Detector) -> bool:
        spent = old.spent(receipt.latest, detector.name, held.head.tracks.get(detector.name))
        return spent and not is_fresh(detector, old.content, new.content)

    new.no_news_to = tuple(detector.name for detector in detectors if no_news(detector))
    return _replacing(held, new, receipt, old)


def deleting(job: Job, held: Held) -> Change:
    """An id that has not come yet is deleted too, since its post may be on the way."""
    post, receipt, old = _target(job, held)
    if receipt and old and old.kind == "deletion":
        return Change({0: receipt.latest})
    change = _replacing(held, records.stored(post, "deletion"), receipt, old)
    change.posts = -len(change.erased)
    return change


def rescoring(job: Job, held: Held) -> Change:
    return Change(rescore=bool(held.version))


def _target(job: Job, held: Held) -> tuple[Post, Receipt | None, StoredPost | None]:
    held.require()
    [post] = job.posts.values()
    receipt = held.receipt(post.id or "")
    return post, receipt, held.posts([receipt.latest])[receipt.latest] if receipt else None


def _replacing(
    held: Held, new: StoredPost, receipt: Receipt | None, old: StoredPost | None
) -> Change:
    seq = held.head.seq + 1
    receipts = {new.id or "": Receipt(receipt.seq if receipt else seq, seq, None)}
    return Change({0: seq}, {seq: new}, receipts, {receipt.latest: old} if receipt and old else {})
