"""Ink War's reference engine: its rules, and how the computer should choose at each level."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rig.boardgames.inkwar.terms import formulas
from rig.boardgames.inkwar.terrain import CELLS, ROWS, SIZE, Terrain, Variant
from rig.boardgames.rules import EMPTY, OWNERS, Formula, Move, Position, Rules, Side, Strategy
from rig.screen.screen import Colour


@dataclass(frozen=True)
class Scoring(Strategy):
    """Adds up what it counts for each empty cell, and picks at random if nothing scores."""

    terrain: Terrain
    own_neighbours: bool = False
    other_neighbours: bool = False
    place: bool = False

    def scores(self, position: Position) -> Mapping[Move, float]:
        weights = {
            EMPTY: 0,
            OWNERS[position.turn]: self.own_neighbours,
            OWNERS[1 - position.turn]: self.other_neighbours,
        }
        return {
            CELLS[cell]: sum(weights[position.cells[n]] for n in self.terrain.neighbours[cell])
            + (self.terrain.bonus(cell) if self.place else 0)
            for cell, owner in enumerate(position.cells)
            if owner == EMPTY
        }

    def allowed(self, position: Position) -> frozenset[Move]:
        scores = self.scores(position)
        return super().allowed(position) if any(scores.values()) else frozenset(scores)


@dataclass(frozen=True)
class LookAhead(Strategy):
    """A cell's Hard score, less the best Hard score that taking it leaves to the other side."""

    hard: Scoring

    def scores(self, position: Position) -> Mapping[Move, float]:
        return {
            move: score - max(self.hard.scores(claim(position, move)).values(), default=0)
            for move, score in self.hard.scores(position).items()
        }


def claim(position: Position, move: Move) -> Position:
    cell = CELLS.index(move)
    cells = position.cells[:cell] + OWNERS[position.turn] + position.cells[cell + 1 :]
    return Position(cells, 1 - position.turn)


def strategies(terrain: Terrain) -> dict[str, Strategy]:
    hard = Scoring(terrain, own_neighbours=True, other_neighbours=True, place=True)
    return {
        "easy": Scoring(terrain),
        "medium": Scoring(terrain, own_neighbours=True),
        "defensive": Scoring(terrain, own_neighbours=True, other_neighbours=True),
        "hard": hard,
        "expert": LookAhead(hard),
    }


class InkWarRules(Rules):
    rows = ROWS
    sides = (Side("red", Colour.RED), Side("blue", Colour.BLUE))
    start = Position(EMPTY * SIZE * SIZE)

    def __init__(self, variants: Iterable[Variant] = ()) -> None:
        self._terrain = Terrain(frozenset(variants))
        self.strategies = strategies(self._terrain)

    def score_formulas(self) -> Mapping[str, Formula]:
        return formulas(self._terrain)

    def legal(self, position: Position) -> Sequence[Move]:
        return [cell for cell, own in zip(self.cells, position.cells, strict=True) if own == EMPTY]

    def after(self, position: Position, move: Move) -> Position:
        return claim(position, move)
