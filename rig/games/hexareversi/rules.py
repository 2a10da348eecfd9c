"""HexaReversi's rules: enclose a run or pass, until both sides pass or the board is full."""

from collections.abc import Sequence

from rig.games.hexareversi.board import PLACES, ROWS, Stones
from rig.games.hexareversi.strategies import STRATEGIES
from rig.games.rules import EMPTY, OWNERS, PASS, Move, Position, Rules, Side
from rig.spectrum.screen import Colour

_RING = dict.fromkeys(("d4", "f5", "e6"), OWNERS[0]) | dict.fromkeys(("e4", "f6", "d5"), OWNERS[1])


class HexaRules(Rules):
    rows = ROWS
    sides = (Side("X", Colour.RED), Side("Y", Colour.YELLOW))
    start = Position("".join(_RING.get(cell, EMPTY) for cell in PLACES))
    strategies = STRATEGIES

    def legal(self, position: Position) -> Sequence[Move]:
        if position.passes >= len(self.sides) or EMPTY not in position.cells:
            return []
        return [*Stones.of(position).moves(), PASS]

    def after(self, position: Position, move: Move) -> Position:
        if move == PASS:
            return Position(position.cells, 1 - position.turn, position.passes + 1)
        return Stones.of(position).after(move).to_position(1 - position.turn)
