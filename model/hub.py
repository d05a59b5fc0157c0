"""Finding a pretrained model's files: the package, a folder, the cache, or else the hub."""

import hashlib
import logging
import shutil
from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from sentence_transformers.util import ORIGINAL_TRANSFORMER_MODELS

from earlyrisk.model.config import SHIPPED, SHIPPED_ENCODER
from earlyrisk.model.errors import ModelError

log = logging.getLogger(__name__)

# No pickles and no code.
_FILE_PATTERNS = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


def locate(name: str) -> Path:
    """The folder that holds `name`. The network is used only if the cache lacks it."""
    if name == SHIPPED_ENCODER:
        return SHIPPED / name
    if Path(name).is_dir():
        return Path(name)
    # The rule by which sentence-transformers itself reads a short name.
    whole = "/" in name or name.lower() in ORIGINAL_TRANSFORMER_MODELS
    repository = name if whole else f"sentence-transformers/{name}"
    with suppress(OSError, ValueError):
        folder = _snapshot(repository, offline=True)
        if any(folder.rglob("*.safetensors")):
            return folder
    log.info("Downloading %s; it works offline from then on.", repository)
    try:
        return _snapshot(repository, offline=False)
    except Exception as error:  # The hub's errors share no base class.
        raise ModelError(
            f"The encoder {name!r} is no folder, and downloading it from the Hugging Face hub "
            f"failed ({type(error).__name__}). Check the name and the network, or give a folder."
        ) from error


def fingerprint(folder: Path) -> str:
    """A digest of the weights and of the modules' settings, such as the pooling."""
    weights = sorted(folder.rglob("*.safetensors"))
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


def _snapshot(repository: str, *, offline: bool) -> Path:
    return Path(
        snapshot_download(
            repository,
            allow_patterns=_FILE_PATTERNS,
            ignore_patterns=_OTHER_RUNTIMES,
            local_files_only=offline,
        )
    )
