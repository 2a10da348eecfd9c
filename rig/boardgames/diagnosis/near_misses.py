"""Every single change to a strategy that the diagnosis and the hunter consider."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, product

import numpy as np

from rig.boardgames.diagnosis import rule
from rig.boardgames.diagnosis.mistakes import COMMON, LIKELY, RARE, UNUSUAL
from rig.boardgames.diagnosis.rule import TIE_BREAKING, Combine, RuleChange
from rig.boardgames.rules import Formula, Mistake, Rules, Term, Values

_FACTORS = {2: LIKELY, -1: LIKELY, 3: UNUSUAL, 0.5: UNUSUAL, 4: RARE, TIE_BREAKING: UNUSUAL}
_CAPS = (1, 2, 3, 4)
_ONE_TERM_OF_SEVERAL = 3
"""The extra bits for a mistake in only one of the terms that could share it."""


def near_misses(rules: Rules, formula: Formula) -> list[RuleChange]:
    """List the changes, in the order in which a rule applies and describes them."""
    return [
        *_weightings(formula, list(rules.score_formulas().values())),
        *_mistaken_terms(formula),
        *_combinings(formula),
        *_scans(rules),
        *_tie_breaks(rules, formula),
    ]


def _weightings(formula: Formula, levels: Sequence[Formula]) -> Iterator[RuleChange]:
    right = formula.weights
    unused = [term.name for term in formula.terms if term.name not in right]
    options: list[tuple[float, Mapping[str, float]]] = [
        (COMMON, dict.fromkeys(right, 0) | dict(level.weights)) for level in levels
    ]
    for count in range(1, len(right) + 1):
        options += [
            (COMMON + count - 1, dict.fromkeys(out, 0)) for out in combinations(right, count)
        ]
    options.append((LIKELY - 1, {name: -weight for name, weight in right.items()}))
    for name, (factor, bits) in product(right, _FACTORS.items()):
        options.append((bits, {name: factor * right[name]}))
    for names, (factor, bits) in product(formula.joint_words, _FACTORS.items()):
        if names < right.keys():
            options.append((bits, {name: factor * right[name] for name in names}))
    options += [(LIKELY + 1, {name: sign}) for name in unused for sign in (1, -1)]
    options += [(LIKELY, {old: 0, new: right[old]}) for old in right for new in unused]
    cheapest: dict[frozenset[tuple[str, float]], float] = {}
    for bits, weights in sorted(options, key=lambda option: option[0]):
        if changed := frozenset(
            item for item in weights.items() if item[1] != right.get(item[0], 0)
        ):
            cheapest.setdefault(changed, bits)
    for changed, bits in cheapest.items():
        aspects = frozenset(f"weight of {name}" for name, _ in changed)
        yield RuleChange("", bits, aspects, weights=dict(changed))


def _mistaken_terms(formula: Formula) -> Iterator[RuleChange]:
    alike: dict[str, list[tuple[Term, Mistake]]] = defaultdict(list)
    for term in formula.terms:
        for mistake in term.mistakes if term.name in formula.weights else ():
            alike[mistake.words].append((term, mistake))
    for words, shared in alike.items():
        first = shared[0][1]
        aspects = frozenset({first.aspect})
        alterations = {term.name: mistake.alter for term, mistake in shared}
        yield RuleChange(
            words,
            first.bits,
            aspects,
            alterations=alterations,
            alone=first.alone,
            cells=first.cells,
        )
        for term, mistake in shared if len(shared) > 1 else ():
            yield RuleChange(
                f"{words} when it counts {term.words}",
                mistake.bits + _ONE_TERM_OF_SEVERAL,
                aspects,
                alterations={term.name: mistake.alter},
            )


def _combinings(formula: Formula) -> Iterator[RuleChange]:
    def floor_of_ratio(weighted: Sequence[tuple[Values, float]]) -> Values:
        return np.floor(rule.product(weighted))

    def floor_of_cost(weighted: Sequence[tuple[Values, float]]) -> Values:
        return -floor_of_ratio([(values, -weight) for values, weight in weighted])

    def capped(cap: int) -> Combine:
        return lambda weighted: np.minimum(rule.total(weighted), cap)

    def largest(weighted: Sequence[tuple[Values, float]]) -> Values:
        return reduce(np.maximum, (values * weight for values, weight in weighted))

    ways: dict[str, Combine] = {}
    if not formula.multiplies:
        ways |= {f"lets no score rise above {cap}": capped(cap) for cap in _CAPS}
        ways["keeps only two bits of each score"] = lambda weighted: rule.total(weighted) % 4
        ways["takes the largest of its terms, and not their sum"] = largest
    elif len(formula.weights) > 1:
        ways["subtracts where it should divide"] = rule.total
        ways["rounds its ratio down to a whole number"] = floor_of_cost
        ways["turns its ratio over, and rounds it down to a whole number"] = floor_of_ratio
    for words, combine in ways.items():
        yield RuleChange(words, UNUSUAL, frozenset({"combining"}), combine=combine)


def _scans(rules: Rules) -> Iterator[RuleChange]:
    cells = rules.cells
    found: dict[frozenset[str], RuleChange] = {}

    def skip(words: str, bits: float, skipped: Collection[str], kind: str = "cell") -> None:
        scanned = np.array([cell not in skipped for cell in cells])
        change = RuleChange(
            words, bits, frozenset({f"scan by {kind}"}), scanned=scanned, cells=skipped
        )
        found.setdefault(frozenset(skipped), change)

    skip("passes even when it has a move", LIKELY, cells)
    for kind, lines in (("row", _rows(rules)), ("column", _columns(rules))):
        names = list(lines)
        for name, line in lines.items():
            at_edge = name in (names[0], names[-1])
            skip(f"never looks at {kind} {name}", LIKELY + (1 if at_edge else 3), line, kind)
        for count in range(2, len(names)):
            for some in (names[:count], names[-count:]):
                skipped = [cell for name in some for cell in lines[name]]
                skip(f"never looks at {kind}s {some[0]} to {some[-1]}", UNUSUAL + 1, skipped, kind)
    for cell in cells:
        at_end = cell in (cells[0], cells[-1])
        skip(f"never looks at {cell}", LIKELY + 1 if at_end else RARE, [cell])
    for count in range(1, len(cells)):
        skip(f"never looks at the cells before {cells[count]}", RARE, cells[:count])
        skip(f"never looks at the cells after {cells[count - 1]}", RARE, cells[count:])
    for first in (0, 1):
        skip(f"looks only at every other cell, from {cells[first]}", RARE, cells[1 - first :: 2])
    yield from found.values()


def _tie_breaks(rules: Rules, formula: Formula) -> Iterator[RuleChange]:
    aspects = frozenset({"tie-break"})
    if formula.any_of_equals:
        yield _ordered(rules, "breaks ties by taking the first cell", COMMON, rules.cells)
    else:
        yield RuleChange(
            "breaks ties at random, or in no simple order", LIKELY, aspects, any_of_equals=True
        )
    yield _ordered(rules, "breaks ties by taking the last cell", COMMON, rules.cells[::-1])
    for kind, lines in (("row", _rows(rules)), ("column", _columns(rules))):
        for across, along in product((1, -1), repeat=2):
            order = [cell for line in list(lines.values())[::across] for cell in line[::along]]
            if tuple(order) not in (rules.cells, rules.cells[::-1]):
                words = f"breaks ties {kind} by {kind}, from {order[0]}"
                bits = LIKELY if across == along else UNUSUAL
                yield _ordered(rules, words, bits, order)
    distances = {cell: abs(down) + abs(across) for cell, (down, across) in rules.places.items()}
    for way, sign in (("nearest to", 1), ("farthest from", -1)):
        order = sorted(rules.cells, key={c: sign * far for c, far in distances.items()}.__getitem__)
        yield _ordered(rules, f"breaks ties by taking the cell {way} the middle", UNUSUAL, order)


def _ordered(rules: Rules, words: str, bits: float, order: Sequence[str]) -> RuleChange:
    alone = f"takes the cells in a fixed order ({', '.join(order[:3])} and so on)"
    numbers = [rules.index[cell] for cell in order]
    return RuleChange(words, bits, frozenset({"tie-break"}), order=numbers, alone=alone)


def _rows(rules: Rules) -> dict[str, Sequence[str]]:
    return {str(number): row for number, row in enumerate(rules.rows, 1)}


def _columns(rules: Rules) -> dict[str, Sequence[str]]:
    """The cells of each column, by the letter with which their names begin."""
    letters = sorted({cell[0] for cell in rules.cells})
    return {letter: [cell for cell in rules.cells if cell[0] == letter] for letter in letters}
