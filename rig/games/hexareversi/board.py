"""The hexagon, and which stones a move encloses.

A set of cells is an integer with bit `10 x row + column` set for each, so a step in one direction
is one shift for the whole board. No row has a column 0, which keeps a run from wrapping round.
"""

from dataclasses import dataclass

from rig.games.rules import EMPTY, OWNERS, Position

SIZE = 9
_RADIUS = SIZE // 2
_STRIDE = SIZE + 1
_STEPS = (1, _STRIDE, _STRIDE + 1)
"""To the right, down to the left and down to the right. The other three are their opposites."""


def _columns(row: int) -> range:
    return range(max(1, row - _RADIUS), min(SIZE, row + _RADIUS) + 1)


def _name(row: int, column: int) -> str:
    return f"{'abcdefghi'[column - 1]}{row}"


_ROW_NUMBERS = range(1, SIZE + 1)
ROWS = tuple(tuple(_name(row, column) for column in _columns(row)) for row in _ROW_NUMBERS)
PLACES = {_name(row, column): (row, column) for row in _ROW_NUMBERS for column in _columns(row)}
"""Each cell's row and column, counted from 1, in cell order."""
_BITS = {cell: 1 << (_STRIDE * row + column) for cell, (row, column) in PLACES.items()}
_BOARD = sum(_BITS.values())


@dataclass(frozen=True)
class Stones:
    """A board as the side to move sees it."""

    own: int
    other: int

    @classmethod
    def of(cls, position: Position) -> "Stones":
        held = dict.fromkeys(EMPTY + OWNERS, 0)
        for bit, owner in zip(_BITS.values(), position.cells, strict=True):
            held[owner] |= bit
        return cls(held[OWNERS[position.turn]], held[OWNERS[1 - position.turn]])

    def to_position(self, turn: int) -> Position:
        own, other = OWNERS[turn], OWNERS[1 - turn]
        cells = (
            own if b & self.own else other if b & self.other else EMPTY for b in _BITS.values()
        )
        return Position("".join(cells), turn)

    def moves(self) -> list[str]:
        """The cells on which a stone would enclose a run, in cell order."""
        open_cells = self._open_cells()
        return [cell for cell, bit in _BITS.items() if bit & open_cells]

    def move_count(self) -> int:
        return self._open_cells().bit_count()

    def turned_count(self, cell: str) -> int:
        return self._turned(cell).bit_count()

    def after(self, cell: str) -> "Stones":
        """The board after a move, as the next side sees it."""
        turned = self._turned(cell)
        return Stones(self.other ^ turned, self.own | turned | _BITS[cell])

    def _open_cells(self) -> int:
        ends = 0
        for step in _STEPS:
            onward, back = self.own, self.own
            while onward or back:
                onward, back = onward << step & self.other, back >> step & self.other
                ends |= onward << step | back >> step
        return ends & _BOARD & ~(self.own | self.other)

    def _turned(self, cell: str) -> int:
        turned = 0
        for step in _STEPS:
            for shift in (int.__lshift__, int.__rshift__):
                run, bit = 0, shift(_BITS[cell], step)
                while bit & self.other:
                    run, bit = run | bit, shift(bit, step)
                if bit & self.own:
                    turned |= run
        return turned
