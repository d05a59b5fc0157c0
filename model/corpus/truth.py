"""eRisk's truth files: a subject and a 0 or a 1 on each line."""

import re

from earlyrisk.model.corpus.columns import as_label, as_user, find_columns, label_in
from earlyrisk.model.corpus.histories import Contents, Label, blaming
from earlyrisk.model.corpus.sources import Place, Source

_SEPARATORS = re.compile(r"[\t,;|]+")  # With one of these, a name may hold spaces.


def read_truth(source: Source) -> Contents:
    contents = Contents()
    with source.text() as stream:
        lines = [(n, text) for n, line in enumerate(stream, 1) if (text := _trim(line))]
    header = next((at for at, (_, text) in enumerate(lines) if _is_header(text)), 0)
    # What stands above a header is a title, unless it is labels from a file joined to this one.
    for number, text in lines[
        0 if any(_is_label(text) for _, text in lines[:header]) else header :
    ]:
        place = Place(source.name, number)
        with blaming(place):
            if _is_header(text) or text.startswith("# "):
                continue
            if not contents.labels and not _is_label(text):
                raise ValueError(
                    "expected a subject and a 0 or 1, as in `subject12 1`; "
                    "remove a title, and call the columns `user` and `label`"
                )
            if not (cells := _cells(text)):
                raise ValueError("expected a subject and a label; write it as `subject12 1`")
            contents.label(as_user(cells[0]), Label(as_label(cells[1]), place))
    return contents


def looks_like_truth(source: Source) -> bool:
    """Whether most of the first lines end in 0 or 1, as eRisk's lists of post counts do not."""
    with source.text() as stream:
        lines = [text for line in stream.readlines(4096) if (text := _trim(line))]
    lines = [text for text in lines if not _is_header(text)]
    return 2 * sum(map(_is_label, lines)) > len(lines)


def _trim(line: str) -> str:
    return line.lstrip("\ufeff").strip().strip(",;").strip()  # Joined files keep their marks.


def _cells(text: str) -> tuple[str, ...]:
    parts = _SEPARATORS.split(text) if _SEPARATORS.search(text) else text.split()
    cells = tuple(cell for part in parts if (cell := part.strip().strip('"')))
    return cells if len(cells) == 2 else ()


def _is_header(text: str) -> bool:
    return "label" in find_columns(_cells(text))


def _is_label(text: str) -> bool:
    return any(label_in(cell) is not None for cell in _cells(text)[1:])
