"""Posts and labels from rows, whether those were JSON objects or lines of CSV."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from earlyrisk.model.corpus.columns import as_id, as_label, as_user, find_columns
from earlyrisk.model.corpus.dates import day_comes_first, parse_date
from earlyrisk.model.corpus.delimited import Row
from earlyrisk.model.corpus.erisk_text import without_surrogates
from earlyrisk.model.corpus.histories import Contents, History, Label, UnrecognisedError, blaming
from earlyrisk.model.corpus.json_objects import as_text
from earlyrisk.model.corpus.sources import Place
from earlyrisk.model.corpus.types import Post

_INCOMPLETE = "the object lacks `user` or `text`; give each post both"
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_MIDNIGHT = re.compile(r"[ T]0?0:00(:00(\.0+)?)?$")


def json_rows(objects: Iterable[tuple[Place, dict[str, Any]]]) -> Iterator[Row]:
    """Each object has columns of its own. The first one shows whether the file holds posts."""
    holds_posts = None
    for place, row in objects:
        with blaming(place):
            columns = find_columns(tuple(row))
            if holds_posts is None:
                holds_posts = "text" in columns
                if not columns:
                    raise UnrecognisedError(f"{place}: {_INCOMPLETE}.")
            if holds_posts and "text" not in columns:
                # Exporters leave out what is null. But an unknown key might hold the text.
                columns = find_columns((*row, "text"))
                if len(columns) <= len(row):
                    raise ValueError(_INCOMPLETE)
            if not columns:
                raise ValueError(_INCOMPLETE)
            if not holds_posts and "text" in columns:
                raise ValueError("this object has text and the first has none; give each `text`")
        yield place, columns, [*row.values(), None]


def read_table(rows: Iterable[Row], *, skim: bool = False) -> Contents:
    """With `skim`, subjects get empty histories."""
    contents = Contents()
    waiting: list[tuple[History, Place, str, str, str, str | None]] = []
    for place, columns, cells in rows:
        with blaming(place):
            row = {field: cell(field, places, cells) for field, places in columns.items()}
            user = as_user(row["user"])
            if row.get("label", "").strip():
                contents.label(user, Label(as_label(row["label"]), place))
            if "text" not in row:
                continue
            history = contents.history(user)
            if not skim:
                text, title = without_surrogates(row["text"]), row.get("title", "")
                waiting.append((history, place, text, title, _date(row), as_id(row.get("id", ""))))

    day_first = day_comes_first(date for _, _, _, _, date, _ in waiting)
    waiting.reverse()  # So that each row is freed as it becomes a post.
    while waiting:
        history, place, text, title, date, post_id = waiting.pop()
        with blaming(place):
            moment = parse_date(date, day_first=day_first)
        history.add(Post(text, without_surrogates(title), moment, post_id), place)
    return contents


def cell(field: str, places: list[int], cells: list[object] | list[str]) -> str:
    if len(places) == 1:
        return as_text(cells[places[0]], field)
    filled = {text for at in places if (text := as_text(cells[at], field)).strip()}
    if len(filled) > 1:
        raise ValueError(f"two columns could be the {field}; rename the right one to `{field}`")
    return filled.pop() if filled else ""


def _date(row: dict[str, str]) -> str:
    date, time = row.get("date", ""), row.get("time", "")
    if not _TIME_OF_DAY.match(time):
        return date
    day = _MIDNIGHT.sub("", date)  # As spreadsheets and data frames write a day.
    return f"{day} {time}" if day and ":" not in day else date
