"""`earlyrisk erisk run` and `earlyrisk erisk host`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.service.cli import options
from earlyrisk.service.cli.evaluate import print_tables
from earlyrisk.service.erisk.patience import Timing
from earlyrisk.service.erisk.protocol import MOST_RUNS, Generation

log = logging.getLogger(__name__)

app = typer.Typer(help="Take part in an eRisk evaluation, or rehearse one.", no_args_is_help=True)


@app.command()
def run(
    base_url: Annotated[
        str, typer.Argument(metavar="BASE_URL", help="The eRisk server, up to /getwritings.")
    ],
    token: Annotated[
        str, typer.Option(envvar="EARLYRISK_ERISK_TOKEN", metavar="T", help="Your team's token.")
    ],
    detector: options.DetectorsOption,
    out: Annotated[Path, typer.Option(help="The folder for the state, posts and decisions.")],
    url: options.UrlOption = None,
    api_key: options.ApiKeyOption = None,
    protocol: Annotated[
        Generation | None, typer.Option(help="What to GET.", show_default="found out")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, help="How many rounds to expect, for the time left.")
    ] = None,
    allow_gaps: Annotated[
        bool, typer.Option("--allow-gaps", help="Go on though rounds were answered elsewhere.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds to wait for one answer.")
    ] = Timing.timeout,
    patience: Annotated[
        float, typer.Option(min=0, help="Seconds to keep trying a server that fails.")
    ] = Timing.patience,
    settle: Annotated[
        float, typer.Option(min=0, help="Seconds before an unanswered submission is repeated.")
    ] = Timing.settle,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Answer every round, with one run for each detector. Run it again to carry on."""
    from earlyrisk.service.client import Client
    from earlyrisk.service.erisk.connection import Connection
    from earlyrisk.service.erisk.contest import Contest, check_run_count
    from earlyrisk.service.erisk.judges import RemoteJudge
    from earlyrisk.service.erisk.ledger import locked

    check_run_count(len(detector))
    timing = Timing(timeout=timeout, patience=patience, settle=settle)
    if url:
        with (
            Connection(base_url, token, timeout) as connection,
            locked(out) as ledger,
            Client(url, api_key=api_key, timeout=timeout, patience=0) as client,
        ):
            judge = RemoteJudge(client, detector, timing)
            contest = Contest(connection, ledger, judge, protocol, rounds, allow_gaps, timing)
            outcome = contest.play()
    else:
        from earlyrisk.model.detector import load_detectors
        from earlyrisk.model.device import Device
        from earlyrisk.service.erisk.compete import compete

        outcome = compete(
            base_url,
            token,
            load_detectors(detector, device=Device.choose(device, precision)),
            out,
            protocol=protocol,
            rounds=rounds,
            allow_gaps=allow_gaps,
            timing=timing,
        )
    log.info("The stream has ended: %d rounds on %d subjects.", outcome.rounds, outcome.subjects)
    for number, (path, alerts) in enumerate(zip(outcome.decisions, outcome.alerts, strict=True)):
        log.info("Run %d: %d alerts, decisions in %s", number, alerts, path)


@app.command()
def host(
    corpus: options.CorpusArgument,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 8001,
    runs: Annotated[
        int, typer.Option(min=1, max=MOST_RUNS, help="How many runs must answer each round.")
    ] = 1,
    labels: options.LabelsOption = None,
) -> None:
    """Serve a corpus on this machine as eRisk would. With labels, it scores the runs."""
    from earlyrisk.model.corpus import read_corpus
    from earlyrisk.service.erisk.host import create_host
    from earlyrisk.service.http import server

    with server.bind("127.0.0.1", port) as listener:
        served = read_corpus(corpus, labels=labels)
        log.info(
            "Subjects: %d, with a label: %d. Rounds: %d. Runs: %d.",
            len(served.posts),
            len(served.posts.keys() & served.labels.keys()),
            max(map(len, served.posts.values())),
            runs,
        )
        log.info("Serving on %s", server.address(listener))
        server.server_for(create_host(served, runs, print_tables)).run([listener])
