"""A Rule is a strategy with some changes. This predicts its moves, and scores how well they fit."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from rig.boardgames.choices import Choice
from rig.boardgames.rules import PASS, Alteration, Boards, Formula, Mask, Rules, Term, Values

Combine: TypeAlias = Callable[[Sequence[tuple[Values, float]]], Values]
"""Computes the scores from each term's values and weight."""

TIE_BREAKING = 1.001
"""A factor on a term's weight that is too small to do more than break ties."""
_SAME_SCORE = 1e-9
"""Products that are equal as fractions may differ in a float's last place."""

_UNSCORED = -1e18
"""Below any score, but finite, so that arithmetic on it stays defined."""

_INEXACT_BITS = 6
"""The extra cost of a rule that misses any move. Programs are exact, so it is probably wrong."""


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


@dataclass(frozen=True, eq=False)
class RuleChange:
    """One way in which a program may depart from its strategy."""

    words: str
    """Completes a sentence that begins with "It". Empty for weights, which are worded together."""
    bits: float
    aspects: frozenset[str]
    """The parts of the strategy that it affects. No rule has two changes to one aspect."""
    weights: Mapping[str, float] = field(default_factory=dict)
    alterations: Mapping[str, Alteration] = field(default_factory=dict)
    combine: Combine | None = None
    scanned: Mask | None = None
    """For each cell, whether it is looked at."""
    order: Sequence[int] | None = None
    """The cells' numbers, with the one that wins a tie first."""
    any_of_equals: bool = False
    alone: str | None = None
    """Simpler words to use when the rule counts no other term."""
    cells: Collection[str] = ()
    """The cells of which one must be a legal move for the change to show. Empty for any."""


class Prediction(NamedTuple):
    """Flags with a row for each position, a column for each cell, and a last one for a pass."""

    best: Mask
    """The moves that the rule picks."""
    allowed: Mask
    """The same, but with every legal cell where the rule leaves the choice to chance."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A strategy's formula with some changes: one guess at what a program really does."""

    formula: Formula
    changes: tuple[RuleChange, ...] = ()
    """With no changes, the rule is the right strategy."""

    @property
    def bits(self) -> float:
        return sum(change.bits for change in self.changes)

    @cached_property
    def aspects(self) -> frozenset[str]:
        return frozenset(aspect for change in self.changes for aspect in change.aspects)

    @cached_property
    def weights(self) -> Mapping[str, float]:
        """The weight of each term that it counts, by name."""
        weights = dict(self.formula.weights)
        for change in self.changes:
            weights |= change.weights
        return {name: weight for name, weight in weights.items() if weight}

    def predict(self, boards: Boards) -> Prediction:
        looked_at, order = boards.legal, np.arange(boards.legal.shape[1])
        any_of_equals = self.formula.any_of_equals
        for change in self.changes:
            any_of_equals |= change.any_of_equals
            if change.scanned is not None:
                looked_at = looked_at & change.scanned
            if change.order is not None:
                order, any_of_equals = np.asarray(change.order), False
        scores = np.where(looked_at, self._scores(boards), -np.inf)
        top = scores.max(axis=1, keepdims=True)
        best = looked_at & (scores >= top - _SAME_SCORE)
        if not any_of_equals:
            best &= np.arange(len(order)) == order[best[:, order].argmax(axis=1)][:, None]
        stuck = ~best.any(axis=1)
        passes = stuck & boards.may_pass
        by_chance = stuck & ~passes
        if self.formula.any_if_nothing_scores:
            by_chance |= (top[:, 0] == 0) & ~(looked_at & (scores != 0)).any(axis=1)
        allowed = best | (boards.legal & by_chance[:, None])
        return Prediction(np.column_stack((best, passes)), np.column_stack((allowed, passes)))

    def _scores(self, boards: Boards) -> Values:
        weighted = []
        for term in self.formula.terms:
            if term.name in self.weights:
                values = boards.measured(term.measure)
                for change in self.changes:
                    if alter := change.alterations.get(term.name):
                        values = alter(values, boards)
                weighted.append((values, self.weights[term.name]))
        if not weighted:
            return np.zeros(boards.legal.shape)
        usual = product if self.formula.multiplies else total
        return next((change.combine for change in self.changes if change.combine), usual)(weighted)


def total(weighted: Sequence[tuple[Values, float]]) -> Values:
    return reduce(np.add, (values * weight for values, weight in weighted))


def product(weighted: Sequence[tuple[Values, float]]) -> Values:
    """Multiply the terms, each to the power of its weight. n / 0 scores highest, 0 / 0 lowest."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scores: Values = reduce(np.multiply, (values**weight for values, weight in weighted))
    return np.where(np.isnan(scores), 0, scores)


@dataclass(frozen=True)
class Fit:
    """How one rule fares against the moves that were seen."""

    rule: Rule
    hits: Mask
    """For each move, whether the rule allows it."""
    by_chance: Mask
    """For each move, whether the rule allows it only as a pick at random where nothing scores."""
    move_bits: float
    """The bits needed to describe the moves, given the rule: its misses and its free choices."""

    @property
    def bits(self) -> float:
        """The length of the whole explanation, rule and moves. The fewer bits, the better."""
        return self.rule.bits + self.move_bits + (_INEXACT_BITS if self.misses else 0)

    @property
    def misses(self) -> int:
        return int((~self.hits).sum())


class SeenMoves:
    """Some of the program's moves, to try rules on."""

    def __init__(self, rules: Rules, choices: Sequence[Choice]) -> None:
        self._boards = Boards(rules, [choice.position for choice in choices])
        columns = {**rules.index, PASS: len(rules.cells)}
        self._made = (np.arange(len(choices)), np.array([columns[c.move] for c in choices]))
        self._blind_bits = np.log2(self._boards.legal.sum(axis=1) + self._boards.may_pass)

    @property
    def blind_bits(self) -> float:
        """The bits needed to describe the moves with no rule at all."""
        return float(self._blind_bits.sum())

    def fit(self, rule: Rule) -> Fit:
        best, allowed = rule.predict(self._boards)
        hits = allowed[self._made]
        by_chance = hits & ~best[self._made]
        # A program that is free to pick at random may just as well take the first cell.
        options = (allowed if by_chance.any() else best).sum(axis=1)
        open_bits = np.log2(options[hits]).sum()
        which_bits = math.log2(math.comb(len(hits), int(hits.sum())))
        return Fit(rule, hits, by_chance, open_bits + which_bits + self._blind_bits[~hits].sum())
