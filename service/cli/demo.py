"""`earlyrisk demo`."""

import logging
import secrets
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.service.cli import options

if TYPE_CHECKING:
    from earlyrisk.service.client import Client

SAMPLES = Path(__file__).parents[1] / "samples" / "users.jsonl"


def demo(
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="D",
            help=options.DETECTOR_HELP,
            show_default="the shipped ones, or with --url the server's",
        ),
    ] = None,
    url: options.UrlOption = None,
    api_key: options.ApiKeyOption = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Stream sample users through a server, and print the rankings."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.model.names import SHIPPED_NAMES
    from earlyrisk.service.client import Client
    from earlyrisk.service.remote import replay_to, require, served_detectors

    corpus = read_corpus(SAMPLES)
    with ExitStack() as stack:
        if not url:
            url = stack.enter_context(_own_server(detector or SHIPPED_NAMES, device, precision))
            detector = None
        cohort = f"demo-{secrets.token_hex(6)}"
        client = stack.enter_context(Client(url, api_key=api_key, cohort=cohort, patience=0))
        info = client.info()
        require(info, "admin")  # To erase the cohort afterwards.
        chosen = served_detectors(info, detector) if detector else info.detectors
        stack.callback(client.erase_cohort)
        decisions = list(replay_to(client, corpus, [each.name for each in chosen]))
        typer.echo(
            f"Sent {corpus.post_count} posts by {len(corpus.posts)} sample users, "
            f"and got {len(decisions)} decisions.\n"
            f"The users are model-written: none is a real person. A score is no diagnosis."
        )
        for each in chosen:
            typer.echo(f"\n{each.name}")
            typer.echo("\n".join(_ranking(client, each.name)))


@contextmanager
def _own_server(specs: Sequence[str], device: str, precision: str) -> Iterator[str]:
    typer.echo("Starting a server with a temporary store.", err=True)
    from earlyrisk.model.detector import load_detectors
    from earlyrisk.model.device import Device
    from earlyrisk.service.engine.engine import Engine
    from earlyrisk.service.http.app import create_app
    from earlyrisk.service.http.server import in_background
    from earlyrisk.service.stores.sqlite import SqliteStore

    logging.getLogger("earlyrisk").setLevel(logging.WARNING)  # Or it would log its own requests.
    detectors = load_detectors(specs, device=Device.choose(device, precision))
    with (
        tempfile.TemporaryDirectory(prefix="earlyrisk-demo-") as folder,
        Engine(detectors, SqliteStore(Path(folder))) as engine,
        in_background(create_app(engine)) as url,
    ):
        yield url


def _ranking(client: "Client", detector: str) -> Iterator[str]:
    yield f"  rank  score  {'user':<24}alert"
    for rank, ranked in enumerate(client.ranking(detector), 1):
        row = f"  {rank:>4}  {ranked.score:.3f}  {ranked.user:<24}"
        seq = client.decisions(ranked.user, detector)[-1].alert_seq
        if seq is None:
            yield f"{row}none"
            continue
        top = client.attributions(ranked.user, seq, detector).posts[0]
        yield f"{row}at post {seq} of {ranked.seq}, most of all for post {top.seq}:"
        yield textwrap.indent(textwrap.fill(f'"{top.text}"', 64), " " * 15)
