"""Embedding many texts, with a cache on disk."""

from collections.abc import Sequence
from pathlib import Path

from earlyrisk.model.cache import cached
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.progress import progress
from earlyrisk.model.vectors import Vectors, from_bytes, to_bytes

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
    name = f"{encoder.fingerprint}-{encoder.device.precision}"
    found = cached(cache, name, texts, lambda missing: map(to_bytes, encoder.encode(missing)))
    return [from_bytes(data).reshape(-1, encoder.dimension) for data in found]
