"""Who chooses the rig's moves."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rig.boardgames.choices import choices_of
from rig.boardgames.hunter import Hunter
from rig.boardgames.judge import Judge
from rig.boardgames.referee.cursor import routes
from rig.boardgames.rules import PASS, Move
from rig.errors import UsageError


@dataclass(frozen=True)
class Turn:
    """What a player knows when it chooses a move."""

    judge: Judge
    cursor: str

    @property
    def legal(self) -> Sequence[Move]:
        return self.judge.view.rules.legal(self.judge.position)

    @property
    def cells(self) -> Sequence[Move]:
        """The legal moves, with a pass only where there is nothing else."""
        return [move for move in self.legal if move != PASS] or self.legal


Player: TypeAlias = Callable[[Turn], Move | None]
"""Returns a legal move, or None to leave the game unfinished."""


def at_random(chance: random.Random) -> Player:
    return lambda turn: chance.choice(turn.cells)


def nearest(chance: random.Random) -> Player:
    """A player that takes the move that needs the fewest keys, and so the least bench time."""

    def choose(turn: Turn) -> Move:
        keys = {cell: len(route) for cell, route in routes(turn.judge.view, turn.cursor).items()}
        fewest = min(keys.get(move, 0) for move in turn.cells)
        return chance.choice([move for move in turn.cells if keys.get(move, 0) == fewest])

    return choose


def by_strategy(name: str, chance: random.Random) -> Player:
    def choose(turn: Turn) -> Move:
        strategy, position = turn.judge.view.rules.strategies[name], turn.judge.position
        if len(chances := strategy.stated_chances(position) or {}) > 1:
            return chance.choices(list(chances), list(chances.values()))[0]
        allowed = strategy.allowed(position)
        return chance.choice([move for move in turn.legal if move in allowed])

    return choose


def hunting(hunter: Hunter, chance: random.Random) -> Player:
    def choose(turn: Turn) -> Move:
        hunter.learn(choices_of(turn.judge.view.rules, turn.judge))
        return hunter.choose(turn.judge.position, chance)

    return choose


def consistent(player: Player, chance: random.Random) -> Player:
    """Wrap a player so that it draws the same random numbers whenever it is asked about one ply.

    So a game's moves are the same whether or not they were planned ahead, or planned in vain.
    """
    states_by_ply: dict[int, tuple[object, ...]] = {}

    def choose(turn: Turn) -> Move | None:
        chance.setstate(states_by_ply.setdefault(len(turn.judge.moves), chance.getstate()))
        return player(turn)

    return choose


def leaving(_turn: Turn) -> None:
    """Makes no move."""


class ScriptedPlayer:
    """A player for one game, who makes the given moves and then hands over to another."""

    def __init__(self, moves: Sequence[Move], then: Player) -> None:
        self._to_play = list(moves)
        self._then = then

    def __call__(self, turn: Turn) -> Move | None:
        if self._to_play and self._to_play[0] not in turn.legal:
            so_far = " ".join(turn.judge.moves) or "no moves"
            self._give_up(turn.judge, f"it is not legal after {so_far}")
        return self._to_play.pop(0) if self._to_play else self._then(turn)

    def check_all_played(self, judge: Judge) -> None:
        if self._to_play:
            self._give_up(judge, "the game is over")

    def _give_up(self, judge: Judge, why: str) -> None:
        if not judge.has_errors:
            ply = len(judge.moves) + 1
            raise UsageError(f"--moves cannot play {self._to_play[0]} at ply {ply}: {why}.")
        # The program's own fault made the script impossible, so only that fault is reported.
        self._to_play.clear()
