"""A rehearsal that is killed three times, against `replay`.

python -m benchmarks.rehearsal CORPUS --detector A --detector B --detector C
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import msgspec

from benchmarks.servers import EARLYRISK
from earlyrisk.model.corpus import read_corpus
from earlyrisk.model.decision import Decision
from earlyrisk.model.evaluation import evaluate
from earlyrisk.service.erisk.host import create_host
from earlyrisk.service.erisk.ledger import RUN_FILES
from earlyrisk.service.http.server import in_background

TOKEN, TOLERANCE = "rehearsal+1", 0.02


def kill_at(command: list[str], moment: float, number: Callable[[], int]) -> bool:
    """SIGKILL at 7.25: a quarter into round 7, going by the length of the round before."""
    with subprocess.Popen(command) as process:
        try:
            seen, since, length = number(), None, 0.0
            while process.poll() is None and seen < int(moment):
                time.sleep(0.02)
                if (latest := number()) != seen:
                    now = time.monotonic()
                    seen, since, length = latest, now, now - (since or now)
            time.sleep(length * (moment % 1))
            return process.poll() is None
        finally:
            process.kill()


def read(paths: list[Path]) -> list[Decision]:
    decoder = msgspec.json.Decoder(Decision)
    return [decision for path in paths for decision in decoder.decode_lines(path.read_bytes())]


def compare(rehearsed: list[Decision], replayed: list[Decision]) -> bool:
    ours, theirs = ({(d.detector, d.user, d.seq): d for d in run} for run in (rehearsed, replayed))
    twice, unmatched = len(rehearsed) - len(ours), len(ours.keys() ^ theirs.keys())
    print(f"Decisions: {len(rehearsed)}; written twice: {twice}; on one side only: {unmatched}")
    pairs = [(ours[key], theirs[key]) for key in sorted(ours.keys() & theirs.keys())]
    largest = max(abs(one.score - other.score) for one, other in pairs)
    print(f"Largest score difference: {largest:.3g} (allowed: {TOLERANCE})")
    # Backwards, so that what remains for each user is the post at which the two first parted.
    parted = {(a.detector, a.user): a for a, b in reversed(pairs) if a.decision != b.decision}
    alerts = len({(each.detector, each.user) for each in replayed if each.decision})
    print(f"Alerts that differ: {len(parted)} of {alerts}")
    for each in parted.values():
        print(f"  {each.detector}, post {each.seq}: {each.score:.4f} against {each.threshold:.4f}")
    near = all(abs(each.score - each.threshold) <= TOLERANCE for each in parted.values())
    return not twice and not unmatched and largest <= TOLERANCE and near


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--detector", action="append", required=True, help="One for each run.")
    parser.add_argument("--protocol", choices=["writings", "discussions"], default="writings")
    parser.add_argument("--kills", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    corpus, runs = read_corpus(options.corpus), len(options.detector)
    rounds, chance = max(map(len, corpus.posts.values())), random.Random(options.seed)
    detectors = [f"--detector={each}" for each in options.detector]
    # Drawn by post, not by round: the last rounds hold few subjects and pass in a blink.
    weights = [len(posts) for posts in corpus.rounds()]
    chosen = chance.choices(range(rounds), weights, k=options.kills)
    moments = sorted(number + chance.random() for number in chosen)

    with (
        tempfile.TemporaryDirectory() as scratch,
        in_background(create_host(corpus, runs)) as base,
        httpx.Client(base_url=base, timeout=60, trust_env=False) as http,
    ):
        out, replayed = Path(scratch, "out"), Path(scratch, "replay.jsonl")
        command = [EARLYRISK, "erisk", "run", base, "--token", TOKEN, *detectors, f"--out={out}"]
        command += [f"--protocol={options.protocol}", f"--rounds={rounds}"]

        def number() -> int:
            return int(http.get(f"status/{TOKEN}").json()["number"])

        started, killed = time.monotonic(), []
        for moment in moments:
            if kill_at(command, moment, number):
                killed.append(number())
        subprocess.run(command, check=True)
        seconds, hosted = time.monotonic() - started, http.get(f"results/{TOKEN}").json()
        replay = [EARLYRISK, "replay", str(options.corpus), *detectors, f"--out={replayed}"]
        subprocess.run(replay, check=True)
        files = [out / name for name in RUN_FILES[:runs]]
        print(f"{runs} runs, {rounds} rounds, {corpus.post_count} posts in {seconds:.0f} s")
        print(f"Killed in rounds: {killed}")
        agrees = compare(read(files), read([replayed])) and len(killed) == options.kills
        for file in files if hosted else []:
            same = evaluate(read([file]), corpus.labels).as_json() == hosted[file.stem]
            print(f"The host's measures of {file.stem} equal those of its file: {same}")
            agrees = agrees and same
    sys.exit(0 if agrees else "The rehearsal fell short; see above.")


if __name__ == "__main__":
    main()
