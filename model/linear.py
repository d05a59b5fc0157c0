"""Linear layers for inference, on the fastest kernel that the device has."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from earlyrisk.model.device import has_bf16

# oneDNN builds a kernel for each number of rows that it meets, so callers round theirs to this.
ROW_STEP = 16


class Linear:
    """One or more layers with the same input, as one product. Its weights are frozen.

    On x86 they are packed once for oneDNN, which also fuses the GELU or the residual. In fp32 on
    AMD processors, that is several times faster than torch's default library.
    """

    def __init__(self, *layers: nn.Linear, gelu: bool = False) -> None:
        self._weight = torch.cat([layer.weight.detach() for layer in layers])
        self._bias = torch.cat([layer.bias.detach() for layer in layers])
        self._gelu = gelu
        self._packed = _has_onednn(self._weight)
        if self._packed:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 1_024)

    def __call__(self, rows: Tensor, residual: Tensor | None = None) -> Tensor:
        output: Tensor
        product = torch.ops.mkldnn._linear_pointwise if self._packed else None
        if product is None:
            output = functional.linear(rows, self._weight, self._bias)
            output = functional.gelu(output) if self._gelu else output
            output = output if residual is None else output.add_(residual)
        elif residual is None:
            activation = "gelu" if self._gelu else "none"
            output = product(rows, self._weight, self._bias, activation, [], "none")
        else:
            output = product.binary(rows, residual, self._weight, self._bias, "add")
        return output


def _has_onednn(weight: Tensor) -> bool:
    on_x86 = weight.is_cpu and torch.cpu.get_capabilities()["architecture"] == "x86_64"
    if not on_x86 or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return False
    return weight.dtype == torch.float32 or (weight.dtype == torch.bfloat16 and has_bf16())
