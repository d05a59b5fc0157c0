"""A corpus as a stream of rounds, for replaying here or to a server."""

from collections.abc import Iterator
from dataclasses import replace

from earlyrisk.model.corpus import Corpus, Post


def batched_rounds(corpus: Corpus, at_least: int) -> Iterator[list[tuple[str, int, Post]]]:
    """Whole rounds of `(user, seq, post)`, with small ones joined so that models get full batches.

    A post with no id is given `#seq`, so that sending it twice counts it once.
    """
    batch: list[tuple[str, int, Post]] = []
    for seq, posts in enumerate(corpus.rounds(), 1):
        batch += [(user, seq, replace(post, id=post.id or f"#{seq}")) for user, post in posts]
        if len(batch) >= at_least:
            yield batch
            batch = []
    if batch:
        yield batch
