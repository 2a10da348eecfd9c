"""How well a rule fits the moves that were seen, and how many bits it takes to tell them by it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rig.boardgames.choices import Choice
from rig.boardgames.diagnosis.formula import Boards, Mask
from rig.boardgames.diagnosis.rule import Rule
from rig.boardgames.rules import PASS, Rules

_INEXACT_BITS = 6
"""A program follows its rule without fail, so a rule that misses at all is likely the wrong one."""


@dataclass(frozen=True)
class Fit:
    """How one rule fares against the moves that were seen."""

    rule: Rule
    hits: Mask
    """For each move, whether the rule allows it."""
    by_chance: Mask
    """For each move, whether the rule allows it only as a pick at random where nothing scores."""
    move_bits: float
    """To tell the moves to someone who knows the rule: its misses, and what it leaves open."""

    @property
    def bits(self) -> float:
        """The length of the whole explanation, rule and moves. The fewer bits, the better."""
        return self.rule.bits + self.move_bits + _INEXACT_BITS * bool(self.misses)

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
        """The bits that it takes to tell the moves with no rule at all."""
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
