"""What tables call their columns, and what their cells may hold."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from earlyrisk.model.corpus.erisk_text import without_surrogates

# Compared in lower case, on letters and digits alone. Where several are present, the earliest wins.
SPELLINGS = {
    "user": "user userid username nick nickname author authorid authorname screenname handle "
    "subjectid subject participant participantid uid redditor",
    "text": "text body content selftext message post posttext fulltext tweet comment writing",
    "title": "title posttitle headline",
    "date": "date datetime timestamp createdutc createdat created postedat postedon postdate "
    "datecreated dateutc time",
    "id": "id postid messageid commentid tweetid writingid",
    "label": "label labels class groundtruth truth gold risk",
}
LONGEST_USER = 256
_LABEL_WORDS = {
    **dict.fromkeys(("false", "no", "neg", "negative", "control"), 0),
    **dict.fromkeys(("true", "yes", "pos", "positive"), 1),
}
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")


@dataclass(frozen=True, eq=False)
class Layout:
    """A kind of table."""

    spellings: dict[str, str]
    enough: Sequence[set[str]]
    """A header has all the fields of one of these."""
    key: str
    """The field in which a spreadsheet would write "Total"."""
    wanted: str
    """What a header needs, for a message."""

    def columns(self, header: tuple[str, ...]) -> dict[str, list[int]]:
        """Where each field may be found, best first. Empty if this is no such table's header."""
        return _columns(self, header)


CORPUS = Layout(
    SPELLINGS,
    enough=({"user", "text"}, {"user", "label"}),
    key="user",
    wanted="`user` and `text` (or, for labels, `user` and `label`)",
)
find_columns = CORPUS.columns


@lru_cache(maxsize=256)
def _columns(layout: Layout, header: tuple[str, ...]) -> dict[str, list[int]]:
    names = [re.sub(r"\([^()]*\)|[\W_]", "", name.lower()) for name in header]
    found = {
        field: [at for spelling in spellings.split() for at, n in enumerate(names) if n == spelling]
        for field, spellings in layout.spellings.items()
    }
    if not any(all(found[field] for field in fields) for fields in layout.enough):
        return {}
    for field, places in found.items():
        if len(places) > 1 and names[places[0]] == names[places[1]]:
            raise ValueError(f"there are two {field} columns; remove or rename one")
        # Reddit dumps fill `selftext` in some rows and `body` in others, so keep all of those.
        if field != "text" or (places and names[places[0]] == "text"):
            del places[1:]
    # A date and a time of day in columns of their own.
    if found.get("date") and names[found["date"][0]] == "date" and "time" in names:
        found["time"] = [names.index("time")]
    return {field: places for field, places in found.items() if places}


def as_user(name: str) -> str:
    name = unicodedata.normalize("NFC", name)  # macOS may spell an accent as a letter of its own.
    if not 1 <= len(name) <= LONGEST_USER or name in (".", "..") or name.isspace():
        raise ValueError(
            f"the user name is blank, '.', '..' or over {LONGEST_USER} characters; correct it"
        )
    return _exact(name, "user name")


def as_id(text: str) -> str | None:
    return _exact(text, "id") if text.strip() else None


def label_in(text: str) -> int | None:
    """The 0 or 1 that a cell spells, if it spells either."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return _LABEL_WORDS.get(text.strip().lower())
    return int(number) if number in (0, 1) else None


def as_label(text: str) -> int:
    if (label := label_in(text)) is None:
        raise ValueError("the label is neither 0 nor 1; write 1 for a subject at risk, else 0")
    return label


def _exact(name: str, what: str) -> str:
    """Refuse a name that has lost characters, since it may now equal another."""
    if _ROUNDED.fullmatch(name):
        raise ValueError(f"a spreadsheet has rounded the {what}; export that column as text")
    if without_surrogates(name) != name:
        raise ValueError(f"the {what} is not valid Unicode; correct it")
    return name
