"""What a participant remembers between two starts, and what it refuses to go on with."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

from earlyrisk.service.erisk.connection import Connection, Round
from earlyrisk.service.erisk.errors import ContestError
from earlyrisk.service.erisk.protocol import Generation
from earlyrisk.service.schema import Answer, DetectorInfo

FORMAT_VERSION = 1
ANOTHER_STREAM = (
    "This is not the stream that --out belongs to: the server was reset, or another has taken its "
    "address. Give a new stream a new --out."
)


class RunIdentity(msgspec.Struct, frozen=True):
    """All that a run's decisions depend on. `policy` describes a researcher's own."""

    name: str
    model: str
    selection: str
    threshold: float
    consecutive: int
    policy: str = ""

    @classmethod
    def of(cls, info: DetectorInfo, policy: str = "") -> "RunIdentity":
        return cls(info.name, info.model, info.selection, info.threshold, info.consecutive, policy)


class Subject(msgspec.Struct, array_like=True):
    posts: int = 0
    latest: datetime | None = None
    standings: dict[int, tuple[float, int | None]] = {}
    """By run: the last score, and the `seq` of the alert."""


class State(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    base_url: str
    salt: str
    token_digest: str
    generation: Generation
    cohort: str
    runs: list[RunIdentity]
    rounds: int = 0
    """How many were recorded. The next three fields are about the last of them."""
    number: int = -1
    digest: str = ""
    tried: int = 0
    """Runs are submitted in order, and this many may have reached the server."""
    ended: bool = False
    submit_seconds: float = 0
    """How long the server took over the slowest of the latest submissions."""
    lengths: dict[str, int] = {}
    """Of each file, in bytes. Whatever lies beyond is from a round that was cut short."""
    subjects: dict[str, Subject] = {}

    @property
    def proven(self) -> bool:
        """Whether the server has been seen to go on after exactly these runs."""
        return self.rounds > 1

    def answers(self, run: int) -> list[Answer]:
        standings = ((user, *subject.standings[run]) for user, subject in self.subjects.items())
        return [Answer(user, 1 if alert else 0, float(score)) for user, score, alert in standings]

    def check_server(self, connection: Connection, generation: Generation | None) -> None:
        if connection.address != self.base_url:
            raise ContestError(
                f"--out belongs to {self.base_url}, not to {connection.address}. "
                "Give each rehearsal, and the contest, its own --out."
            )
        if connection.token_digest(self.salt) != self.token_digest:
            raise ContestError("--out belongs to another token. Give each token its own --out.")
        if generation not in (None, self.generation):
            raise ContestError(f"--out was begun with --protocol {self.generation}; keep to it.")

    def check_runs(self, runs: Sequence[RunIdentity]) -> None:
        """The first round shows how many runs a server wants, so there unsent ones may change."""
        if len(runs) != len(self.runs) and (self.proven or len(runs) < self.tried):
            raise self.other_count(len(runs))
        for run, (old, new) in enumerate(zip(self.runs, runs, strict=False)):
            for name in old.__struct_fields__:
                if (before := getattr(old, name)) != (now := getattr(new, name)):
                    raise ContestError(
                        f"Run {run} was begun with {name} {before!r} and now has {now!r}. Resume "
                        "with the same detectors in the same order, or begin anew in another --out."
                    )

    def other_count(self, runs: int) -> ContestError:
        names = ", ".join(run.name for run in self.runs)
        return ContestError(
            f"--out was begun with {len(self.runs)} runs ({names}), not {runs}. "
            "Resume with the same detectors."
        )

    def check_stream(self, current: Round) -> None:
        if current.number < self.number:
            cause = f"The round number went backwards, from {self.number} to {current.number}."
        elif current.number == self.number and current.digest != self.digest:
            cause = f"Round {self.number} has other posts than before."
        elif self.subjects and (strangers := current.posts.keys() - self.subjects.keys()):
            cause = f"Round {current.number} has {len(strangers)} subjects that the first lacked."
        else:
            return
        raise ContestError(f"{cause} {ANOTHER_STREAM}")
