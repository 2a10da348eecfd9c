"""HexaReversi's board: its cells, their values, and which stones a move turns."""

from dataclasses import dataclass

from rig.boardgames.rules import EMPTY, OWNERS, Position

SIZE = 9
_RADIUS = SIZE // 2
_STRIDE = SIZE + 1
DIRECTIONS = {
    "up and to the left": -_STRIDE - 1,
    "up and to the right": -_STRIDE,
    "to the left": -1,
    "to the right": 1,
    "down and to the left": _STRIDE,
    "down and to the right": _STRIDE + 1,
}
"""The six directions as they look on the screen, each with how far it shifts a cell's bit."""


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


def _values(*rows_to_the_middle: str) -> dict[str, int]:
    digits = "".join((*rows_to_the_middle, *reversed(rows_to_the_middle[:-1])))
    return dict(zip(PLACES, map(int, digits), strict=True))


VALUES = _values("92629", "212212", "6243426", "22333322", "914333419")
"""How safe t77 thinks a stone is on each cell: one in a corner can never be turned."""
COURSE_VALUES = _values("93639", "312213", "6233326", "32333323", "913333319")
"""The course's own table of the cells' values, which `value-random` uses."""


@dataclass(frozen=True)
class Stones:
    """A board as the side to move sees it."""

    own: int
    other: int
    steps: tuple[int, ...] = tuple(DIRECTIONS.values())
    """The directions in which a run may lead from a move. The rules have all six."""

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

    def runs(self, cell: str) -> list[int]:
        """For each direction, the bits of the stones that a move would turn."""
        runs = []
        for step in self.steps:
            run, bit = 0, _shifted(_BITS[cell], step)
            while bit & self.other:
                run, bit = run | bit, _shifted(bit, step)
            runs.append(run if bit & self.own else 0)
        return runs

    def turned_count(self, cell: str) -> int:
        return sum(self.runs(cell)).bit_count()

    def placed(self, cell: str) -> "Stones":
        """The board with a new stone and none turned, as the next side sees it."""
        return Stones(self.other, self.own | _BITS[cell], self.steps)

    def after(self, cell: str) -> "Stones":
        """The board after a move, as the next side sees it."""
        turned = sum(self.runs(cell))
        return Stones(self.other ^ turned, self.own | turned | _BITS[cell], self.steps)

    def passed(self) -> "Stones":
        """The same board, as the other side sees it."""
        return Stones(self.other, self.own, self.steps)

    def _open_cells(self) -> int:
        ends = 0
        for step in self.steps:
            run = _shifted(self.own, -step) & self.other
            while run:
                run = _shifted(run, -step)
                ends |= run
                run &= self.other
        return ends & _BOARD & ~(self.own | self.other)


def _shifted(bits: int, step: int) -> int:
    return bits << step if step > 0 else bits >> -step
