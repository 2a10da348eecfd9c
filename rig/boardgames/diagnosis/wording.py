"""Puts a rule into words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rig.boardgames.diagnosis.rule import TIE_BREAKING, Rule, RuleChange
from rig.boardgames.rules import Formula

_FACTORS = {
    -1: "counts {} the wrong way round",
    0: "ignores {}",
    0.5: "gives {} half the weight",
    TIE_BREAKING: "breaks ties by {}",
    2: "gives {} twice the weight",
}


def clauses(rule: Rule, levels: Mapping[str, Formula]) -> list[str]:
    """List a rule's faults, as clauses to follow "It". `levels` are the game's strategies."""
    said = list(_of_weights(rule))
    alike = [name for name, level in levels.items() if level.weights == rule.weights]
    if said and alike and rule.weights and not any(change.words for change in rule.changes):
        said[-1] += f", as {alike[0]} does"
    said += [_of_change(rule, change) for change in rule.changes if change.words]
    if not rule.weights and "tie-break" not in rule.aspects and not rule.formula.any_of_equals:
        said.append("takes the first cell that it can")
    return said


def sentence(said: Sequence[str]) -> str:
    return said[0] if len(said) == 1 else f"{', '.join(said[:-1])}, and {said[-1]}"


def term_words(formula: Formula, names: Sequence[str]) -> str:
    left, said = set(names), []
    for joint, words in formula.joint_words.items():
        if joint <= left:
            left -= joint
            said.append(words)
    return " and ".join([*said, *(term.words for term in formula.terms if term.name in left)])


def _of_weights(rule: Rule) -> Iterator[str]:
    formula, right = rule.formula, rule.formula.weights
    if right and rule.weights == {name: -weight for name, weight in right.items()}:
        yield "takes the move that scores lowest, not highest"
        return
    treated: dict[str, list[str]] = defaultdict(list)
    for name, weight in right.items():
        if (factor := rule.weights.get(name, 0) / weight) != 1:
            treated[_FACTORS.get(factor, f"gives {{}} {factor:g} times the weight")].append(name)
    for name, weight in rule.weights.items():
        if name not in right:
            treated["counts {}" if weight > 0 else "counts {} against a move"].append(name)
    for form, names in treated.items():
        yield form.format(term_words(formula, names))


def _of_change(rule: Rule, change: RuleChange) -> str:
    nothing_else_counts = rule.weights.keys() == change.alterations.keys()
    return change.alone if change.alone and nothing_else_counts else change.words
