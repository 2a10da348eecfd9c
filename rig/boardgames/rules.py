"""What a game tells the referee of itself: its positions, its rules and its strategies.

Two sides take turns on a board of cells. A strategy may also be given as a Formula of Terms, so
that the diagnosis can say which term a program gets wrong.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.screen import Colour

Move: TypeAlias = str
"""A cell's name, or PASS."""
PASS = "pass"

EMPTY = "."
OWNERS = "12"
"""How a position writes the cells of side 0, who starts, and of side 1."""

Values: TypeAlias = NDArray[np.float64]
"""A row for each position, and a column for each cell."""
Mask: TypeAlias = NDArray[np.bool_]
Measure: TypeAlias = Callable[["Boards"], Values]
"""Computes a term's values. They need be right only for the cells that are legal moves."""


@dataclass(frozen=True)
class Position:
    cells: str
    """EMPTY or one of OWNERS for each cell, in the order of `Rules.cells`."""
    turn: int = 0
    """The side to move: 0 or 1."""
    passes: int = 0
    """How many passes in a row led here."""

    @property
    def score(self) -> tuple[int, int]:
        return self.cells.count(OWNERS[0]), self.cells.count(OWNERS[1])


@dataclass(frozen=True)
class Side:
    name: str
    colour: Colour


@dataclass(frozen=True)
class Opening:
    """One of the ways in which a game can begin."""

    name: str
    tossed: tuple[str, ...] = ()
    """The cells of an empty board that each go to a side by the toss of a coin.

    With none, the game begins from `Rules.start`.
    """


class Strategy(ABC):
    """How a computer player should choose its move."""

    @abstractmethod
    def scores(self, position: Position) -> Mapping[Move, float]:
        """What each legal move is worth, in cell order. Higher is better."""

    def allowed(self, position: Position) -> frozenset[Move]:
        """Every move that is right. Unless overridden: the first of those that score highest."""
        scores = self.scores(position)
        return frozenset({max(scores, key=scores.__getitem__)})

    def stated_chances(self, position: Position) -> Mapping[Move, float] | None:
        """How likely each allowed move is, in cell order. None if the strategy does not say."""
        return None


class Boards:
    """Many positions, each as the side to move sees it."""

    def __init__(self, rules: "Rules", positions: Sequence[Position]) -> None:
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
"""Turns a term's right values into those that a faulty program computes."""


@dataclass(frozen=True)
class Mistake:
    """One way to get a term wrong. Terms that list the same words can share the mistake."""

    words: str
    """Completes a sentence that begins with "It", such as "overlooks the neighbour above"."""
    bits: float
    aspect: str
    """The part of the strategy that it affects. No diagnosis has two mistakes in one aspect."""
    alter: Alteration
    alone: str | None = None
    """Simpler words to use when the rule counts no other term."""
    cells: Collection[str] = ()
    """The cells of which one must be a legal move for the mistake to show. Empty for any."""


@dataclass(frozen=True)
class Term:
    """Something that a strategy counts for each move."""

    name: str
    """The name that a diagnosis lists in `ignores`."""
    words: str
    """Describes the term after "ignores" or "counts"."""
    measure: Measure
    mistakes: Sequence[Mistake] = ()
    """Applied in this order, so those that replace all the values go first."""


@dataclass(frozen=True)
class Formula:
    """A strategy that takes the move whose weighted terms come to most."""

    terms: Sequence[Term]
    """All the game's terms, whether this strategy counts them or not."""
    weights: Mapping[str, float]
    """The weight of each term that the strategy counts, by name."""
    multiplies: bool = False
    """The score is the product of the terms, each to the power of its weight, and not their sum."""
    any_of_equals: bool = False
    """Whether any move with the best score is right, and not only the first."""
    any_if_nothing_scores: bool = False
    joint_words: Mapping[frozenset[str], str] = field(default_factory=dict)
    """Shorter words for some terms together, such as "both sides' neighbours"."""


class Rules(ABC):
    """A game's board, its legal moves and its strategies. It knows nothing of screens."""

    rows: tuple[tuple[str, ...], ...]
    """The cells' names, from the top left. Shorter rows are drawn centred."""
    sides: tuple[Side, Side]
    start: Position
    strategies: Mapping[str, Strategy]
    named_openings: tuple[Opening, ...] = ()
    """What `--opening` chooses from."""

    @abstractmethod
    def legal(self, position: Position) -> Sequence[Move]:
        """The moves open to the side to move, in cell order. Empty once the game is over."""

    @abstractmethod
    def after(self, position: Position, move: Move) -> Position:
        """The position that a legal move leads to."""

    def winner(self, position: Position) -> int | None:
        """The side that has won a finished game, or None for a draw."""
        first, second = position.score
        return None if first == second else int(second > first)

    def score_formulas(self) -> Mapping[str, Formula]:
        """The strategies taken apart into terms, so that a diagnosis can name the wrong one."""
        return {}

    @cached_property
    def cells(self) -> tuple[str, ...]:
        return tuple(cell for row in self.rows for cell in row)

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {cell: number for number, cell in enumerate(self.cells)}

    @cached_property
    def places(self) -> Mapping[str, tuple[float, float]]:
        """How many cells each is below the middle of the board, and to the right of it."""
        return {
            cell: (down - (len(self.rows) - 1) / 2, across - (len(row) - 1) / 2)
            for down, row in enumerate(self.rows)
            for across, cell in enumerate(row)
        }

    def is_over(self, position: Position) -> bool:
        return not self.legal(position)

    def play(self, position: Position, move: Move) -> Position:
        """The position that a move leads to. Raises UsageError if the move is not legal."""
        if move not in self.legal(position):
            raise UsageError(f"{move} is not a legal move in {self.to_text(position)}.")
        return self.after(position, move)

    def parse_move(self, text: str) -> Move:
        move = text.strip().lower()
        if move not in self.index and move != PASS:
            raise UsageError(
                f"There is no cell {text.strip()!r}. Cells run from {self.cells[0]} at the top "
                f"left to {self.cells[-1]}: the column's letter, then the row's number."
            )
        return move

    def to_text(self, position: Position) -> str:
        """Write a position on one line.

        Rows joined by `/`, the side to move, and `p` for each pass.
        """
        owners = iter(position.cells)
        board = "/".join("".join(next(owners) for _ in row) for row in self.rows)
        return f"{board} {OWNERS[position.turn]}{'p' * position.passes}"

    def from_text(self, text: str) -> Position:
        """Read `to_text`'s form. Rows may stand on lines of their own."""
        *rows, mover = text.replace("/", " ").split() or [""]
        cells, turn = "".join(rows), mover.rstrip("p")
        lengths = [len(row) for row in self.rows]
        if (
            list(map(len, rows)) != lengths
            or set(cells) - {EMPTY, *OWNERS}
            or turn not in [*OWNERS]
        ):
            raise UsageError(
                f"{text.strip()!r} is not a position. Write each cell as '.', '1' or '2', and then "
                f"the side to move, as in {self.to_text(self.start)}"
            )
        return Position(cells, OWNERS.index(turn), mover.count("p"))
