"""The deployed store: Redis 7 or Valkey, one node or a cluster."""

import heapq
import json
import secrets
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import redis
from redis.backoff import ExponentialBackoff
from redis.exceptions import RedisClusterException
from redis.retry import Retry

from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.stores.contract import (
    FORMAT_VERSION,
    Commit,
    Record,
    UserKey,
    check_format,
    check_place,
)
from earlyrisk.service.stores.redis_keys import BUCKETS, STORE_KEY, Keys

# Sent whole with EVAL: in a cluster's pipeline, EVALSHA fails after a restart.
_COMMIT = Path(__file__).with_name("commit.lua").read_bytes()
_ERASE = Path(__file__).with_name("erase.lua").read_bytes()
_FAILURES = (redis.RedisError, RedisClusterException)


class RedisStore:
    kind = "redis"

    def __init__(self, url: str) -> None:
        try:
            self._client = _connect(url)
            if self._client.get(STORE_KEY) is None:
                new = {"format": FORMAT_VERSION, "buckets": BUCKETS, "id": secrets.token_hex(8)}
                self._client.set(STORE_KEY, json.dumps(new), nx=True)
            held = json.loads(self._client.get(STORE_KEY))
        except _FAILURES as error:
            raise StoreError(f"Redis does not answer at --redis-url: {error}") from error
        except ValueError:  # Its message could quote a password.
            raise StoreError("Write --redis-url as redis://[:PASSWORD@]HOST:PORT.") from None
        check_format(held["format"], "The Redis store")
        self.identity: str = held["id"]
        self._keys = Keys(held["buckets"])

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str]]]) -> list[Record]:
        replies = self._run(
            ("HMGET", self._keys.record(key), ".version", *names) for key, names in wanted
        )
        return [
            Record(
                (version or b"").decode(),
                {
                    name: value
                    for name, value in zip(names, values, strict=True)
                    if value is not None
                },
            )
            for (_, names), (version, *values) in zip(wanted, replies, strict=True)
        ]

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        scripts = (
            self._script(
                _COMMIT,
                each.key,
                *(each.expected, each.token, len(each.index), len(each.feed)),
                *chain(each.index, each.feed, *each.fields.items()),
            )
            for each in commits
        )
        # On one node, MULTI gives the whole batch one sync to disk.
        together = isinstance(self._client, redis.Redis)
        return [bool(applied) for applied in self._run(scripts, transaction=together)]

    def users(self, cohort: str) -> list[str]:
        replies = self._run(("SMEMBERS", key) for key in self._keys.of_cohort(cohort, "users"))
        return [name.decode() for names in replies for name in names]

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        return list(chain(*self._over_index("ZRANGEBYLEX", cohort, ranges, "LIMIT", 0, limit)))

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        return sum(self._over_index("ZLEXCOUNT", cohort, ranges))

    def feed(self, cohort: str, after: Sequence[int], limit: int) -> tuple[list[bytes], list[int]]:
        ends = self._run(("GET", key) for key in self._keys.feed_ends())
        place = check_place(after, [int(end or 0) for end in ends])
        replies = self._run(
            ("ZRANGEBYSCORE", key, f"({at}", "+inf", "WITHSCORES", "LIMIT", 0, limit)
            for key, at in zip(self._keys.of_cohort(cohort, "feed"), place, strict=True)
        )
        buckets = [
            [(entry, bucket, int(at)) for entry, at in zip(flat[::2], flat[1::2], strict=True)]
            for bucket, flat in enumerate(replies)
        ]
        entries = []
        # A merge takes each bucket's entries in their own order, so it leaves no gap behind.
        for entry, bucket, at in islice(heapq.merge(*buckets), limit):
            entries.append(entry)
            place[bucket] = at
        return entries, place

    def erase(self, cohort: str, users: Sequence[str]) -> None:
        for start in range(0, len(users), 1_000):
            chunk = users[start : start + 1_000]
            self._run(self._script(_ERASE, UserKey(cohort, user)) for user in chunk)

    def ping(self) -> None:
        self._run(("EXISTS", key) for key in self._keys.feed_ends())

    def close(self) -> None:
        self._client.close()

    def _script(self, script: bytes, key: UserKey, *arguments: object) -> tuple[object, ...]:
        keys = self._keys.of_user(key)
        return ("EVAL", script, len(keys), *keys, key.user, *arguments)

    def _over_index(
        self, command: str, cohort: str, ranges: Sequence[tuple[bytes, bytes]], *options: object
    ) -> list[Any]:
        return self._run(
            (command, key, b"(" + low, b"(" + high, *options)
            for key in self._keys.of_cohort(cohort, "index")
            for low, high in ranges
        )

    def _run(self, commands: Iterable[tuple[object, ...]], transaction: bool = False) -> list[Any]:
        try:
            with self._client.pipeline(transaction=transaction) as pipeline:
                for command in commands:
                    pipeline.execute_command(*command)
                return list(pipeline.execute())
        except _FAILURES as error:
            # Redis's own message quotes the command, and so the user and their post.
            kind = type(error).__name__
            raise UnavailableError(f"Redis is down or full ({kind}); try again.") from None


def _connect(url: str) -> Any:
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": 10,
        "socket_connect_timeout": 2,
        "max_connections": 1_000,
    }
    retry = Retry(ExponentialBackoff(cap=0.5, base=0.05), retries=2)
    node = redis.Redis.from_url(url, retry=retry, **options)
    facts: Any = node.info()
    if int(str(facts["redis_version"]).split(".")[0]) < 7:
        raise StoreError(
            f"Redis is version {facts['redis_version']}; earlyrisk needs 7.0 or later."
        )
    if facts["maxmemory_policy"].startswith("allkeys"):
        node.close()
        raise StoreError(
            f"Redis would evict users under maxmemory-policy {facts['maxmemory_policy']}. "
            f"Set it to noeviction."
        )
    if not facts["cluster_enabled"]:
        return node
    node.close()
    return redis.RedisCluster.from_url(url, retry=retry, **options)
