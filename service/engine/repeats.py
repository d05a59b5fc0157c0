"""Telling new posts from repeats, by their ids."""

from collections.abc import Iterable

from earlyrisk.model.corpus import Post
from earlyrisk.service.engine import records
from earlyrisk.service.engine.jobs import Job
from earlyrisk.service.engine.records import Receipt
from earlyrisk.service.errors import ConflictError
from earlyrisk.service.stores.contract import Record


def receipt_fields(posts: Iterable[Post]) -> list[str]:
    return [records.receipt_field(post.id) for post in posts if post.id is not None]


def number(job: Job, record: Record, held: int) -> tuple[dict[int, int], dict[int, Post]]:
    """Each item's `seq`, and the new posts by `seq`, for a user who has `held` posts.

    `record` holds the job's `receipt_fields`. An id with other text than before is a conflict.
    """
    seqs: dict[int, int] = {}
    new: dict[int, Post] = {}
    receipts: dict[str, Receipt] = {}
    for item, post in job.posts.items():
        receipt = fresh = Receipt(held + len(new) + 1, records.digest(post))
        if post.id is not None:
            stored = record.fields.get(records.receipt_field(post.id))
            receipt = receipts.setdefault(
                post.id, records.decode_receipt(stored) if stored else fresh
            )
        if receipt.digest != fresh.digest:
            raise ConflictError(
                f"item {item}, id: this user has a post with that id and other text. "
                f"Give a new post a new id."
            )
        if receipt is fresh:
            new[receipt.seq] = post
        seqs[item] = receipt.seq
    return seqs, new
