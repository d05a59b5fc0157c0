"""Bringing every user's sets and rankings up to date with the detectors. It may stop anywhere."""

from collections.abc import Iterator

from earlyrisk.model.progress import progress
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.engine.held import Held
from earlyrisk.service.engine.update import needs_rescore
from earlyrisk.service.stores.contract import UserKey

_POSTS_A_BATCH = 2_000


def rescore(engine: Engine, cohort: str) -> int:
    """How many users were stale."""
    users, count = engine.store.users(cohort), 0
    with progress(f"Rescoring {cohort}", len(users)) as advance:
        everyone = Held.many(engine.store, (UserKey(cohort, user) for user in users))
        for seen, stale in _batches(engine, everyone):
            engine.rescore(cohort, stale).result()
            count += len(stale)
            advance(seen)
    return count


def _batches(engine: Engine, everyone: Iterator[Held]) -> Iterator[tuple[int, list[str]]]:
    seen, posts, stale = 0, 0, []
    for held in everyone:
        seen += 1
        if any(needs_rescore(held.head, *each) for each in engine.reader.boards.items()):
            stale.append(held.key.user)
            posts += len(held.head.seqs)
        if posts >= _POSTS_A_BATCH:
            yield seen, stale
            seen, posts, stale = 0, 0, []
    yield seen, stale
