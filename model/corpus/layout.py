"""What a file's place among eRisk's folders says about it."""

import re
from dataclasses import dataclass
from pathlib import Path

from earlyrisk.model.corpus.sources import Source, absolute

_CLASS = re.compile(r"(pos|neg)(|itives?|atives?)([ _-]examples.*)?", re.IGNORECASE)
_CHUNK = re.compile(r"chunks?[ _-]?\d*", re.IGNORECASE)

Folders = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    collection: Folders  # Within one collection, such as one year, a name means one person.
    series: Folders  # The same for all the chunks of one copy of a corpus.
    label: int | None  # From a pos or neg folder.

    @classmethod
    def of(cls, source: Source, root: Path) -> "Layout":
        folders = source.path.parts[:-1]
        # Folders above the one that the user named label nothing.
        within = folders[len(absolute(root).parts) - 1 :]
        classes = [match[1].lower() for match in map(_CLASS.fullmatch, within) if match]
        series = tuple(name for name in folders if not _CHUNK.fullmatch(name))
        collection = tuple(n for n in series if not _CLASS.fullmatch(n) and n.lower() != "data")
        if source.named and source.path.suffix.lower() != ".xml":
            collection += (source.path.name,)
        return cls(collection, series, int(classes[-1] == "pos") if classes else None)


def chunk_number(source: Source, user: str) -> str | None:
    """The n of `<subject>_<n>.xml`."""
    match = re.fullmatch(r"(.+)_(\d+)\.xml", source.path.name, re.IGNORECASE)
    return match[2] if match and match[1] == user else None
