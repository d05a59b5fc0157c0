"""The entry point: gathers the commands, and turns expected errors into one clear line."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from earlyrisk.model.errors import EarlyRiskError
from earlyrisk.service.cli import alerts, erisk, posts, store
from earlyrisk.service.cli.ablate import ablate
from earlyrisk.service.cli.demo import demo
from earlyrisk.service.cli.evaluate import evaluate
from earlyrisk.service.cli.ingest import ingest
from earlyrisk.service.cli.mine import mine
from earlyrisk.service.cli.replay import replay
from earlyrisk.service.cli.serve import serve
from earlyrisk.service.cli.train import train
from earlyrisk.service.errors import UnauthorizedError

app = typer.Typer(
    help="Early risk detection from a stream of posts. A screening aid, never a diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    # Rich tracebacks can show local variables, and those hold posts.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (serve, demo, ingest, replay, evaluate, train, ablate, mine):
    app.command()(command)
app.add_typer(store.app)
app.add_typer(alerts.app, name="alerts")
app.add_typer(erisk.app, name="erisk")
app.add_typer(posts.app, name="posts")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"earlyrisk {version('earlyrisk')}")
        raise typer.Exit


@app.callback()
def _log_to_stderr(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    if context.invoked_subcommand != "serve":  # It has a format of its own.
        logging.basicConfig(format="%(message)s")
    logging.getLogger("earlyrisk").setLevel(logging.INFO)


def main() -> None:
    try:
        app()
    except UnauthorizedError:
        typer.echo("error: Set --api-key or EARLYRISK_API_KEY to a key of the server's.", err=True)
        sys.exit(1)
    except (EarlyRiskError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(1)
