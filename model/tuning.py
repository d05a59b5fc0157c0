"""Making a network quick to train, above all on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

_SPARE = 2**20


class Dropout(nn.Dropout):
    """On a CPU, drawing a mask would take a fifth of a step, so each is cut from one long draw."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 1):
            return super().forward(input)
        masks = _masks(self.p, input.numel().bit_length(), input.dtype)
        start = int(torch.randint(_SPARE, ()))
        return input * masks[start : start + input.numel()].view_as(input)


@lru_cache(maxsize=32)
def _masks(share: float, bits: int, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(2**bits + _SPARE, generator=torch.Generator().manual_seed(bits))
    return ((draws >= share) / (1 - share)).to(dtype)


def for_fine_tuning(network: nn.Module, *, embeddings: bool) -> list[nn.Parameter]:
    """Put a pretrained network in training mode, and return the weights that are to move."""
    on_cpu = next(network.parameters()).is_cpu
    network.requires_grad_()
    for module in list(network.modules()):
        if isinstance(module, PreTrainedModel) and on_cpu:
            module.set_attn_implementation("eager")  # Its gradient is much the faster in bf16.
        if isinstance(module, nn.Embedding):
            module.requires_grad_(embeddings)
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                # Self-attention only reads the share, and would draw its own slow mask.
                slow = on_cpu and type(module).__name__.endswith("SelfAttention")
                setattr(module, name, Dropout(0 if slow else child.p))
    network.train()
    return [each for each in network.parameters() if each.requires_grad]
