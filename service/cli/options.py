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
        help="Where vectors and paraphrases are cached.",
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
        help="A language to translate through. May be repeated.",
        show_default="the paper's ten",
    ),
]
MergeOption = Annotated[
    int | None,
    typer.Option("--merge", min=1, help="Train on this many folds, and average the weights."),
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
