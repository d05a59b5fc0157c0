"""How much the service takes at once."""

from dataclasses import dataclass

MIB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    max_post_chars: int = 100_000
    max_request_posts: int = 20_000
    max_request_bytes: int = 64 * MIB
    max_queue_posts: int = 40_000
    max_queue_bytes: int = 128 * MIB
