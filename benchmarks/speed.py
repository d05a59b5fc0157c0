"""Posts a second through each interface, against the plain pipeline on the same posts."""

import tempfile
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks import servers
from benchmarks.data import parser, row
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.device import Device
from earlyrisk.model.network import pad
from earlyrisk.model.replay import replay
from earlyrisk.model.vectors import Vector
from earlyrisk.service.client import Client


def plain_pipeline(spec: str) -> Callable[[Corpus], None]:
    """fp32 `encode` at batch 32 on the same windows, then a batched fp32 set transformer."""
    model = load_detectors([spec], device=Device.choose(precision="fp32"))[0].model
    encoder = SentenceTransformer(str(model.encoder.folder), model_kwargs={"dtype": torch.float32})

    def run(corpus: Corpus) -> None:
        sets: dict[str, deque[Vector]] = defaultdict(lambda: deque(maxlen=model.config.k))
        for posts in corpus.rounds():
            split = [model.encoder.windows(post.content) for _, post in posts]
            rows = iter(encoder.encode([text for own in split for text, _ in own], batch_size=32))
            for (user, _), own in zip(posts, split, strict=True):
                sets[user].append(np.mean(list(islice(rows, len(own))), axis=0))
            for start in range(0, len(posts), 64):
                batch = [sets[user] for user, _ in posts[start : start + 64]]
                model.network(*pad(batch, model.device.place)).cpu()

    return run


def in_rounds(client: Client, corpus: Corpus) -> None:
    for posts in corpus.rounds():
        client.send({"user": user, "text": post.text} for user, post in posts)


def singly(client: Client, corpus: Corpus) -> None:
    with ThreadPoolExecutor(64) as connections:
        for posts in corpus.rounds():
            list(connections.map(lambda each: client.post(each[0], each[1].text), posts))


def rate(run: Callable[[Corpus], object], corpus: Corpus) -> float:
    start = perf_counter()
    run(corpus)
    return corpus.post_count / (perf_counter() - start)


def milliseconds(name: str, calls: list[Callable[[], object]]) -> None:
    times = []
    for call in calls:
        start = perf_counter()
        call()
        times.append(1_000 * (perf_counter() - start))
    row(name, "p50 {:.1f} ms, p99 {:.1f} ms".format(*np.percentile(times, [50, 99])), "")


def served(kind: str, spec: str, corpus: Corpus, plain: float) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.store_options(kind, Path(folder)) as store,
        servers.earlyrisk(store, [spec]) as url,
        Client(url) as client,
    ):
        client.post("warm-up", "The first pass is slower.")
        for name, send in (("rounds", in_rounds), ("single posts, 64 connections", singly)):
            client.cohort = name[:6]
            measured = rate(partial(send, client), corpus)
            row(f"HTTP, {kind}, {name}", f"{measured:.0f}", f"{measured / plain:.2f}")
        texts = [post.text for posts in corpus.posts.values() for post in posts]
        middling = sorted(texts, key=len)[len(texts) // 2 - 100 :][:200]
        lone = [partial(client.post, "lone", text) for text in middling]
        milliseconds(f"HTTP, {kind}, one post of median length", list(lone))
        explained = [partial(client.attributions, "lone", seq) for seq in range(101, 201)]
        milliseconds(
            f"HTTP, {kind}, attribution at K = {client.info().detectors[0].k}", list(explained)
        )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--detector", default="depression")
    arguments.add_argument("--users", type=int, default=200)
    arguments.add_argument("--rounds", type=int, default=40)
    options = arguments.parse_args()
    histories = islice(options.data.corpus("depression", "test").posts.items(), options.users)
    corpus = Corpus({user: posts[: options.rounds] for user, posts in histories})
    detectors, pipeline = load_detectors([options.detector]), plain_pipeline(options.detector)
    print(
        f"{corpus.post_count} posts, {detectors[0].model.device}, {torch.get_num_threads()} threads"
    )
    row("work", "posts a second", "times plain")
    plain = rate(pipeline, corpus)
    row("plain", f"{plain:.0f}", "1.00")
    library = rate(lambda corpus: list(replay(corpus, detectors)), corpus)
    row("library, `replay`", f"{library:.0f}", f"{library / plain:.2f}")
    for kind in ("redis", "sqlite"):
        served(kind, options.detector, corpus, plain)


if __name__ == "__main__":
    main()
