"""The rows of a CSV or TSV file, with whichever separator its header uses."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from earlyrisk.model.corpus.columns import CORPUS, Layout
from earlyrisk.model.corpus.histories import UnrecognisedError, blaming
from earlyrisk.model.corpus.sources import Place, Source
from earlyrisk.model.errors import InputError

Row = tuple[Place, dict[str, list[int]], list[object] | list[str]]  # Where, columns, cells.

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 30  # Lines; a title or notes may come first.
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_QUOTING = 'put text that holds separators or line breaks in quotation marks, and write " as ""'

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]
    quoted: bool
    spaced: bool  # Typed as "user, text".


def delimited_rows(source: Source, layout: Layout = CORPUS) -> Generator[Row]:
    header = _find_header(source, layout)
    columns, width = layout.columns(tuple(header.names)), len(header.names)
    needed = max(map(max, columns.values())) + 1
    split = _split_literally if _has_stray_quotes(source, header) else _split
    last = None
    with source.text() as stream:
        for line, cells in split(islice(stream, header.line, None), source, header):
            place = Place(source.name, line)
            if len(cells) != width:
                if not "".join(cells).strip():
                    continue
                if len(cells) < needed or "".join(cells[width:]).strip():
                    raise InputError(
                        f"{place}: the row has {len(cells)} cells and the header {width}; "
                        f"give every row all its separators, {_QUOTING}."
                    )
            cells = [cell.strip() for cell in cells[:width]]
            # Joined files repeat their header, and its byte-order mark.
            if any(cells) and [cells[0].strip('\ufeff"'), *cells[1:]] != header.names:
                yield (last := (place, columns, cells))
    if last and _is_total(layout, last[1], last[2]):
        raise InputError(f"{last[0]}: the last row looks like a spreadsheet's total; remove it.")


def _is_total(layout: Layout, columns: dict[str, list[int]], cells: list[str]) -> bool:
    key = "".join(cells[n] for n in columns.get(layout.key, ())).lower().rstrip(":")
    return key in ("total", "totals", "sum") and not any(cells[n] for n in columns.get("text", ()))


def _find_header(source: Source, layout: Layout) -> _Header:
    with source.text() as stream:
        lines = list(islice(stream, _HEADER_WITHIN))
    for number, line in enumerate(lines, 1):
        # Those in the line come first, or `,text` would pass for one column between tabs.
        for separator in sorted(_SEPARATORS, key=lambda each: each not in line):
            spaced = separator != "\t" and f"{separator} " in line
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=spaced))
            names = [cell.strip() for cell in cells]
            while names and not names[-1]:
                names.pop()
            with blaming(Place(source.name, number)):
                if layout.columns(tuple(names)):
                    return _Header(number, separator, names, '"' in line, spaced)
    raise UnrecognisedError(
        f"{source.name}, line 1: no header names the columns; save the table as UTF-8, "
        f"with a first row that has {layout.wanted}."
    )


def _has_stray_quotes(source: Source, header: _Header) -> bool:
    """Whether this is a TSV file of one row a line whose quotation marks are only text.

    Read as CSV, a post that opens with a quotation mark would swallow the rows below it.
    """
    if header.separator != "\t" or (
        len(header.names) == 1 and source.path.suffix.lower() == ".csv"
    ):
        return False
    stray = False
    with source.text() as stream:
        for line in islice(stream, header.line, None):
            cells = line.rstrip("\n").split("\t")
            if len(cells) < len(header.names) and line.strip():
                return False
            if extra := cells[len(header.names) :]:  # Padding, unless a quoted cell holds a tab.
                quoted = next(csv.reader([line], delimiter="\t"))
                if "".join(extra).strip() or len(quoted) == len(header.names):
                    return False
            stray = stray or any('"' in cell and not _QUOTED.fullmatch(cell) for cell in cells)
    return stray


def _split(
    lines: Iterable[str], source: Source, header: _Header
) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.spaced, strict=True
    )
    start = header.line + 1
    try:
        for cells in rows:
            yield start, cells
            start = header.line + rows.line_num + 1
    except csv.Error:
        place = Place(source.name, start)
        raise InputError(f"{place}: a quotation mark is not closed properly; {_QUOTING}.") from None


def _split_literally(
    lines: Iterable[str], _: Source, header: _Header
) -> Iterator[tuple[int, list[str]]]:
    def unquoted(cell: str) -> str:
        by_a_program = _QUOTED.fullmatch(cell) and (header.quoted or '""' in cell)
        return cell[1:-1].replace('""', '"') if by_a_program else cell

    for number, line in enumerate(lines, header.line + 1):
        yield number, [unquoted(cell) for cell in line.rstrip("\n").split("\t")]
