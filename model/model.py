"""A model: a set transformer, its encoder and its config, and the folder that holds them."""

import copy
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path

import safetensors.torch
import torch

from earlyrisk.model import hub
from earlyrisk.model.config import CONFIG_FILE, ModelConfig
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import ModelError
from earlyrisk.model.files import digest, private_folder, replacing
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.scorer import SCREEN, Scorer
from earlyrisk.model.screen import Screen

WEIGHTS_FILE = "model.safetensors"
OWN_ENCODER = "./encoder"


class Model(Scorer):
    """Always built from the stored, half-precision weights: what is fitted is what is served."""

    def __init__(self, config: ModelConfig, weights: bytes, encoder: Encoder) -> None:
        if encoder.fingerprint != config.encoder_fingerprint:
            raise ModelError(
                f"The encoder {encoder.name} has fingerprint {encoder.fingerprint}, but the model "
                f"was trained on {config.encoder_fingerprint}. Restore that encoder, or retrain."
            )
        self.config, self.weights, self.encoder = config, weights, encoder
        super().__init__(config.architecture, weights, encoder.device)
        self.screen: Screen | None = None
        self.reads_as = encoder.fingerprint
        """Models that have the same make the same vector of a post."""
        if config.architecture.gated:
            state = safetensors.torch.load(weights)
            parts = [state[SCREEN + each.name].float().numpy() for each in fields(Screen)]
            self.screen = Screen(*parts)
            self.reads_as = digest(self.reads_as, *(each.tobytes() for each in parts))
        # Without the defaults, so that a setting added in a later release changes no fingerprint.
        served = config.model_dump_json(
            exclude={"training", "format_version"}, exclude_defaults=True
        )
        self.fingerprint = digest(weights, served)

    @classmethod
    def load(cls, folder: Path, load_encoder: Callable[[str], Encoder] = Encoder) -> "Model":
        config = ModelConfig.read(folder)
        own = config.encoder == OWN_ENCODER
        encoder = load_encoder(str((folder / OWN_ENCODER).resolve()) if own else config.encoder)
        try:
            return cls(config, (folder / WEIGHTS_FILE).read_bytes(), encoder)
        except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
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

    def keeping(self, k: int) -> "Model":
        """As a selection is to see it when only `k` places of a set are open."""
        if k == self.config.k:
            return self
        narrowed = copy.copy(self)
        narrowed.config = self.config.model_copy(update={"k": k})
        return narrowed


def half_precision(network: SetTransformer, screen: Screen | None = None) -> bytes:
    """A model's weights as they are stored.

    The layers are first rounded to bf16, so that every device computes with the same numbers.
    """
    parts = asdict(screen) if screen else {}
    state = network.state_dict() | {SCREEN + name: torch.tensor(parts[name]) for name in parts}
    return safetensors.torch.save(
        {
            name: (tensor.bfloat16() if name.startswith("layers.") else tensor).half().cpu()
            for name, tensor in state.items()
        }
    )
