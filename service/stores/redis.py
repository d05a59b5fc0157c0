"""The deployed store: Redis 7 or Valkey, one node or a cluster."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from earlyrisk.service.errors import StoreError
from earlyrisk.service.stores.contract import (
    FORMAT_VERSION,
    MARK_SECONDS,
    Commit,
    Record,
    Usage,
    UserKey,
    check_format,
    mark_of,
)
from earlyrisk.service.stores.redis_cluster import Command
from earlyrisk.service.stores.redis_keys import BUCKETS, STORE_KEY, Keys
from earlyrisk.service.stores.redis_link import Link

_BODY, _ERASE, _MARK = (
    Path(__file__).with_name(f"{name}.lua").read_bytes() for name in ("commit", "erase", "mark")
)
_COMMIT, _FREEING = b"#!lua\n" + _BODY, b"#!lua flags=allow-oom\n" + _BODY
_COMMIT_SHA = hashlib.sha1(_COMMIT, usedforsecurity=False).hexdigest()


class RedisStore:
    kind = "redis"

    def __init__(self, url: str, *, create: bool = True) -> None:
        self._link = Link(url)
        self._run, self.durability = self._link.run, self._link.durability
        if self._run([("GET", STORE_KEY)]) == [None]:
            if not create:
                self.close()
                raise StoreError("There is no store at --redis-url. Check its database's number.")
            new = json.dumps({"format": FORMAT_VERSION, "buckets": BUCKETS})
            self._run([("SET", STORE_KEY, new, "NX")])
        held = json.loads(*self._run([("GET", STORE_KEY)]))
        check_format(held["format"], "The Redis store")
        self._keys = Keys(held["buckets"])

    def read(self, wanted: Sequence[tuple[UserKey, Sequence[str] | None]]) -> list[Record]:
        replies = self._run(
            ("HGETALL", self._keys.record(key))
            if names is None
            else ("HMGET", self._keys.record(key), ".version", *names)
            for key, names in wanted
        )
        return [_record(names, reply) for (_, names), reply in zip(wanted, replies, strict=True)]

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        # On one node, MULTI gives the whole batch one sync to disk; but a full Redis refuses it.
        # Elsewhere the script is sent whole each time, since EVALSHA fails after a restart.
        together = not self._link.clustered and not any(each.frees for each in commits)
        scripts = (
            (
                *(
                    ("EVALSHA", _COMMIT_SHA)
                    if together and number
                    else ("EVAL", _FREEING if each.frees else _COMMIT)
                ),
                *self._about(each.key),
                *(each.expected, each.token, each.stride, each.age),
                *(mark_of(*each.key), mark_of(each.key.cohort)),
                *(len(each.index), len(each.feed), len(each.removed)),
                *chain(*each.index.items(), each.feed, each.removed, *each.fields.items()),
            )
            for number, each in enumerate(commits)
        )
        return [bool(applied) for applied in self._run(scripts, transaction=together)]

    def cohorts(self) -> dict[str, int]:
        listed = self._run(("SMEMBERS", key) for key in self._keys.of_store("cohorts"))
        places = [
            (cohort, self._keys.of_cohort(cohort, "users")[bucket])
            for bucket, own in enumerate(listed)
            for cohort in map(bytes.decode, own)
        ]
        counts: Counter[str] = Counter()
        sizes = self._run(("SCARD", key) for _, key in places)
        for (cohort, _), size in zip(places, sizes, strict=True):
            counts[cohort] += size
        return dict(counts)

    def users(self, cohort: str) -> list[str]:
        replies = self._run(("SMEMBERS", key) for key in self._keys.of_cohort(cohort, "users"))
        return [name.decode() for names in replies for name in names]

    def scan(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]], limit: int) -> list[bytes]:
        return list(chain(*self._over_index("ZRANGEBYLEX", cohort, ranges, "LIMIT", 0, limit)))

    def count(self, cohort: str, ranges: Sequence[tuple[bytes, bytes]]) -> int:
        return sum(self._over_index("ZLEXCOUNT", cohort, ranges))

    def feed(
        self, cohort: str, after: Sequence[int], limit: int
    ) -> tuple[list[bytes], list[int]] | None:
        feeds, positions = self._keys.of_cohort(cohort, "feed"), self._keys.of_store("positions")
        if len(place := list(after) or [0] * len(feeds)) != len(feeds):
            return None
        replies = self._run(
            ("ZRANGEBYSCORE", key, f"({at}", "+inf", "WITHSCORES", "LIMIT", 0, limit)
            for key, at in zip(feeds, place, strict=True)
        )
        # Checked after the read, so that a failover between the two is noticed.
        known = (("ZCOUNT", key, at, at) for key, at in zip(positions, place, strict=True) if at)
        if not all(self._run(known)):
            return None
        buckets = [
            [(entry, bucket, int(float(at))) for entry, at in zip(own[::2], own[1::2], strict=True)]
            for bucket, own in enumerate(replies)
        ]
        entries = []
        # A merge takes each bucket's entries in their own order, so it leaves no gap behind.
        for entry, bucket, at in islice(heapq.merge(*buckets), limit):
            entries.append(entry)
            place[bucket] = at
        return entries, place

    def erase(self, cohort: str, user: str | None = None) -> None:
        marks = [self._keys.marks(UserKey(cohort, user))] if user else self._keys.of_store("marks")
        self._run(("EVAL", _MARK, 1, key, mark_of(cohort, user), MARK_SECONDS) for key in marks)
        users = [user] if user else self.users(cohort)
        for start in range(0, len(users), 1_000):
            keys = [UserKey(cohort, each) for each in users[start : start + 1_000]]
            self._run(("EVAL", _ERASE, *self._about(key)) for key in keys)

    def discard(self, key: UserKey, version: str) -> bool:
        return self._run([("EVAL", _ERASE, *self._about(key), version)]) == [1]

    def sweep(self) -> None:
        """Redis rewrites its own files."""

    def usage(self) -> Usage:
        self._run(("EXISTS", key) for key in self._keys.of_store("cohorts"))
        nodes = [
            Usage(each["used_memory"], each.get("maxmemory") or each.get("total_system_memory", 0))
            for each in self._link.memory()
        ]
        return max(nodes, key=lambda node: node.used / max(node.limit, 1))

    def close(self) -> None:
        self._link.close()

    def _about(self, key: UserKey) -> Command:
        """How the arguments of a script about one user start."""
        keys = self._keys.of_user(key)
        return (len(keys), *keys, key.user, key.cohort)

    def _over_index(
        self, command: str, cohort: str, ranges: Sequence[tuple[bytes, bytes]], *options: object
    ) -> list[Any]:
        return self._run(
            (command, key, b"(" + low, b"(" + high, *options)
            for key in self._keys.of_cohort(cohort, "index")
            for low, high in ranges
        )


def _record(names: Sequence[str] | None, reply: Any) -> Record:
    if names is None:
        fields = {name.decode(): value for name, value in reply.items() if name[:1] != b"."}
        return Record(reply.get(b".version", b"").decode(), fields)
    version, *values = reply
    fields = {name: value for name, value in zip(names, values, strict=True) if value is not None}
    return Record((version or b"").decode(), fields)
