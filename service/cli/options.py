"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.model.errors import SettingError
from earlyrisk.model.names import SHIPPED_NAMES

if TYPE_CHECKING:
    from earlyrisk.model.corpus import Corpus
    from earlyrisk.service.client import Client

CorpusArgument = Annotated[
    Path, typer.Argument(metavar="CORPUS", help="A file, a folder or a zip.", show_default=False)
]
CorporaArgument = Annotated[
    list[Path], typer.Argument(metavar="CORPUS", help="Files, folders or zips.")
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
DEFAULT_URL = "http://127.0.0.1:8000"
CohortOption = Annotated[str, typer.Option("--cohort", help="The population to work on.")]
ServerOption = Annotated[
    str, typer.Option("--url", envvar="EARLYRISK_URL", help="The earlyrisk server.")
]
DataDirOption = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        envvar="EARLYRISK_DATA_DIR",
        file_okay=False,
        help="Folder of the SQLite store.",
        show_default="your data folder",
    ),
]
RedisOption = Annotated[
    str | None,
    typer.Option("--redis-url", envvar="EARLYRISK_REDIS_URL", help="Use this Redis, not SQLite."),
]
ServedOption = Annotated[
    list[str] | None,
    typer.Option(
        "--detector",
        metavar="D",
        help=f"{DETECTOR_HELP} In EARLYRISK_DETECTOR, separate them with semicolons.",
        show_default="depression, gambling",
    ),
]
CacheOption = Annotated[
    Path | None,
    typer.Option(
        "--cache-dir",
        envvar="EARLYRISK_CACHE_DIR",
        help="Where vectors and paraphrases are cached.",
        show_default="your cache folder",
    ),
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**31, help="Of every random choice.")
]
OptionalCacheOption = Annotated[
    Path | None, typer.Option("--cache-dir", help="Cache vectors here, to make the next run quick.")
]
ValidOption = Annotated[
    Path | None,
    typer.Option(
        "--valid", metavar="CORPUS", help="Subjects to validate on.", show_default="a seeded fifth"
    ),
]
RecipeOption = Annotated[
    str, typer.Option("--recipe", help="default, or paper for the published one.")
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace a model in --out.")]
TranslatorOption = Annotated[
    str | None,
    typer.Option(
        "--translator", help="An NLLB or T5 model's hub name or folder.", show_default="NLLB-200"
    ),
]
PivotsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--pivot",
        metavar="LANGUAGE",
        help="A language to translate through. May be repeated.",
        show_default="the paper's ten",
    ),
]
MergeOption = Annotated[
    int | None,
    typer.Option("--merge", min=1, help="Train on this many folds, and average the weights."),
]
EpochsOption = Annotated[
    int | None,
    typer.Option("--epochs", min=1, help="Passes over the data.", show_default="the recipe's"),
]


def served_specs(given: list[str] | None) -> list[str]:
    """The twin is not read by Typer, which would split it at spaces, as in a folder's name."""
    twins = [text for text in os.environ.get("EARLYRISK_DETECTOR", "").split(";") if text.strip()]
    return given or twins or list(SHIPPED_NAMES)


def connected(url: str, api_key: str | None, cohort: str, patience: float = 60) -> "Client":
    """A wrong address or key fails now, not after a minute of retries."""
    from earlyrisk.service.client import Client
    from earlyrisk.service.errors import NotFoundError

    try:
        with Client(url, api_key=api_key, cohort=cohort, patience=0) as probe:
            probe.info()
    except NotFoundError:
        raise SettingError("No earlyrisk server is at --url. Give it without /v1.") from None
    return Client(url, api_key=api_key, cohort=cohort, patience=patience)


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
