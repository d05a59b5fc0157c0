"""The benchmarks' data: the corpora in a data folder, and the model-written behavioural set."""

import argparse
import csv
import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from earlyrisk.model.corpus import Corpus, read_corpus
from earlyrisk.model.training.examples import DOUBT, Example

CONDITIONS = ("gambling", "depression")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

_NEITHER = {"ordinary": 0, "personal_story": 0, "recreational_gambling": 0}
# A kind that is left out could be either: people in distress are often depressed too.
_EXTRA_LABELS = {
    "depression": _NEITHER | {"depression": 1},
    "gambling": _NEITHER | {"problem_gambling": 1, "depression": 0, "other_distress": 0},
}


@dataclass(frozen=True)
class Data:
    """`CONDITION/{train,valid,test}/`, `ordinary/` and `extra.jsonl.gz`."""

    folder: Path

    def corpus(self, condition: str, split: str) -> Corpus:
        return read_corpus(self.folder / condition / split)

    def subjects(self, condition: str, split: str) -> dict[str, dict[str, str]]:
        """Each subject's `kind` and `onset`: for analysis, never for a model's input."""
        with (self.folder / condition / split / "subjects.csv").open() as file:
            return {row["user"]: row for row in csv.DictReader(file)}

    def ordinary(self, split: str) -> Corpus:
        """Even-numbered users are for fitting and choosing; odd-numbered ones are `test`."""
        corpus = read_corpus(self.folder / "ordinary")
        return corpus.subset(
            user for user in corpus.posts if int(user[-1]) % 2 == (split == "test")
        )

    def extra(self, condition: str) -> list[Example]:
        labels = _EXTRA_LABELS[condition]
        with gzip.open(self.folder / "extra.jsonl.gz") as lines:
            rows = [row for row in map(json.loads, lines) if row["kind"] in labels]
        return [
            Example(row["text"].strip(), labels[row["kind"]], DOUBT[labels[row["kind"]]])
            for row in rows
        ]


def behaviour(condition: str, split: str) -> list[dict[str, str]]:
    """Rows of `label`, `kind` and `text`."""
    path = Path(__file__).with_name("behaviour") / f"{condition}-{split}.tsv"
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=lambda text: Data(Path(text)), help="the data folder")
    return made


def row(*cells: object) -> None:
    """One line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
