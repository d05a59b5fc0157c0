"""Telling what a file is, and handing it to its reader."""

import re
from contextlib import closing
from itertools import chain

from earlyrisk.model.corpus.delimited import delimited_rows
from earlyrisk.model.corpus.erisk_threads import read_threads
from earlyrisk.model.corpus.erisk_xml import read_xml
from earlyrisk.model.corpus.histories import Contents, UnrecognisedError
from earlyrisk.model.corpus.json_objects import json_objects
from earlyrisk.model.corpus.sources import Source
from earlyrisk.model.corpus.tables import json_rows, read_table
from earlyrisk.model.corpus.truth import looks_like_truth, read_truth
from earlyrisk.model.errors import InputError

_JSON = {".json", ".jsonl", ".ndjson"}
_READABLE = {".xml", ".csv", ".tsv", ".tab", ".txt", *_JSON}
_FOREIGN = {
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".tar",
    ".tgz",
    ".7z",
    ".rar",
    ".bz2",
    ".xz",
    ".zst",
}
_TRUTH_NAME = re.compile("truth|label|gold", re.IGNORECASE)


def read_file(source: Source, *, skim: bool = False) -> Contents:
    """With `skim`, read the labels and as little else as shows who has posts here."""
    suffix = source.path.suffix.lower()
    refuse_foreign(source)
    truth_name = suffix in _READABLE | {""} and _TRUTH_NAME.search(source.path.name) is not None
    if not (source.named or truth_name or suffix in _READABLE):
        return Contents()
    try:
        with source.text() as stream:
            start = stream.read(4096).lstrip()
    except InputError as error:
        if suffix == ".txt" and not truth_name:  # Somebody's notes, perhaps.
            raise UnrecognisedError(*error.args) from None
        raise
    if suffix == ".xml" or (suffix not in _READABLE - {".txt"} and start.startswith("<")):
        return read_xml(source, skim=skim)
    if holds_json(source):
        return _read_json(source, skim)
    try:
        with closing(delimited_rows(source)) as rows:
            return read_table(rows, skim=skim)
    except UnrecognisedError:
        if looks_like_truth(source) or (truth_name and suffix in (".txt", "")):
            return read_truth(source)
        raise


def refuse_foreign(source: Source) -> None:
    if (suffix := source.path.suffix.lower()) in _FOREIGN:
        raise UnrecognisedError(
            f"{source.name}: {suffix} files are not read; unpack it, or save it as CSV."
        )


def holds_json(source: Source) -> bool:
    if source.path.suffix.lower() in _JSON:
        return True
    with source.text() as stream:
        return re.match(r'\s*(\[\s*)?\{\s*"', stream.read(4096)) is not None


def _read_json(source: Source, skim: bool) -> Contents:
    with closing(json_objects(source)) as objects:
        if (first := next(objects, None)) is None:
            return Contents()
        if isinstance(first[1].get("submission"), dict):
            return read_threads(source, () if skim else chain([first], objects))
        return read_table(json_rows(chain([first], objects)), skim=skim)
