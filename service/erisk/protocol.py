"""The constants of the eRisk protocol."""

from typing import Literal

Generation = Literal["writings", "discussions"]
"""`getwritings`, from 2019 to 2024, or `getdiscussions`, from 2025."""
GENERATIONS: tuple[Generation, ...] = ("writings", "discussions")
MOST_RUNS = 5
MOST_ROUNDS = 2_000
