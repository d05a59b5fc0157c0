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


def passes(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Group positions, longest first, so that each group fits the budget once it is padded."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        pause()
        count = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + count]
        start += count
