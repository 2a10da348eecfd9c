from rig import EMPTY, OWNERS, Colour, Move, Position, Rules, Side, Strategy

ROWS = (("a1", "b1", "c1"), ("a2", "b2", "c2"), ("a3", "b3", "c3"))
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def empty_cells(position: Position) -> list[Move]:
    names = (name for row in ROWS for name in row)
    return [name for name, owner in zip(names, position.cells, strict=True) if owner == EMPTY]


class CentreFirst(Strategy):
    def scores(self, position: Position) -> dict[Move, float]:
        return {move: move == "b2" for move in empty_cells(position)}


class NoughtsRules(Rules):
    rows = ROWS
    sides = (Side("X", Colour.RED), Side("O", Colour.BLUE))
    start = Position(EMPTY * 9)

    def __init__(self) -> None:
        self.strategies = {"centre": CentreFirst()}

    def legal(self, position: Position) -> list[Move]:
        return empty_cells(position) if self.winner(position) is None else []

    def after(self, position: Position, move: Move) -> Position:
        cells = list(position.cells)
        cells[self.index[move]] = OWNERS[position.turn]
        return Position("".join(cells), 1 - position.turn)

    def winner(self, position: Position) -> int | None:
        for side, owner in enumerate(OWNERS):
            if any(all(position.cells[cell] == owner for cell in line) for line in LINES):
                return side
        return None
