"""Every other route and command, at one size and at ten times that."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import msgspec

from benchmarks import servers
from benchmarks.data import CONDITIONS, Data, row
from benchmarks.speed.load import latency, seconds
from benchmarks.speed.throughput import contest, every


def start(_: Data, folder: Path) -> None:
    row("`earlyrisk --help`", latency([partial(_run, folder, "--help")] * 10))

    def until_ready() -> None:
        with servers.serving("sqlite", CONDITIONS):
            pass

    row("`earlyrisk serve`, to its first decision", f"{seconds(until_ready):.1f} s")


def routes(data: Data, _: Path) -> None:
    """In a cohort of 2,000 users and one of 20,000. User 0 has a tenth as many posts."""
    texts = [post.text for own in contest(data).posts.values() for post in own]
    for kind in ("redis", "sqlite"):
        times: dict[str, list[str]] = {}
        with servers.serving(kind, CONDITIONS) as (url, _client):
            for size in (2_000, 20_000):
                with httpx.Client(base_url=url, params={"cohort": size}, timeout=600) as http:
                    for name, call in _calls(http, size, texts).items():
                        times.setdefault(name, []).append(f"{1_000 * seconds(call):.0f} ms")
        for name, own in times.items():
            row(kind, name, *own)


def _calls(http: httpx.Client, size: int, texts: list[str]) -> dict[str, Callable[[], object]]:
    def call(method: str, path: str, body: object = None, **query: str) -> Callable[[], object]:
        options = http.params.merge(query)
        return lambda: http.request(method, path, json=body, params=options).raise_for_status()

    items = [{"nick": str(n), "number": 0, "content": texts[n]} for n in range(size)]
    history = [{"user": "0", "text": text} for text in texts[-size // 10 :]]
    last = [items[1] | {"number": 1}]
    return {
        "a round of first posts": call("POST", f"/v1/rounds/{size}", items, detector="gambling"),
        "a round of one post": call("POST", f"/v1/rounds/{size}", last, detector="gambling"),
        "one user's history, in one request": call("POST", "/v1/posts", history),
        "a ranking": call("GET", "/v1/rankings/gambling"),
        "a user": call("GET", "/v1/users/0"),
        "a page of decisions": call("GET", "/v1/users/0/decisions"),
        "attributions": call("GET", "/v1/users/0/decisions/200/attributions", detector="gambling"),
        "alerts": call("GET", "/v1/alerts"),
        "metrics": call("GET", "/metrics"),
        "erasing a user": call("DELETE", "/v1/users/0"),
        "erasing the cohort": call("DELETE", f"/v1/cohorts/{size}"),
    }


def commands(data: Data, folder: Path) -> None:
    """From start to exit, with nothing cached, on 65 subjects and on 650."""
    times: dict[str, list[str]] = {}
    for step in (10, 1):
        corpus = every(step, data.corpus("depression", "test"))
        rows = [
            {"user": user, "text": post.text, "label": corpus.labels[user]}
            for user, posts in corpus.posts.items()
            for post in posts
        ]
        (folder / "corpus.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(rows))
        for command in (
            "replay corpus.jsonl --detector depression --detector gambling --out run.jsonl",
            "evaluate run.jsonl --labels corpus.jsonl",
            "evaluate run.jsonl --labels corpus.jsonl --report report.html",
            "mine corpus.jsonl --model depression --out mined.tsv",
            f"train corpus.jsonl --condition depression --out m{step} --cache-dir cache{step}",
        ):
            name = command.split()[0] + " --report" * ("--report" in command)
            times.setdefault(name, []).append(f"{seconds(partial(_run, folder, command)):.1f} s")
    for name, own in times.items():
        row(f"`{name}`", *own)


def _run(folder: Path, command: str) -> None:
    subprocess.run(
        [servers.EARLYRISK, *command.split()], cwd=folder, capture_output=True, check=True
    )
