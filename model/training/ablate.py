"""The paper's studies of K and of encoders: validation F1 as training goes on."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.device import Device
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.training import subjects
from earlyrisk.model.training.fitting import frozen
from earlyrisk.model.training.paper import RandomSets
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.train import epochs

log = logging.getLogger(__name__)

_POINTS = 20


@dataclass(frozen=True)
class Point:
    encoder: str
    k: int
    epoch: int
    f1: float
    auc: float


def ablate(
    corpus: Corpus,
    recipe: Recipe,
    encoders: Sequence[str],
    ks: Sequence[int],
    *,
    valid: Corpus | None = None,
    most_subjects: int | None = None,
    device: Device | None = None,
    cache: Path | None = DEFAULT_CACHE,
) -> Iterator[Point]:
    """Train once for each encoder and K. A validation subject is one seeded random set of K
    posts, called positive above a score of one half.

    `most_subjects` samples that many to train on, and half as many to validate on.
    """
    corpus, valid = subjects.for_training(corpus, valid, recipe.seed)
    if most_subjects:
        corpus = subjects.sample(corpus, most_subjects, recipe.seed)
        valid = subjects.sample(valid, most_subjects // 2, recipe.seed)
    for encoder in [Encoder(name, device) for name in encoders]:
        held_out = subjects.Subjects.embedded(valid, encoder, cache)
        for k in ks:
            own = replace(recipe, encoder=encoder.name, k=k)
            drawn = RandomSets(held_out, k)(np.random.default_rng(recipe.seed))
            for epoch, network in epochs(corpus, own, encoder, cache):
                if epoch and (recipe.epochs - epoch) % max(1, recipe.epochs // _POINTS) == 0:
                    logits = frozen(network, own, encoder).logits(drawn.sets)
                    f1, auc = (
                        f1_score(drawn.labels, logits > 0),
                        roc_auc_score(drawn.labels, logits),
                    )
                    yield Point(encoder.name, k, epoch, float(f1), float(auc))
            log.info("%s, K = %d: F1 %.3f, AUC %.3f", encoder.name, k, f1, auc)
