"""What a game gives the diagnosis: each strategy as terms, and how a term can be got wrong.

Every mistake has a cost in bits, which is how surprising it would be. A mistake that costs one bit
more is taken to be half as likely.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.boardgames.rules import OWNERS, PASS, Position, Rules

Values: TypeAlias = NDArray[np.float64]
"""A row for each position, and a column for each cell."""
Mask: TypeAlias = NDArray[np.bool_]
Measure: TypeAlias = Callable[["Boards"], Values]
"""It need be right only for the cells that are legal moves."""

COMMON = 4.0
LIKELY = 6.0
UNUSUAL = 8.0
RARE = 11.0

_UNSCORED = -1e18
"""Below any score, but finite, so that arithmetic on it stays defined."""


class Boards:
    """Many positions, each as the side to move sees it."""

    def __init__(self, rules: Rules, positions: Sequence[Position]) -> None:
        self.positions = positions
        owners = np.array([list(position.cells) for position in positions])
        self.own: Mask = owners == np.array([[OWNERS[p.turn]] for p in positions])
        self.other: Mask = owners == np.array([[OWNERS[1 - p.turn]] for p in positions])
        legal = [set(rules.legal(position)) for position in positions]
        self.legal: Mask = np.array([[cell in moves for cell in rules.cells] for moves in legal])
        self.may_pass: Mask = np.array([PASS in moves for moves in legal])
        self._measured: dict[Measure, Values] = {}

    def measured(self, measure: Measure) -> Values:
        """The measure of these boards, which is worked out only once."""
        if measure not in self._measured:
            self._measured[measure] = measure(self)
        return self._measured[measure]


Alteration: TypeAlias = Callable[[Values, Boards], Values]
"""From a term's values to those that a faulty program has."""


@dataclass(frozen=True)
class Mistake:
    """One way to get a term wrong. Terms that list the same words can share the mistake."""

    words: str
    """To follow "It", as in "overlooks the neighbour above"."""
    bits: float
    aspect: str
    """What it concerns. No explanation has two mistakes about one aspect."""
    alter: Alteration
    alone: str | None = None
    """Plainer words, for when nothing else counts."""
    cells: Collection[str] = ()
    """If it shows only when one of a few cells is open to the program: those cells."""


def instead(measure: Measure) -> Alteration:
    return lambda _values, boards: boards.measured(measure)


def plus(measure: Measure, times: int = 1) -> Alteration:
    return lambda values, boards: values + times * boards.measured(measure)


@dataclass(frozen=True)
class Term:
    """Something that a strategy counts for each move."""

    name: str
    """As a diagnosis lists it in `ignores`."""
    words: str
    """To follow "ignores" or "counts"."""
    measure: Measure
    mistakes: Sequence[Mistake] = ()
    """Those that replace all its values go first, since they are applied in this order."""


@dataclass(frozen=True)
class Formula:
    """A strategy that takes the move whose weighted terms come to most."""

    terms: Sequence[Term]
    """All the game's terms, whether this strategy counts them or not."""
    weights: Mapping[str, float]
    """By name, for those that it counts."""
    multiplies: bool = False
    """The score is the product of the terms, each to the power of its weight, and not their sum."""
    any_of_equals: bool = False
    """Any of the best is right, and not only the first."""
    any_if_nothing_scores: bool = False
    joint_words: Mapping[frozenset[str], str] = field(default_factory=dict)
    """Shorter words for some terms together, such as "both sides' neighbours"."""


def formula_of(rules: Rules, level: str) -> Formula:
    """The game's formula for a strategy. A game that gives none has its scores as the one term."""
    if formula := rules.score_formulas().get(level):
        return formula

    def scores(boards: Boards) -> Values:
        scored = map(rules.strategies[level].scores, boards.positions)
        return np.array(
            [[row.get(cell, _UNSCORED) for cell in rules.cells] for row in scored], float
        )

    return Formula([Term("score", "the score", scores)], {"score": 1})
