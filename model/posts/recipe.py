"""Recipes: every setting that decides what `posts train` makes."""

from dataclasses import dataclass, field, replace
from typing import Any

from earlyrisk.model.errors import SettingError
from earlyrisk.model.training.augmentation import Augmentation


@dataclass(frozen=True)
class PostRecipe:
    name: str = "default"
    model: str = "FacebookAI/roberta-base"
    clean: bool = False
    max_chars: int | None = None
    """Where a post is cut off. With None, a long one is read whole, in windows."""
    epochs: int = 3
    batch_size: int = 16
    rate: float = 3e-5
    tune_embeddings: bool = False
    fit_threshold: bool = True
    """Move the logits so that a score of one half gives the best F1 on the validation posts."""
    augmentation: Augmentation = field(default_factory=Augmentation)
    merge: int = 1
    """How many folds' networks are averaged."""
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.merge, self.max_chars or 1) < 1:
            raise SettingError("The epochs, batch size, folds and length must each be at least 1.")
        if not 0 < self.rate < 1:
            raise SettingError("The learning rate must lie between 0 and 1, such as 3e-5.")

    @classmethod
    def named(cls, name: str = "default", **changes: Any) -> "PostRecipe":
        """`default` or `paper`. Changes that are None are ignored."""
        paper = cls(
            "paper",
            "xlnet/xlnet-large-cased",
            clean=True,
            max_chars=256,
            epochs=4,
            batch_size=4,
            rate=3e-6,
            tune_embeddings=True,
            fit_threshold=False,
            augmentation=Augmentation(k=1),
        )
        recipes = {"default": cls(), "paper": paper}
        if name.lower() not in recipes:
            raise SettingError(f"Unknown recipe {name!r}; use {' or '.join(recipes)}.")
        given = {setting: value for setting, value in changes.items() if value is not None}
        return replace(recipes[name.lower()], **given)
