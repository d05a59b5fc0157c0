"""From a trained network to a model: its calibration, and a threshold for each selection."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from earlyrisk.model.config import ModelConfig
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.model import OWN_ENCODER, Model, half_precision
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.policy import Threshold
from earlyrisk.model.selection import selections_for
from earlyrisk.model.training import thresholds
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.screening import Screening
from earlyrisk.model.training.thresholds import Scores

log = logging.getLogger(__name__)

_CAPPED = (
    "Long histories will have more false alerts than budgeted, because a higher "
    "threshold would miss too much late evidence."
)


def frozen(
    network: SetTransformer,
    recipe: Recipe,
    encoder: Encoder,
    screening: Screening | None = None,
) -> Model:
    """The network as it would be served, with a threshold that is yet to be fitted."""
    selection = "screened" if screening else "recent"
    config = ModelConfig(
        # Even the shipped encoder is copied, so that no later release can change this model.
        encoder=encoder.name if encoder.from_hub else OWN_ENCODER,
        encoder_fingerprint=encoder.fingerprint,
        architecture=recipe.architecture(encoder.dimension),
        k=recipe.k,
        thresholds={selection: 1.0},
        screen_level=screening.level if screening else None,
        default_selection=selection,
    )
    return Model(config, half_precision(network, screening.screen if screening else None), encoder)


def fitted(
    network: SetTransformer,
    recipe: Recipe,
    encoder: Encoder,
    screening: Screening | None,
    valid: Corpus,
    ordinary: Corpus | None,
    cache: Path,
    every_selection: bool,
) -> Model:
    """False alerts are counted on `ordinary` or, with none, on the validation controls."""
    labels = [valid.labels[user] for user in valid.posts]
    controls = ordinary or valid.subset(user for user in valid.posts if not valid.labels[user])
    model = frozen(network, recipe, encoder, screening)
    if screening:
        raw = thresholds.replayed(model, model.config.default_selection, valid, cache)
        network.calibration.copy_(torch.tensor(thresholds.calibration(raw, labels)))
        model = frozen(network, recipe, encoder, screening)
    levels: dict[str, float] = {}
    rises: dict[str, float] = {}
    figures = {}
    for selection in selections_for(model) if every_selection else [model.config.default_selection]:
        scores = thresholds.replayed(model, selection, valid, cache)
        if selection == "riskiest":  # So that it differs from `screened` by the screen alone.
            level, rises[selection] = levels["screened"], rises["screened"]
        else:
            own = [each for each, label in zip(scores, labels, strict=True) if not label]
            if ordinary:
                own = thresholds.replayed(model, selection, ordinary, cache)
            level = _level(recipe, scores, labels, own)
        if selection == "screened":
            joins = thresholds.joins(controls, recipe.seed)
            positives = [each for each, label in zip(scores, labels, strict=True) if label]
            joined = thresholds.replayed(model, selection, joins, cache)
            rises[selection] = _rise(level, own, joined, positives)
        policy = Threshold(level, rise=rises.get(selection, 0))
        measures = thresholds.measured(scores, labels, policy)
        levels[selection], figures[selection] = level, asdict(measures)
        log.info("%s: threshold %.4f, validation F1 %.3f", selection, level, measures.f1 or 0)
    return model.with_config(thresholds=levels, rises=rises, training={"validation": figures})


def _level(recipe: Recipe, scores: Scores, labels: Sequence[int], controls: Scores) -> float:
    level = 0.0
    if recipe.objective != "false_alerts":
        level = thresholds.best_level(scores, labels, recipe.objective)
    if recipe.false_alerts is not None:
        level = max(level, thresholds.level_within(controls, recipe.false_alerts))
    return level


def _rise(level: float, controls: Scores, joined: Scores, positives: Scores) -> float:
    """The rest of a long history may add as many false alerts as the controls have."""
    budget = max(0.01, sum(max(each) >= level for each in controls) / len(controls))
    needed = thresholds.rise_within(joined, level, budget)
    # A few hundred controls tell their own extreme only roughly, so a rise that is needed at all
    # takes whatever margin is cheap.
    cheap, most = (thresholds.rise_losing(lost, positives, level) for lost in (0.05, 0.5))
    if most < needed:
        log.warning(_CAPPED)
    return needed and min(max(needed, cheap), most)
