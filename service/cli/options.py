"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CorpusArgument = Annotated[
    Path, typer.Argument(metavar="CORPUS", help="A file, a folder or a zip.", show_default=False)
]
CorporaArgument = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Files, folders or zips.")
]
LabelsOption = Annotated[
    Path | None, typer.Option("--labels", help="A labels file, if the corpus holds none.")
]
DETECTOR_HELP = "[NAME=]MODEL[:SELECTION][,threshold=T][,consecutive=N]. May be repeated."
DetectorsOption = Annotated[list[str], typer.Option("--detector", metavar="D", help=DETECTOR_HELP)]
DeviceOption = Annotated[
    str, typer.Option("--device", envvar="EARLYRISK_DEVICE", help="auto, cpu, cuda or cuda:N.")
]
PrecisionOption = Annotated[
    str,
    typer.Option("--precision", envvar="EARLYRISK_PRECISION", help="auto, fp32, bf16 or fp16."),
]
UrlOption = Annotated[
    str | None, typer.Option("--url", help="Use this earlyrisk server, not this process.")
]
ApiKeyOption = Annotated[
    str | None, typer.Option("--api-key", envvar="EARLYRISK_API_KEY", help="The server's key.")
]
CacheOption = Annotated[
    Path | None,
    typer.Option(
        "--cache-dir",
        envvar="EARLYRISK_CACHE_DIR",
        help="Where vectors are cached.",
        show_default="your cache folder",
    ),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**31)]
