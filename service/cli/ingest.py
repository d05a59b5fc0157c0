"""`earlyrisk ingest`."""

import typer

from earlyrisk.model.errors import InputError
from earlyrisk.service.cli import options


def ingest(
    corpus: options.CorpusArgument,
    url: options.ServerOption = options.DEFAULT_URL,
    cohort: options.CohortOption = "default",
    api_key: options.ApiKeyOption = None,
) -> None:
    """Load a community's history into a server, with no alerts. Run it again to resume."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.service.community import ingest as ingesting

    with options.connected(url, api_key, cohort, patience=600) as client:
        history = read_corpus(corpus)
        count = ingesting.ingest(client, history)
    typer.echo(
        f"Cohort {cohort} has the {count.sent} posts of {len(history.posts)} users.", err=True
    )
    if count.changed:
        typer.echo(f"{count.changed} more were there with other text, which was kept.", err=True)
    if count.too_long:
        raise InputError(
            f"{count.too_long} posts are over the server's --max-post-chars, and were not sent. "
            f"Raise it, and run this again."
        )
