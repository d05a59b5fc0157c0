"""What a training run needs to carry on after it was stopped. It is safetensors, not a pickle."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import safetensors.torch
import torch

from earlyrisk.model.config import CONFIG_FILE
from earlyrisk.model.errors import ModelError, SettingError
from earlyrisk.model.files import private_folder, replacing

log = logging.getLogger(__name__)

_WRITTEN = ("README.md", "model.safetensors", "tokenizer.json", "encoder")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    signature: str
    """A digest of the data and the settings. Only the same run is resumed."""

    @property
    def foreign(self) -> bool:
        if not self.path.exists():
            return False
        with safetensors.safe_open(self.path, "pt") as file:
            return bool(file.metadata()["signature"] != self.signature)

    def save(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer, epochs: int) -> None:
        # Cloned, because safetensors refuses weights that are tied.
        tensors = {f"network/{name}": value.clone() for name, value in network.state_dict().items()}
        for number, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": value for name, value in moments.items()}
        tensors["run/epochs"] = torch.tensor(epochs)
        with replacing(self.path) as file:
            file.write(safetensors.torch.save(tensors, {"signature": self.signature}))

    def restore(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """The number of epochs already done."""
        if not self.path.exists() or self.foreign:
            return 0
        parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in safetensors.torch.load(self.path.read_bytes()).items():
            part, name = key.split("/")
            parts[part][name] = value
        network.load_state_dict(parts.pop("network"))
        epochs = int(parts.pop("run")["epochs"])
        moments = {int(number): state for number, state in parts.items()}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        log.info("Resuming after epoch %d.", epochs)
        return epochs


class Run:
    """A training run's claim on the folder that it is to write."""

    def __init__(self, out: Path, signature: str, *inputs: Path) -> None:
        self.out, self.signature = out, signature
        for path in inputs:
            if any(a.is_relative_to(b) for a, b in permutations([out.resolve(), path.resolve()])):
                raise SettingError(f"--out and {path} lie one inside the other; part them.")

    def checkpoint(self, network: int) -> Checkpoint:
        """A run that merges trains several networks, counted from 1."""
        return Checkpoint(self.out / f"checkpoint-{network}.safetensors", self.signature)

    def finished(self, training: Callable[[], Mapping[str, object]]) -> bool:
        """Refuses a folder whose contents this run would destroy.

        `training` reads the record of how the model in the folder was made.
        """
        out, first = private_folder(self.out), self.checkpoint(1)
        if (out / CONFIG_FILE).exists():
            with suppress(ModelError):
                if training().get("signature") == self.signature:
                    log.info("%s already holds this model.", out)
                    return True
            held = "another model"
        elif first.foreign:
            held = "an unfinished run with other data or settings"
        elif not first.path.exists() and any((out / name).exists() for name in _WRITTEN):
            held = f"one of {', '.join(_WRITTEN)}"
        else:
            return False
        raise SettingError(f"{out} holds {held}. Choose another --out, or add --overwrite.")

    def tidy(self) -> None:
        for path in self.out.glob("checkpoint-*.safetensors"):
            path.unlink()
