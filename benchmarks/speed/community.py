"""What a live community does: edits, reviews and searches among many members, and upkeep."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import servers
from benchmarks.data import CONDITIONS, Data, row
from benchmarks.speed.commands import run, write_corpus
from benchmarks.speed.load import latency, seconds
from benchmarks.speed.throughput import contest, every, middling
from earlyrisk.service.client import Client
from earlyrisk.service.engine.held import Held
from earlyrisk.service.stores.contract import Store, UserKey
from earlyrisk.service.stores.opening import open_store

_RISKY = "I gambled away my wages again and I cannot stop."


def members(data: Data, folder: Path) -> None:
    """Among 20,000 members and among 200,000, each a copy of one who has three posts."""
    texts = middling(data.corpus("depression", "test"))
    for kind in ("redis", "sqlite"):
        with (
            servers.store_options(kind, folder / kind) as options,
            servers.earlyrisk(options, CONDITIONS) as url,
            Client(url) as client,
            closing(
                open_store(folder / kind, None)
                if kind == "sqlite"
                else open_store(None, options[1])
            ) as store,
        ):
            client.send({"user": "model", "text": texts[n], "id": n} for n in range(3))
            for first, end in ((0, 20_000), (20_000, 200_000)):
                _copy(store, range(first, end))
                users = [f"member-{n}" for n in range(first, first + 20)]
                for name, calls in _calls(client, users, texts).items():
                    row(kind, end, name, latency(calls))


def _copy(store: Store, numbers: range) -> None:
    [record] = store.read([(UserKey("default", "model"), None)])
    for start in numbers[::1_000]:
        copies = [
            Held(store, UserKey("default", f"member-{start + n}"), record) for n in range(1_000)
        ]
        for held in copies:
            held.version = ""
        store.commit([held.commit_of(record.fields) for held in copies])


def _calls(
    client: Client, users: list[str], texts: list[str]
) -> dict[str, Iterable[Callable[[], object]]]:
    def first_page(search: str) -> object:
        return next(client.ranking("gambling", search=search))

    review = partial(client.review, outcome="dismissed", reviewer="moderator")
    return {
        "the cohorts": [client.cohorts] * 10,
        "a search for one": [partial(first_page, user) for user in users],
        "a search that matches all": [partial(first_page, "mem")] * 10,
        "an edit": [partial(client.edit, user, "0", f"{texts[9]} {_RISKY}") for user in users],
        "a deletion": [partial(client.delete, user, "1") for user in users],
        "a review": (partial(review, alert) for user in users for alert in client.alerts_of(user)),
        "erasing a user": [partial(client.erase_user, user) for user in users[:3]],
    }


def upkeep(data: Data, folder: Path) -> None:
    """From start to exit, on 210 users and on 2,100."""
    for kind in ("redis", "sqlite"):
        times: dict[str, list[str]] = {}
        for step in (10, 1):
            place = folder / f"{kind}-{step}"
            write_corpus(every(step, contest(data)), folder / "corpus.jsonl")
            with (
                servers.store_options(kind, place / "from") as source,
                servers.store_options(kind, place / "to") as target,
                servers.earlyrisk(source, CONDITIONS) as url,
                Client(url) as client,
            ):
                client.info()
                for name, command in {
                    "ingest": f"ingest corpus.jsonl --url {url}",
                    "ingest, again": f"ingest corpus.jsonl --url {url}",
                    "export": f"export backup {' '.join(source)}",
                    "import": f"import backup {' '.join(target)}",
                    "rescore": f"rescore --detector new=gambling {' '.join(target)}",
                    "prune": f"prune --retention-days 0 {' '.join(target)}",
                }.items():
                    times.setdefault(name, []).append(
                        f"{seconds(partial(run, folder, command)):.1f} s"
                    )
        for name, own in times.items():
            row(kind, f"`{name}`", *own)
