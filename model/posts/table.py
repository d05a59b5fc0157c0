"""Files of single posts: SMM4H's TSV, any CSV or TSV, and JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from earlyrisk.model.corpus.columns import SPELLINGS, Layout, as_id, label_in
from earlyrisk.model.corpus.delimited import Row, delimited_rows
from earlyrisk.model.corpus.erisk_text import without_surrogates
from earlyrisk.model.corpus.formats import holds_json, refuse_foreign
from earlyrisk.model.corpus.histories import blaming
from earlyrisk.model.corpus.json_objects import json_objects
from earlyrisk.model.corpus.sources import Source, find_sources
from earlyrisk.model.corpus.tables import cell
from earlyrisk.model.corpus.types import Post
from earlyrisk.model.errors import InputError
from earlyrisk.model.tabular import unguarded

_LAYOUT = Layout(
    {name: SPELLINGS[name] for name in ("id", "text", "title", "label")}
    | {"paraphrase_of": "paraphraseof"},
    enough=({"text"}, {"id", "label"}),
    key="id",
    wanted="a `text` or `tweet` column",
)


@dataclass(frozen=True, slots=True)
class SinglePost:
    id: str
    """The file's or, where it has none, the post's number in it, counted from 1."""
    text: str = field(repr=False)
    label: int | None = None
    paraphrase_of: str | None = None
    """The id of the post from which this one was back-translated."""


def read_posts(path: Path | str, *, labelled: bool = True) -> list[SinglePost]:
    """Without `labelled`, any label column is ignored."""
    return _read(Path(path), ("text", "label") if labelled else ("text",))


def read_predictions(path: Path | str) -> list[SinglePost]:
    """Ids and labels, from a file that needs no text."""
    return _read(Path(path), ("label",))


def require_both_labels(posts: Sequence[SinglePost], least: int, purpose: str) -> None:
    for label in (1, 0):
        if (count := sum(post.label == label for post in posts)) < least:
            raise InputError(
                f"{count} of {len(posts)} posts have label {label}, and {purpose} needs at "
                f"least {least} of each class."
            )


def _read(path: Path, needed: Sequence[str]) -> list[SinglePost]:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file of posts.")
    posts: list[SinglePost] = []
    for source in find_sources(path):
        for place, columns, cells in _rows(source):
            with blaming(place):
                if lacking := [name for name in needed if name not in columns]:
                    raise ValueError(f"there is no `{lacking[0]}` column; add or rename one")
                row = {name: unguarded(cell(name, at, cells)) for name, at in columns.items()}
                text = Post(row.get("text", ""), row.get("title", "")).content
                posts.append(
                    SinglePost(
                        as_id(row.get("id", "")) or str(len(posts) + 1),
                        without_surrogates(text),
                        _label(row["label"]) if "label" in needed else None,
                        as_id(row.get("paraphrase_of", "")),
                    )
                )
    if not posts:
        raise InputError(f"{path} holds no posts.")
    return posts


def _rows(source: Source) -> Iterator[Row]:
    refuse_foreign(source)
    if not holds_json(source):
        with closing(delimited_rows(source, _LAYOUT)) as rows:
            yield from rows
        return
    with closing(json_objects(source)) as objects:
        for place, row in objects:
            with blaming(place):
                columns = _LAYOUT.columns(tuple(row))
            yield place, columns, [*row.values()]


def _label(text: str) -> int:
    if (label := label_in(text)) is not None:
        return label
    # More than a word may be a post in the wrong column, which no message quotes.
    shown = repr(text.strip()) if re.fullmatch(r"\s*[\w.-]{1,24}\s*", text) else "unreadable"
    raise ValueError(f"the label is {shown if text.strip() else 'blank'}; write 1 or 0")
