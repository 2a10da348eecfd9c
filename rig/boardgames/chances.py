"""Tests whether a program's random choices follow their stated chances.

The test bets on each choice. Each bettor believes that the program leans some way, such as towards
its first move, and stakes accordingly at the stated odds. If those odds are true every bet is fair,
so by Ville's inequality the chance that the bettors' average purse ever grows N-fold is at most
1 in N. That holds for a tournament of any length, looked at after every round, and rests on no
approximation.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.boardgames.choices import GameRecord, choices_of, start_of
from rig.boardgames.rules import EMPTY, OWNERS, Move, Position, Rules

FALSE_ALARMS = 1e-7
"""The chance of a false alarm in one trial. A tournament has three: two sides and the opening."""
_LEANINGS = np.array([0.25, 0.5, 1, 2, 4, -0.25, -0.5, -1, -2, -4])
"""The log of the factor by which each bettor thinks that a kind of outcome is favoured."""

_Numbers: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Departure:
    """How some choices were shown not to follow their chances."""

    game: int
    """The game, counted from 1, at whose end the evidence was enough."""
    message: str


@dataclass(frozen=True)
class ChanceTrial:
    """The test of one side's choices, or of the opening's tosses."""

    subject: str
    choices: int
    """How many choices were tested. A forced move does not count."""
    departure: Departure | None


@dataclass(frozen=True)
class _Pick:
    chances: _Numbers
    """The stated chance of each outcome."""
    taken: int
    kinds: Mapping[str, Sequence[bool]]
    """Which outcomes are of each kind. Every pick of a trial has the same kinds."""


def trials(
    rules: Rules, tossed: Sequence[str], games: Sequence[GameRecord]
) -> Iterator[ChanceTrial]:
    """Test each side that picks at random, and the opening if it is random."""
    for side, level in enumerate(games[0].seats if games else ()):
        if level and rules.strategies[level].stated_chances(rules.start):
            subject = f"{rules.sides[side].name} ({level})"
            yield _trial(subject, (_move_picks(rules, side, game) for game in games))
    if tossed:
        yield _trial("The opening", (_toss_picks(rules, tossed, game) for game in games))


def _trial(subject: str, games: Iterable[Iterable[_Pick]]) -> ChanceTrial:
    bettors: _Bettors | None = None
    for number, picks in enumerate(games, 1):
        for pick in picks:
            bettors = bettors or _Bettors(list(pick.kinds))
            bettors.bet(pick)
        if bettors and bettors.log_mean_purse >= -np.log(FALSE_ALARMS):
            message = f"{subject} does not follow its stated chances. {bettors.best_evidence()}"
            return ChanceTrial(subject, bettors.picks, Departure(number, message))
    return ChanceTrial(subject, bettors.picks if bettors else 0, None)


class _Bettors:
    """A bettor for each kind of outcome and each leaning. Each begins with a purse of 1."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self.picks = 0
        self._kinds = kinds
        self._log_purses = np.zeros((len(kinds), len(_LEANINGS)))
        self._seen = np.zeros(len(kinds))
        self._due = np.zeros(len(kinds))

    def bet(self, pick: _Pick) -> None:
        kinds = np.array([pick.kinds[kind] for kind in self._kinds], float)
        came, due = kinds[:, pick.taken], kinds @ pick.chances
        # The bettor's chance of what came, over its stated chance.
        self._log_purses += np.outer(came, _LEANINGS) - np.log1p(np.outer(due, np.expm1(_LEANINGS)))
        self._seen += came
        self._due += due
        self.picks += 1

    @property
    def log_mean_purse(self) -> float:
        return float(
            np.logaddexp.reduce(self._log_purses, axis=None) - np.log(self._log_purses.size)
        )

    def best_evidence(self) -> str:
        kind = int(self._log_purses.max(axis=1).argmax())
        return (
            f"In {self.picks:,} choices it {self._kinds[kind]} {self._seen[kind]:,.0f} times, "
            f"where about {self._due[kind]:,.0f} were due."
        )


def _move_picks(rules: Rules, side: int, game: GameRecord) -> Iterator[_Pick]:
    for choice in choices_of(rules, game):
        if choice.position.turn != side:
            continue
        stated = rules.strategies[choice.level].stated_chances(choice.position) or {}
        # A move that has no chance at all is a finding of its own.
        if len(stated) > 1 and choice.move in stated:
            moves, chances = list(stated), np.array(list(stated.values()))
            kinds = _by_place(chances) | _by_score(rules, choice.position, moves)
            yield _Pick(chances, moves.index(choice.move), kinds)


def _by_place(chances: _Numbers) -> dict[str, Sequence[bool]]:
    """Classify moves by their place in the list, to expose a bad random number or a miscount."""
    ranks, middles = np.arange(len(chances)), np.cumsum(chances) - chances / 2
    kinds = {
        "took its first move": ranks == 0,
        "took its last move": ranks == len(chances) - 1,
        "took its first, third or any odd move": ranks % 2 == 0,
        "took a move from the first half of its list": middles < 0.5,
        "took a move from the middle half of its list": abs(middles - 0.5) < 0.25,
        "took a move from the last quarter of its list": middles > 0.75,
        "took one of its likeliest moves": chances == chances.max(),
        "took one of its least likely moves": chances == chances.min(),
    }
    return {kind: flags.tolist() for kind, flags in kinds.items()}


def _by_score(rules: Rules, position: Position, moves: Sequence[Move]) -> dict[str, Sequence[bool]]:
    """Classify moves by other strategies' scores, to expose a draw by the wrong measure."""
    kinds: dict[str, Sequence[bool]] = {}
    for name, strategy in rules.strategies.items():
        if strategy.stated_chances(position) is None:
            scored = strategy.scores(position)
            scores = [scored[move] for move in moves]
            mean = sum(scores) / len(scores)
            kinds[f"took a move that {name} scores above the average"] = [s > mean for s in scores]
    return kinds


def _toss_picks(rules: Rules, tossed: Sequence[str], game: GameRecord) -> Iterator[_Pick]:
    if (start := start_of(rules, game)) is None:
        return
    owners = [start.cells[rules.index[cell]] for cell in tossed]
    first = rules.sides[0].name
    for number, owner in enumerate(owners if EMPTY not in owners else ()):
        kinds = {f"gave {cell} to {first}": [cell == tossed[number], False] for cell in tossed}
        kinds[f"gave a stone to {first}"] = [True, False]
        kinds["gave a stone to the same side as the one before"] = [
            number > 0 and side == owners[number - 1] for side in OWNERS
        ]
        yield _Pick(np.array([0.5, 0.5]), OWNERS.index(owner), kinds)
