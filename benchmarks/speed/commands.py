"""The commands, from start to exit."""

import subprocess
from functools import partial
from pathlib import Path

import msgspec

from benchmarks import servers
from benchmarks.data import CONDITIONS, MINILM, Data, row
from benchmarks.speed.load import latency, seconds
from benchmarks.speed.throughput import every
from earlyrisk.model.corpus import Corpus
from earlyrisk.service.erisk.host import create_host
from earlyrisk.service.http.server import in_background


def start(_: Data, folder: Path) -> None:
    row("`earlyrisk --help`", latency([partial(run, folder, "--help")] * 10))

    def until_ready() -> None:
        with servers.serving("sqlite", CONDITIONS):
            pass

    row("`earlyrisk serve`, to its first decision", f"{seconds(until_ready):.1f} s")


def research(data: Data, folder: Path) -> None:
    """With nothing cached, on 65 subjects and on 650."""
    times: dict[str, list[str]] = {}
    both = "--detector depression --detector gambling"
    study = f"--encoder {MINILM} --k 8 --k 32 --epochs 5"
    for step in (10, 1):
        corpus = every(step, data.corpus("depression", "test"))
        write_corpus(corpus, folder / "corpus.jsonl")
        cache = f"--cache-dir cache{step}"
        with in_background(create_host(corpus, runs=2)) as host:
            for command in (
                f"replay corpus.jsonl {both} --out run.jsonl",
                "evaluate run.jsonl --labels corpus.jsonl",
                "evaluate run.jsonl --labels corpus.jsonl --report report.html",
                f"erisk run {host} --token t {both} --out contest{step}",
                "mine corpus.jsonl --model depression --out mined.tsv",
                f"train corpus.jsonl --condition depression --out m{step} {cache}",
                f"ablate corpus.jsonl {study} --out a{step} {cache}",
            ):
                name = command.split()[0] + " --report" * ("--report" in command)
                times.setdefault(name, []).append(f"{seconds(partial(run, folder, command)):.1f} s")
    for name, own in times.items():
        row(f"`{name}`", *own)


def write_corpus(corpus: Corpus, path: Path) -> None:
    rows = [
        {"user": user, "text": post.text, "label": corpus.labels.get(user)}
        for user, posts in corpus.posts.items()
        for post in posts
    ]
    path.write_bytes(msgspec.json.Encoder().encode_lines(rows))


def run(folder: Path, command: str) -> None:
    subprocess.run(
        [servers.EARLYRISK, *command.split()], cwd=folder, capture_output=True, check=True
    )
