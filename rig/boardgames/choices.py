"""The moves that the program chose in a game, each with the position that it chose it in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from rig.boardgames.judge import Finding
from rig.boardgames.rules import Move, Position, Rules
from rig.boardgames.view import Seats


@dataclass(frozen=True)
class Choice:
    level: str
    """The strategy that the program should follow."""
    position: Position
    move: Move


class GameRecord(Protocol):
    """A game's start and moves, as both a Judge and a GameResult give them."""

    @property
    def start(self) -> Position | str | None: ...
    @property
    def seats(self) -> Seats: ...
    @property
    def moves(self) -> Sequence[Move]: ...
    @property
    def findings(self) -> Sequence[Finding]: ...


def start_of(rules: Rules, game: GameRecord) -> Position | None:
    return rules.from_text(game.start) if isinstance(game.start, str) else game.start


def choices_of(rules: Rules, game: GameRecord) -> Iterator[Choice]:
    """The program's choices, up to where it first broke the rules.

    After that, the moves no longer show what the program had on its own board.
    """
    if (position := start_of(rules, game)) is None:
        return
    broken = [finding.ply for finding in game.findings if finding.kind == "illegal-move"]
    for move in game.moves[: min(broken, default=len(game.moves))]:
        if move not in rules.legal(position):
            return
        if level := game.seats[position.turn]:
            yield Choice(level, position, move)
        position = rules.after(position, move)
