"""What a training run needs to carry on after it was stopped. It is safetensors, not a pickle."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch

from earlyrisk.model.files import replacing

log = logging.getLogger(__name__)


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
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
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
