"""Sending a community's history to a server. Every post has an id, so a second run adds nothing."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.progress import progress
from earlyrisk.service.client import Client
from earlyrisk.service.errors import ConflictError
from earlyrisk.service.remote import in_requests

_POSTS_A_REQUEST = 1_000


@dataclass
class Ingested:
    sent: int = 0
    changed: int = 0
    """The server has their ids with other text, which is left as it is."""
    too_long: int = 0


def ingest(client: Client, corpus: Corpus) -> Ingested:
    limits, count = client.info().limits, Ingested()

    def fitting() -> Iterator[tuple[str, Post]]:
        for user, posts in corpus.posts.items():
            for post in _with_ids(posts):
                if len(post.text) + len(post.title) > limits.max_post_chars:
                    count.too_long += 1
                else:
                    yield user, post

    most = min(limits.max_request_posts, _POSTS_A_REQUEST)
    with progress("Ingesting", corpus.post_count) as advance:
        for posts in in_requests(fitting(), replace(limits, max_request_posts=most)):
            _send(client, posts, count)
            advance(len(posts))
    return count


def _with_ids(posts: Sequence[Post]) -> Iterator[Post]:
    """One with none is named by its date and words, so a later, longer export names it the same."""
    seen: Counter[str] = Counter()
    for post in posts:
        if post.id is None:
            words = f"{post.date and post.date.timestamp()} {post.content}".encode()
            seen[name := hashlib.blake2b(words, digest_size=8).hexdigest()] += 1
            post = replace(post, id=f"ingest-{name}-{seen[name]}")
        yield post


def _send(client: Client, posts: Sequence[dict[str, object]], count: Ingested) -> None:
    try:
        client.send(posts, backfill=True)
        count.sent += len(posts)
    except ConflictError:
        if len(posts) == 1:
            count.changed += 1
        else:
            _send(client, posts[: len(posts) // 2], count)
            _send(client, posts[len(posts) // 2 :], count)
