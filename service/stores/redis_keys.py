"""Where things are in Redis. All that one commit touches shares a bucket's hash tag."""

import zlib
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from earlyrisk.service.stores.contract import UserKey

STORE_KEY = "earlyrisk:store"
BUCKETS = 32
_OF_COHORT = ("users", "index", "feed")
_OF_STORE = ("cohorts", "positions", "tokens", "marks")


class Keys:
    def __init__(self, buckets: int) -> None:
        # A bucket's tag is the first number to fall in its share of the slots, so that a
        # cluster's nodes get equal numbers of buckets.
        tags: dict[int, int] = {}
        for tag in count():
            tags.setdefault(key_slot(b"%d" % tag) * buckets // REDIS_CLUSTER_HASH_SLOTS, tag)
            if len(tags) == buckets:
                break
        self._prefixes = [f"earlyrisk:{{{tags[bucket]}}}" for bucket in range(buckets)]

    def record(self, key: UserKey) -> str:
        return f"{self._prefix(key)}:{key.cohort}:user:{key.user}"

    def marks(self, key: UserKey) -> str:
        return f"{self._prefix(key)}:marks"

    def of_user(self, key: UserKey) -> list[str]:
        """The KEYS of the scripts that commit and erase."""
        prefix = self._prefix(key)
        own = [f"{prefix}:{key.cohort}:{part}" for part in _OF_COHORT]
        return [self.record(key), *own, *(f"{prefix}:{part}" for part in _OF_STORE)]

    def of_cohort(self, cohort: str, part: str) -> list[str]:
        """A cohort's `users`, `index` or `feed` in every bucket."""
        return [f"{prefix}:{cohort}:{part}" for prefix in self._prefixes]

    def of_store(self, part: str) -> list[str]:
        """The `cohorts`, `positions`, `tokens` or `marks` of every bucket."""
        return [f"{prefix}:{part}" for prefix in self._prefixes]

    def _prefix(self, key: UserKey) -> str:
        return self._prefixes[zlib.crc32(key.user.encode()) % len(self._prefixes)]
