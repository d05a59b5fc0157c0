"""`earlyrisk replay`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.model.errors import SettingError
from earlyrisk.service.cli import options


def replay(
    corpus: options.CorpusArgument,
    detector: options.DetectorsOption,
    out: Annotated[Path, typer.Option(help="The decisions file to write, as JSON Lines.")],
    url: options.UrlOption = None,
    cohort: Annotated[
        str | None, typer.Option(help="The server's cohort to use.", show_default="a fresh one")
    ] = None,
    api_key: options.ApiKeyOption = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    cache_dir: options.OptionalCacheOption = None,
) -> None:
    """Stream a corpus through detectors, and write every decision."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.model.evaluation import write_decisions

    if cohort and not url:
        raise SettingError("--cohort names a server's cohort: give --url too.")
    options.refuse_overwriting(out, corpus)
    posts = read_corpus(corpus)
    if url:
        from earlyrisk.service.remote import replay_to

        cohort = cohort or f"replay-{secrets.token_hex(6)}"
        with options.connected(url, api_key, cohort) as client:
            decisions = replay_to(client, posts, detector)
            typer.echo(f"The server keeps these posts in cohort {cohort}.", err=True)
            count = write_decisions(out, decisions)
    else:
        from earlyrisk.model import replay as replaying
        from earlyrisk.model.detector import load_detectors
        from earlyrisk.model.device import Device

        detectors = load_detectors(detector, device=Device.choose(device, precision))
        count = write_decisions(out, replaying.replay(posts, detectors, cache=cache_dir))
    typer.echo(f"Wrote {count} decisions on {len(posts.posts)} users to {out}.", err=True)
