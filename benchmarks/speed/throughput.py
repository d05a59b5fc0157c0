"""Posts a second through each interface, against two baselines in the same run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.data import CONDITIONS, MINILM, Data, row
from benchmarks.servers import serving
from benchmarks.speed import load, peers
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.detector import load_detectors
from earlyrisk.model.replay import replay
from earlyrisk.model.training import subjects
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import train


@dataclass(frozen=True)
class Baseline:
    name: str
    rate: float

    @classmethod
    def measure(cls, name: str, pipeline: peers.Pipeline, corpus: Corpus) -> "Baseline":
        rate = corpus.post_count / load.seconds(partial(pipeline, corpus))
        row(f"{name} ({corpus.post_count} posts)", f"{rate:.0f}", "")
        return cls(name, rate)

    def against(self, name: str, run: Callable[[Corpus], object], corpus: Corpus) -> None:
        rate = corpus.post_count / load.seconds(partial(run, corpus))
        row(
            f"{name} ({corpus.post_count} posts)",
            f"{rate:.0f}",
            f"{rate / self.rate:.2f}x {self.name}",
        )


def every(step: int, corpus: Corpus) -> Corpus:
    return corpus.subset(list(corpus.posts)[::step])


def middling(corpus: Corpus) -> list[str]:
    texts = sorted((post.text for posts in corpus.posts.values() for post in posts), key=len)
    return texts[len(texts) // 2 - 150 :][:300]


def contest(data: Data) -> Corpus:
    """2,100 users, as in an eRisk task, with up to 25 posts each."""
    parts = [data.corpus("depression", "test"), data.corpus("depression", "valid")]
    parts += [data.ordinary("test"), data.ordinary("valid")]
    return Corpus({user: posts[:25] for part in parts for user, posts in part.posts.items()})


def default_server(data: Data, _: Path) -> None:
    """Both shipped detectors. The peer gets every tenth user."""
    corpus = contest(data)
    peer = Baseline.measure("tuned peer", peers.tuned(), every(10, corpus))
    detectors = load_detectors(CONDITIONS)
    peer.against(
        "library, `replay`", lambda corpus: list(replay(corpus, detectors)), every(4, corpus)
    )
    for store in ("redis", "sqlite"):
        with serving(store, CONDITIONS) as (url, client):
            peer.against(f"HTTP, {store}, rounds", partial(load.in_rounds, url), corpus)
            peer.against(
                f"HTTP, {store}, single posts on 64 connections",
                partial(load.singly, url),
                every(3, corpus),
            )
            texts, newcomers = middling(corpus), map(str, count())
            firsts = (partial(client.post, next(newcomers), text) for text in cycle(texts))
            row(
                f"HTTP, {store}, a first post on an idle server",
                load.latency(islice(firsts, 300)),
                "",
            )
            one_round = Corpus({user: posts[:1] for user, posts in corpus.posts.items()})
            busy = load.during(partial(load.in_rounds, url, one_round, "busy"), firsts)
            row(f"HTTP, {store}, a first post during a round", busy, "")


def every_post(data: Data, folder: Path, encoder: str = MINILM, users: int = 130) -> None:
    """A paper model with `recent` and K = 32. Weights do not matter, so it is barely trained."""
    few = subjects.sample(subjects.usable(data.corpus("depression", "valid"), "training"), 20, 0)
    few = Corpus({user: posts[:2] for user, posts in few.posts.items()}, few.labels)
    train(few, Recipe.named("paper", encoder=encoder, epochs=1), out=folder, cache=None)
    corpus = data.corpus("depression", "test")
    corpus = every(len(corpus.posts) // users, corpus)
    plain = Baseline.measure(f"plain {Path(encoder).name}", peers.plain(str(folder)), corpus)
    with serving("redis", [str(folder)]) as (url, client):
        plain.against("HTTP, redis, rounds", partial(load.in_rounds, url), corpus)
        client.send({"user": "one", "text": text} for text in middling(corpus)[:131])
        explained = (partial(client.attributions, "one", seq) for seq in range(32, 132))
        row("HTTP, redis, an attribution at K = 32", load.latency(explained), "")
