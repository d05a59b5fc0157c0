"""eRisk's threads, from 2025 on: `<subject>.json` is a list of `{submission, comments}`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from earlyrisk.model.corpus.columns import as_id, as_user
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.erisk_text import thread_post
from earlyrisk.model.corpus.histories import Contents, blaming
from earlyrisk.model.corpus.json_objects import as_text
from earlyrisk.model.corpus.sources import Place, Source
from earlyrisk.model.corpus.types import Post


def read_threads(source: Source, threads: Iterable[tuple[Place, dict[str, Any]]]) -> Contents:
    """Each thread is one post of the subject whom the file is named for."""
    contents = Contents()
    with blaming(Place(source.name, 1)):
        subject = as_user(source.path.stem)
    history = contents.history(subject)
    for place, thread in threads:
        with blaming(place):
            post = _post(thread, subject)
        # A thread that comes again with other words of the subject's is a further writing.
        if post.id in history.ids and history.ids[post.id][0].content != post.content:
            post = replace(post, id=None)
        history.add(post, place)
    return contents


def _post(thread: dict[str, Any], subject: str) -> Post:
    submission, comments = thread.get("submission"), thread.get("comments") or []
    if not isinstance(comments, list) or not all(
        isinstance(writing, dict) and ("target" in writing or "user_id" in writing)
        for writing in (submission, *comments)
    ):
        raise ValueError(
            "this is no eRisk thread; give it a `submission` object and a list of `comments`, "
            "each with `user_id` or `target`"
        )
    assert isinstance(submission, dict)
    own = [writing for writing in (submission, *comments) if _is_by(subject, writing)]
    return thread_post(
        as_text(submission.get("title"), "title") if _is_by(subject, submission) else "",
        [as_text(writing.get("body"), "body") for writing in own],
        date=parse_date(as_text(submission.get("created_utc"), "date")),
        id=as_id(as_text(submission.get("submission_id"), "id")),
    )


def _is_by(subject: str, writing: dict[str, Any]) -> bool:
    target = str(writing.get("target")).lower()
    return target in ("true", "1") or writing.get("user_id") == subject
