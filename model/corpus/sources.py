"""The files of a corpus, whether they lie in folders, in zips or under gzip."""

import gzip
import io
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from earlyrisk.model.errors import InputError

# One archive on disk may unpack to RATIO times its size, held between these two bounds.
UNPACKED_RATIO, UNPACKED_FLOOR, UNPACKED_CEILING = 200, 16 << 20, 4 << 30
_DEEPEST_NESTING = 4
_CLUTTER = re.compile(r"\.[^.].*|~\$.*|__MACOSX|(readme.*|licen[cs]e)\.txt", re.IGNORECASE)
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    RuntimeError,
    ValueError,
    OverflowError,
)

Opener = Callable[[], IO[bytes]]


class Place(NamedTuple):
    """A line of a file, as messages name it."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Source:
    """One unpacked file."""

    name: str  # For messages: "2018.zip/pos/subject1.xml".
    path: PurePosixPath  # Absolute, with a zip as a folder and no ".zip" or ".gz".
    opener: Opener
    named: bool  # The user named this very file, so it may not be passed over.

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with _reading(self.name), io.TextIOWrapper(self.opener(), encoding="utf-8-sig") as stream:
            try:
                yield stream
            except UnicodeDecodeError:
                place = Place(self.name, self._first_undecodable_line())
                raise InputError(f"{place}: this is not UTF-8 text; save it as UTF-8.") from None

    def _first_undecodable_line(self) -> int:
        with io.TextIOWrapper(self.opener(), "utf-8", "surrogateescape") as lines:
            return next(n for n, line in enumerate(lines, 1) if re.search("[\udc80-\udcff]", line))


def find_sources(path: Path) -> Iterator[Source]:
    """The files at or under a path, chunk 2 before chunk 10. Read each before taking the next."""
    with _reading(str(path)):
        named = not path.is_dir()
    if named and not path.is_file():
        cause = "is a pipe or a device" if path.exists() else "does not exist"
        raise InputError(f"{path} {cause}; name a file, a folder or a zip.")
    for file in [path] if named else _walk(path, set()):
        with _reading(str(file)):
            allowance = _Allowance(file)
        source = Source(str(file), absolute(file), partial(_open, file), named)
        yield from _unpack(source, allowance)


def absolute(path: Path) -> PurePosixPath:
    """Links are not followed, since the names of a file's folders have meaning."""
    return PurePosixPath(*Path(os.path.normpath(path.absolute())).parts)


class _Allowance:
    """What one file on disk may still unpack to, archives within it included."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.limit = min(
            max(file.stat().st_size * UNPACKED_RATIO, UNPACKED_FLOOR), UNPACKED_CEILING
        )
        self.spent = 0

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > self.limit:
            raise InputError(
                f"{self.file} unpacks to more than the limit of {self.limit >> 20} MiB; "
                "if you trust it, unpack it yourself and name the result."
            )


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())
    with _reading(str(folder)):
        entries = sorted(folder.iterdir(), key=lambda entry: _natural_order(entry.name))
    for entry in entries:
        if _CLUTTER.fullmatch(entry.name):
            continue
        if entry.is_dir():
            yield from () if entry.resolve() in seen else _walk(entry, seen)
        elif entry.is_file() or not entry.exists():  # A dead link is reported when it is read.
            yield entry


def _unpack(source: Source, allowance: _Allowance, depth: int = 0) -> Iterator[Source]:
    suffix, inner = source.path.suffix.lower(), source.path.with_suffix("")
    if suffix not in (".gz", ".zip"):
        yield source
        return
    if depth == _DEEPEST_NESTING:
        raise InputError(f"{source.name} lies inside {depth} other archives; unpack them first.")
    with _reading(source.name), source.opener() as packed:
        if suffix == ".gz":
            with gzip.open(packed) as stream:  # Its size is known only by unpacking it.
                while block := stream.read(1 << 20):
                    allowance.spend(len(block))
            unpacked = Source(source.name, inner, partial(_gunzip, source.opener), source.named)
            yield from _unpack(unpacked, allowance, depth + 1)
            return
        with zipfile.ZipFile(_in_memory(packed) if depth else packed) as archive:
            allowance.spend(sum(member.file_size for member in archive.infolist()))
            for member in sorted(archive.infolist(), key=lambda m: _natural_order(m.filename)):
                parts = member.filename.replace("\\", "/").lstrip("/").split("/")
                if not parts[-1] or any(map(_CLUTTER.fullmatch, parts)):
                    continue
                name = f"{source.name}/{member.filename}"
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{name} is not packed with Deflate; unpack the zip first.")
                opener = partial(archive.open, member)
                found = Source(name, inner.joinpath(*parts), opener, named=False)
                yield from _unpack(found, allowance, depth + 1)


def _in_memory(packed: IO[bytes]) -> IO[bytes]:
    """Seeking in a zip within a zip would unpack it afresh each time."""
    copy = io.BytesIO()
    shutil.copyfileobj(packed, copy)  # One `read` would unpack far past a size that is a lie.
    return copy


def _open(file: Path) -> IO[bytes]:
    return file.open("rb")


def _gunzip(opener: Opener) -> IO[bytes]:
    packed = opener()
    stream = gzip.GzipFile(fileobj=packed)
    stream.myfileobj = cast(io.FileIO, packed)  # So that closing the one closes the other.
    return cast(IO[bytes], stream)


def _natural_order(name: str) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}; check the path and its rights.") from None
        raise InputError(
            f"{name} is damaged, encrypted or not the archive that its name says; "
            "unpack it yourself, or get a fresh copy."
        ) from None
