"""Run the drills at full size, and print their counts. A broken promise stops the run."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.data import row
from benchmarks.drills import access, crashes, rates, replicas
from benchmarks.drills.stage import Counts, Stage, tiny_model

DRILLS: dict[str, tuple[Callable[[Stage, int], Counts], int]] = {
    "kills-sqlite": (partial(crashes.kills, store="sqlite"), 100),
    "kills-redis": (partial(crashes.kills, store="redis"), 100),
    "outages": (crashes.outages, 5),
    "outages-cluster": (crashes.cluster_outages, 5),
    "full-disk": (crashes.full_disk, 8),
    "races": (partial(replicas.races, cluster=False), 5_000),
    "races-cluster": (partial(replicas.races, cluster=True), 5_000),
    "failovers": (partial(replicas.failovers, behind=False), 6),
    "failovers-behind": (partial(replicas.failovers, behind=True), 3),
    "resharding": (replicas.resharding, 4_096),
    "access": (partial(access.access, cluster=False), 1_000),
    "access-cluster": (partial(access.access, cluster=True), 1_000),
    "overload": (rates.overload, 10),
    "ceiling": (rates.ceiling, 5),
}

arguments = argparse.ArgumentParser(description=__doc__)
arguments.add_argument("--only", nargs="+", choices=DRILLS, default=list(DRILLS))
arguments.add_argument("--seed", type=int, default=0)
arguments.add_argument("--size", type=int, help="in place of each drill's own")
options = arguments.parse_args()
with tempfile.TemporaryDirectory() as folder:
    stage = Stage(Path(folder), tiny_model(Path(folder)), options.seed)
    for name in options.only:
        drill, size = DRILLS[name]
        counts = drill(stage, options.size or size)
        row(name, "; ".join(f"{what} {round(value, 2):,}" for what, value in counts.items()))
