"""What can go wrong in a contest. No message holds the token, a user's name or a post."""

from earlyrisk.model.errors import EarlyRiskError


class ContestError(EarlyRiskError):
    """Going on would spoil the runs. The output folder stays fit to resume from."""


class RefusedError(ContestError):
    """The eRisk server turned a request down."""


class PassingError(ContestError):
    """A failure that is worth another try. With `in_flight`, the request may yet take effect."""

    def __init__(self, message: str, *, retry_after: float = 0, in_flight: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.in_flight = retry_after, in_flight
