"""The shapes that pass between the encoder, the stores and the set transformer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float16]
"""One post as the encoder gives it: (windows, dimension). A post with no text has no rows."""

Vector = NDArray[np.float16]
"""One post as the set transformer reads it: (dimension,)."""

PostSet = Sequence[Vector]


def from_bytes(data: bytes, dimension: int) -> Vectors:
    return np.frombuffer(data, "<f2").reshape(-1, dimension)


def to_bytes(vectors: Vectors) -> bytes:
    return vectors.astype("<f2", copy=False).tobytes()
