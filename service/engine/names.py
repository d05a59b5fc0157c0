"""Finding users by the start of a word of their name. This is part of the stored format.

An index entry is nine zero bytes, the folded name from a word on, a zero byte, and the name.
"""

import re
import unicodedata
from itertools import islice

from earlyrisk.service.stores.contract import Store

MOST_FOUND = 1_000
_START = bytes(9)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_WORDS, _CHARACTERS = 5, 40


def entries_of(user: str) -> dict[str, bytes]:
    """By their slots in the index."""
    folded = _folded(user)
    starts = sorted({0, *(word.start() for word in islice(_WORD.finditer(folded), _WORDS))})
    tails = dict.fromkeys(folded[start : start + _CHARACTERS] for start in starts)
    return {f"n:{n}": _START + f"{tail}\0{user}".encode() for n, tail in enumerate(tails)}


def search(store: Store, cohort: str, text: str) -> tuple[list[str], bool]:
    """The first names that match, and whether there are more."""
    wanted = _folded(text.strip())
    low = _START + wanted[:_CHARACTERS].encode()
    entries = sorted(store.scan(cohort, [(low, low + b"\xff")], MOST_FOUND + 1))
    found = (entry[len(_START) :].partition(b"\0")[2].decode() for entry in entries[:MOST_FOUND])
    users = [user for user in dict.fromkeys(found) if wanted in _folded(user)]
    return users, len(entries) > MOST_FOUND


def _folded(text: str) -> str:
    """With no case or accents."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(each for each in parts if each != "\0" and not unicodedata.combining(each))
