"""The text of eRisk's own formats, in files and on the wire."""

import html
import re
from collections.abc import Iterable
from datetime import datetime

from earlyrisk.model.corpus.types import Post

# A space stands where the ampersand was. Reddit escaped some entities twice: " amp;gt;".
# Numbers below 32 are left alone, as in "we are #1; they are not".
_ENTITY = re.compile(
    r"(?:^| )(?:amp;)*(amp|lt|gt|quot|apos|nbsp|#(?:3[2-9]|[4-9]\d|\d{3,7}|[xX][\da-fA-F]{2,6}));"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Strip the padding, restore entities that lost their ampersand, and blank a deleted body."""
    if ";" in text:
        text = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]};"), text)
    text = without_surrogates(text.strip())
    return "" if text in ("[deleted]", "[removed]") else text


def without_surrogates(text: str) -> str:
    """Put U+FFFD for half an emoji, which JSON can spell and no tokenizer or store accepts."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def thread_post(
    title: str, bodies: Iterable[str], *, date: datetime | None = None, id: str | None = None
) -> Post:
    """One post from what a subject wrote in a thread; it has no text if they wrote nothing.

    Give the title only if the subject opened the thread, and their own bodies alone, uncleaned
    and in the thread's order. `date` and `id` are the submission's.
    """
    return Post("\n\n".join(filter(None, map(clean, bodies))), clean(title), date, id)
