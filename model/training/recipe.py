"""Recipes: every setting that decides what `train` makes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earlyrisk.model.config import SHIPPED_ENCODER, SHIPPED_NAMES
from earlyrisk.model.errors import SettingError

OBJECTIVES = ("f1", "erde_5", "erde_50", "f_latency", "false_alerts")


@dataclass(frozen=True)
class Recipe:
    """The defaults here are the paper's; `named` gives the default recipe."""

    name: str = "paper"
    condition: str | None = None
    encoder: str = "FacebookAI/roberta-base"
    adapt: bool = False
    """Fine-tune the encoder on the corpus before it is frozen."""
    k: int = 32
    gated: bool = False
    screen: bool = False
    """Give a model with a gate a screen, and make `screened` its default selection."""
    epochs: int = 120
    batch_size: int = 128
    lowest_rate: float = 1e-5
    highest_rate: float = 1e-4
    cycle_epochs: int | None = 6
    """None is one cycle over the whole run."""
    dropout: float = 0.1
    seed: int = 0
    objective: str = "f1"
    """What the thresholds are fitted for: one of `OBJECTIVES`."""
    false_alerts: float | None = None
    """The largest share of controls that the thresholds may alert on."""

    def __post_init__(self) -> None:
        if self.objective not in OBJECTIVES:
            raise SettingError(
                f"Unknown objective {self.objective!r}; use {', '.join(OBJECTIVES)}."
            )
        if self.objective == "false_alerts" and self.false_alerts is None:
            raise SettingError("The objective false_alerts needs a budget: --false-alerts 0.01.")
        if min(self.k, self.epochs, self.batch_size) < 1:
            raise SettingError("K, the epochs and the batch size must each be at least 1.")

    @classmethod
    def named(
        cls, name: str = "default", *, condition: str | None = None, **changes: Any
    ) -> "Recipe":
        """`default` or `paper`, for a condition. Changes that are None are ignored."""
        condition = condition and condition.lower()
        recipes = {
            "default": cls(
                "default",
                condition,
                SHIPPED_ENCODER,
                k=8,
                gated=True,
                screen=True,
                epochs=3,
                cycle_epochs=None,
            ),
            "paper": cls("paper", condition, k=16 if condition == "gambling" else 32),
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
