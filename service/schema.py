"""What the service takes and gives. The server and the client share these types."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from earlyrisk.model.corpus import Post
from earlyrisk.model.corpus.dates import parse_date
from earlyrisk.model.corpus.erisk_text import without_surrogates
from earlyrisk.model.decision import Classification, Decision
from earlyrisk.service.limits import Limits

COHORT_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
DEFAULT_COHORT = "default"


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


def _not_dots(name: str) -> str:
    if name in (".", ".."):
        raise ValueError("no path can hold the name . or ..; choose another")
    return name


def _date(value: object) -> object:
    return parse_date(value) if isinstance(value, str | int | float) else value


Identifier = Annotated[
    str, Field(min_length=1, max_length=256), BeforeValidator(_digits, str | int)
]
UserName = Annotated[Identifier, AfterValidator(_not_dots)]


class NewPost(BaseModel):
    """A post to judge. Sending the same `id` for the same user again changes nothing."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    user: UserName = Field(repr=False)
    text: str | None = Field(repr=False)
    title: str | None = Field(default=None, repr=False)
    date: Annotated[datetime | None, BeforeValidator(_date)] = None
    id: Identifier | None = None

    def post(self) -> Post:
        text, title = without_surrogates(self.text or ""), without_surrogates(self.title or "")
        return Post(text, title, self.date, self.id)


class Texts(BaseModel):
    """Posts to classify, each by itself."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    texts: list[str] = Field(repr=False, fail_fast=True)


@dataclass(frozen=True)
class Classifications:
    results: list[Classification]
    model: str


@dataclass(frozen=True)
class Decisions:
    decisions: list[Decision]


@dataclass(frozen=True)
class DecisionPage:
    decisions: list[Decision]
    next: str | None


@dataclass(frozen=True)
class Alert:
    id: str
    user: str
    detector: str
    seq: int
    post_id: str | None
    score: float
    time: datetime


@dataclass(frozen=True)
class AlertPage:
    alerts: list[Alert]
    next: str


@dataclass(frozen=True)
class RankedUser:
    user: str
    score: float
    decision: Literal[0, 1]
    seq: int


@dataclass(frozen=True)
class RankingPage:
    users: list[RankedUser]
    next: str | None


@dataclass(frozen=True)
class Standing:
    """`rank` counts from 1. It is null until the present model has judged the user."""

    detector: str
    score: float
    rank: int | None
    decision: Literal[0, 1]
    alert: Alert | None


@dataclass(frozen=True)
class User:
    user: str
    posts: int
    detectors: list[Standing]


@dataclass(frozen=True)
class AttributedPost:
    seq: int
    id: str | None
    date: datetime | None
    text: str
    attribution: float


@dataclass(frozen=True)
class Attributions:
    """The set behind a decision. The attributions add up to `logit - baseline_logit`."""

    score: float
    logit: float
    baseline_logit: float
    posts: list[AttributedPost]


@dataclass(frozen=True)
class Answer:
    """One entry of an eRisk submission."""

    nick: str
    decision: Literal[0, 1]
    score: float


@dataclass(frozen=True)
class DetectorInfo:
    name: str
    encoder: str
    k: int
    selection: str
    threshold: float
    consecutive: int
    model: str


@dataclass(frozen=True)
class Info:
    version: str
    device: str
    precision: str
    store: str
    limits: Limits
    detectors: list[DetectorInfo]
    post_model: str | None
    """The post classifier's fingerprint, if the server has one."""


@dataclass(frozen=True)
class Problem:
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    detail: str
