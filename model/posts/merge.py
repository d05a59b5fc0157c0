"""Averaging the weights of classifiers that were trained apart."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from earlyrisk.model.errors import ModelError, SettingError
from earlyrisk.model.posts import folder
from earlyrisk.model.posts.folder import Settings
from earlyrisk.model.training.checkpoint import Run
from earlyrisk.model.training.merging import averaged

_MUST_MATCH = {"start": "pretrained model", "clean": "cleaning", "max_chars": "length limit"}


def merge_classifiers(
    folders: Sequence[Path | str], out: Path | str, *, overwrite: bool = False
) -> None:
    """They must share their pretrained start, their tokenizer and what they do to a text."""
    if len(paths := [Path(each) for each in folders]) < 2:
        raise SettingError("Merging needs at least two classifiers.")
    run, first = Run(Path(out), "merged", *paths), Settings.read(paths[0])

    def mismatch(path: Path, part: str) -> ModelError:
        return ModelError(f"{path} and {paths[0]} differ in their {part}, so they do not merge.")

    for path in paths[1:]:
        for setting, part in _MUST_MATCH.items():
            if getattr(Settings.read(path), setting) != getattr(first, setting):
                raise mismatch(path, part)
    if not overwrite:
        run.finished(dict)
    network, tokenizer = folder.load(paths[0])

    def states() -> Iterator[Mapping[str, Tensor]]:
        yield network.state_dict()
        for path in paths[1:]:
            other, its_tokenizer = folder.load(path)
            if _shapes(other) != _shapes(network):
                raise mismatch(path, "architecture")
            if its_tokenizer.get_vocab() != tokenizer.get_vocab():
                raise mismatch(path, "tokenizer")
            yield other.state_dict()

    network.load_state_dict(averaged(states()))
    merged = first.model_copy(update={"training": {"merged": len(paths)}})
    folder.save(network, tokenizer, merged, run.out)


def _shapes(network: Any) -> dict[str, Any]:
    return {name: tensor.shape for name, tensor in network.state_dict().items()}
