"""From a labelled corpus to a model with fitted thresholds."""

import logging
from pathlib import Path

import numpy as np
import torch

from earlyrisk.model.config import Architecture, ModelConfig
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.embedding import DEFAULT_CACHE
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.evaluation import sweep
from earlyrisk.model.model import OWN_ENCODER, Model, half_precision
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.selection import SELECTIONS
from earlyrisk.model.training import subjects as subjects_of
from earlyrisk.model.training.loop import optimise
from earlyrisk.model.training.paper import RandomSets
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.subjects import Subjects
from earlyrisk.model.training.thresholds import best_threshold, replayed_scores

log = logging.getLogger(__name__)


def train(
    corpus: Corpus,
    recipe: Recipe,
    *,
    out: Path | None = None,
    valid: Corpus | None = None,
    encoder: Encoder | None = None,
    cache: Path | None = DEFAULT_CACHE,
) -> Model:
    corpus = subjects_of.usable(corpus, "training")
    if valid is None:
        corpus, valid = subjects_of.hold_out(corpus, recipe.seed)
    valid = subjects_of.usable(valid, "validation")
    encoder = encoder or Encoder(recipe.encoder)
    subjects = Subjects.embedded(corpus, encoder, cache)
    shape = Architecture(dimension=encoder.dimension)
    torch.manual_seed(recipe.seed)
    network = SetTransformer(shape, dropout=recipe.dropout)
    rows = np.concatenate([w for own in subjects.posts for w in own]).astype(np.float32)
    network.centre.copy_(torch.from_numpy(rows.mean(0)))
    network.spread.copy_(torch.from_numpy(rows.std(0)).clamp(min=1e-3))
    for _ in optimise(network, RandomSets(subjects, recipe.k), recipe, encoder.device):
        pass
    config = ModelConfig(
        encoder=OWN_ENCODER if Path(encoder.name).is_dir() else encoder.name,
        encoder_fingerprint=encoder.fingerprint,
        architecture=shape,
        k=recipe.k,
        thresholds={"recent": 1.0},
    )
    model = Model(config, half_precision(network.state_dict()), encoder)
    thresholds = {}
    for selection in SELECTIONS:
        scores = replayed_scores(model, selection, valid, cache)
        thresholds[selection] = best_threshold(scores, valid.labels)
        log.info(
            "%s %s %s",
            selection,
            thresholds[selection],
            sweep(
                list(scores.values()), [valid.labels[u] for u in scores], [thresholds[selection]]
            ),
        )
    model = model.with_config(thresholds=thresholds)
    if out:
        model.save(out)
    return model
