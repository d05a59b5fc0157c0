"""A detector as it is written: `[NAME=]MODEL[:SELECTION][,threshold=T][,consecutive=N]`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from earlyrisk.model.config import CONFIG_FILE
from earlyrisk.model.errors import SettingError
from earlyrisk.model.names import SHIPPED, SHIPPED_NAMES

SYNTAX = "[NAME=]MODEL[:SELECTION][,threshold=T][,consecutive=N]"
_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,63}"
_SPEC = re.compile(
    r"(?:(?P<name>[^=,/\\]*)=)?(?P<model>[^,]+?)(?::(?P<selection>\w+))?(?P<options>(?:,[^,]*)*)"
)
_MOST_CONSECUTIVE = 1_000


@dataclass(frozen=True)
class Spec:
    name: str
    model: str
    selection: str | None = None
    threshold: float | None = None
    consecutive: int = 1

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """With no NAME, the name is the model's, followed by `:SELECTION` if one is written."""
        match = _SPEC.fullmatch(text.strip())
        if not match:
            raise SettingError(f"{text!r} is no detector; write {SYNTAX}.")
        model, name = match["model"].strip(), match["name"]
        selection = match["selection"] and match["selection"].lower()
        if name is None:
            folder = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(model).absolute().name).strip("-.")
            name = f"{folder}:{selection}" if selection else folder
        if not re.fullmatch(_NAME, name.strip()):
            raise SettingError(
                f"{name!r} cannot name a detector. Write NAME=MODEL, with a name of "
                f"1 to 64 letters, digits or any of _ . : -"
            )
        return cls(name.strip(), model, selection, *_options(text, match["options"]))

    @property
    def folder(self) -> Path:
        if self.model not in SHIPPED_NAMES:
            return Path(self.model).expanduser()
        if (Path(self.model) / CONFIG_FILE).is_file():
            raise SettingError(
                f"{self.model!r} is both a shipped model and a folder here. Write ./{self.model} "
                f"for the folder, or {SHIPPED / self.model} for the shipped model."
            )
        return SHIPPED / self.model


def refuse_duplicates(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SettingError(f"{count} detectors are named {name!r}; give each its own NAME=.")


def _options(text: str, written: str) -> tuple[float | None, int]:
    pairs = [option.partition("=") for option in written.split(",")[1:]]
    options = {key.strip().lower(): value for key, _, value in pairs}
    if len(options) < len(pairs) or options.keys() - {"threshold", "consecutive"}:
        raise SettingError(f"{text!r} has an unknown or repeated option; write {SYNTAX}.")
    try:
        threshold = float(options["threshold"]) if "threshold" in options else None
        consecutive = int(options.get("consecutive", 1))
        if 0 <= (threshold or 0) <= 1 and 1 <= consecutive <= _MOST_CONSECUTIVE:
            return threshold, consecutive
    except ValueError:
        pass
    raise SettingError(
        f"In {text!r}, threshold must be a number from 0 to 1, and consecutive "
        f"a whole number from 1 to {_MOST_CONSECUTIVE}."
    )
