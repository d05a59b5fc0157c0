"""From a trained network to a model: its calibration, and a threshold for each selection."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from earlyrisk.model.config import Architecture, ModelConfig
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.model import OWN_ENCODER, SCREEN, Model, half_precision
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.policy import Threshold
from earlyrisk.model.screen import Screen
from earlyrisk.model.selection import selections_for
from earlyrisk.model.training import thresholds
from earlyrisk.model.training.distil import distil
from earlyrisk.model.training.recipe import Recipe

log = logging.getLogger(__name__)

_CAPPED = (
    "%s: long histories will have more false alerts than budgeted, because a higher "
    "threshold would miss too much late evidence."
)


def frozen(
    network: SetTransformer,
    recipe: Recipe,
    encoder: Encoder,
    screen: Screen | None = None,
    screen_level: float | None = None,
) -> Model:
    """The network as it would be served, with a threshold that is yet to be fitted."""
    selection = "screened" if screen else "riskiest" if recipe.gated else "recent"
    config = ModelConfig(
        # Even the shipped encoder is copied, so that no later release can change this model.
        encoder=encoder.name if encoder.from_hub else OWN_ENCODER,
        encoder_fingerprint=encoder.fingerprint,
        architecture=Architecture(dimension=encoder.dimension, gated=recipe.gated),
        k=recipe.k,
        thresholds={selection: 1.0},
        screen_level=screen_level,
        default_selection=selection,
    )
    state = network.state_dict() | (screen.state_dict(prefix=SCREEN) if screen else {})
    return Model(config, half_precision(state), encoder)


def fitted(
    network: SetTransformer,
    recipe: Recipe,
    encoder: Encoder,
    trained_on: Sequence[str],
    valid: Corpus,
    ordinary: Corpus | None,
    cache: Path,
    every_selection: bool,
) -> Model:
    """False alerts are counted on `ordinary` or, with none, on the validation controls."""
    labels = [valid.labels[user] for user in valid.posts]
    controls = ordinary or valid.subset(user for user in valid.posts if not valid.labels[user])
    model = frozen(network, recipe, encoder)
    if model.gated:
        screen = distil(model, trained_on, recipe.seed, cache) if recipe.screen else ()
        model = frozen(network, recipe, encoder, *screen)
        raw = thresholds.replayed(model, model.config.default_selection, valid, cache)
        network.calibration.copy_(torch.tensor(thresholds.calibration(raw, labels)))
        model = frozen(network, recipe, encoder, *screen)
    levels, rises, figures = {}, {}, {}
    for selection in selections_for(model) if every_selection else [model.config.default_selection]:
        scores = thresholds.replayed(model, selection, valid, cache)
        level = 0.0
        if recipe.objective != "false_alerts":
            level = thresholds.best_level(scores, labels, recipe.objective)
        own = [each for each, label in zip(scores, labels, strict=True) if not label]
        if ordinary:
            own = thresholds.replayed(model, selection, ordinary, cache)
        if recipe.false_alerts is not None:
            level = max(level, thresholds.level_within(own, recipe.false_alerts))
        if selection in ("screened", "riskiest"):
            # The rest of a long history may add as many false alerts as the controls have.
            budget = max(0.01, sum(max(each) >= level for each in own) / len(own))
            joined = thresholds.replayed(
                model, selection, thresholds.joins(controls, recipe.seed), cache
            )
            needed = thresholds.rise_within(joined, level, budget)
            positives = [each for each, label in zip(scores, labels, strict=True) if label]
            rises[selection] = min(needed, thresholds.highest_rise(positives, level))
            if rises[selection] < needed:
                log.warning(_CAPPED, selection)
        policy = Threshold(level, rise=rises.get(selection, 0))
        measures = thresholds.measured(scores, labels, policy)
        levels[selection], figures[selection] = level, asdict(measures)
        log.info("%s: threshold %.4f, validation F1 %.3f", selection, level, measures.f1 or 0)
    return model.with_config(thresholds=levels, rises=rises, training={"validation": figures})
