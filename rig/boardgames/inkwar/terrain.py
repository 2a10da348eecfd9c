"""Ink War's board, and what the variants change: neighbours, and what a place is worth."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

SIZE = 8
ROWS = tuple(tuple(f"{letter}{row}" for letter in "abcdefgh") for row in range(1, SIZE + 1))
CELLS = tuple(cell for row in ROWS for cell in row)
PLACES = tuple(divmod(cell, SIZE) for cell in range(SIZE * SIZE))
"""Each cell's row and column, counted from 0."""

STRAIGHT = {"above": (-1, 0), "below": (1, 0), "to the left": (0, -1), "to the right": (0, 1)}
"""Each direction, with its step in rows and columns."""
DIAGONALS = {
    "above left": (-1, -1),
    "above right": (-1, 1),
    "below left": (1, -1),
    "below right": (1, 1),
}

Variant: TypeAlias = Literal["diagonals", "high-corners", "centre", "five-levels", "no-level"]


@dataclass(frozen=True)
class Terrain:
    """The board's neighbourhoods and bonuses, under a set of the rules' variants."""

    variants: frozenset[Variant] = frozenset()

    @property
    def directions(self) -> Mapping[str, tuple[int, int]]:
        """The directions in which a cell has neighbours."""
        return STRAIGHT | DIAGONALS if "diagonals" in self.variants else STRAIGHT

    @cached_property
    def neighbours(self) -> tuple[tuple[int, ...], ...]:
        steps = set(self.directions.values())
        return tuple(
            tuple(n for n, (r, c) in enumerate(PLACES) if (r - row, c - column) in steps)
            for row, column in PLACES
        )

    @cached_property
    def bonuses(self) -> tuple[int, int, int]:
        """The bonuses for an inner cell, a cell on an edge, and a corner."""
        if "centre" in self.variants:
            return (2, 0, 0)
        return (0, 2, 4) if "high-corners" in self.variants else (0, 1, 2)

    def bonus(self, cell: int) -> int:
        return self.bonuses[sum(place in (0, SIZE - 1) for place in PLACES[cell])]
