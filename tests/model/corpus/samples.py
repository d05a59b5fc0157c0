"""Builders of small corpus files. All the text in these tests is model-written."""

import io
import json
import zipfile

from earlyrisk.model.corpus import Corpus


def day(number: int) -> str:
    return f"2014-03-{number:02} 10:00:00"


def xml(user: str, *writings: tuple[str, str]) -> str:
    """A subject's file, from dates and texts. Writing n, from 0, starts at line 3 + 6n."""
    body = "".join(
        f"<WRITING>\n<TITLE>  </TITLE>\n<DATE> {date} </DATE>\n<INFO> reddit post </INFO>\n"
        f"<TEXT> {text} </TEXT>\n</WRITING>\n"
        for date, text in writings
    )
    return f"<INDIVIDUAL>\n<ID> {user} </ID>\n{body}</INDIVIDUAL>\n"


def jsonl(*rows: dict[str, object]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def zipped(files: dict[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def texts(corpus: Corpus) -> dict[str, list[str]]:
    return {user: [post.text for post in posts] for user, posts in corpus.posts.items()}
