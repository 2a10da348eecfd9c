"""Ink War's rules: claim any empty cell, until the board is full."""

from collections.abc import Iterable, Sequence

from rig.games.inkwar.strategies import ROWS, SIZE, Terrain, Variant, claim, strategies
from rig.games.rules import EMPTY, Move, Position, Rules, Side
from rig.spectrum.screen import Colour


class InkWarRules(Rules):
    rows = ROWS
    sides = (Side("red", Colour.RED), Side("blue", Colour.BLUE))
    start = Position(EMPTY * SIZE * SIZE)

    def __init__(self, variants: Iterable[Variant] = ()) -> None:
        self.strategies = strategies(Terrain(frozenset(variants)))

    def legal(self, position: Position) -> Sequence[Move]:
        return [cell for cell, own in zip(self.cells, position.cells, strict=True) if own == EMPTY]

    def after(self, position: Position, move: Move) -> Position:
        return claim(position, move)
