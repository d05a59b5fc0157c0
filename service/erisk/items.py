"""Posts as the items of an eRisk round: the inverse of `wire`."""

from typing import Any

from earlyrisk.model.corpus import Post
from earlyrisk.model.corpus.erisk_text import clean


def writing(user: str, post: Post, number: int, *, subject: int, item: int) -> dict[str, Any]:
    return {
        "id": item,
        "number": number,
        "nick": user,
        "redditor": subject,
        "title": f" {_escaped(post.title)} ",
        "content": f" {_escaped(post.text)} ",
        "date": _date(post, "milliseconds").replace("+00:00", "+0000"),
    }


def discussion(user: str, post: Post, number: int, *, subject: int, item: int) -> dict[str, Any]:
    """A post with a title opens a thread. Any other is a comment in somebody else's."""
    date, other, text = _date(post, "seconds"), f"not-{user}", _escaped(post.text)
    if post.title.strip():
        author, title, body = user, _escaped(post.title), text
        comments = [(other, "A reply by somebody else.")]
    else:
        author, title, body = other, "A thread", "Opened by somebody else."
        comments = [(user, text)] if text else []
    return {
        "submissionId": f"s{item}",
        "author": author,
        "date": date,
        "title": title,
        "body": body,
        "number": number,
        "targetSubject": user,
        "comments": [
            {
                "commentId": f"c{item}",
                "author": by,
                "date": date,
                "body": said,
                "parent": f"s{item}",
            }
            for by, said in comments
        ],
    }


def _date(post: Post, precision: str) -> str:
    return post.date.isoformat(timespec=precision) if post.date else ""


def _escaped(text: str) -> str:
    """Spell a text so that `clean` gives it back, and does not clean it a second time."""
    text = text.strip()
    if clean(text) == text:
        return text
    if ";" in text:
        return text.replace(";", " #59;")
    return f"{text}\N{ZERO WIDTH SPACE}"  # The protocol has no spelling for a literal [deleted].
