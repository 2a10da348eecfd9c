"""How each of HexaReversi's computer players should choose."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rig.games.hexareversi.board import PLACES, Stones
from rig.games.rules import PASS, Move, Position, Strategy

_UPPER_ROWS = ("92629", "212212", "6243426", "22333322")
_MIDDLE_ROW = "914333419"
_DIGITS = "".join((*_UPPER_ROWS, _MIDDLE_ROW, *reversed(_UPPER_ROWS)))
VALUES = dict(zip(PLACES, map(int, _DIGITS), strict=True))
"""How safe a stone is on each cell: one in a corner can never be turned."""


@dataclass(frozen=True)
class Weighing(Strategy):
    """Takes the first of the moves that are worth most, and passes only when it has none."""

    worth: Callable[[Stones, str], float]

    def scores(self, position: Position) -> Mapping[Move, float]:
        stones = Stones.of(position)
        return {move: self.worth(stones, move) for move in stones.moves()} or {PASS: 0}


class AnyMove(Weighing):
    def allowed(self, position: Position) -> frozenset[Move]:
        return frozenset(self.scores(position))


def _mobility(stones: Stones, move: str) -> int:
    return -stones.after(move).move_count()


def _t77(stones: Stones, move: str) -> float:
    # Division is correctly rounded, so ratios of such small numbers compare exactly as floats.
    return _mobility(stones, move) / VALUES[move]


STRATEGIES: Mapping[str, Strategy] = {
    "t77": Weighing(_t77),
    "stability": Weighing(lambda _stones, move: VALUES[move]),
    "mobility": Weighing(_mobility),
    "greedy": Weighing(Stones.turned_count),
    "random": AnyMove(lambda _stones, _move: 0),
}
