"""What the service takes and gives. The server and the client share these types."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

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


def _mended(value: object) -> object:
    return without_surrogates(value) if isinstance(value, str) else value


Identifier = Annotated[
    str, Field(min_length=1, max_length=256), BeforeValidator(_digits, str | int)
]
UserName = Annotated[Identifier, AfterValidator(_not_dots)]
Outcome = Literal["confirmed", "dismissed"]
PostKind = Literal["post", "backfill", "edit", "deletion"]
Right = Literal["ingest", "read", "review", "admin"]


class Edit(BaseModel):
    """What a post now says. Its date stays as it was, unless one is given."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    text: str | None = Field(repr=False)
    title: str | None = Field(default=None, repr=False)
    date: Annotated[datetime | None, BeforeValidator(_date)] = None

    def post(self, post_id: str | None = None) -> Post:
        text, title = without_surrogates(self.text or ""), without_surrogates(self.title or "")
        return Post(text, title, self.date, post_id)


class NewPost(Edit):
    """A post to judge. Sending the same `id` for the same user again changes nothing."""

    user: UserName = Field(repr=False)
    id: Identifier | None = None

    def post(self, post_id: str | None = None) -> Post:
        return super().post(post_id or self.id)


class NewReview(BaseModel):
    """A person's judgement of an alert."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, extra="forbid")

    outcome: Outcome
    reviewer: Identifier = Field(repr=False)
    note: Annotated[str, Field(max_length=10_000, repr=False), BeforeValidator(_mended)] = ""
    seq: int | None = Field(
        default=None, description="The user's `seq` that was seen. If they have posted since, 409."
    )
    amend: bool = Field(default=False, description="Replace a review that is already there.")

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, given: object) -> object:
        """Pydantic would make an error for each unknown field, and quote its name."""
        if isinstance(given, dict) and not given.keys() <= cls.model_fields.keys():
            raise ValueError(f"a review has only the fields {', '.join(cls.model_fields)}")
        return given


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
class Receipt:
    user: str
    seq: int
    post_id: str | None


@dataclass(frozen=True)
class Receipts:
    """In place of decisions, for a key that may not read."""

    receipts: list[Receipt]


@dataclass(frozen=True)
class DecisionPage:
    decisions: list[Decision]
    next: str | None


@dataclass(frozen=True)
class HeldPost:
    """`erased` if a later edit or deletion took its text."""

    seq: int
    kind: PostKind
    id: str | None
    date: datetime | None
    received: datetime
    title: str
    text: str
    erased: bool


@dataclass(frozen=True)
class PostPage:
    posts: list[HeldPost]
    next: str | None


@dataclass(frozen=True)
class Review:
    """`seq` is the user's latest at the time: the posts up to it were reviewed."""

    outcome: Outcome
    reviewer: str
    note: str
    time: datetime
    seq: int


@dataclass(frozen=True)
class Alert:
    """It is open until it has a review."""

    id: str
    user: str
    detector: str
    seq: int
    post_id: str | None
    score: float
    time: datetime
    review: Review | None = None


@dataclass(frozen=True)
class Alerts:
    alerts: list[Alert]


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
    open: bool
    """Whether they have an alert that waits for review."""


@dataclass(frozen=True)
class RankingPage:
    users: list[RankedUser]
    next: str | None
    partial: bool = False
    """Whether a search matched more names than it ranks."""
    unranked: int = 0
    """How many users are left out, alerted or not, because another model judged them last."""


@dataclass(frozen=True)
class Cohort:
    name: str
    users: int


@dataclass(frozen=True)
class Cohorts:
    cohorts: list[Cohort]


@dataclass(frozen=True)
class Standing:
    """`rank` counts from 1. It is null until the present model has judged the user.

    `alert` is the latest.
    """

    detector: str
    score: float
    rank: int | None
    decision: Literal[0, 1]
    alert: Alert | None


@dataclass(frozen=True)
class User:
    """`posts` counts those held; `seq` counts edits and deletions too."""

    user: str
    posts: int
    seq: int
    detectors: list[Standing]


@dataclass(frozen=True)
class AttributedPost:
    """A `spent` post was history, or reviewed, by then. An `erased` one has no text now."""

    seq: int
    id: str | None
    date: datetime | None
    text: str
    attribution: float
    spent: bool
    erased: bool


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
    durability: str
    rights: tuple[Right, ...] = ()
    """Those of the key that asked."""


@dataclass(frozen=True)
class Problem:
    """RFC 9457 problem details."""

    type: str
    title: str
    status: int
    detail: str
    request_id: str
    """As in the server's log."""
    restart: str | None = None
    """With a 410 from the feed: the cursor to go on from."""
