"""Ways to load a server. The senders share its cores, so they are kept light."""

import asyncio
import json
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from time import perf_counter
from urllib.parse import urlsplit

import numpy as np

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.service.client import Client


def in_rounds(url: str, corpus: Corpus, cohort: str = "rounds") -> None:
    with Client(url, cohort=cohort) as client:
        for posts in corpus.rounds():
            client.send({"user": user, "text": post.text} for user, post in posts)


def singly(url: str, corpus: Corpus, connections: int = 64) -> None:
    """One post a request, on bare sockets: an HTTP library would cost as much as the server."""
    address = urlsplit(url)

    async def send(posts: Iterator[tuple[str, Post]]) -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for number, (user, post) in enumerate(posts):
            body = json.dumps({"user": user, "text": post.text, "id": f"{id(writer)}-{number}"})
            head = f"Host: {address.netloc}\r\nContent-Length: {len(body)}"
            writer.write(f"POST /v1/posts?cohort=singly HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            reply = await reader.readuntil(b"\r\n\r\n")
            if not reply.startswith(b"HTTP/1.1 200"):
                raise SystemExit(reply.decode())
            await reader.readexactly(int(re.findall(rb"content-length: (\d+)", reply)[0]))
        writer.close()

    async def send_all() -> None:
        shared = (each for posts in corpus.rounds() for each in posts)
        await asyncio.gather(*(send(shared) for _ in range(connections)))

    asyncio.run(send_all())


def during(work: Callable[[], object], calls: Iterable[Callable[[], object]]) -> str:
    """The latency of those calls that start while `work` is running."""
    with ThreadPoolExecutor(1) as background:
        running = background.submit(work)
        measured = latency(takewhile(lambda _: not running.done(), calls))
        running.result()
    return measured


def latency(calls: Iterable[Callable[[], object]]) -> str:
    times = [1_000 * seconds(call) for call in calls]
    return "p50 {:.1f} ms, p99 {:.1f} ms".format(*np.percentile(times, [50, 99]))


def seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start
