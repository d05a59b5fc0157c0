"""Sending commands to the nodes of a Redis Cluster, one pipeline to each.

redis-py's own cluster pipeline sends failed commands again one by one, so a silent node costs a
time-out for each of them. And it cannot follow a key to a node that has no slots yet.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import redis
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.exceptions import AskError, ClusterDownError, MovedError, TryAgainError

Command = tuple[object, ...]
Address = tuple[str, int]

_ROUNDS, _PAUSE_SECONDS = 12, 0.05


class Cluster:
    def __init__(self, first: Address, connect: Callable[[Address], redis.Redis]) -> None:
        self._connect, self._informants = connect, [first]
        self._nodes: dict[Address, redis.Redis] = {}
        self._senders = ThreadPoolExecutor(128, "earlyrisk-redis")
        self._owners: list[Address | None] = [None] * REDIS_CLUSTER_HASH_SLOTS

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """Each must be safe to send twice."""
        replies: list[Any] = [None] * len(commands)
        # The commands with no answer yet, and any node to which their key has been lent.
        waiting: dict[int, Address | None] = dict.fromkeys(range(len(commands)))
        for _ in range(_ROUNDS):
            groups = defaultdict(list)
            for n, lent in waiting.items():
                groups[lent or self._owner(commands[n]), lent is not None].append(n)
            sends = [(*place, [commands[n] for n in own]) for place, own in groups.items()]
            each = self._senders.map if len(sends) > 1 else map
            sent = list(each(lambda send: self._send(*send), sends))
            waiting, moving = {}, False
            for ((address, _), own), answers in zip(groups.items(), sent, strict=True):
                for n, reply in zip(own, answers, strict=True):
                    if isinstance(reply, MovedError):
                        self._owners[reply.slot_id] = reply.host or address[0], reply.port
                        waiting[n] = None
                    elif isinstance(reply, AskError):
                        waiting[n] = reply.host or address[0], reply.port
                    elif isinstance(reply, TryAgainError):  # Some of a script's keys have moved.
                        waiting[n], moving = None, True
                    elif isinstance(reply, Exception):
                        raise reply
                    replies[n] = reply
            if not waiting:
                return replies
            time.sleep(_PAUSE_SECONDS * moving)
        raise TryAgainError("A slot is moving.")

    def primaries(self) -> list[redis.Redis]:
        self._survey()  # No redirection tells of a node that held none of our keys and has left.
        if not any(self._owners):
            raise ClusterDownError("No slot has a node.")
        return [self._node(address) for address in set(self._owners) if address]

    def close(self) -> None:
        self._senders.shutdown()
        for node in self._nodes.values():
            node.close()

    def _send(self, address: Address, lent: bool, commands: Sequence[Command]) -> list[Any]:
        try:
            with self._node(address).pipeline(transaction=False) as pipeline:
                for command in commands:
                    if lent:
                        pipeline.execute_command("ASKING")
                    pipeline.execute_command(*command)
                replies: list[Any] = pipeline.execute(raise_on_error=False)
            if isinstance(replies[-1], ClusterDownError):
                raise replies[-1]
            return replies[1::2] if lent else replies
        except (redis.ConnectionError, redis.TimeoutError, ClusterDownError):
            self._survey(without=address)
            if lent or address in self._owners:
                raise
            return [TryAgainError("Another node has taken over.")] * len(commands)

    def _owner(self, command: Command) -> Address:
        slot = key_slot(str(command[3 if command[0] == "EVAL" else 1]).encode())
        if not self._owners[slot]:
            self._survey()
        if not (owner := self._owners[slot]):
            raise ClusterDownError("A slot has no node.")
        return owner

    def _survey(self, without: Address | None = None) -> None:
        """Learn who owns each slot, from the first node that knows."""
        for informant in [each for each in self._informants if each != without]:
            try:
                ranges = self._node(informant).execute_command("CLUSTER", "SLOTS")
            except redis.ConnectionError:
                continue
            except redis.TimeoutError:
                # One such wait is enough for a request. The next will ask another node.
                self._informants = sorted(self._informants, key=informant.__eq__)
                return
            owners, known = list(self._owners), {informant: None}
            for low, high, *nodes in ranges:
                own = [((host or b"").decode() or informant[0], port) for host, port, *_ in nodes]
                owners[low : high + 1] = [own[0]] * (high + 1 - low)
                known |= dict.fromkeys(own)
            if ranges:  # A node that has left the cluster knows of none.
                self._owners, self._informants = owners, list(known)
                return

    def _node(self, address: Address) -> Any:
        return self._nodes.get(address) or self._nodes.setdefault(address, self._connect(address))
