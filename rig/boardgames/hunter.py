"""`--player hunter`: chooses the rig's moves so as to bring a wrong strategy to light early.

It keeps the near misses that the program's moves have not yet ruled out, over all the games of a
run. At each turn it makes the move that leaves the shortest wait for one of them to show: because
the reply would show it at once, because the next turn offers many ways to, or because play spreads
towards a cell that it concerns, and leaves that cell to the program. Once the right strategy is
itself ruled out, the simplest near miss that is left takes its place, so that the rest of the run
tells the explanations apart.
"""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rig.boardgames.choices import Choice
from rig.boardgames.diagnosis.near_misses import near_misses
from rig.boardgames.diagnosis.rule import Rule, SeenMoves, formula_of
from rig.boardgames.rules import PASS, Boards, Move, Position, Rules, Values

_SHORTLIST = 5
"""How many moves are followed to the next turn."""
_MOST_SUSPECTS = 150
"""At most this many faulty rules are weighed in a turn. The likelier are picked more often."""
_LEAST_CHANCE = 0.3
"""The assumed chance, in each turn, that a fault shows although no foreseen move exposes it."""
_TURNS_A_STEP = 3
"""About how long play takes to spread by one cell."""
_TURNS_IF_TAKEN = 15
"""About how long until a cell that has been taken is open again, in the next game."""


class _Outlook(NamedTuple):
    """What the program's replies would reveal in some positions, with a row for each position."""

    exposed: Values
    """For each suspect, the chance that it makes a wrong move."""
    delays: Values
    """For each suspect, about how many turns until a cell that it concerns is open."""
    replies: list[list[Move]]
    """The replies that the right strategy allows."""


class Hunter:
    """Plays against one strategy, for a whole run."""

    def __init__(self, rules: Rules, level: str) -> None:
        self._rules = rules
        formula = formula_of(rules, level)
        suspects = [Rule(formula, (change,)) for change in near_misses(rules, formula)]
        self._suspects = [Rule(formula), *sorted(suspects, key=lambda rule: rule.bits)]
        """The rules that have predicted every move so far, the simplest first."""
        self._learnt: set[Choice] = set()
        places = np.array(list(rules.places.values()))
        self._distances = np.linalg.norm(places[:, None] - places, axis=2)

    def learn(self, choices: Iterable[Choice]) -> None:
        """Rule out what the program's moves contradict. It is harmless to give a move twice."""
        if new := [choice for choice in choices if choice not in self._learnt]:
            self._learnt.update(new)
            seen = SeenMoves(self._rules, new)
            self._suspects = [rule for rule in self._suspects if not seen.fit(rule).misses]

    def choose(self, position: Position, chance: random.Random) -> Move:
        moves = self._open_moves(position)
        if len(moves) == 1 or len(self._suspects) < 2:
            return chance.choice(moves)
        leader, *others = self._suspects
        others.sort(key=lambda rule: chance.expovariate(2**-rule.bits))
        rules = [leader, *others[:_MOST_SUSPECTS]]
        likelihoods = np.array([2**-rule.bits for rule in rules[1:]])
        moves = chance.sample(moves, len(moves))
        asked = [self._rules.after(position, move) for move in moves]
        now = self._outlook(rules, asked)
        hidden = likelihoods * (1 - now.exposed)
        at_a_glance = (hidden * (_waits(now.exposed) + now.delays)).sum(axis=1)
        shortlist = np.argsort(at_a_glance, kind="stable")[:_SHORTLIST]
        next_turns = [
            self._next_questions(asked[n], chance.choice(now.replies[n] or [None]))
            for n in shortlist
        ]
        later = self._outlook(rules, [each for turn in next_turns for each in turn])
        ends = np.cumsum([len(turn) for turn in next_turns[:-1]])
        waits = [
            hidden[n] @ (_waits(exposed) + delays.mean(axis=0))
            for n, exposed, delays in zip(
                shortlist, np.split(later.exposed, ends), np.split(later.delays, ends), strict=True
            )
        ]
        return moves[int(shortlist[np.argmin(waits)])]

    def _outlook(self, rules: Sequence[Rule], positions: Sequence[Position]) -> _Outlook:
        """Compare the first rule, which is taken to be right, with each of the others."""
        boards = Boards(self._rules, positions)
        expected, *others = (rule.predict(boards).allowed for rule in rules)
        allowed = np.array(others)
        parting = (allowed & ~expected).sum(axis=2) / np.maximum(allowed.sum(axis=2), 1)
        columns = (*self._rules.cells, PASS)
        replies = [[columns[n] for n in np.flatnonzero(row)] for row in expected]
        return _Outlook(parting.T, self._delays(rules[1:], boards), replies)

    def _delays(self, suspects: Sequence[Rule], boards: Boards) -> Values:
        steps = np.where(boards.legal[:, None, :], self._distances, len(self._rules.rows))
        turns = np.where(boards.own | boards.other, _TURNS_IF_TAKEN, _TURNS_A_STEP * steps.min(2))
        delays = np.zeros((len(turns), len(suspects)))
        for column, rule in enumerate(suspects):
            if cells := [self._rules.index[c] for change in rule.changes for c in change.cells]:
                delays[:, column] = turns[:, cells].min(axis=1)
        return delays

    def _next_questions(self, position: Position, reply: Move | None) -> list[Position]:
        """The positions that the rig's next move could leave after a reply.

        If it has no move, that is only the position after the reply.
        """
        if reply is not None:
            position = self._rules.after(position, reply)
        return [self._rules.after(position, m) for m in self._open_moves(position)] or [position]

    def _open_moves(self, position: Position) -> Sequence[Move]:
        legal = self._rules.legal(position)
        return [move for move in legal if move != PASS] or legal


def _waits(exposed: Values) -> Values:
    """For each suspect, about how many turns it takes to show, given the moves that expose it."""
    return np.asarray(1 / (exposed.mean(axis=0) + _LEAST_CHANCE))
