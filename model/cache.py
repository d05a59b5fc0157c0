"""Keeping on disk what a model made of each text, under a digest of the text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import platformdirs

from earlyrisk.model.files import private_folder

DEFAULT_CACHE = platformdirs.user_cache_path("earlyrisk") / "vectors"


def cached(
    folder: Path, name: str, texts: Sequence[str], make: Callable[[list[str]], Iterable[bytes]]
) -> list[bytes]:
    """What `make` gives for each text. It is asked only for those that the cache lacks."""
    path = private_folder(folder) / f"v1-{name}.sqlite3"
    path.touch(mode=0o600)
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, data BLOB)")
        found = {
            text: data
            for text, key in keys.items()
            for (data,) in database.execute("SELECT data FROM vectors WHERE key = ?", (key,))
        }
        if missing := [text for text in keys if text not in found]:
            found.update(zip(missing, make(missing), strict=True))
            database.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
                [(keys[text], found[text]) for text in missing],
            )
    return [found[text] for text in texts]
