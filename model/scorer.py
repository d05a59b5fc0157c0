"""A set transformer with no encoder: all that it takes to score and explain stored vectors."""

from collections.abc import Mapping, Sequence

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.device import Device
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.vectors import PostSet

SCREEN = "screen."
"""How the names of a screen's weights start, among a model's."""


class Scorer:
    def __init__(self, architecture: Architecture, weights: bytes, device: Device) -> None:
        self.device, self.network = device, SetTransformer(architecture)
        self.network.load_state_dict(_without_screen(safetensors.torch.load(weights)))
        self.network.frozen(device)

    @torch.inference_mode()
    def risks(self, posts: PostSet) -> NDArray[np.float32]:
        """The gate's logit for each vector alone."""
        rows = torch.from_numpy(np.array(posts)).to(self.device.place)
        return self.network.risks(rows.float()).cpu().numpy()

    def logits(self, sets: Sequence[PostSet]) -> NDArray[np.float64]:
        """One logit for each set of post vectors."""
        return self.network.logits(sets, 2 * self.device.batch_tokens)


def scorer_weights(weights: bytes) -> bytes:
    """Those of a model's weights that a scorer needs."""
    return safetensors.torch.save(_without_screen(safetensors.torch.load(weights)))


def _without_screen(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: tensor for name, tensor in state.items() if not name.startswith(SCREEN)}
