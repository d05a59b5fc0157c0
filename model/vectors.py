"""The shapes that pass between the encoder, the stores and the set transformer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from earlyrisk.model.screen import Glance

Vectors = NDArray[np.float16]
"""One text as the encoder gives it: (windows, dimension). A blank text has no rows."""

Vector = NDArray[np.float16]
"""One post as the set transformer reads it: (dimension,)."""

PostSet = Sequence[Vector]


def post_vector(windows: Vectors, glance: "Glance | None" = None) -> Vector:
    """The mean of the windows and then, for a model that has a screen, the screen's logit."""
    mean: Vector = windows[0] if len(windows) == 1 else windows.mean(axis=0)
    return np.concatenate([mean, [glance.logit] if glance else []], dtype=np.float16)


def from_bytes(data: bytes) -> Vector:
    return np.frombuffer(data, "<f2")


def to_bytes(vectors: Vectors) -> bytes:
    return vectors.astype("<f2", copy=False).tobytes()
