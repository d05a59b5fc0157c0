"""A model: a set transformer, its encoder and its config, and the folder that holds them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from earlyrisk.model import hub
from earlyrisk.model.config import CONFIG_FILE, ModelConfig
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import ModelError
from earlyrisk.model.files import private_folder, replacing
from earlyrisk.model.network import SetTransformer, pad
from earlyrisk.model.pacing import passes
from earlyrisk.model.screen import Screen
from earlyrisk.model.vectors import PostSet, Vector, Vectors

WEIGHTS_FILE = "model.safetensors"
OWN_ENCODER = "./encoder"
SCREEN = "screen."
"""What the names of the screen's weights start with."""


class Model:
    """Always built from the stored, half-precision weights: what is fitted is what is served."""

    def __init__(self, config: ModelConfig, weights: bytes, encoder: Encoder) -> None:
        if encoder.fingerprint != config.encoder_fingerprint:
            raise ModelError(
                f"The encoder {encoder.name} has fingerprint {encoder.fingerprint}, but the model "
                f"was trained on {config.encoder_fingerprint}. Restore that encoder, or retrain."
            )
        self.config, self.weights, self.encoder = config, weights, encoder
        self.device = encoder.device
        self.network = SetTransformer(config.architecture)
        state = safetensors.torch.load(weights)
        self.screen: Screen | None = None
        if config.screen_level is not None:
            self.screen = Screen(encoder.words.shape[1]).to(self.device.place)
            own = {name: state.pop(SCREEN + name, None) for name in self.screen.state_dict()}
            self.screen.load_state_dict(own)
        self.network.load_state_dict(state)
        self.network.to(self.device.place).eval().requires_grad_(False)
        self.network.layers.to(self.device.dtype)
        # Without the defaults, so that a setting added in a later release changes no fingerprint.
        served = config.model_dump_json(
            exclude={"training", "format_version"}, exclude_defaults=True
        )
        self.fingerprint = hashlib.sha256(weights + served.encode()).hexdigest()[:16]

    @classmethod
    def load(cls, folder: Path, load_encoder: Callable[[str], Encoder] = Encoder) -> "Model":
        config = ModelConfig.read(folder)
        own = config.encoder == OWN_ENCODER
        encoder = load_encoder(str((folder / OWN_ENCODER).resolve()) if own else config.encoder)
        try:
            return cls(config, (folder / WEIGHTS_FILE).read_bytes(), encoder)
        except (OSError, RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(
                f"{folder / WEIGHTS_FILE} is missing, damaged or made for another config."
            ) from error

    def save(self, folder: Path) -> None:
        """The config is written last, so a folder that has one is whole."""
        (private_folder(folder) / CONFIG_FILE).unlink(missing_ok=True)
        if self.config.encoder == OWN_ENCODER:
            hub.copy(self.encoder.folder, folder / OWN_ENCODER)
        with replacing(folder / WEIGHTS_FILE) as file:
            file.write(self.weights)
        with replacing(folder / CONFIG_FILE) as file:
            file.write(f"{self.config.model_dump_json(indent=2)}\n".encode())

    def with_config(self, **changes: object) -> "Model":
        return Model(self.config.model_copy(update=changes), self.weights, self.encoder)

    @property
    def gated(self) -> bool:
        return self.network.gate is not None

    def represent(self, windows: Vectors) -> Vector:
        """A post's one vector. Either way, the end of a long post counts as much as its start."""
        if len(windows) == 1:
            vector: Vector = windows[0]
        elif self.gated:
            vector = windows[self.risks(windows).argmax()]
        else:
            vector = windows.mean(axis=0)
        return vector

    @torch.inference_mode()
    def risks(self, posts: PostSet | Vectors) -> NDArray[np.float32]:
        """The gate's logit for each vector alone."""
        rows = torch.from_numpy(np.array(posts)).to(self.device.place)
        return self.network.risks(rows.float()).cpu().numpy()

    def screen_logits(self, tokens: Sequence[Sequence[int]]) -> NDArray[np.float64]:
        """One logit for each post's token ids."""
        assert self.screen is not None
        logits = np.empty(len(tokens))
        for group in passes([len(ids) + 16 for ids in tokens], 16_384, padded=False):
            with torch.inference_mode():
                posts = [tokens[position] for position in group]
                logits[group] = self.screen(posts, self.encoder.words).cpu().numpy()
        return logits

    def logits(self, sets: Sequence[PostSet]) -> NDArray[np.float64]:
        """One logit for each set of post vectors."""
        logits = np.empty(len(sets))
        for group in passes([len(posts) for posts in sets], 2 * self.device.batch_tokens):
            with torch.inference_mode():
                inputs = pad([sets[position] for position in group], self.device.place)
                logits[group] = self.network(*inputs).cpu().numpy()
        return logits


def half_precision(state: Mapping[str, torch.Tensor]) -> bytes:
    """A network's weights as they are stored.

    The layers are first rounded to bf16, so that every device computes with the same numbers.
    """
    return safetensors.torch.save(
        {
            name: (tensor.bfloat16() if name.startswith("layers.") else tensor).half().cpu()
            for name, tensor in state.items()
        }
    )
