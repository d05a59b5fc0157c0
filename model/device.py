"""Where the models run, and at what precision."""

from dataclasses import dataclass

import torch

from earlyrisk.model.errors import SettingError

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Device:
    place: torch.device
    precision: str

    @classmethod
    def choose(cls, name: str = "auto", precision: str = "auto") -> "Device":
        """`auto` is a GPU if there is one, at the precision that is fastest there."""
        if name == "auto":
            name = "cuda" if torch.cuda.is_available() else "cpu"
        gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
        present = ["cpu", *(["cuda"] if gpus else []), *gpus]
        if name not in present:
            raise SettingError(f"There is no device {name!r}; use auto, {', '.join(present)}.")
        if precision == "auto":
            precision = "fp16" if name != "cpu" else "bf16" if has_bf16() else "fp32"
        if precision not in PRECISIONS:
            raise SettingError(f"Unknown precision {precision!r}; use auto, fp32, bf16 or fp16.")
        return cls(torch.device(name), precision)

    @property
    def dtype(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    @property
    def batch_tokens(self) -> int:
        """Tokens in one pass: what keeps a CPU in its cache, or a GPU busy."""
        return 32_768 if self.place.type == "cuda" else 1_024

    def __str__(self) -> str:
        return f"{self.place} ({self.precision})"


def has_bf16() -> bool:
    """Whether the processor has bf16 instructions. Emulated, bf16 is far slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
