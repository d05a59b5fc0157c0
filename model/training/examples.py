"""Single labelled posts, and the model-written ones that ship with the package."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from earlyrisk.model.corpus import Corpus
from earlyrisk.model.errors import InputError

_WRITTEN = Path(__file__).with_name("written")

# The share of labels that is taken to be wrong, where they come from a person or a community.
DOUBT = {0: 0.002, 1: 0.05}


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    label: int
    doubt: float = 0.0


def examples_in(corpus: Corpus) -> list[Example]:
    """Every post, under its subject's label."""
    if not corpus.labels:
        raise InputError("The extra posts have no labels; give them a `label` column.")
    return [
        Example(post.content, label, DOUBT[label])
        for user, label in corpus.labels.items()
        for post in corpus.posts.get(user, [])
        if post.content
    ]


def unseen_in(corpus: Corpus, examples: Sequence[Example]) -> list[Example]:
    """Without those whose text is in a corpus that is to judge the model."""
    held_out = {post.content for posts in corpus.posts.values() for post in posts}
    return [each for each in examples if each.text not in held_out]


def written(condition: str | None) -> list[Example]:
    """Model-written and model-labelled posts: short accounts of one's own trouble, and talk that
    only shares their words.
    """
    if not condition or condition not in {path.name for path in _WRITTEN.iterdir()}:
        return []
    examples = []
    for path in sorted(_WRITTEN.glob("*/*.txt")):
        risk, lines = path.name.startswith("risk-"), path.read_text("utf-8").splitlines()
        if path.parent.name == condition:
            examples += [Example(line, int(risk)) for line in lines]
        elif risk:  # Another condition's trouble is seldom this one's too.
            examples += [Example(line, 0, doubt=0.05) for line in lines]
    return examples


def buried(text: str, filler: Sequence[str], words: int, random: np.random.Generator) -> str:
    """The text at a random place among about `words` words of everyday posts."""
    parts: list[str] = []
    while words > 0:
        taken = filler[int(random.integers(len(filler)))].split()[:words]
        parts.append(" ".join(taken))
        words -= len(taken)
    parts.insert(int(random.integers(len(parts) + 1)), text)
    return " ".join(parts)


def doubting_loss(logits: torch.Tensor, labels: torch.Tensor, doubt: torch.Tensor) -> torch.Tensor:
    """Cross-entropy that lets go of a label once the model's odds against it pass its doubt."""
    agreement = functional.logsigmoid(logits * (2 * labels - 1))
    return -torch.logaddexp(doubt.log(), (1 - doubt).log() + agreement)
