"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.model.errors import SettingError

if TYPE_CHECKING:
    from earlyrisk.model.corpus import Corpus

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
OptionalCacheOption = Annotated[
    Path | None, typer.Option("--cache-dir", help="Cache vectors here, to make the next run quick.")
]
ValidOption = Annotated[
    Path | None,
    typer.Option(
        "--valid", metavar="CORPUS", help="Subjects to validate on.", show_default="a seeded fifth"
    ),
]
EpochsOption = Annotated[int | None, typer.Option("--epochs", min=1, show_default="the recipe's")]


def read_valid(valid: Path | None, labels: Path | None) -> "Corpus | None":
    """`--labels` serves the validation corpus too, if that holds none of its own."""
    from earlyrisk.model.corpus import read_corpus

    if valid is None:
        return None
    corpus = read_corpus(valid)
    return read_corpus(valid, labels=labels) if labels and not corpus.labels else corpus


def refuse_overwriting(out: Path, *inputs: Path | None) -> None:
    """A file that exists may not be an input, nor lie in an input's folder."""
    given = [path for path in inputs if path and path.exists()]
    if out.exists() and any(
        out.samefile(path) or out.resolve().is_relative_to(path.resolve()) for path in given
    ):
        raise SettingError("--out is part of the corpus or its labels; name another file.")
