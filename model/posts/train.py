"""From labelled posts to a classifier's folder."""

import copy
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np
import torch

from earlyrisk.model import hub
from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.device import Device
from earlyrisk.model.files import digest
from earlyrisk.model.posts import folder, holdout
from earlyrisk.model.posts.augment import augment
from earlyrisk.model.posts.classifier import Classifier, head_of
from earlyrisk.model.posts.cleaning import clean
from earlyrisk.model.posts.fine_tune import fine_tune
from earlyrisk.model.posts.folder import Settings
from earlyrisk.model.posts.measures import measure_posts
from earlyrisk.model.posts.recipe import PostRecipe
from earlyrisk.model.posts.table import SinglePost
from earlyrisk.model.training.checkpoint import Run
from earlyrisk.model.training.merging import averaged
from earlyrisk.model.training.thresholds import best_stretch

log = logging.getLogger(__name__)

_TWO_LABELS = {
    "id2label": {0: "0", 1: "1"},
    "label2id": {"0": 0, "1": 1},
    "problem_type": "single_label_classification",
    "ignore_mismatched_sizes": True,
}


def train_classifier(
    posts: Sequence[SinglePost],
    recipe: PostRecipe | None = None,
    *,
    out: Path | str,
    valid: Sequence[SinglePost] | None = None,
    device: Device | None = None,
    cache: Path | None = DEFAULT_CACHE,
    overwrite: bool = False,
) -> Classifier:
    """With no `valid`, a seeded, stratified fifth is held out. A stopped run carries on."""
    recipe, device, out = recipe or PostRecipe(), device or Device.choose(), Path(out)
    if recipe.clean:
        posts = [post for post in posts if clean(post.text)]
    posts, valid = holdout.for_training(posts, valid, recipe.seed)
    holdout.folds(posts, recipe.merge, recipe.seed)  # Too few are refused before any download.
    start = hub.locate(recipe.model, pickled=True)
    settings = Settings(
        clean=recipe.clean, max_chars=recipe.max_chars, start=hub.fingerprint(start, pickled=True)
    )
    run = Run(out, digest(recipe, settings.start, *map(astuple, [*posts, *valid])), start)
    if not overwrite and run.finished(lambda: Settings.read(out).training):
        return Classifier.load(out, device)
    if recipe.augmentation.k:
        more = augment(posts, recipe.augmentation.paraphraser(device, cache, recipe.seed))
        judged = {clean(post.text) for post in valid}
        posts = [*posts, *(post for post in more[len(posts) :] if clean(post.text) not in judged)]

    def fresh() -> tuple[Any, Any]:
        torch.manual_seed(0)  # Whatever the seed, so that any two runs' networks can be merged.
        return folder.load(start, fresh_head=True, use_safetensors=None, **_TWO_LABELS)

    def states() -> Iterator[Mapping[str, torch.Tensor]]:
        for number, own in enumerate(holdout.folds(posts, recipe.merge, recipe.seed), 1):
            log.info("Network %d of %d, on %d posts.", number, recipe.merge, len(own))
            network, tokenizer = fresh()
            texts, labels = [settings.prepared(p.text) for p in own], [p.label or 0 for p in own]
            fine_tune(network, tokenizer, texts, labels, recipe, device, run.checkpoint(number))
            yield network.cpu().state_dict()

    state, (network, tokenizer) = averaged(states()), fresh()
    network.load_state_dict(state)
    labels = np.array([post.label for post in valid])
    served = Classifier(copy.deepcopy(network), tokenizer, settings, device)
    logits, bias = served.logits([post.text for post in valid]), head_of(network).bias
    if recipe.fit_threshold and bias is not None:
        level = _best_level(logits, labels)
        bias.data[1] -= level
        logits -= level
    measures = measure_posts(logits >= 0, labels)
    log.info("Validation F1 %.3f, on %d posts.", measures.f1, len(valid))
    originals = [post for post in posts if not post.paraphrase_of]
    made = {
        "signature": run.signature,
        "recipe": asdict(recipe) | {"model": Path(recipe.model).name},
        "posts": len(originals),
        "positives": sum(post.label == 1 for post in originals),
        "paraphrases": len(posts) - len(originals),
        "validation": asdict(measures),
    }
    folder.save(network, tokenizer, settings.model_copy(update={"training": made}), out)
    run.tidy()
    return Classifier.load(out, device)


def _best_level(logits: np.ndarray, labels: np.ndarray) -> float:
    finite = logits[np.isfinite(logits)]
    levels = np.linspace(finite.min(initial=0), finite.max(initial=0), 400)
    flagged = logits >= levels[:, None]
    f1 = 2 * (flagged @ labels) / (flagged.sum(axis=1) + labels.sum())
    return best_stretch(levels, f1, blur=16)
