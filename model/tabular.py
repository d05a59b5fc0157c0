"""Writing records as CSV, TSV or JSON Lines."""

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import msgspec

from earlyrisk.model.files import replacing

_FORMULA = ("=", "+", "-", "@")
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_rows(path: Path, kind: Any, rows: Iterable[Any]) -> None:
    """Write instances of a dataclass. Any name but `.csv` or `.tsv` gets JSON Lines."""
    separator = _SEPARATORS.get(path.suffix.lower())
    with replacing(path) as file:
        if separator is None:
            file.write(msgspec.json.Encoder().encode_lines(rows))
            return
        table = io.StringIO()
        writer = csv.writer(table, delimiter=separator, lineterminator="\n")
        writer.writerow(field.name for field in fields(kind))
        writer.writerows(map(spreadsheet_cell, astuple(row)) for row in rows)
        file.write(table.getvalue().encode())


def spreadsheet_cell(value: object) -> object:
    """Text on one line, behind an apostrophe if a spreadsheet would run it as a formula."""
    if not isinstance(value, str):
        return value
    text = " ".join(value.split())
    return f"'{text}" if text.startswith(_FORMULA) else text


def unguarded(cell: str) -> str:
    """Without the apostrophe that `spreadsheet_cell` adds."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA, 1) else cell
