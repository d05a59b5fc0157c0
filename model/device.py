"""Where the models run, and at what precision."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def one_thread() -> Iterator[None]:
    """For loading models that another thread is to run.

    Otherwise this thread would keep a team of OpenMP threads of its own. With more of those than
    cores, OpenMP sleeps between operations, and a lone post takes twice as long.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def keep_freed_memory() -> None:
    """Have glibc reuse a pass's few megabytes, where it would hand them back after every layer."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for option, megabytes in ((trim_threshold, 128), (top_pad, 32), (mmap_threshold, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)


def has_bf16() -> bool:
    """Whether the processor has bf16 instructions. Emulated, bf16 is far slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
