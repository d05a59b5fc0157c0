"""The items of an eRisk round, in both generations of the protocol, as posts."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, FailFast, Field, Tag, TypeAdapter

from earlyrisk.model.corpus import Post
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.erisk_text import clean, thread_post
from earlyrisk.service.schema import UserName


class _Item(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    number: int = Field(ge=0, lt=2**53)
    title: str | None = None
    date: str | int | float | None = None

    @property
    def post_id(self) -> str:
        return f"round-{self.number}"

    @property
    def moment(self) -> datetime | None:
        with suppress(ValueError):  # No score depends on a date, so an odd one costs no round.
            return parse_date(self.date)
        return None


class Writing(_Item):
    """An item of `getwritings`."""

    nick: UserName
    content: str | None

    @property
    def user(self) -> str:
        return self.nick

    def post(self) -> Post:
        return Post(clean(self.content or ""), clean(self.title or ""), self.moment, self.post_id)


@dataclass(slots=True)  # A model would take ten times the memory, and a round may hold millions.
class Comment:
    author: str | int | None = None
    body: str | None = None


class Discussion(_Item):
    """An item of `getdiscussions`. The post is what the subject wrote in the thread."""

    targetSubject: UserName
    author: str | int | None = None
    body: str | None = None
    comments: list[Comment] | None = Field(default=None, fail_fast=True)

    @property
    def user(self) -> str:
        return self.targetSubject

    def post(self) -> Post:
        parts: list[Discussion | Comment] = [self, *(self.comments or [])]
        bodies = [part.body or "" for part in parts if str(part.author) == self.user]
        title = self.title if str(self.author) == self.user else ""
        return thread_post(title or "", bodies, date=self.moment, id=self.post_id)


def _generation(item: Any) -> str:
    return "<discussion>" if isinstance(item, dict) and "targetSubject" in item else "<writing>"


Item = Annotated[
    Annotated[Writing, Tag("<writing>")] | Annotated[Discussion, Tag("<discussion>")],
    Discriminator(_generation),
]
# An error for each of a million bad items would take gigabytes.
ROUND: TypeAdapter[list[Item]] = TypeAdapter(Annotated[list[Item], FailFast()])
