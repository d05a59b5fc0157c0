"""Every other route, at one size and at ten times that."""

from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks import servers
from benchmarks.data import CONDITIONS, Data, row
from benchmarks.speed.load import seconds
from benchmarks.speed.throughput import contest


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
