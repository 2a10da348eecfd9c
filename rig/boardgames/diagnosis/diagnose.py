"""Searches for the simplest rule that explains a program's moves, and gives it as a Diagnosis.

The best rule is the shortest description, in bits, of both the rule and the moves. If no change to
the strategy fits, the last resort is a fixed order of the cells.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from rig.boardgames.choices import Choice
from rig.boardgames.diagnosis import wording
from rig.boardgames.diagnosis.mistakes import LIKELY, RARE
from rig.boardgames.diagnosis.near_misses import near_misses
from rig.boardgames.diagnosis.rule import Fit, Rule, RuleChange, SeenMoves, formula_of
from rig.boardgames.rules import PASS, Boards, Formula, Rules
from rig.evidence.result import StoredModel
from rig.wording import count

_MOST_SEARCHED = 300
"""The search tries thousands of rules, so it uses only this many moves. The best rule is then
checked against them all."""
_MOST_RIVALS = 3
_CELLS_NAMED = 4

_CLOSE_BITS = 5
"""A rule that takes this many bits more than the best is still worth a mention."""
_MOST_CHANGES = 3
_BEAM = 8


class Diagnosis(StoredModel):
    """The simplest rule that explains a computer player's moves."""

    summary: str
    fits: int
    """How many of its moves the rule predicts."""
    of: int
    ignores: tuple[str, ...]
    """The terms of the right strategy that the rule leaves out."""
    strategy: str
    """The strategy that the player should follow."""
    rivals: tuple[str, ...] = ()
    """Other rules, nearly as simple, that fit as many of the moves."""


def diagnose(rules: Rules, choices: Sequence[Choice]) -> Diagnosis | None:
    """Explain the strategy that went wrong most often. None if none did, or if nothing fits."""
    wrong = {c for c in set(choices) if c.move not in rules.strategies[c.level].allowed(c.position)}
    if not wrong:
        return None
    [(level, _)] = Counter(choice.level for choice in choices if choice in wrong).most_common(1)
    subject = "It" if all(choice.level == level for choice in choices) else f"As {level}, it"
    own = [choice for choice in choices if choice.level == level]
    return _Diagnoser(rules, level, own, wrong, subject).diagnosis()


