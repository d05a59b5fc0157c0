"""From paths to a corpus."""

import gzip
import json
from pathlib import Path

from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.types import Corpus, Post


def read_corpus(*paths: str | Path, labels: str | Path | None = None) -> Corpus:
    corpus = Corpus({}, read_labels(labels) if labels else {})
    for path in map(Path, paths):
        with gzip.open(path / "posts.jsonl.gz") as lines:
            for row in map(json.loads, lines):
                post = Post(row["text"], date=parse_date(row.get("date")))
                corpus.posts.setdefault(row["user"], []).append(post)
        corpus.labels.update(read_labels(path))
    return corpus


def read_labels(path: str | Path) -> dict[str, int]:
    file = Path(path, "labels.txt") if Path(path).is_dir() else Path(path)
    return {user: int(label) for user, label in map(str.split, file.read_text().splitlines())}
