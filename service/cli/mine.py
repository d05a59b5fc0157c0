"""`earlyrisk mine`."""

from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options


def mine(
    corpus: options.CorpusArgument,
    model: Annotated[
        str, typer.Option("--model", "--detector", help="A shipped name or a folder.")
    ],
    out: Annotated[Path, typer.Option(help="The file to write: .jsonl, .tsv or .csv.")],
    labels: options.LabelsOption = None,
    per_user: Annotated[
        int, typer.Option(min=1, help="Most posts of each label from a subject.")
    ] = 2,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.OptionalCacheOption = None,
) -> None:
    """Write labelled subjects' most and least indicative posts."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.model.detector import load_detectors
    from earlyrisk.model.device import Device
    from earlyrisk.model.tabular import write_rows
    from earlyrisk.model.training import mine as mining

    options.refuse_overwriting(out, corpus, labels)
    posts = read_corpus(corpus, labels=labels)
    [detector] = load_detectors([model], device=Device.choose(device, precision))
    mined = list(mining.mine(posts, detector.model, per_user=per_user, seed=seed, cache=cache_dir))
    write_rows(out, mining.MinedPost, mined)
    ones = sum(post.label for post in mined)
    typer.echo(
        f"Wrote {ones} posts with label 1 and {len(mined) - ones} with 0 to {out}.", err=True
    )
