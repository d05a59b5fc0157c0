"""From a labelled corpus to a model folder."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from earlyrisk.model.cache import DEFAULT_CACHE
from earlyrisk.model.config import ModelConfig
from earlyrisk.model.corpus import Corpus
from earlyrisk.model.device import Device
from earlyrisk.model.embedding import embed
from earlyrisk.model.encoder import Encoder
from earlyrisk.model.errors import SettingError
from earlyrisk.model.files import digest
from earlyrisk.model.model import Model
from earlyrisk.model.network import SetTransformer
from earlyrisk.model.training import subjects
from earlyrisk.model.training.adapt import adapt
from earlyrisk.model.training.card import write_card
from earlyrisk.model.training.checkpoint import Checkpoint, Run
from earlyrisk.model.training.copies import Copies
from earlyrisk.model.training.examples import Example, unseen_in, written
from earlyrisk.model.training.fitting import fitted
from earlyrisk.model.training.lessons import Task
from earlyrisk.model.training.loop import Draw, optimise
from earlyrisk.model.training.merging import averaged
from earlyrisk.model.training.paper import RandomSets
from earlyrisk.model.training.recipe import Recipe
from earlyrisk.model.training.screening import Screening
from earlyrisk.model.training.served_sets import ServedSets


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
    if recipe.adapt and not (out or cache):
        raise SettingError("An adapted encoder needs a home: give `out` or `cache`.")
    data = subjects.digest(corpus, valid, ordinary or Corpus({}))
    settings = asdict(recipe) | {
        "encoder": encoder.name if encoder.from_hub else encoder.fingerprint
    }
    signature = digest(settings, data, extra)
    run = Run(out, signature, encoder.folder) if out else None
    if run and not overwrite and run.finished(lambda: ModelConfig.read(run.out).training):
        return Model.load(run.out, lambda name: Encoder(name, device))
    with TemporaryDirectory() as scratch:  # Fitting reads the same posts several times.
        cache = cache or Path(scratch)
        if recipe.adapt:
            lessons = subjects.digest(corpus), extra, recipe.condition, recipe.seed
            adapted = cache / f"adapted-{digest(encoder.fingerprint, *lessons)}"
            if not adapted.exists():
                task = Task(recipe.condition, corpus, extra)
                adapt(encoder, [task], adapted, seed=recipe.seed, cache=cache)
            encoder = Encoder(str(adapted), device)
        network, screening = _trained(corpus, recipe, encoder, extra, cache, run)
        model = fitted(network, recipe, encoder, screening, valid, ordinary, cache, every_selection)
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
        if run:
            write_card(model.config, run.out)
            model.save(run.out)
            run.tidy()
    return model


def _trained(
    corpus: Corpus,
    recipe: Recipe,
    encoder: Encoder,
    extra: Sequence[Example],
    cache: Path,
    run: Run | None,
) -> tuple[SetTransformer, Screening | None]:
    """One network, or the average of one for each fold. They share the screen."""
    known, parts = [*extra, *written(recipe.condition)], [corpus]
    sources: dict[str, str] = {}
    if recipe.merge > 1:
        parts = [rest for rest, _ in subjects.split(corpus, recipe.merge, recipe.seed)]
    if recipe.augmentation.k:
        paraphrase = recipe.augmentation.paraphraser(encoder.device, cache, recipe.seed)
        evidence = {text for text, each in Screening(corpus, known).examples.items() if each.label}
        copies = Copies(corpus, evidence, paraphrase)
        (corpus, *parts), sources = map(copies.added_to, [corpus, *parts]), copies.sources
    screening = Screening(corpus, known, sources) if recipe.gated else None
    networks = []
    for number, part in enumerate(parts, 1):
        checkpoint = run.checkpoint(number) if run else None
        *_, (_, network) = epochs(part, recipe, encoder, cache, screening, checkpoint)
        networks.append(network)
    network.load_state_dict(averaged(each.state_dict() for each in networks))
    return network, screening


def epochs(
    corpus: Corpus,
    recipe: Recipe,
    encoder: Encoder,
    cache: Path | None,
    screening: Screening | None = None,
    checkpoint: Checkpoint | None = None,
) -> Iterator[tuple[int, SetTransformer]]:
    """A new network at epoch 0, and the same one after each epoch of training."""
    torch.manual_seed(recipe.seed)
    network = SetTransformer(recipe.architecture(encoder.dimension), dropout=recipe.dropout)
    network.to(encoder.device.place)
    draw: Draw
    if screening:
        draw = ServedSets(network, recipe, corpus, screening, partial(embed, encoder, cache=cache))
    else:
        embedded = subjects.Subjects.embedded(corpus, encoder, cache)
        # The paper's recipe keeps the encoder's own scale: on magnified inputs it overfits.
        network.centre.copy_(torch.from_numpy(embedded.sample().mean(axis=0)))
        draw = RandomSets(embedded, recipe.k)
    yield 0, network
    for number in optimise(network, draw, recipe, encoder.device, checkpoint):
        yield number, network
