"""The optimisation loop: AdamW, a cyclical rate, and a checkpoint after every epoch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from earlyrisk.model.device import Device
from earlyrisk.model.network import SetTransformer, pad
from earlyrisk.model.progress import progress
from earlyrisk.model.training.checkpoint import Checkpoint
from earlyrisk.model.training.examples import doubting_loss
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.vectors import PostSet


@dataclass(frozen=True)
class Epoch:
    sets: Sequence[PostSet]
    labels: NDArray[np.int64]
    doubts: NDArray[np.float64]
    """With no doubt, the loss is plain binary cross-entropy."""


Draw = Callable[[np.random.Generator], Epoch]


def optimise(
    network: SetTransformer,
    draw: Draw,
    recipe: Recipe,
    device: Device,
    checkpoint: Checkpoint | None = None,
) -> Iterator[int]:
    """Train, yielding the number of each epoch as it ends. `draw` gives an epoch's sets."""
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    done = checkpoint.restore(network, optimiser) if checkpoint else 0
    with progress("Training", recipe.epochs, done) as advance:
        for number in range(done, recipe.epochs):
            random = seeded(recipe.seed, number)
            epoch = draw(random)
            weights = balanced(epoch.labels)
            order = random.permutation(len(epoch.sets))
            network.train()
            for start in range(0, len(order), recipe.batch_size):
                batch = order[start : start + recipe.batch_size]
                optimiser.param_groups[0]["lr"] = rate(recipe, number + start / len(order))
                posts, mask = pad([epoch.sets[i] for i in batch], device.place)
                labels, doubts, weight = (
                    posts.new_tensor(each[batch]) for each in (epoch.labels, epoch.doubts, weights)
                )
                with mixed_precision(device):
                    losses = doubting_loss(network(posts, mask), labels, doubts)
                loss = (losses * weight).mean()
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
            if checkpoint:
                checkpoint.save(network, optimiser, number + 1)
            advance(1)
            yield number + 1


def seeded(seed: int, epoch: int) -> np.random.Generator:
    """Each epoch is seeded by its number, so a resumed run ends where an unbroken one does."""
    random = np.random.default_rng([seed, epoch])
    torch.manual_seed(int(random.integers(2**31)))
    return random


def rate(recipe: Recipe, epochs_done: float) -> float:
    """Triangular: up from the lowest rate to the highest and down again, once in a cycle."""
    height = 1 - abs(2 * (epochs_done / (recipe.cycle_epochs or recipe.epochs) % 1) - 1)
    return recipe.lowest_rate + height * (recipe.highest_rate - recipe.lowest_rate)


def balanced(labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """A weight for each example, so that both classes weigh the same."""
    weights: NDArray[np.float64] = len(labels) / (2 * np.bincount(labels)[labels])
    return weights


def mixed_precision(device: Device) -> torch.autocast:
    """Training uses bf16 where serving uses any half precision: it needs no loss scaling."""
    on = device.precision != "fp32"
    if device.place.type == "cuda":
        on = on and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.place.type, torch.bfloat16, enabled=on)
