"""Whether time or memory grows with the users, a history or the posts served."""

import re
from contextlib import closing
from functools import partial
from itertools import count, cycle
from pathlib import Path
from time import perf_counter

import httpx
import numpy as np
import redis

from benchmarks import servers
from benchmarks.data import CONDITIONS, Data, row
from benchmarks.speed.load import latency
from benchmarks.speed.throughput import contest, middling
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.state import State
from earlyrisk.service.client import Client
from earlyrisk.service.engine import names, ranking
from earlyrisk.service.engine.records import Track
from earlyrisk.service.stores.contract import Commit, Store, UserKey
from earlyrisk.service.stores.redis import RedisStore
from earlyrisk.service.stores.sqlite import SqliteStore


def large_stores(data: Data, folder: Path) -> None:
    """The million users are entries written straight into the ranking, all that a ranking reads."""
    texts = middling(data.corpus("depression", "test"))
    board = ranking.board_of(load_detectors(["depression"])[0])
    for kind in ("redis", "sqlite"):
        with servers.store_options(kind, folder) as options:
            store = RedisStore(options[1]) if kind == "redis" else SqliteStore(folder)
            with closing(store):
                _rank_a_million(store, board)
            with (
                servers.earlyrisk(options, CONDITIONS) as url,
                Client(url) as client,
                httpx.Client(base_url=url, timeout=60) as http,
            ):
                client.send({"user": "old", "text": texts[n % 300]} for n in range(10_000))
                top = partial(http.get, "/v1/rankings/depression")
                row(kind, "the top 100 of a million users", latency([top] * 100))
                row(kind, "one user's rank", latency([partial(client.user, "old")] * 20))
                client.send({"user": str(n), "text": t} for n in range(100) for t in texts[:39])
                for name, users in (("40th", map(str, count())), ("10,001st", cycle(["old"]))):
                    posts = [partial(client.post, next(users), text) for text in texts[200:]]
                    row(kind, f"a user's {name} post", latency(posts))


def _rank_a_million(store: Store, board: bytes) -> None:
    for part, logits in enumerate(np.random.default_rng(0).normal(-3, 2, (1_000, 1_000)).tolist()):
        entries: dict[str, bytes] = {}
        for n, logit in enumerate(logits):
            user, track = f"user-{part}-{n}", Track(board, "", False, 30, State(logit=logit))
            own = ranking.entries_of(user, {"": track}) | names.entries_of(user)
            entries |= {f"{n} {slot}": entry for slot, entry in own.items()}
        store.commit([Commit(UserKey("default", f"part-{part}"), "", {}, entries)])


def a_million_posts(data: Data, folder: Path, users: int = 2_000, rounds: int = 500) -> None:
    """An eRisk evaluation's worth, through Redis. The real posts come round about twenty times."""
    posts = [post.text for own in contest(data).posts.values() for post in own]
    texts = cycle([posts[i] for i in np.random.default_rng(0).permutation(len(posts))])
    with (
        servers.store_options("redis", folder) as options,
        servers.earlyrisk(options, CONDITIONS) as url,
        Client(url) as client,
        redis.Redis.from_url(options[1]) as store,
    ):
        client.info()
        start = perf_counter()
        for number in range(1, rounds + 1):
            client.send({"user": str(user), "text": next(texts)} for user in range(users))
            if number in (5, 25) or number % (rounds // 5) == 0:
                metrics = httpx.get(f"{url}/metrics").text
                [held] = re.findall(r"^process_resident_memory_bytes (.*)", metrics, re.MULTILINE)
                row(
                    f"{number * users:,} posts",
                    f"{perf_counter() - start:.0f} s",
                    f"the server holds {float(held) / 1e9:.2f} GB",
                    f"Redis: {store.info()['used_memory'] / (number * users):.0f} bytes a post",
                )
