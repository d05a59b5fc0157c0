"""Embedding many texts, with a cache on disk."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import platformdirs

from earlyrisk.model.encoder import Encoder
from earlyrisk.model.files import private_folder
from earlyrisk.model.progress import progress
from earlyrisk.model.vectors import Vectors, from_bytes, to_bytes

DEFAULT_CACHE = platformdirs.user_cache_path("earlyrisk") / "vectors"
_CHUNK = 2_048


def embed(encoder: Encoder, texts: Sequence[str], *, cache: Path | None = None) -> list[Vectors]:
    """Each text's vectors, with a progress bar. An interrupted run keeps what it has cached."""
    vectors: list[Vectors] = []
    with progress("Embedding", len(texts)) as advance:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            vectors += encode_cached(encoder, chunk, cache)
            advance(len(chunk))
    return vectors


def encode_cached(encoder: Encoder, texts: Sequence[str], cache: Path | None) -> list[Vectors]:
    """Encode what the cache folder lacks. It holds digests and vectors, and no text."""
    if cache is None:
        return encoder.encode(texts)
    path = private_folder(cache) / f"v1-{encoder.fingerprint}-{encoder.device.precision}.sqlite3"
    path.touch(mode=0o600)
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, data BLOB)")
        found = {
            text: from_bytes(data, encoder.dimension)
            for text, key in keys.items()
            for (data,) in database.execute("SELECT data FROM vectors WHERE key = ?", (key,))
        }
        missing = [text for text in keys if text not in found]
        found.update(zip(missing, encoder.encode(missing), strict=True))
        database.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
            [(keys[text], to_bytes(found[text])) for text in missing],
        )
    return [found[text] for text in texts]
