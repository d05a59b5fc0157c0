"""Teaching a screen to foresee which posts the gate would score high."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from earlyrisk.model.embedding import embed
from earlyrisk.model.model import Model
from earlyrisk.model.progress import progress
from earlyrisk.model.screen import Screen

_EPOCHS, _BATCH, _RATE = 5, 128, 3e-3
_MOST_TEXTS = 200_000
# The gate's logit at which a post starts to matter, and the share of such posts that must pass.
_TELLING, _RECALL = 2.0, 0.99


def distil(
    model: Model, texts: Sequence[str], seed: int, cache: Path | None
) -> tuple[Screen, float]:
    """A screen, and the level at which it passes nearly every telling post that it has not seen."""
    random, distinct = np.random.default_rng(seed), list(dict.fromkeys(texts))
    texts = [distinct[i] for i in random.permutation(len(distinct))[:_MOST_TEXTS]]
    risks = np.array([model.risks(each).max() for each in embed(model.encoder, texts, cache=cache)])
    tokens, words = model.encoder.token_ids(texts), model.encoder.words
    targets = torch.sigmoid(torch.from_numpy(risks) + 1).to(words.device)
    held_out, trained = np.split(np.arange(len(texts)), [len(texts) // 6])
    torch.manual_seed(seed)
    screen = Screen(words.shape[1]).to(words.device)
    optimiser = torch.optim.AdamW(screen.parameters(), _RATE, weight_decay=0.05)
    epochs = max(_EPOCHS, 200 * _BATCH // len(trained))
    order = np.concatenate([random.permutation(trained) for _ in range(epochs)])
    with progress("Training the screen", len(order)) as advance:
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            optimiser.param_groups[0]["lr"] = _RATE * (1 - start / len(order))
            logits = screen([tokens[i] for i in batch], words)
            loss = functional.binary_cross_entropy_with_logits(logits, targets[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            advance(len(batch))
    telling = [tokens[i] for i in held_out if risks[i] > _TELLING]
    if not telling:
        return screen, -1e4
    with torch.no_grad():
        logits = screen(telling, words)
    # A margin, for a corpus too small to show the rare telling post that looks dull.
    return screen, float(logits.quantile(1 - _RECALL)) - 5 / len(telling) ** 0.5
