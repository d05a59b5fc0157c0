"""`earlyrisk alerts`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options

app = typer.Typer(help="Forward a server's alerts, or export their reviews.", no_args_is_help=True)


@app.command()
def forward(
    webhook: Annotated[
        str, typer.Option(metavar="URL", envvar="EARLYRISK_WEBHOOK", help="Where to POST alerts.")
    ],
    secret: Annotated[
        str, typer.Option(envvar="EARLYRISK_WEBHOOK_SECRET", help="Signs each delivery.")
    ],
    url: options.ServerOption = options.DEFAULT_URL,
    api_key: options.ApiKeyOption = None,
    cohort: options.CohortOption = "default",
    state: Annotated[
        Path | None,
        typer.Option(
            help="The file that holds the cursor.", show_default="one in your data folder"
        ),
    ] = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Send the three posts behind each alert too.")
    ] = False,
    from_now: Annotated[
        bool, typer.Option("--from-now", help="With no cursor yet, pass over earlier alerts.")
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Stop at the end of the feed.")] = False,
    interval: Annotated[float, typer.Option(min=0.01, help="Seconds between polls.")] = 2,
) -> None:
    """Send each alert to a webhook. Signed, in order, and again until it is taken."""
    from earlyrisk.model.files import digest
    from earlyrisk.service.client import Client
    from earlyrisk.service.community.forward import Forwarder
    from earlyrisk.service.community.webhook import Webhook
    from earlyrisk.service.stores.opening import data_folder

    name = f"forward-{digest(url.rstrip('/'), cohort, webhook)}.json"
    state = state or data_folder() / name
    with (
        closing(Webhook(webhook, secret)) as target,
        Client(url, api_key=api_key, cohort=cohort, timeout=60, patience=0) as client,
    ):
        typer.echo(f"Forwarding the alerts of cohort {cohort}. The cursor is in {state}.", err=True)
        forwarder = Forwarder(client, target, state, with_text=with_text)
        forwarder.run(once=once, interval=interval, from_now=from_now)
    typer.echo(f"Delivered {forwarder.delivered} alerts.", err=True)


@app.command()
def export(
    detector: Annotated[str, typer.Option(help="The name of the detector that alerted.")],
    out: Annotated[Path, typer.Option(help="The corpus to write, as JSON Lines.")],
    url: options.ServerOption = options.DEFAULT_URL,
    api_key: options.ApiKeyOption = None,
    cohort: options.CohortOption = "default",
) -> None:
    """Write the reviewed users as a corpus for `train`. Confirmed is 1, dismissed 0."""
    from earlyrisk.service.community import reviewed

    with options.connected(url, api_key, cohort) as client:
        labels = reviewed.export(client, detector, out)
    typer.echo(f"Wrote {labels[1]} confirmed and {labels[0]} dismissed users to {out}.", err=True)
