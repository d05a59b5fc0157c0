"""eRisk's XML: INDIVIDUAL holds an ID and many WRITINGs, each with TITLE, DATE and TEXT.

This drives expat itself, which gives line numbers and reads nothing but the text handed to it.
"""

from itertools import pairwise
from xml.parsers import expat

from earlyrisk.model.corpus.columns import as_user
from earlyrisk.model.corpus.dates import day_comes_first, parse_date
from earlyrisk.model.corpus.erisk_text import clean
from earlyrisk.model.corpus.histories import Contents, UnrecognisedError, blaming
from earlyrisk.model.corpus.sources import Place, Source
from earlyrisk.model.corpus.types import Post
from earlyrisk.model.errors import InputError

_FIELDS = frozenset({"TITLE", "DATE", "TEXT"})
_STRUCTURE = _FIELDS | {"WRITING", "INDIVIDUAL"}
_BREAKS = frozenset({"BR", "P", "LI", "DIV"})
_UNKNOWN = "?"  # Marks a writing with an element that might hold its text under another name.
_BLOCK = 4096  # Small, so that a skim stops soon after the ID.


def read_xml(source: Source, *, skim: bool = False) -> Contents:
    """With `skim`, a file of one subject is read no further than their name."""
    reader = _Reader(source.name)
    with source.text() as stream:
        try:
            block = stream.read(_BLOCK)
            start = block.lstrip()  # XML allows nothing before its declaration; people do.
            reader.lines_skipped = block.count("\n", 0, len(block) - len(start))
            reader.parser.Parse(start)
            while block := stream.read(_BLOCK if skim else 1 << 20):
                if skim and reader.root == "INDIVIDUAL" and reader.user:
                    with blaming(reader.place):
                        reader.contents.history(as_user(reader.user))
                    return reader.contents
                reader.parser.Parse(block)
            reader.parser.Parse("", True)
        except expat.ExpatError as error:
            raise reader.fault(
                f"this is not well-formed XML ({expat.ErrorString(error.code)})",
                "close every tag, remove control characters, and write & as &amp; and < as &lt;",
            ) from None
    if not reader.contents.histories:
        raise UnrecognisedError(
            f"{source.name}, line 1: the XML has no INDIVIDUAL; use eRisk's layout or a table."
        )
    return reader.contents


class _Reader:
    def __init__(self, file: str) -> None:
        self.file, self.lines_skipped, self.root, self.user = file, 0, "", ""
        self.contents, self.in_individual = Contents(), False
        self.writings: list[tuple[Place, dict[str, str]]] = []
        self.writing: dict[str, str] | None = None
        self.field = ""  # The element whose text is being gathered.
        self.markup = 0  # The elements that are open within it.
        self.pieces: list[str] = []
        self.place = self.date_place = Place(file, 1)
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.specified_attributes = True  # Or a DTD's default is copied to every element.
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.pieces.append
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self.refuse_entity

    def here(self) -> Place:
        return Place(self.file, self.parser.CurrentLineNumber + self.lines_skipped)

    def fault(self, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.here()}: {cause}; {remedy}.")

    def refuse_entity(self, *_: object) -> None:
        raise self.fault("entities from a DTD are never expanded", "write their text out")

    def start(self, tag: str, _: object) -> None:
        tag = tag.upper()
        self.root = self.root or tag
        if self.field:  # Markup within a post: its text counts.
            self.markup += 1
            self.pieces.append("\n" if tag in _BREAKS else "")
            return
        self.pieces.clear()
        if self.writing is not None:
            if tag in _FIELDS and tag not in self.writing:
                self.field = tag
                self.date_place = self.here() if tag == "DATE" else self.date_place
            elif tag in _STRUCTURE:
                raise self.misplaced(tag)
            elif tag != "INFO":
                self.writing[_UNKNOWN] = ""
        elif not self.in_individual:
            if tag == "WRITING":
                raise self.misplaced(tag)
            self.in_individual = tag == "INDIVIDUAL"
        elif tag == "WRITING":
            self.writing = {}
        elif tag == "ID" and not self.user:
            self.field = tag
        elif tag in _STRUCTURE or tag == "ID":
            raise self.misplaced(tag)

    def misplaced(self, tag: str) -> InputError:
        return self.fault(
            f"{tag} is out of place", "give each subject one INDIVIDUAL and each post one WRITING"
        )

    def end(self, tag: str) -> None:
        tag = tag.upper()
        if self.markup:
            self.markup -= 1
        elif self.field:
            self.field, text = "", "".join(self.pieces)
            if self.writing is None:
                self.user, self.place = text.strip(), self.here()
            else:
                self.writing[tag] = text
        elif tag == "WRITING" and self.writing is not None:
            if _UNKNOWN in self.writing and "TEXT" not in self.writing:
                raise self.fault("the WRITING has no TEXT", "name the element that holds it TEXT")
            self.writings.append((self.date_place, self.writing))
            self.writing = None
        elif tag == "INDIVIDUAL":
            if not self.user:
                raise self.fault("the INDIVIDUAL has no ID", "add one with the subject's name")
            with blaming(self.place):
                self.contents.history(as_user(self.user)).posts.extend(_posts(self.writings))
            self.user, self.writings, self.in_individual = "", [], False


def _posts(writings: list[tuple[Place, dict[str, str]]]) -> list[Post]:
    day_first = day_comes_first(writing.get("DATE", "").strip() for _, writing in writings)
    posts = []
    for place, writing in writings:
        with blaming(place):
            date = parse_date(writing.get("DATE"), day_first=day_first)
        posts.append(Post(clean(writing.get("TEXT", "")), clean(writing.get("TITLE", "")), date))
    # Turning a newest-first file round puts its tied and undated posts in order too.
    dates = [post.date for post in posts if post.date]
    if dates and dates[0] > dates[-1] and all(a >= b for a, b in pairwise(dates)):
        posts.reverse()
    return posts
