"""How long to wait for a server, and trying again."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import tenacity

from earlyrisk.service.erisk.errors import ContestError, PassingError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.1, max=30)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """In seconds."""

    timeout: float = 600
    """For one answer."""
    patience: float = 3_600
    """For a server that keeps failing."""
    settle: float = 2
    """The least that a submission with no answer is given to take effect, before it is repeated."""

    @property
    def first_contact(self) -> float:
        """The patience with a server that has never answered, whose address may be wrong."""
        return min(self.patience, 20)


def persist(attempt: Callable[[], Result], patience: float) -> Result:
    """Call `attempt` until it stops raising `PassingError`, for up to `patience` seconds."""

    def pause(state: tenacity.RetryCallState) -> float:
        return _BACKOFF(state) + min(_failure(state).retry_after, patience)

    def tell(state: tenacity.RetryCallState) -> None:
        log.warning("%s Trying again in %.1f s.", _failure(state), state.upcoming_sleep)

    try:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(PassingError),
            wait=pause,
            stop=tenacity.stop_after_delay(patience),
            before_sleep=tell,
            reraise=True,
        )(attempt)
    except PassingError as error:
        raise ContestError(
            f"{error} Gave up after {patience:g} s. Check the address and the server; "
            "the same command then carries on."
        ) from None


def _failure(state: tenacity.RetryCallState) -> PassingError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, PassingError)
    return error
