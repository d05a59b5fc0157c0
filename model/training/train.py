"""From a labelled corpus to a model folder."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from earlyrisk.model.config import CONFIG_FILE, Architecture, ModelConfig
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.device import Device
from earlyrisk.model.embedding import DEFAULT_CACHE, embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import SettingError
from earlyrisk.model.files import private_folder
from earlyrisk.model.model import OWN_ENCODER, WEIGHTS_FILE, Model
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.training import subjects
from earlyrisk.model.training.adapt import adapt
from earlyrisk.model.training.card import CARD_FILE, write_card
from earlyrisk.model.training.checkpoint import Checkpoint
from earlyrisk.model.training.examples import Example, unseen_in, written
from earlyrisk.model.training.fitting import fitted
from earlyrisk.model.training.lessons import Task
from earlyrisk.model.training.loop import Draw, optimise
from earlyrisk.model.training.paper import RandomSets
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.served_sets import ServedSets, labelled_posts

log = logging.getLogger(__name__)

CHECKPOINT_FILE = "checkpoint.safetensors"
_WRITTEN = (CARD_FILE, WEIGHTS_FILE, Path(OWN_ENCODER).name)


def train(
    corpus: Corpus,
    recipe: Recipe | None = None,
    *,
    out: Path | None = None,
    valid: Corpus | None = None,
    extra: Sequence[Example] = (),
    ordinary: Corpus | None = None,
    device: Device | None = None,
    cache: Path | None = DEFAULT_CACHE,
    overwrite: bool = False,
    every_selection: bool = True,
) -> Model:
    """Train a model and fit its thresholds. With `out`, a stopped run carries on from there.

    With no `valid`, a seeded, stratified fifth of the subjects is held out for the fitting.
    `extra` is single labelled posts. `ordinary` is controls on which false alerts are counted.
    Without `every_selection`, only the default selection gets a threshold, which is much quicker.
    """
    recipe = recipe or Recipe.named()
    if extra and not (recipe.gated or recipe.adapt):
        raise SettingError("The paper's recipe learns from subjects only; leave out --extra.")
    corpus, valid = subjects.for_training(corpus, valid, recipe.seed)
    extra = unseen_in(valid, extra)
    ordinary = ordinary and subjects.controls_in(ordinary)
    encoder = Encoder(recipe.encoder, device)
    if out and any(
        a.is_relative_to(b) for a, b in permutations([out.resolve(), encoder.folder.resolve()])
    ):
        raise SettingError("--out and the encoder's folder lie one inside the other; part them.")
    if recipe.adapt and not (out or cache):
        raise SettingError("An adapted encoder needs a home: give `out` or `cache`.")
    data = subjects.digest(corpus, valid, ordinary or Corpus({}))
    settings = asdict(recipe) | {
        "encoder": encoder.name if encoder.from_hub else encoder.fingerprint
    }
    signature = _digest(settings, data, extra)
    checkpoint = Checkpoint(out / CHECKPOINT_FILE, signature) if out else None
    if checkpoint and not overwrite and _already_trained(checkpoint):
        log.info("%s already holds this model.", out)
        return Model.load(checkpoint.path.parent, lambda name: Encoder(name, device))
    with TemporaryDirectory() as scratch:  # Fitting reads the same posts several times.
        cache = cache or Path(scratch)
        if recipe.adapt:
            lessons = subjects.digest(corpus), extra, recipe.condition, recipe.seed
            adapted = cache / f"adapted-{_digest(encoder.fingerprint, *lessons)}"
            if not adapted.exists():
                task = Task(recipe.condition, corpus, extra)
                adapt(encoder, [task], adapted, seed=recipe.seed, cache=cache)
            encoder = Encoder(str(adapted), device)
        examples = []
        if recipe.gated:
            examples = labelled_posts(corpus, written(recipe.condition), extra, recipe.seed)
        *_, (_, network) = epochs(corpus, recipe, encoder, cache, examples, checkpoint)
        texts = [*chain(*subjects.texts_of(corpus)), *(example.text for example in examples)]
        model = fitted(network, recipe, encoder, texts, valid, ordinary, cache, every_selection)
        made = {
            "signature": signature,
            "recipe": settings,
            "subjects": len(corpus.posts),
            "positives": sum(corpus.labels.values()),
            "posts": corpus.post_count,
            "written_posts": len(written(recipe.condition)) if recipe.gated else 0,
            "extra_posts": len(extra),
        }
        model = model.with_config(training=made | model.config.training)
        if out:
            write_card(model.config, out)
            model.save(out)
            (out / CHECKPOINT_FILE).unlink(missing_ok=True)
    return model


def epochs(
    corpus: Corpus,
    recipe: Recipe,
    encoder: Encoder,
    cache: Path | None,
    examples: Sequence[Example] = (),
    checkpoint: Checkpoint | None = None,
) -> Iterator[tuple[int, SetTransformer]]:
    """A new network at epoch 0, and the same one after each epoch of training."""
    embedded = subjects.Subjects.embedded(corpus, encoder, cache)
    torch.manual_seed(recipe.seed)
    shape = Architecture(dimension=encoder.dimension, gated=recipe.gated)
    network = SetTransformer(shape, dropout=recipe.dropout).to(encoder.device.place)
    posts = [post for own in embedded.posts for post in own]
    rows = np.concatenate(posts[:: 1 + len(posts) // 100_000], dtype=np.float32)
    network.centre.copy_(torch.from_numpy(rows.mean(axis=0)))
    draw: Draw
    if recipe.gated:
        # The paper's recipe keeps the encoder's own scale: on magnified inputs it overfits.
        network.spread.copy_(torch.from_numpy(rows.std(axis=0)).clamp(min=1e-3))
        vectors = embed(encoder, [example.text for example in examples], cache=cache)
        draw = ServedSets(network, recipe.k, embedded, examples, vectors)
    else:
        draw = RandomSets(embedded, recipe.k)
    yield 0, network
    for number in optimise(network, draw, recipe, encoder.device, checkpoint):
        yield number, network


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _already_trained(checkpoint: Checkpoint) -> bool:
    """Refuses a folder whose contents this run would destroy."""
    out = private_folder(checkpoint.path.parent)
    if (out / CONFIG_FILE).exists():
        if ModelConfig.read(out).training.get("signature") == checkpoint.signature:
            return True
        held = "another model"
    elif checkpoint.foreign:
        held = "an unfinished run with other data or settings"
    elif not checkpoint.path.exists() and any((out / name).exists() for name in _WRITTEN):
        held = f"one of {', '.join(_WRITTEN)}"
    else:
        return False
    raise SettingError(f"{out} holds {held}. Choose another --out, or add --overwrite.")
