"""Who judges a round's posts: an engine in this process, or an earlyrisk server."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from earlyrisk.model.corpus import Corpus, Post
from earlyrisk.model.decision import Decision
from earlyrisk.service.client import Client
from earlyrisk.service.erisk.errors import ContestError, PassingError
from earlyrisk.service.erisk.patience import Timing, persist
from earlyrisk.service.erisk.state import RunIdentity
from earlyrisk.service.errors import NotFoundError, ServiceError, may_pass
from earlyrisk.service.remote import replay_to, served_detectors
from earlyrisk.service.stores.contract import UserKey

if TYPE_CHECKING:
    from earlyrisk.service.engine.engine import Engine

Result = TypeVar("Result")


class Judge(Protocol):
    runs: list[RunIdentity]
    place: str
    """Where the cohort is kept, for messages."""

    def judge(self, cohort: str, posts: Mapping[str, Post]) -> list[Decision]:
        """Every run's decisions. Posts that were judged before get the same ones again."""

    def held(self, cohort: str, user: str) -> int:
        """How many posts of a user's the cohort has."""


class LocalJudge:
    place = "the store in --out"

    def __init__(self, engine: "Engine", policies: Sequence[str]) -> None:
        self._engine = engine
        self.runs = list(map(RunIdentity.of, engine.info.detectors, policies))

    def judge(self, cohort: str, posts: Mapping[str, Post]) -> list[Decision]:
        return self._engine.submit(cohort, list(posts.items())).result()

    def held(self, cohort: str, user: str) -> int:
        try:
            return self._engine.reader.user(UserKey(cohort, user)).seq
        except NotFoundError:
            return 0


class RemoteJudge:
    """Give it a client with no patience: retries are made here, each after a look at the models."""

    place = "the --url server"

    def __init__(self, client: Client, detectors: Sequence[str], timing: Timing) -> None:
        self._client, self._written, self._patience = client, detectors, timing.patience
        self.runs = _persist(self._served, timing.first_contact)

    def judge(self, cohort: str, posts: Mapping[str, Post]) -> list[Decision]:
        self._client.cohort = cohort
        corpus = Corpus({user: [post] for user, post in posts.items()})

        def attempt() -> list[Decision]:
            if self._served() != self.runs:
                raise ContestError(
                    "The --url server's detectors have changed. Start it as it was before; "
                    "the same command then carries on."
                )
            return list(replay_to(self._client, corpus, self._written))

        return _persist(attempt, self._patience)

    def held(self, cohort: str, user: str) -> int:
        self._client.cohort = cohort
        try:
            return _persist(lambda: self._client.user(user), self._patience).seq
        except NotFoundError:
            return 0

    def _served(self) -> list[RunIdentity]:
        return list(map(RunIdentity.of, served_detectors(self._client.info(), self._written)))


def _persist(call: Callable[[], Result], patience: float) -> Result:
    def attempt() -> Result:
        try:
            return call()
        except ServiceError as error:
            if may_pass(error):
                raise PassingError(f"--url: {error}") from None
            raise

    return persist(attempt, patience)
