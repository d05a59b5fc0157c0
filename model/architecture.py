"""The shape of a set transformer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    dimension: int
    """The encoder's and, with a gate, one more for the screen's logit."""
    width: int = 256
    layers: int = 4
    heads: int = 8
    gated: bool = False
    """Whether a screen and a gate score each post alone. If not, pooling is the paper's mean."""

    def __post_init__(self) -> None:
        if min(self.dimension, self.width, self.layers, self.heads) < 1 or self.width % self.heads:
            raise ValueError("each size must be at least 1, and the heads must divide the width")
