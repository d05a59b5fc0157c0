"""Cutting long work into passes, between which the owner of the models may do other work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_on_pause: ContextVar[Callable[[], None] | None] = ContextVar("on_pause", default=None)


@contextmanager
def pausing(work: Callable[[], None] | None) -> Iterator[None]:
    """Run `work` before each pass of a model within this block."""
    token = _on_pause.set(work)
    try:
        yield
    finally:
        _on_pause.reset(token)


def pause() -> None:
    if work := _on_pause.get():
        with pausing(None):
            work()


def passes(lengths: Sequence[int], budget: int, *, padded: bool = True) -> Iterator[list[int]]:
    """Group positions, longest first, so that each group fits the budget, padded or end to end."""
    groups: list[list[int]] = []
    used = 0
    for position in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        cost = lengths[groups[-1][0] if groups and padded else position]
        if groups and used + cost <= budget:
            groups[-1].append(position)
            used += cost
        else:
            groups.append([position])
            used = lengths[position]
    for group in groups:
        pause()
        yield group
