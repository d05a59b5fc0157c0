"""`earlyrisk posts`: the classifier of single posts."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options

app = typer.Typer(help="Find self-reports of illness in single posts.", no_args_is_help=True)

PostsArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="Posts, as TSV, CSV or JSON Lines.")
]
FolderOption = Annotated[Path, typer.Option("--out", help="The classifier's folder to write.")]
FileOption = Annotated[Path, typer.Option("--out", help="The file to write: .tsv, .csv or .jsonl.")]
KOption = Annotated[
    int | None,
    typer.Option("--k", min=0, help="Paraphrases of each post of the minority class."),
]
_RECIPES = "the recipe's"


@dataclass(frozen=True)
class _Prediction:
    id: str
    label: int
    score: float


@app.command()
def train(
    file: PostsArgument,
    out: FolderOption,
    valid: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Posts to validate on.", show_default="a seeded fifth"),
    ] = None,
    recipe: options.RecipeOption = "default",
    model: Annotated[
        str | None,
        typer.Option(help="A pretrained model's hub name or folder.", show_default=_RECIPES),
    ] = None,
    clean: Annotated[
        bool | None, typer.Option(help="The paper's five cleaning steps.", show_default=_RECIPES)
    ] = None,
    max_chars: Annotated[int | None, typer.Option(min=1, help="Cut each post off here.")] = None,
    epochs: options.EpochsOption = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Posts in a step.", show_default=_RECIPES)
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="The learning rate.", show_default=_RECIPES)
    ] = None,
    k: KOption = None,
    translator: options.TranslatorOption = None,
    pivot: options.PivotsOption = None,
    merge: options.MergeOption = None,
    seed: options.SeedOption = 0,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.CacheOption = None,
) -> None:
    """Fine-tune a classifier on labelled posts. Run it again to carry on after a stop."""
    from earlyrisk.model.posts.table import read_posts

    posts, held_out = read_posts(file), read_posts(valid) if valid else None

    from earlyrisk.model.cache import DEFAULT_CACHE
    from earlyrisk.model.device import Device
    from earlyrisk.model.posts.recipe import PostRecipe
    from earlyrisk.model.posts.train import train_classifier

    settings = PostRecipe.named(
        recipe,
        model=model,
        clean=clean,
        max_chars=max_chars,
        epochs=epochs,
        batch_size=batch_size,
        rate=rate,
        merge=merge,
        seed=seed,
    )
    train_classifier(
        posts,
        replace(settings, augmentation=settings.augmentation.changed(k, translator, pivot)),
        out=out,
        valid=held_out,
        device=Device.choose(device, precision),
        cache=cache_dir or DEFAULT_CACHE,
        overwrite=overwrite,
    )
    typer.echo(f"The classifier is in {out}.", err=True)


@app.command()
def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A classifier's folder.")],
    file: PostsArgument,
    out: FileOption,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Write each post's id, label and score, in the file's order."""
    from earlyrisk.model.posts.table import read_posts
    from earlyrisk.model.tabular import write_rows

    options.refuse_overwriting(out, file, folder)
    posts = read_posts(file, labelled=False)

    from earlyrisk.model.device import Device
    from earlyrisk.model.posts.classifier import Classifier

    classifier = Classifier.load(folder, Device.choose(device, precision))
    found = classifier.predict([post.text for post in posts])
    pairs = zip(posts, found, strict=True)
    write_rows(out, _Prediction, [_Prediction(p.id, each.label, each.score) for p, each in pairs])
    ones = sum(each.label for each in found)
    typer.echo(f"Wrote {len(found)} predictions, {ones} with label 1, to {out}.", err=True)


@app.command()
def evaluate(
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS", help="A file that `posts predict` wrote.")
    ],
    labels: Annotated[Path, typer.Option(metavar="FILE", help="The same posts, labelled.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Precision, recall and F1 for label 1, with 95% intervals."""
    from earlyrisk.model.posts.measures import measure_predictions
    from earlyrisk.model.posts.table import read_predictions

    found = measure_predictions(read_predictions(predictions), read_predictions(labels))
    if as_json:
        typer.echo(json.dumps(asdict(found)))
        return
    for name, (low, high) in found.intervals.items():
        typer.echo(f"{name:10}{getattr(found, name):.3f}  ({low:.3f} to {high:.3f})")
    typer.echo(f"{found.posts} posts: TP {found.tp}, FP {found.fp}, FN {found.fn}")


@app.command()
def augment(
    file: PostsArgument,
    out: FileOption,
    k: KOption = 1,
    translator: options.TranslatorOption = None,
    pivot: options.PivotsOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.CacheOption = None,
) -> None:
    """Add back-translations of the minority class. They are made on this machine."""
    from earlyrisk.model.posts.table import SinglePost, read_posts
    from earlyrisk.model.tabular import write_rows

    options.refuse_overwriting(out, file)
    posts = read_posts(file)

    from earlyrisk.model.cache import DEFAULT_CACHE
    from earlyrisk.model.device import Device
    from earlyrisk.model.posts import augment as augmenting
    from earlyrisk.model.training.augmentation import Augmentation

    plan, chosen = Augmentation().changed(k, translator, pivot), Device.choose(device, precision)
    more = augmenting.augment(posts, plan.paraphraser(chosen, cache_dir or DEFAULT_CACHE, seed))
    write_rows(out, SinglePost, more)
    typer.echo(
        f"Wrote {len(posts)} posts and {len(more) - len(posts)} paraphrases to {out}.", err=True
    )


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR", help="Classifiers' folders.")],
    out: FolderOption,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Average classifiers that were fine-tuned from the same model."""
    from earlyrisk.model.posts.merge import merge_classifiers

    merge_classifiers(folders, out, overwrite=overwrite)
    typer.echo(f"The classifier is in {out}.", err=True)
