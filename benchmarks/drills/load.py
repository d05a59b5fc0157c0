"""Seeded senders who try again until they are answered, and one reader of the feed."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import count
from typing import Literal, NamedTuple, Self

from benchmarks.drills.stage import text
from benchmarks.servers import DEADLINE, Server, until
from earlyrisk.model.decision import Decision
from earlyrisk.service.client import Client
from earlyrisk.service.errors import GoneError, UnavailableError
from earlyrisk.service.schema import Alert

SENDERS = 6


class Act(NamedTuple):
    user: str
    kind: Literal["post", "edit", "deletion", "review"]
    id: str
    text: str = ""


Script = Callable[[int, int], Iterator[list[Act]]]
"""From a seed and a sender's number, their requests: some posts, or one other act."""


def posting(seed: int, sender: int, changes: float = 0.0) -> Iterator[list[Act]]:
    """Each sender has users of their own, four at a time. `changes` is a share of the acts."""
    chance = random.Random(f"{seed} {sender}")
    for group in count():
        risks = {f"{sender}-{group}-{n}": chance.choice((0, 0.3, 0.8)) for n in range(4)}
        held: list[Act] = []
        for turn in range(16):
            if held and chance.random() < changes:
                user, _, id, _ = held.pop(chance.randrange(len(held)))
                edit = Act(user, "edit", id, f"{text(chance, chance.random() < 0.5)} rain")
                yield [chance.choice([edit, Act(user, "deletion", id), Act(user, "review", id)])]
            posts = [
                Act(user, "post", f"{turn}-{n}", text(chance, chance.random() < risks[user]))
                for n, user in enumerate(chance.choices(list(risks), k=chance.choice((1, 1, 5))))
            ]
            held += posts
            yield posts


def changing(seed: int, sender: int) -> Iterator[list[Act]]:
    return posting(seed, sender, changes=0.2)


def racing(regulars: Sequence[str] = ()) -> Script:
    """All senders write to the same two users at a time, and often send the very same post.

    Each request also has a post from the next of the `regulars`.
    """
    turns = count()

    def script(seed: int, sender: int) -> Iterator[list[Act]]:
        chance = random.Random(f"{seed} {sender}")
        while True:
            turn = next(turns)
            pair, posts = turn // 16, []
            if regulars:
                regular = regulars[turn % len(regulars)]
                posts.append(Act(regular, "post", str(turn), text(chance, chance.random() < 0.2)))
            for _ in range(chance.choice((1, 1, 3))):
                user, id = 2 * pair + chance.randrange(2), chance.randrange(24)
                same = random.Random(f"{seed} {user} {id}")
                risky = same.random() < user % 3 / 2
                posts.append(Act(str(user), "post", str(id), text(same, risky)))
            yield posts

    return script


def perform(client: Client, acts: Sequence[Act]) -> list[Decision]:
    """Doing it again changes nothing."""
    user, kind, id, said = acts[0]
    if kind == "post":
        return client.send({"user": act.user, "id": act.id, "text": act.text} for act in acts)
    if kind == "edit":
        return client.edit(user, id, said)
    if kind == "deletion":
        client.delete(user, id)
    elif (alerts := client.alerts_of(user)) and not alerts[-1].review:
        client.review(alerts[-1], "dismissed", reviewer="drill")
    return []


class Load:
    """It runs within a `with` block. Leaving it waits until every request has its answer."""

    def __init__(self, servers: Sequence[Server], script: Script, seed: int) -> None:
        self.answers: defaultdict[Act, set[Decision]] = defaultdict(set)
        """In the order of the first answers."""
        self.resent: dict[Act, datetime] = {}
        """When each act that had failed was last sent."""
        self.failures: list[tuple[int, float]] = []
        """The sender and the seconds of each request that got a 503 or no answer."""
        self.feed: list[Alert] = []
        self.lost_cursors = 0
        self._urls, self._script, self._seed = [each.url for each in servers], script, seed
        self._cursor: str | None = None
        self._ending, self._give_up = threading.Event(), float("inf")

    def __enter__(self) -> Self:
        self._stack = stack = ExitStack()
        clients = [
            stack.enter_context(Client(url, patience=0, timeout=DEADLINE)) for url in self._urls
        ]
        pool = stack.enter_context(ThreadPoolExecutor(SENDERS + 1))
        self._threads = [
            pool.submit(self._send, clients[n % len(clients)], n) for n in range(SENDERS)
        ]
        self._threads.append(pool.submit(self._poll, clients[-1]))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._give_up = 0 if failure else time.monotonic() + DEADLINE
        self._ending.set()
        self._stack.close()
        if not failure:
            self._raise_any()

    def until(self, condition: Callable[[], object]) -> None:
        def met() -> object:
            self._raise_any()
            return condition()

        until(met)

    def advance(self, acts: int) -> None:
        goal = len(self.answers) + acts
        self.until(lambda: len(self.answers) >= goal)

    def until_all_fail(self) -> float:
        """The most seconds that any sender waited to be told."""
        start = len(self.failures)
        self.until(lambda: len({sender for sender, _ in self.failures[start:]}) == SENDERS)
        return max(seconds for _, seconds in self.failures[start:])

    def record(self, acts: Sequence[Act], decisions: Sequence[Decision]) -> None:
        for n, act in enumerate(acts):
            self.answers[act].update(decisions[n : n + 1])

    def read_feed(self, client: Client) -> None:
        """To its present end."""
        while True:
            try:
                page = client.alerts(self._cursor, limit=20)
            except GoneError as gone:
                self._cursor = gone.restart
                self.lost_cursors += 1
                continue
            self._cursor = page.next
            self.feed += page.alerts
            if not page.alerts:
                return

    def _send(self, client: Client, sender: int) -> None:
        for acts in self._script(self._seed, sender):
            if self._ending.is_set():
                return
            while (start := time.monotonic()) < self._give_up:
                try:
                    self.record(acts, perform(client, acts))
                    break
                except UnavailableError:
                    self.failures.append((sender, time.monotonic() - start))
                    time.sleep(0.1)
                    self.resent |= dict.fromkeys(acts, datetime.now(UTC))
            else:
                raise TimeoutError("A request was never answered.")

    def _poll(self, client: Client) -> None:
        while not self._ending.wait(0.1):
            with suppress(UnavailableError):
                self.read_feed(client)

    def _raise_any(self) -> None:
        for thread in self._threads:
            if thread.done():
                thread.result()
