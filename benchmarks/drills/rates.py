"""Ten times capacity, and the store's own ceiling. The rates need a quiet machine."""

import asyncio
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.resources import files
from itertools import chain, repeat, takewhile
from pathlib import Path
from time import perf_counter, sleep
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.drills.audit import require
from benchmarks.drills.stage import Counts, Stage, metric
from benchmarks.servers import DURABLE, Redis, serving
from earlyrisk.model.corpus import Post
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.names import SHIPPED_NAMES
from earlyrisk.service.engine.engine import Engine
from earlyrisk.service.stores.contract import Commit, Record, Store, UserKey
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore

_Wanted = Sequence[tuple[UserKey, Sequence[str] | None]]


def _samples() -> list[str]:
    lines = (files("earlyrisk.service") / "samples" / "users.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def overload(stage: Stage, seconds: int, *, queue: int = 600) -> Counts:
    """Every post is encoded, so that one sender can outrun the server tenfold.

    Senders ignore `Retry-After`. The queue is short, so that lone posts can fill it.
    """
    chance, words = random.Random(stage.seed), " ".join(_samples()).split()
    texts = [" ".join(chance.choices(words, k=60)) for _ in range(5_000)]

    def body(size: int) -> str:
        chosen = chance.choices(texts, k=size)
        posts = [{"user": str(chance.randrange(5_000)), "text": text} for text in chosen]
        return json.dumps(posts if size > 1 else posts[0])

    counts: Counts = {}
    options = ("--max-queue-posts", str(queue))
    with serving("sqlite", ["every=depression:recent"], *options) as (url, client):
        accepted = 1  # The one that warmed it.
        for name, size in (("lone", 1), ("large", queue // 3)):
            own, requests = _flood(url, partial(body, size), size, queue, seconds)
            counts |= {f"{name}: {what}": value for what, value in own.items()}
            accepted += requests * size
        held = sum(each.seq for each in client.ranking("every"))
        require(held == accepted, f"It accepted {accepted} posts, and holds {held}.")
    return counts


def _flood(
    url: str, body: Callable[[], str], size: int, queue: int, seconds: int
) -> tuple[Counts, int]:
    """The counts for requests of `size` posts, and how many requests were accepted."""
    end = perf_counter() + seconds / 2
    # The first is sent however long the connections took.
    at_once = chain([0.0], takewhile(lambda _: perf_counter() < end, repeat(0.0)))
    steady, took, _ = _offer(url, body, at_once, min(64, queue // 2 // size + 1))
    require(set(steady) == {200}, f"At capacity it answered {steady}.")
    capacity, calm = steady[200] * size / took, _sample(url)

    gap = size / (10 * capacity)
    due = [n * gap for n in range(max(round(seconds / gap), 3 * queue // size))]
    with ThreadPoolExecutor(1) as background:
        sending = background.submit(_offer, url, body, iter(due), 3 * queue // 2 // size + 8)
        # Both samples fall within the flood: the queue drains faster once it has stopped.
        sleep(0.2 * due[-1])
        early = _sample(url)
        sleep(0.75 * due[-1])
        late = _sample(url)
        flood, _, sent = sending.result()
    require(set(flood) == {200, 429}, f"Overloaded, it answered {flood}.")
    return {
        "posts a second at capacity": round(capacity),
        "times capacity offered": flood.total() * size / sent / capacity,
        "posts a second overloaded": round((late.posts - early.posts) / (late.time - early.time)),
        "429s": flood[429],
        "MB at capacity": calm.megabytes,
        "MB early in the flood": early.megabytes,
        "MB at its end": late.megabytes,
    }, steady[200] + flood[200]


class _Sample(NamedTuple):
    megabytes: int
    posts: float
    time: float


def _sample(url: str) -> _Sample:
    megabytes = round(metric(url, "process_resident_memory_bytes") / 1e6)
    return _Sample(megabytes, metric(url, "earlyrisk_posts_total"), perf_counter())


def _offer(
    url: str, body: Callable[[], str], due: Iterator[float], connections: int
) -> tuple[Counter[int], float, float]:
    """The statuses, and the seconds to the last answer and to the last request.

    On bare sockets: an HTTP library would cost as much as the server.
    """
    address, statuses = urlsplit(url), Counter[int]()
    start = last = 0.0

    async def send(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal last
        for moment in due:
            await asyncio.sleep(start + moment - perf_counter())
            content, last = body(), perf_counter()
            head = f"Host: {address.netloc}\r\nContent-Length: {len(content)}"
            writer.write(f"POST /v1/posts HTTP/1.1\r\n{head}\r\n\r\n{content}".encode())
            reply = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", reply)[0]))
            statuses[status := int(reply.split()[1])] += 1
            require(status != 429 or b"retry-after: " in reply, "A 429 has no Retry-After.")
        writer.close()
        await writer.wait_closed()

    async def send_all() -> None:
        nonlocal start
        place = address.hostname, address.port
        opened = [await asyncio.open_connection(*place) for _ in range(connections)]
        start = perf_counter()
        await asyncio.gather(*(send(*each) for each in opened))

    asyncio.run(send_all())
    return statuses, perf_counter() - start, last - start


class _Recording(SqliteStore):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.calls: list[tuple[_Wanted, Sequence[Commit]]] = []

    def read(self, wanted: _Wanted) -> list[Record]:
        self.calls.append((wanted, ()))
        return super().read(wanted)

    def commit(self, commits: Sequence[Commit]) -> list[bool]:
        self.calls.append(((), commits))
        return super().commit(commits)


def ceiling(stage: Stage, laps: int, *, users: int = 250, rounds: int = 40) -> Counts:
    """The reads and commits that the default detectors make, played again with no model."""
    chance, texts = random.Random(stage.seed), _samples()
    recording = _Recording(stage.new_folder())
    with Engine(load_detectors(SHIPPED_NAMES), recording) as engine:
        recording.calls.clear()
        for turn in range(rounds):
            posts = [(str(n), Post(chance.choice(texts), id=str(turn))) for n in range(users)]
            engine.submit("recorded", posts).result()
    total = laps * users * rounds

    def measure(name: str, store: Store) -> Counts:
        with closing(store):
            before, spent = store.usage().used, 0.0
            for lap in range(laps):
                calls = [_in_lap(str(lap), *call) for call in recording.calls]
                start = perf_counter()
                for wanted, commits in calls:
                    store.read(wanted)
                    require(not commits or all(store.commit(commits)), "A commit was refused.")
                spent += perf_counter() - start
            return {
                f"{name}: posts a second": round(total / spent),
                f"{name}: bytes a post": round((store.usage().used - before) / total),
            }

    counts = measure("SQLite", SqliteStore(stage.new_folder()))
    with Redis(stage.new_folder(), *DURABLE) as node:
        counts |= measure("Redis", RedisStore(node.url))
        used = node.client.info("cpu")
        busy = used["used_cpu_sys"] + used["used_cpu_user"]
    return {"posts": total} | counts | {"Redis: posts a second of its core": round(total / busy)}


def _in_lap(lap: str, wanted: _Wanted, commits: Sequence[Commit]) -> tuple[_Wanted, list[Commit]]:
    """For a cohort of its own, with versions of its own."""
    return [(UserKey(lap, key.user), names) for key, names in wanted], [
        replace(
            each,
            key=UserKey(lap, each.key.user),
            expected=each.expected and each.expected + lap,
            token=each.token + lap,
        )
        for each in commits
    ]
