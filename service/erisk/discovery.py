"""Finding out which generation of the protocol a server speaks."""

from collections.abc import Sequence
from itertools import count

from earlyrisk.service.erisk.connection import Connection, Round
from earlyrisk.service.erisk.errors import ContestError, PassingError, RefusedError
from earlyrisk.service.erisk.patience import persist
from earlyrisk.service.erisk.protocol import Generation


def discover(
    connection: Connection, generations: Sequence[Generation], patience: float
) -> tuple[Generation, Round]:
    """The first of `generations` that gives a round, with that round."""
    attempts = count(1)

    def attempt() -> tuple[Generation, Round]:
        # A hiccup must not decide the matter, but some servers do answer 500 to an unknown route.
        insist = next(attempts) <= 3
        passing, refusals = None, []
        for generation in generations:
            try:
                if first := connection.fetch(generation):
                    return generation, first
            except RefusedError as error:
                refusals.append(str(error))
            except PassingError as error:
                if insist:
                    raise
                passing = error
        if passing:
            raise passing
        if len(refusals) == len(generations):
            raise ContestError(f"{' '.join(refusals)} Check BASE_URL and the token.")
        raise ContestError(
            "This token's stream has already ended, and --out holds none of it. Name the --out "
            "that took part, or use another token."
        )

    return persist(attempt, patience)
