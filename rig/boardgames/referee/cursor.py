"""Where a game's cursor is, though a build may blink it, or leave copies of it behind."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from rig.boardgames.judge import Judge
from rig.boardgames.rules import EMPTY
from rig.boardgames.view import View
from rig.spectrum.keys import Chord

Route: TypeAlias = tuple[Chord, ...]


@lru_cache(maxsize=4)  # Frame after frame asks about the same cell.
def routes(view: View, start: str) -> Mapping[str, Route]:
    """The fewest keys from a cell to each other, the nearest cells first."""
    found: dict[str, Route] = {start: ()}
    queue = deque([start])
    while queue:
        cell = queue.popleft()
        for direction in view.directions:
            if (neighbour := view.step(cell, direction)) not in found:
                found[neighbour] = (*found[cell], direction)
                queue.append(neighbour)
    return found


@dataclass(frozen=True)
class Cursor:
    """Where the referee takes the cursor to be, from the frames and the keys so far."""

    cell: str
    expected: str
    """Where the keys so far should take it."""
    in_sight: bool = False
    """Whether `cell` was seen in the latest frame, and not just inferred from the keys."""
    copies: frozenset[str] = frozenset()
    """The cells that look like the cursor because it was there once."""

    @classmethod
    def on(cls, cell: str) -> "Cursor":
        return cls(cell, cell)

    def is_on(self, cell: str) -> bool:
        """Whether the latest frame shows the cursor on a cell."""
        return self.in_sight and self.cell == cell

    def seen(self, view: View, cursors: frozenset[str]) -> "Cursor":
        """The cursor after a frame in which these cells look like it."""
        copies = self.copies & cursors
        fresh = cursors - copies
        # With none in sight, it has blinked out or stands on one of its own copies.
        cell = self.expected
        if fresh and cell not in fresh:
            cell = next((near for near in routes(view, cell) if near in fresh), min(fresh))
        copies = cursors - {cell} if len(fresh) > 1 else copies
        return Cursor(cell, self.expected, bool(fresh), copies)

    def after_move(self, judge: Judge, cursors: frozenset[str]) -> "Cursor":
        """Find the cursor again after a move, which may have put it anywhere."""
        index = judge.view.rules.index
        empty = [cell for cell in cursors if judge.position.cells[index[cell]] == EMPTY]
        # What is left behind stands on earlier moves, never on the last one or on an empty cell.
        guesses = (*judge.moves[-1:], *sorted(empty), self.expected, *sorted(cursors))
        cell = next((guess for guess in guesses if guess in cursors), self.expected)
        return Cursor(cell, cell, cell in cursors, cursors - {cell})
