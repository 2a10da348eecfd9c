"""A strategy with some changes made to it, and the moves that it would make."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from rig.boardgames.diagnosis.formula import Alteration, Boards, Formula, Mask, Values

Combine: TypeAlias = Callable[[Sequence[tuple[Values, float]]], Values]
"""From each term's values and weight to the scores."""

TIE_BREAKING = 1.001
"""A factor on a term's weight that is too small to do more than break ties."""
_SAME_SCORE = 1e-9
"""Products that are equal as fractions may differ in a float's last place."""


@dataclass(frozen=True, eq=False)
class RuleChange:
    """One way in which a program may depart from its strategy."""

    words: str
    """To follow "It". Empty for a change of weights, which are put into words all together."""
    bits: float
    aspects: frozenset[str]
    """What it concerns. No rule has two changes to one aspect."""
    weights: Mapping[str, float] = field(default_factory=dict)
    alterations: Mapping[str, Alteration] = field(default_factory=dict)
    combine: Combine | None = None
    scanned: Mask | None = None
    """For each cell, whether it is looked at."""
    order: Sequence[int] | None = None
    """The cells' numbers, with the one that wins a tie first."""
    any_of_equals: bool = False
    alone: str | None = None
    """Plainer words, for when nothing else counts."""
    cells: Collection[str] = ()
    """If it shows only when one of a few cells is open to the program: those cells."""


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
    """With none, this is the right strategy."""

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
