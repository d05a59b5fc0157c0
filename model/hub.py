"""Finding a pretrained model's files: the package, a folder, the cache, or else the hub."""

import hashlib
import json
import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from huggingface_hub import constants, snapshot_download
from huggingface_hub.utils import enable_progress_bars  # type: ignore[attr-defined]
from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS
from transformers import AutoTokenizer
from transformers.utils import logging as transformers_logging

from earlyrisk.model.errors import ModelError
from earlyrisk.model.names import SHIPPED, SHIPPED_ENCODER

log = logging.getLogger(__name__)

# No pickles and no code.
_FILE_PATTERNS = ["*.json", "*.txt", "*.model", "*.codes", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
# Some pretrained models, XLNet and NLLB among them, are published only so. torch reads the tensors
# in such a file and runs none of its code.
_PICKLED = "pytorch_model*.bin"
# A folder's own settings could otherwise unpickle anything, or name a kernel to fetch and run.
NO_CODE = {
    "trust_remote_code": False,
    "weights_only": True,
    "attn_implementation": None,
    "allow_all_kernels": False,
    "use_kernels": False,
}
_loading = threading.RLock()


def locate(name: str, *, pickled: bool = False) -> Path:
    """The folder that holds `name`. The network is used only if the cache lacks it.

    With `pickled`, a model that has no safetensors weights is taken in torch's own format.
    """
    if name == SHIPPED_ENCODER:
        return SHIPPED / name
    if Path(name).is_dir():
        return Path(name)
    # The rule by which sentence-transformers itself reads a short name.
    whole = "/" in name or name.lower() in ORIGINAL_TRANSFORMER_MODELS
    repository = name if whole else f"sentence-transformers/{name}"
    with suppress(OSError, ValueError):
        folder = _snapshot(repository, _FILE_PATTERNS, offline=True)
        if _weights(folder, pickled):
            return folder
    log.info("Downloading %s; it works offline from then on.", repository)
    if not constants.HF_HUB_DISABLE_PROGRESS_BARS:
        enable_progress_bars()  # `quieten` may have turned the hub's off too.
    try:
        folder = _snapshot(repository, _FILE_PATTERNS, offline=False)
        if pickled and not _weights(folder, pickled):
            folder = _snapshot(repository, [_PICKLED], offline=False)
    except Exception as error:  # The hub's errors share no base class.
        raise ModelError(
            f"The model {name!r} is no folder, and downloading it from the Hugging Face hub "
            f"failed ({type(error).__name__}). Check the name and the network, or give a folder."
        ) from error
    return folder


def family(folder: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError):
        return str(json.loads((folder / "config.json").read_text("utf-8"))["model_type"])
    return None


def quieten() -> None:
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    transformers_logging.set_verbosity_error()  # type: ignore[no-untyped-call]


@contextmanager
def no_pickles() -> Iterator[None]:
    """The libraries have no one switch: a module, an index or a config can each name a pickle."""
    refusal = ModelError("it has pickled weights, and only safetensors weights are loaded")
    with _loading, patch("torch.load", side_effect=refusal):
        yield


def load(folder: Path, kind: Any, *, fresh_head: bool = False, **options: Any) -> tuple[Any, Any]:
    """A transformers model, in fp32 and from safetensors unless told so, and its tokenizer."""
    quieten()
    options = {"use_safetensors": True, "dtype": "float32", "output_loading_info": True} | options
    try:
        with no_pickles() if options["use_safetensors"] else _loading:
            network, report = kind.from_pretrained(
                folder, local_files_only=True, **NO_CODE, **options
            )
        tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
    except Exception as error:  # Each library below raises errors of its own.
        raise ModelError(f"{folder} does not load: {error}") from error
    lacking = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    if fresh_head:
        body = f"{network.base_model_prefix}."
        lacking = {name for name in lacking if name.startswith(body) and ".pooler." not in name}
    if lacking:
        raise ModelError(f"{folder} lacks the weights {min(lacking)}; get a fresh copy.")
    for weights in network.parameters():  # A pickle may hold them transposed; safetensors may not.
        weights.data = weights.data.contiguous()
    return network, tokenizer


def fingerprint(folder: Path, *, pickled: bool = False) -> str:
    """A digest of the weights and of the modules' settings, such as the pooling."""
    weights = _weights(folder, pickled)
    if not weights:
        raise ModelError(f"{folder} holds no safetensors weights, the only kind that is loaded.")
    digest = hashlib.sha256()
    for path in [*weights, *sorted(folder.glob("[0-9]_*/config.json"))]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def copy(source: Path, target: Path) -> None:
    """Make `target` hold the files of `source` that loading needs, and no others."""
    if source.resolve() == target.resolve():
        return
    files = [path for pattern in _FILE_PATTERNS for path in source.rglob(pattern)]
    shutil.rmtree(target, ignore_errors=True)
    for path in files:
        copied = target / path.relative_to(source)
        copied.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copied)


def _weights(folder: Path, pickled: bool) -> list[Path]:
    return sorted(folder.rglob("*.safetensors")) or sorted(folder.glob(_PICKLED) if pickled else [])


def _snapshot(repository: str, patterns: list[str], *, offline: bool) -> Path:
    return Path(
        snapshot_download(
            repository,
            allow_patterns=patterns,
            ignore_patterns=_OTHER_RUNTIMES,
            local_files_only=offline,
        )
    )
