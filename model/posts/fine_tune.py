"""The optimisation loop of a sequence classifier, with a checkpoint after every epoch."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from earlyrisk.model.device import Device
from earlyrisk.model.pacing import passes
from earlyrisk.model.posts.classifier import longest_input, tokenized
from earlyrisk.model.posts.recipe import PostRecipe
from earlyrisk.model.progress import progress
from earlyrisk.model.training.checkpoint import Checkpoint
from earlyrisk.model.training.loop import mixed_precision, seeded
from earlyrisk.model.tuning import for_fine_tuning

_BATCHES_SORTED_TOGETHER = 12


def fine_tune(
    network: Any,
    tokenizer: Any,
    texts: Sequence[str],
    labels: Sequence[int],
    recipe: PostRecipe,
    device: Device,
    checkpoint: Checkpoint,
) -> None:
    """AdamW. The rate climbs for the first tenth of the run, and then falls to nothing."""
    moving = for_fine_tuning(network.to(device.place), embeddings=recipe.tune_embeddings)
    optimiser = torch.optim.AdamW(moving, fused=True)
    done, longest = checkpoint.restore(network, optimiser), longest_input(network, tokenizer)
    targets = torch.tensor(labels, device=device.place)
    tokens = tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"]
    lengths = list(map(len, tokens))
    with progress("Fine-tuning", recipe.epochs * len(texts), done * len(texts)) as advance:
        for epoch in range(done, recipe.epochs):
            batches = _batches(lengths, recipe.batch_size, seeded(recipe.seed, epoch))
            for number, batch in enumerate(batches):
                share = (epoch + (number + 0.5) / len(batches)) / recipe.epochs
                optimiser.param_groups[0]["lr"] = recipe.rate * min(10 * share, (1 - share) / 0.9)
                # In passes, or one batch of long posts would take ten gigabytes.
                for part in passes([lengths[i] for i in batch], device.batch_tokens):
                    own = [batch[place] for place in part]
                    inputs = tokenized(tokenizer, [texts[i] for i in own], longest)
                    with mixed_precision(device):
                        logits = network(**inputs.to(device.place)).logits.float()
                    loss = functional.cross_entropy(logits, targets[own], reduction="sum")
                    torch.autograd.backward(loss / len(batch))
                torch.nn.utils.clip_grad_norm_(moving, 1.0)
                optimiser.step()
                optimiser.zero_grad()
                advance(len(batch))
            if epoch + 1 == recipe.epochs:
                optimiser.state.clear()  # It is twice the size of the network.
            checkpoint.save(network, optimiser, epoch + 1)


def _batches(lengths: Sequence[int], size: int, random: np.random.Generator) -> list[list[int]]:
    """Each of posts of about one length, so that little of it is padding."""
    order, batches = random.permutation(len(lengths)).tolist(), []
    for start in range(0, len(order), span := size * _BATCHES_SORTED_TOGETHER):
        own = sorted(order[start : start + span], key=lengths.__getitem__)
        batches += [own[n * size : (n + 1) * size] for n in range(math.ceil(len(own) / size))]
    return [batches[place] for place in random.permutation(len(batches))]
