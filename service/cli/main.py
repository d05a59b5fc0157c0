"""The entry point: gathers the commands, and turns expected errors into one clear line."""

import logging
import sys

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

app = typer.Typer(
    help="Early risk detection from a stream of posts. A screening aid, never a diagnosis.",
    no_args_is_help=True,
    add_completion=False,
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


@app.callback()
def _log_to_stderr(context: typer.Context) -> None:
    if context.invoked_subcommand != "serve":  # It has a format of its own.
        logging.basicConfig(format="%(message)s")
    logging.getLogger("earlyrisk").setLevel(logging.INFO)


def main() -> None:
    try:
        app()
    except (EarlyRiskError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(1)
