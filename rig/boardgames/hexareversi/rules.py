"""HexaReversi's reference engine: its openings, its rules and its strategies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rig.boardgames.hexareversi.board import COURSE_VALUES, PLACES, ROWS, VALUES, Stones
from rig.boardgames.hexareversi.terms import formulas
from rig.boardgames.rules import (
    EMPTY,
    OWNERS,
    PASS,
    Formula,
    Move,
    Opening,
    Position,
    Rules,
    Side,
    Strategy,
)
from rig.screen.screen import Colour

COURSE = Opening("course", ("d3", "d4", "e4", "d5", "e5", "f5", "d6", "e6", "f6", "g6"))
RING = Opening("ring")
_RING = dict.fromkeys(("d4", "f5", "e6"), OWNERS[0]) | dict.fromkeys(("e4", "f6", "d5"), OWNERS[1])


@dataclass(frozen=True)
class Scoring(Strategy):
    """Takes the first of the moves that score most, and passes only when it has none."""

    score: Callable[[Stones, str], float]

    def scores(self, position: Position) -> Mapping[Move, float]:
        stones = Stones.of(position)
        return {move: self.score(stones, move) for move in stones.moves()} or {PASS: 0}


@dataclass(frozen=True)
class Lottery(Scoring):
    """Draws one of the moves that score most, with a chance in proportion to its tickets."""

    tickets: Callable[[Stones, str], int]

    def allowed(self, position: Position) -> frozenset[Move]:
        return frozenset(self.stated_chances(position))

    def stated_chances(self, position: Position) -> Mapping[Move, float]:
        stones, scores = Stones.of(position), self.scores(position)
        if PASS in scores:
            return {PASS: 1}
        best = max(scores.values())
        held = {move: self.tickets(stones, move) for move in scores if scores[move] == best}
        return {move: tickets / sum(held.values()) for move, tickets in held.items()}


def _mobility(stones: Stones, move: str) -> int:
    return -stones.after(move).move_count()


def _t77(stones: Stones, move: str) -> float:
    # Division is correctly rounded, so ratios of such small numbers compare exactly as floats.
    return _mobility(stones, move) / VALUES[move]


STRATEGIES: Mapping[str, Strategy] = {
    "t77": Scoring(_t77),
    "stability": Scoring(lambda _stones, move: VALUES[move]),
    "mobility": Scoring(_mobility),
    "greedy": Scoring(Stones.turned_count),
    "random": Lottery(lambda _stones, _move: 0, lambda _stones, _move: 1),
    "greedy-random": Lottery(lambda _stones, _move: 0, Stones.turned_count),
    "value-random": Lottery(lambda _stones, move: COURSE_VALUES[move], Stones.turned_count),
}


class HexaRules(Rules):
    rows = ROWS
    sides = (Side("X", Colour.RED), Side("Y", Colour.YELLOW))
    start = Position("".join(_RING.get(cell, EMPTY) for cell in PLACES))
    named_openings = (COURSE, RING)
    strategies = STRATEGIES

    def score_formulas(self) -> Mapping[str, Formula]:
        return formulas()

    def legal(self, position: Position) -> Sequence[Move]:
        if position.passes >= len(self.sides) or EMPTY not in position.cells:
            return []
        return [*Stones.of(position).moves(), PASS]

    def after(self, position: Position, move: Move) -> Position:
        if move == PASS:
            return Position(position.cells, 1 - position.turn, position.passes + 1)
        return Stones.of(position).after(move).to_position(1 - position.turn)
