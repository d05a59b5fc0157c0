"""Retention by age: old posts go, with their ids, vectors and decisions, and so do old alerts."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from earlyrisk.model import vectors
from earlyrisk.model.state import Kept, Stream
from earlyrisk.model.step import holding
from earlyrisk.service.engine import records
from earlyrisk.service.engine.archive import Archive
from earlyrisk.service.engine.held import Held, Overtaken, with_user
from earlyrisk.service.engine.records import StoredPost, Track
from earlyrisk.service.errors import NotFoundError
from earlyrisk.service.stores.contract import Store, UserKey


@dataclass
class Pruned:
    posts: int = 0
    users: int = 0
    """Erased, because nothing of theirs was left."""


def due(store: Store, cohort: str, before: datetime) -> list[UserKey]:
    """The users who have a post from before that time."""
    everyone = Held.many(store, (UserKey(cohort, user) for user in store.users(cohort)))
    return [held.key for held in everyone if held.head.oldest and held.head.oldest < before]


def prune(
    store: Store, archive: Archive, keys: Collection[UserKey], before: datetime, count: Pruned
) -> None:
    """Follow it with `store.sweep`."""
    for key in keys:
        with suppress(NotFoundError):
            posts, erased = with_user(store, key, partial(_prune, archive=archive, before=before))
            count.posts += posts
            count.users += erased


def _prune(held: Held, archive: Archive, before: datetime) -> tuple[int, bool]:
    head, posts = held.head, held.posts(held.head.seqs)
    awaited = _awaiting_review(held, before)
    old = {
        seq: post for seq, post in posts.items() if post.held_since < before and seq not in awaited
    }
    left = {seq: post for seq, post in posts.items() if seq not in old}
    count = sum(post.kind != "deletion" and not post.erased for post in old.values())
    if not left:
        if not held.store.discard(held.key, held.version):
            raise Overtaken
    else:
        head.first, head.posts = min(left), head.posts - count
        alerts = {alert.id: alert.time for alert in held.alerts_raised() if alert.time >= before}
        expired, head.alerts = [id for id in head.alerts if id not in alerts], list(alerts)
        head.oldest = min([*(post.held_since for post in left.values()), *alerts.values()])
        for track in head.tracks.values():
            _shrink(held, archive, track, old)
            if track.alert in expired:
                track.alert, track.state = None, replace(track.state, open_seq=None)
        fields, removed = _receipts(held, old)
        removed += map(records.alert_field, expired)
        for seq in old:
            removed += [records.post_field(seq), records.verdicts_field(seq)]
            removed += [records.vector_field(reader, seq) for reader in head.readers]
        held.write(held.commit_of(fields, removed=removed, frees=True))
    return count, not left


def _awaiting_review(held: Held, before: datetime) -> set[int]:
    """The posts behind open alerts stay, until those alerts are as old as the limit."""
    ids = [
        track.alert for track in held.head.tracks.values() if track.state.open_seq and track.alert
    ]
    seqs = {alert.seq for alert in held.alerts(ids).values() if alert.time >= before}
    verdicts = held.verdicts(seqs).values()
    return seqs | {seq for own in verdicts for verdict in own for seq in verdict.kept}


def _shrink(held: Held, archive: Archive, track: Track, old: Collection[int]) -> None:
    state = track.state
    kept = Kept(*(tuple(seq for seq in seqs if seq not in old) for seqs in state.set))
    if kept == state.set:
        return
    scorer, reads_as = archive[track.model]
    field_of = partial(records.vector_field, records.reader_of(reads_as, track.screens))
    found = held.decoded(kept.posts, field_of, vectors.from_bytes)
    # The set of a detector that is no longer served may name posts that were deleted since.
    kept = Kept(*(tuple(seq for seq in seqs if seq in found) for seqs in kept))
    [track.state] = holding(scorer, [Stream(state, (), found)], [kept])


def _receipts(held: Held, old: dict[int, StoredPost]) -> tuple[dict[str, bytes], list[str]]:
    """An id stays for as long as its last edit, or its deletion, does."""
    ids = {post.id for post in old.values() if post.id is not None}
    fields, removed = {}, []
    for post_id, receipt in held.decoded(
        ids, records.receipt_field, records.decode_receipt
    ).items():
        if receipt.latest in old:
            removed.append(records.receipt_field(post_id))
        elif receipt.seq in old:
            receipt.seq = receipt.latest
            fields[records.receipt_field(post_id)] = records.encode(receipt)
    return fields, removed
