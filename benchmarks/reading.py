"""Time and peak memory of reading a corpus of eRisk's size: python -m benchmarks.reading."""

import argparse
import csv
import json
import random
import resource
import shutil
import string
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from pathlib import Path

from earlyrisk.model.corpus import read_corpus

TARGET_SECONDS, TARGET_BYTES = 60, 2 * 10**9
Writing = tuple[str, str, str]  # Date, title, text.


def generate(subjects: int, posts: int) -> Iterator[tuple[str, list[Writing]]]:
    """Made-up histories, newest first. Lengths are skewed, with a mean near 260 characters."""
    chance = random.Random(0)
    words = [
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(1, 8))) for _ in range(5000)
    ]
    # Curly apostrophes and emoji matter: they make Python store a text in 2 or 4 bytes a letter.
    words += ["don\u2019t"] * 40 + ["\U0001f642"] * 5
    prose = " ".join(chance.choices(words, k=1_000_000))

    def passage(length: float) -> str:
        start = chance.randrange(len(prose) - 20_000)
        return prose[start : start + min(int(length), 20_000)]

    for number in range(subjects):
        date, writings = datetime(2024, 1, 1, tzinfo=UTC), []
        for _ in range(posts // subjects + (number < posts % subjects)):
            date -= timedelta(seconds=chance.randint(60, 200_000))
            title = passage(50) if chance.random() < 0.25 else ""
            text = passage(chance.lognormvariate(4.85, 1.2))
            writings.append((f"{date:%Y-%m-%d %H:%M:%S}", title, text))
        yield f"subject{number}", writings


def write(folder: Path, form: str, subjects: int, posts: int) -> Path:
    (folder / "data").mkdir(parents=True)
    truth = "".join(f"subject{n} {int(n % 10 == 0)}\n" for n in range(subjects))
    (folder / "risk_golden_truth.txt").write_text(truth, "utf-8")
    histories = generate(subjects, posts)
    if form in ("xml", "zip"):
        for user, writings in histories:
            body = "".join(
                f"<WRITING>\n\t<TITLE> {title} </TITLE>\n\t<DATE> {date} </DATE>\n"
                f"\t<INFO> reddit post </INFO>\n\t<TEXT> {text} </TEXT>\n</WRITING>\n"
                for date, title, text in writings
            ).replace("\u2019", " #8217;")
            xml = f"<INDIVIDUAL>\n<ID>{user}</ID>\n{body}</INDIVIDUAL>\n"
            (folder / "data" / f"{user}.xml").write_text(xml, "utf-8")
        return Path(shutil.make_archive(str(folder), "zip", folder)) if form == "zip" else folder
    header = ("user", "date", "title", "text")
    rows = ((user, *writing) for user, writings in histories for writing in writings)
    with (folder / "data" / f"posts.{form}").open("w", encoding="utf-8", newline="") as file:
        if form == "csv":
            csv.writer(file).writerow(header)
            csv.writer(file).writerows(rows)
        else:
            file.writelines(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
    return folder


def measure(path: Path) -> tuple[int, int, float, int]:
    start = time.perf_counter()
    corpus = read_corpus(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return len(corpus.posts), corpus.post_count, seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=("xml", "zip", "jsonl", "csv"), default="xml")
    parser.add_argument("--subjects", type=int, default=2000)
    parser.add_argument("--posts", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = write(Path(scratch, "corpus"), options.format, options.subjects, options.posts)
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            subjects, posts, seconds, peak = child.submit(measure, path).result()
    met = posts == options.posts and seconds < TARGET_SECONDS and peak <= TARGET_BYTES
    print(
        f"{options.format}: {subjects:,} subjects, {posts:,} posts, {seconds:.1f} s, "
        f"peak {peak / 1e9:.2f} GB ({'within' if met else 'outside'} the target of 60 s and 2 GB)"
    )
    sys.exit(not met)


if __name__ == "__main__":
    main()
