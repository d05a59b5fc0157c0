"""`earlyrisk ablate`."""

from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options

_ENCODERS = (
    "FacebookAI/roberta-base",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
_KS = (4, 8, 16, 32, 64, 128)


def ablate(
    corpora: options.CorporaArgument,
    out: Annotated[Path, typer.Option(help="The folder for curves.csv, encoders.png and k.png.")],
    valid: options.ValidOption = None,
    labels: options.LabelsOption = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A hub name or a folder. May be repeated.",
            show_default=", ".join(_ENCODERS),
        ),
    ] = None,
    k: Annotated[
        list[int] | None,
        typer.Option(
            min=1,
            max=1_024,
            metavar="K",
            help="Posts in a set. May be repeated.",
            show_default="4, 8, ... 128",
        ),
    ] = None,
    epochs: options.EpochsOption = None,
    subjects: Annotated[
        int | None,
        typer.Option(min=8, help="Train on a sample of this many; validate on half as many."),
    ] = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.CacheOption = None,
) -> None:
    """Compare values of K and encoders under the paper's recipe."""
    from earlyrisk.model.cache import DEFAULT_CACHE
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.model.device import Device
    from earlyrisk.model.files import private_folder
    from earlyrisk.model.training import ablate as study
    from earlyrisk.model.training.curves import write_curves
    from earlyrisk.model.training.recipe import Recipe

    private_folder(out)
    recipe = Recipe.named("paper", epochs=epochs, seed=seed)
    points = study.ablate(
        read_corpus(*corpora, labels=labels),
        recipe,
        list(dict.fromkeys(encoder or _ENCODERS)),
        sorted(set(k or _KS)),
        valid=options.read_valid(valid, labels),
        most_subjects=subjects,
        device=Device.choose(device, precision),
        cache=cache_dir or DEFAULT_CACHE,
    )
    done = []
    for point in points:
        done.append(point)
        if point.epoch == recipe.epochs:  # A study that is stopped keeps its finished curves.
            write_curves(done, out)
    typer.echo(f"The curves are in {out}.", err=True)