class _Diagnoser:
    def __init__(
        self, rules: Rules, level: str, choices: Sequence[Choice], wrong: set[Choice], subject: str
    ) -> None:
        self._rules, self._level, self._choices, self._subject = rules, level, choices, subject
        self._formula: Formula = formula_of(rules, level)
        self._wrong = sum(choice in wrong for choice in choices)
        # A move that is made again in the same position is no new evidence.
        self._distinct = list(dict.fromkeys(choices))
        faulty = _spread([c for c in self._distinct if c in wrong], _MOST_SEARCHED // 2)
        sound = _spread([c for c in self._distinct if c not in wrong], _MOST_SEARCHED - len(faulty))
        self._searched = _spread([*faulty, *sound], _MOST_SEARCHED)
        self._seen = SeenMoves(rules, self._searched)
        self._right = self._seen.fit(Rule(self._formula))
        self._formula_is_true = list(self._right.hits) == [c not in wrong for c in self._searched]

    def diagnosis(self) -> Diagnosis | None:
        if not self._formula_is_true:
            # The formula does not reproduce the real strategy, so changes to it explain nothing.
            return None
        fits = _best_fits(self._formula, near_misses(self._rules, self._formula), self._seen)
        if fits and self._explains(fits[0]) and (found := self._by_rule(fits[0], fits[1:])):
            return found
        return self._by_order()

    def _explains(self, fit: Fit) -> bool:
        """Whether a rule misses fewer moves than the right one, and predicts them sharply.

        A rule that leaves most moves to chance would fit anything.
        """
        return fit.misses < self._right.misses and 2 * fit.move_bits < self._seen.blind_bits

    def _by_rule(self, best: Fit, others: Sequence[Fit]) -> Diagnosis | None:
        fits = self._hits(best.rule)
        misses = len(self._choices) - fits
        # Several changes can be made to fit most of any game, so they are allowed fewer misses.
        moves_to_a_miss = 10 if len(best.rule.changes) == 1 else 50
        if 4 * misses > self._wrong or moves_to_a_miss * misses > len(self._choices):
            return None
        ignored = [name for name in self._formula.weights if name not in best.rule.weights]
        rivals = [f"{self._words(fit)}." for fit in self._rivals(best, others, fits)]
        return self._as_diagnosis(self._words(best), fits, ignored, rivals)

    def _by_order(self) -> Diagnosis | None:
        if (found := _fixed_order(self._rules, self._distinct)) is None:
            return None
        order, bits = found
        if bits + 2 * RARE > SeenMoves(self._rules, self._distinct).blind_bits:
            return None
        words = (
            f"{self._subject} ignores the board, and takes the cells in a fixed order "
            f"(such as {', '.join(order[:_CELLS_NAMED])} and so on)"
        )
        ignored = [name for name in self._formula.weights if name != "position"]
        return self._as_diagnosis(words, len(self._choices), ignored, [])

    def _rivals(self, best: Fit, others: Sequence[Fit], fits: int) -> Iterator[Fit]:
        """Yield the rules that fit as well as the best, but blame something different."""
        listed = [best.rule]
        for fit in others:
            if len(listed) > _MOST_RIVALS:
                return
            new = not any(rule.aspects <= fit.rule.aspects for rule in listed)
            if new and fit.misses == best.misses and self._hits(fit.rule) == fits:
                listed.append(fit.rule)
                yield fit

    def _hits(self, rule: Rule) -> int:
        starts = range(0, len(self._choices), _MOST_SEARCHED)
        parts = (SeenMoves(self._rules, self._choices[at : at + _MOST_SEARCHED]) for at in starts)
        return sum(int(part.fit(rule).hits.sum()) for part in parts)

    def _words(self, fit: Fit) -> str:
        said = wording.clauses(fit.rule, self._rules.score_formulas())
        if (fit.by_chance & ~self._right.hits).any():
            said.append("may take any cell where nothing then scores")
        return f"{self._subject} {wording.sentence(said)}"

    def _as_diagnosis(
        self, words: str, fits: int, ignored: Sequence[str], rivals: Sequence[str]
    ) -> Diagnosis:
        return Diagnosis(
            summary=f"{words}: this fits {fits:,} of {count(len(self._choices), 'move')}.",
            fits=fits,
            of=len(self._choices),
            ignores=tuple(ignored),
            strategy=self._level,
            rivals=tuple(rivals),
        )


def _spread(choices: Sequence[Choice], most: int) -> Sequence[Choice]:
    """Pick at most so many choices, evenly from first to last."""
    if len(choices) <= most:
        return choices
    return [choices[n * len(choices) // most] for n in range(most)]


def _best_fits(formula: Formula, changes: Sequence[RuleChange], seen: SeenMoves) -> list[Fit]:
    """The best rule that has a change, and those that come close to it, in order."""
    tried: dict[tuple[int, ...], Fit] = {}
    # A rule is no explanation if it is much longer than a plain list of the wrong moves.
    fewest_bits = seen.fit(Rule(formula)).move_bits
    for size in range(1, _MOST_CHANGES + 1):
        for numbers in _candidates(changes, tried, size):
            rule = Rule(formula, tuple(changes[number] for number in numbers))
            if numbers not in tried and rule.bits < fewest_bits + _CLOSE_BITS and _coherent(rule):
                tried[numbers] = seen.fit(rule)
                fewest_bits = min(fewest_bits, tried[numbers].bits)
    close = (fit for fit in tried.values() if fit.bits < fewest_bits + _CLOSE_BITS)
    return sorted(close, key=lambda fit: fit.bits)


def _candidates(
    changes: Sequence[RuleChange], tried: dict[tuple[int, ...], Fit], size: int
) -> Iterator[tuple[int, ...]]:
    """Yield sets of `size` changes, as indexes: each of the best smaller sets, plus one change."""
    smaller = sorted((n for n in tried if len(n) == size - 1), key=lambda n: tried[n].bits)
    if size == 2:
        # Two changes may fit well together though neither helps alone.
        likely = [number for number, change in enumerate(changes) if change.bits <= LIKELY + 1]
        yield from combinations(likely, 2)
    for numbers in smaller[:_BEAM] if size > 1 else [()]:
        yield from (tuple(sorted((*numbers, more))) for more in range(len(changes)))


def _coherent(rule: Rule) -> bool:
    """Whether no aspect is changed twice, and each term that is got wrong is one that counts."""
    altered = {name for change in rule.changes for name in change.alterations}
    aspects = sum(len(change.aspects) for change in rule.changes)
    return aspects == len(rule.aspects) and altered <= rule.weights.keys()


def _fixed_order(rules: Rules, choices: Sequence[Choice]) -> tuple[list[str], float] | None:
    """Find an order of the cells that explains every move, and the moves' cost in bits.

    Some order fits any single game in which every empty cell is legal. So each move costs bits for
    the cells that earlier moves had not yet ranked, and only a real prediction saves any.
    """
    legal = Boards(rules, [choice.position for choice in choices]).legal
    before = np.zeros((len(rules.cells),) * 2, bool)
    bits = 0.0
    for choice, open_cells in zip(choices, legal, strict=True):
        if not open_cells.any():
            continue
        unbeaten = open_cells & ~before[open_cells].any(axis=0)
        if choice.move == PASS or not unbeaten[taken := rules.index[choice.move]]:
            return None
        bits += math.log2(unbeaten.sum())
        is_taken = np.arange(len(rules.cells)) == taken
        beaten = (open_cells | before[open_cells].any(axis=0)) & ~is_taken
        before |= np.outer(before[:, taken] | is_taken, beaten)
    # A cell comes before more cells than any that it beats.
    return sorted(rules.cells, key=lambda cell: -before[rules.index[cell]].sum()), bits
