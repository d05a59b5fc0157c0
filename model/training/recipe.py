"""Recipes: every setting that decides what `train` makes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from earlyrisk.model.architecture import Architecture
from earlyrisk.model.errors import SettingError
from earlyrisk.model.names import SHIPPED_ENCODER, SHIPPED_NAMES
from earlyrisk.model.training.augmentation import Augmentation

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
    """With a screen, a gate and soft-maximum pooling, and `screened` as its default selection."""
    width: int = 256
    layers: int = 4
    epochs: int = 120
    batch_size: int = 128
    lowest_rate: float = 1e-5
    highest_rate: float = 1e-4
    cycle_epochs: int | None = 6
    """None is one cycle over the whole run."""
    dropout: float = 0.1
    augmentation: Augmentation = field(default_factory=Augmentation)
    """Of the posts that are the positive subjects' likeliest evidence."""
    merge: int = 1
    """How many folds' networks are averaged."""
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
        if min(self.k, self.epochs, self.batch_size, self.merge) < 1:
            raise SettingError(
                "K, the epochs, the batch size and the folds must each be at least 1."
            )

    def architecture(self, encoder_dimension: int) -> Architecture:
        dimension = encoder_dimension + self.gated
        return Architecture(
            dimension=dimension, width=self.width, layers=self.layers, gated=self.gated
        )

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
                width=128,
                layers=2,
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
