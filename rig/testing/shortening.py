"""Searches for the shortest list of moves or steps that still shows something. Pure."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T", bound=Hashable)


def shorten(
    script: tuple[_T, ...],
    attempt: Callable[[tuple[_T, ...]], tuple[_T, ...] | None],
    openings: Sequence[_T],
    tries: int,
    may_be_empty: bool = False,
) -> tuple[_T, ...] | None:
    """Find the shortest script within `tries` attempts. None if `script` itself shows nothing.

    `attempt` plays one, and returns as much of it as it took to show the thing, or else None.
    """
    if (best := attempt(script)) is None:
        return None
    tried = {script, best}
    for _ in range(tries - 1):
        shorter = [(), *_shorter(best, openings)] if may_be_empty else _shorter(best, openings)
        if (candidate := next((c for c in shorter if c not in tried), None)) is None:
            break
        tried.add(candidate)
        if (shown := attempt(candidate)) is not None and len(shown) < len(best):
            best = shown
    return best


def _shorter(script: tuple[_T, ...], openings: Sequence[_T]) -> Iterator[tuple[_T, ...]]:
    """Shorter scripts to try, the cheapest and likeliest first."""
    if len(script) < 2:
        return
    # The last ones set the fault off, and those before them are often beside the point.
    yield from (script[-length:] for length in (1, 2) if length < len(script))
    size = len(script) // 2
    while size:
        yield from (script[:at] + script[at + size :] for at in range(0, len(script), size))
        size //= 2
    yield from ((first,) for first in openings)
