"""Replay each test corpus over HTTP, score it, then kill everything and look for changes."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks import servers
from benchmarks.data import CONDITIONS, parser, row
from earlyrisk.model.corpus import read_labels
from earlyrisk.model.evaluation import evaluate, read_decisions
from earlyrisk.service.client import Client


def everything(url: str, detector: str) -> object:
    with Client(url, cohort="replay") as client:
        ranking = list(client.ranking(detector))
        decisions = [client.decisions(each.user) for each in ranking]
        return ranking, decisions, client.alerts(limit=10_000)


def main() -> None:
    options = parser(__doc__).parse_args()
    row("detector", "store", "F1 over HTTP", "the same after a restart")
    for condition, kind in zip(CONDITIONS, ("redis", "sqlite"), strict=True):
        corpus = options.data.folder / condition / "test"
        seen: list[object] = []
        with tempfile.TemporaryDirectory() as name:
            folder, out = Path(name), Path(name) / "decisions.jsonl"
            for _ in range(2):
                with (
                    servers.store_options(kind, folder) as store,
                    servers.earlyrisk(store, [condition]) as url,
                ):
                    if not seen:
                        replay = [servers.EARLYRISK, "replay", corpus, "--detector", condition]
                        subprocess.run(
                            [*replay, "--out", out, "--url", url, "--cohort", "replay"], check=True
                        )
                    seen.append(everything(url, condition))
            f1 = evaluate(read_decisions(out), read_labels(corpus)).f1
        row(condition, kind, f"{f1:.3f}", "yes" if seen[0] == seen[1] else "NO")


if __name__ == "__main__":
    main()
