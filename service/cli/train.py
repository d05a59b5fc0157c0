"""`earlyrisk train`."""

import shutil
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options

OUT_OF_FOLD_FILE = "out-of-fold.jsonl"


def train(
    corpora: options.CorporaArgument,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    valid: options.ValidOption = None,
    labels: options.LabelsOption = None,
    recipe: options.RecipeOption = "default",
    condition: Annotated[
        str | None,
        typer.Option(
            help="What the labels mean. For depression and gambling, it adds model-written posts "
            "to the default recipe and sets the paper's K.",
            show_default="whichever of the two the paths name",
        ),
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A sentence encoder's hub name or folder.")
    ] = None,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="Fine-tune the encoder on the corpus first.")
    ] = False,
    k: Annotated[int | None, typer.Option(min=1, max=1_024, help="Posts in a set.")] = None,
    epochs: options.EpochsOption = None,
    extra: Annotated[
        Path | None, typer.Option(help="A corpus in which every post bears its subject's label.")
    ] = None,
    paraphrases: Annotated[
        int | None, typer.Option(min=0, help="Back-translations of each post that is evidence.")
    ] = None,
    translator: options.TranslatorOption = None,
    pivot: options.PivotsOption = None,
    merge: options.MergeOption = None,
    objective: Annotated[
        str, typer.Option(help="Fit thresholds for f1, erde_5, erde_50, f_latency or false_alerts.")
    ] = "f1",
    false_alerts: Annotated[
        float | None, typer.Option(min=0, max=1, help="Alert on at most this share of controls.")
    ] = None,
    ordinary: Annotated[
        Path | None,
        typer.Option(help="Controls to count false alerts on.", show_default="validation controls"),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help=f"Also cross-validate, into {OUT_OF_FOLD_FILE}.")
    ] = None,
    seed: options.SeedOption = 0,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.CacheOption = None,
) -> None:
    """Train a model and fit its thresholds. Run it again to carry on after a stop."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.model.training.augmentation import Augmentation
    from earlyrisk.model.training.recipe import Recipe, condition_in

    condition = condition or condition_in(corpora) or condition_in([out])
    settings = Recipe.named(
        recipe,
        condition=condition,
        encoder=encoder,
        adapt=adapt,
        k=k,
        epochs=epochs,
        augmentation=Augmentation().changed(paraphrases, translator, pivot),
        merge=merge,
        seed=seed,
        objective=objective.lower(),
        false_alerts=false_alerts,
    )
    corpus = read_corpus(*corpora, labels=labels)
    held_out = options.read_valid(valid, labels)
    typer.echo(
        f"Recipe {settings.name}, condition {condition or 'not given'}, K = {settings.k}, "
        f"encoder {settings.encoder}.",
        err=True,
    )

    from earlyrisk.model.cache import DEFAULT_CACHE
    from earlyrisk.model.device import Device
    from earlyrisk.model.evaluation import write_decisions
    from earlyrisk.model.training import train as training
    from earlyrisk.model.training.examples import examples_in, unseen_in
    from earlyrisk.model.training.folds import folds_of, out_of_fold

    cache = cache_dir or DEFAULT_CACHE
    examples = examples_in(read_corpus(extra)) if extra else []
    parts = folds_of(corpus, folds, seed) if folds else []
    run = partial(
        training.train,
        recipe=settings,
        ordinary=read_corpus(ordinary) if ordinary else None,
        device=Device.choose(device, precision),
        cache=cache,
        overwrite=overwrite,
    )
    run(corpus, out=out, valid=held_out, extra=examples)
    if overwrite:  # It would pass for the new model's.
        (out / OUT_OF_FOLD_FILE).unlink(missing_ok=True)
    typer.echo(f"The model is in {out}.", err=True)
    if folds:
        unfinished = out / f".folds-{folds}"  # Kept until the end, so that a stopped run resumes.
        run = partial(run, extra=unseen_in(corpus, examples), every_selection=False)
        decisions = out_of_fold(parts, lambda rest, n: run(rest, out=unfinished / str(n)), cache)
        write_decisions(out / OUT_OF_FOLD_FILE, decisions)
        shutil.rmtree(unfinished)
        typer.echo(f"Out-of-fold decisions are in {out / OUT_OF_FOLD_FILE}.", err=True)
