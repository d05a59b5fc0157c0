"""Recipes: every setting that decides what `train` makes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earlyrisk.model.config import SHIPPED_NAMES
from earlyrisk.model.errors import SettingError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Recipe:
    name: str
    encoder: str
    k: int
    epochs: int
    condition: str | None = None
    seed: int = 0
    batch_size: int = 128
    lowest_rate: float = 1e-5
    highest_rate: float = 1e-4
    cycle_epochs: int = 6
    dropout: float = 0.1

    @classmethod
    def named(
        cls, name: str = "default", *, condition: str | None = None, **changes: Any
    ) -> "Recipe":
        """`default` or `paper`, for a condition, with any of its settings changed."""
        condition = condition and condition.lower()
        k = 16 if condition == "gambling" else 32
        recipes = {
            "default": cls("default", MINILM, k, epochs=30, condition=condition),
            "paper": cls("paper", "FacebookAI/roberta-base", k, epochs=120, condition=condition),
        }
        if name.lower() not in recipes:
            raise SettingError(f"Unknown recipe {name!r}; use {' or '.join(recipes)}.")
        given = {setting: value for setting, value in changes.items() if value is not None}
        return replace(recipes[name.lower()], **given)


def condition_in(paths: Iterable[Path]) -> str | None:
    """The shipped condition that the paths name, if they name just one."""
    words = {word for path in paths for word in re.findall("[a-z]+", str(path).lower())}
    named = words.intersection(SHIPPED_NAMES)
    return named.pop() if len(named) == 1 else None
