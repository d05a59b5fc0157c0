"""Writing files that only their owner can read, and that are never seen half written."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from earlyrisk.model.errors import EarlyRiskError, InputError, SettingError


def digest(*parts: object) -> str:
    """A short name for what a file is made from."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def check_format(
    place: object, version: object, known: int, error: type[EarlyRiskError] = InputError
) -> None:
    if version != known:
        raise error(
            f"{place} has format version {version}, and this release reads {known}. "
            f"Upgrade earlyrisk."
        )


def private_folder(path: Path) -> Path:
    """Create a folder for its owner alone. One that exists keeps its permissions."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a private file that takes the place of `path` only if the block succeeds."""
    if path.is_dir():
        raise SettingError(f"{path} is a folder; name a file to write.")
    if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout.
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=private_folder(target.parent), prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
