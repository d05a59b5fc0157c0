"""The service's errors. Each carries its HTTP status, so one handler serves them all."""

from earlyrisk.model.errors import EarlyRiskError


class ServiceError(EarlyRiskError):
    """The message names the field and the remedy, and never quotes a post."""

    status = 500


class MalformedError(ServiceError):
    status = 400


class UnauthorizedError(ServiceError):
    status = 401


class ForbiddenError(ServiceError):
    status = 403


class NotFoundError(ServiceError):
    status = 404


class TooSlowError(ServiceError):
    status = 408


class ConflictError(ServiceError):
    status = 409


class GoneError(ServiceError):
    status = 410

    def __init__(self, detail: str, restart: str | None = None) -> None:
        super().__init__(detail)
        self.restart = restart
        """For a lost place in the feed, the cursor to go on from."""


class TooLargeError(ServiceError):
    status = 413


class InvalidError(ServiceError):
    status = 422


class BusyError(ServiceError):
    status = 429


class UnavailableError(ServiceError):
    """The store, or the server itself, cannot be reached for now."""

    status = 503


class StoreError(EarlyRiskError):
    """A store cannot be opened as it is. It is left untouched."""


def may_pass(error: BaseException) -> bool:
    """Whether the same request may succeed later."""
    return isinstance(error, ServiceError) and (error.status == 429 or error.status >= 500)


def error_for(status: int) -> type[ServiceError]:
    return next(
        (kind for kind in ServiceError.__subclasses__() if kind.status == status), ServiceError
    )
