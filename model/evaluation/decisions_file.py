"""Decisions files: JSON Lines, one decision a line, gzipped if the name ends in `.gz`."""

import gzip
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

import msgspec

from earlyrisk.model.corpus.sources import find_sources
from earlyrisk.model.decision import Decision
from earlyrisk.model.errors import InputError
from earlyrisk.model.evaluation.runs import Entry, Run, gather_runs
from earlyrisk.model.files import replacing

_EXAMPLE = '{"user": "subject1", "seq": 1, "score": 0.25, "decision": 0}'


class _Line(msgspec.Struct, gc=False):
    """The fields that evaluation needs, which are all that another program has to write."""

    user: str | int
    seq: int
    score: float
    decision: int | bool
    detector: str | int | None = None


def write_decisions(path: str | Path, decisions: Iterable[Decision]) -> int:
    """Write decisions as they come, and return their number. A failure leaves `path` as it was."""
    path, encode, count = Path(path), msgspec.json.Encoder().encode, 0
    with (
        replacing(path) as file,
        gzip.GzipFile("", "wb", fileobj=file) if _gzipped(path) else nullcontext(file) as stream,
    ):
        for decision in decisions:
            stream.write(encode(decision) + b"\n")
            count += 1
    return count


def read_decisions(path: str | Path) -> dict[str, Run]:
    """A file's runs, by detector. Lines that name no detector make up the run `""`."""
    runs = gather_runs(_entries(Path(path)), str(path), "line")
    if not runs:
        raise InputError(f"{path} holds no decisions.")
    return runs


def read_runs(paths: Iterable[str | Path]) -> dict[str, Run]:
    """The runs of several files, each under a name of its own.

    A run is named after its file, and after its detector too if the file has several. Files of
    the same name go by their paths.
    """
    files = list(dict.fromkeys(map(Path, paths)))
    stems = [(path.with_suffix("") if _gzipped(path) else path).stem for path in files]
    uses = Counter(stems)
    named: dict[str, Run] = {}
    for path, stem in zip(files, stems, strict=True):
        runs, title = read_decisions(path), stem if uses[stem] == 1 else str(path)
        for detector, run in runs.items():
            name = f"{title}:{detector}" if len(runs) > 1 and detector else title
            name = "".join(letter if letter.isprintable() else "?" for letter in name)
            while name in named:
                name += "+"
            named[name] = run
    return named


def _gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _entries(path: Path) -> Iterator[Entry]:
    # Not strict, because data frames write 3 as 3.0 and CSV converters write it as "3".
    decode = msgspec.json.Decoder(_Line, strict=False).decode
    for number, text in enumerate(_lines(path), 1):
        if text.isspace():
            continue
        try:
            line = decode(text.lstrip("\ufeff"))  # Joined files keep their byte-order marks.
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: {error}. Each line must be one JSON object such as "
                f"{_EXAMPLE}, and a score cannot be NaN."
            ) from None
        detector = "" if line.detector is None else str(line.detector)
        user = unicodedata.normalize("NFC", str(line.user))  # As the labels' names are.
        yield number, detector, user, line.seq, line.score, line.decision


def _lines(path: Path) -> Iterator[str]:
    try:
        if _gzipped(path):  # Under a corpus's limit on what it unpacks to.
            for source in find_sources(path):
                with source.text() as file:
                    yield from file
        else:  # It may be a pipe.
            with path.open(encoding="utf-8-sig") as file:
                yield from file
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as UTF-8, or end its name in .gz if it is gzipped."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from None
