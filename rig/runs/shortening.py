"""Shortens a list of moves while it still shows something. Knows nothing of benches."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from rig.games.rules import Move

Script: TypeAlias = tuple[Move, ...]
Attempt: TypeAlias = Callable[[Script], Script | None]
"""Plays a script. Returns the moves that it took to show the thing, or None if it did not show."""


def shorten(
    script: Script, attempt: Attempt, openings: Sequence[Move], tries: int
) -> Script | None:
    """The shortest found within `tries` attempts. None if `script` itself shows nothing."""
    if (best := attempt(script)) is None:
        return None
    tried = {script, best}
    for _ in range(tries - 1):
        candidate = next((c for c in _shorter(best, openings) if c not in tried), None)
        if candidate is None:
            break
        tried.add(candidate)
        if (shown := attempt(candidate)) is not None and len(shown) < len(best):
            best = shown
    return best


def _shorter(script: Script, openings: Sequence[Move]) -> Iterator[Script]:
    """The cheapest and likeliest first."""
    if len(script) < 2:
        # A finding that needs no move at all would have shown before the first was made.
        return
    # The last moves set the fault off, and those before them are often beside the point.
    yield from (script[-length:] for length in (1, 2) if length < len(script))
    size = len(script) // 2
    while size:
        yield from (script[:at] + script[at + size :] for at in range(0, len(script), size))
        size //= 2
    yield from ((move,) for move in openings)
