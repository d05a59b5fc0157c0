"""The connection to Redis: what it must be set to, and how its failures are reported."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any

import hiredis
import redis
from redis.backoff import ConstantBackoff
from redis.connection import parse_url
from redis.retry import Retry

from earlyrisk.service.errors import StoreError, UnavailableError
from earlyrisk.service.stores.redis_cluster import Address, Cluster, Command

_FAILURES = (redis.RedisError, OSError)
_SILENT_SECONDS = 2


class _Packer:
    """redis-py's own takes each argument through Python first, at five times the cost."""

    def pack(self, name: str, *arguments: Any) -> list[bytes]:
        command: Any = (*name.split(), *arguments)
        return [hiredis.pack_command(command)]


_OPTIONS: dict[str, Any] = {
    "command_packer": _Packer(),
    "protocol": 2,
    "socket_timeout": _SILENT_SECONDS,
    "socket_connect_timeout": _SILENT_SECONDS,
    "max_connections": 1_000,
    "retry": Retry(ConstantBackoff(0.05), retries=1),
}


class Link:
    def __init__(self, url: str) -> None:
        self._refuse_until = 0.0
        self._cluster: Cluster | None = None
        try:
            settings = _OPTIONS | parse_url(url)  # type: ignore[no-untyped-call]
            self._client: Any = redis.Redis.from_pool(redis.ConnectionPool(**settings))
            self.clustered = bool(self._client.info("cluster")["cluster_enabled"])
            if self.clustered:
                self._client.close()
                first = settings.get("host", "localhost"), settings.get("port", 6379)
                self._cluster = Cluster(first, partial(_connect, settings))
            for node in self._primaries():
                _check(node.info())
            self.durability = self._durability()
        except StoreError:
            self.close()
            raise
        except _FAILURES as error:
            self.close()
            raise StoreError(f"Redis does not answer at --redis-url: {error}") from error
        except (ValueError, TypeError):  # Their messages could quote a password.
            raise StoreError("Write --redis-url as redis[s]://[:PASSWORD@]HOST:PORT.") from None

    def run(self, commands: Iterable[Command], *, transaction: bool = False) -> list[Any]:
        with self._reporting():
            if self._cluster:
                return self._cluster.run(list(commands))
            with self._client.pipeline(transaction=transaction) as pipeline:
                for command in commands:
                    pipeline.execute_command(*command)
                return list(pipeline.execute())

    def memory(self) -> list[dict[str, Any]]:
        """Each primary's `INFO memory`."""
        with self._reporting():
            return [node.info("memory") for node in self._primaries()]

    def close(self) -> None:
        (self._cluster or self._client).close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        if monotonic() < self._refuse_until:
            raise UnavailableError("Redis does not answer; try again.")
        start = monotonic()
        try:
            yield
        except _FAILURES as error:
            if monotonic() - start >= _SILENT_SECONDS:
                # Or each request in the queue would wait out a time-out of its own.
                self._refuse_until = monotonic() + 1
            # Redis's own message quotes the command, and so the user and their post.
            kind = type(error).__name__
            raise UnavailableError(f"Redis is down or full ({kind}); try again.") from None

    def _primaries(self) -> list[Any]:
        return self._cluster.primaries() if self._cluster else [self._client]

    def _durability(self) -> str:
        nodes = self._primaries()
        if not all(node.info("persistence")["aof_enabled"] for node in nodes):
            return "a crash of Redis loses every post since its last snapshot (appendonly is off)"
        syncs = {"not known"}
        with suppress(redis.ResponseError):  # Hosted services often forbid CONFIG.
            syncs = {node.config_get("appendfsync")["appendfsync"] for node in nodes}
        if loose := syncs - {"always"}:
            return f"a crash of Redis can lose the latest posts (appendfsync is {min(loose)})"
        replicated = any(node.info("replication")["connected_slaves"] for node in nodes)
        caveat = "; a failover can lose the latest" if replicated else ""
        return f"an answered post survives a crash of Redis or a power cut{caveat}"


def _connect(settings: dict[str, Any], address: Address) -> redis.Redis:
    settings = {**settings, "host": address[0], "port": address[1]}
    return redis.Redis.from_pool(redis.ConnectionPool(**settings))


def _check(facts: dict[str, Any]) -> None:
    if int(str(facts["redis_version"]).split(".")[0]) < 7:
        raise StoreError(
            f"Redis is version {facts['redis_version']}; earlyrisk needs 7.0 or later."
        )
    if facts["maxmemory_policy"].startswith("allkeys"):
        raise StoreError(
            f"Redis would evict users under maxmemory-policy {facts['maxmemory_policy']}. "
            f"Set it to noeviction."
        )
