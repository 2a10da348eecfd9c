import random
from dataclasses import dataclass, replace

import pytest

from rig.boardgames.choices import Choice
from rig.boardgames.diagnosis.diagnose import diagnose
from rig.boardgames.diagnosis.rule import Rule
from rig.boardgames.hexareversi.rules import HexaRules
from rig.boardgames.inkwar.rules import InkWarRules
from rig.boardgames.rules import PASS, Boards, Rules, Strategy
from tests.support.duel import Duel
from tests.support.mutants import mutant
from tests.support.mutants.causes import FURTHER, SOAKED

INKWAR = InkWarRules()
HARD = INKWAR.strategies["hard"]


@dataclass
class Plays:
    """Stands for a program that picks by a function of the position."""

    pick: object

    def choose(self, _level, position):
        return self.pick(position)


def choices_by(pick, games=1, seed=0):
    return Duel("inkwar", "hard", Plays(pick), seed=seed).choices(games)


def right(position):
    [move] = (
        HARD.allowed(position)
        if any(HARD.scores(position).values())
        else INKWAR.legal(position)[:1]
    )
    return move


def first_of(order):
    return lambda position: min(INKWAR.legal(position), key=order.index)


def random_positions(rules, games):
    chance = random.Random(3)
    for _ in range(games):
        position = rules.start
        while moves := rules.legal(position):
            yield position
            position = rules.after(position, chance.choice(moves[:-1] or moves))


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [HexaRules(), INKWAR, InkWarRules(["diagonals", "high-corners"]), InkWarRules(["centre"])],
    ids=["hexareversi", "inkwar", "diagonals-high-corners", "centre"],
)
def test_each_formula_allows_just_what_its_strategy_does(rules):
    positions = list(random_positions(rules, games=2))
    boards, columns = Boards(rules, positions), (*rules.cells, PASS)
    for level, strategy in rules.strategies.items():
        allowed = Rule(rules.score_formulas()[level]).predict(boards).allowed
        by_formula = [{m for m, flag in zip(columns, row, strict=True) if flag} for row in allowed]
        assert by_formula == list(map(strategy.allowed, positions)), level


def test_the_published_hard_is_told_in_one_sentence():
    order = sorted(INKWAR.cells, key=lambda cell: cell[0] not in "ah")
    found = diagnose(INKWAR, choices_by(first_of(order)))
    assert found.summary == (
        "It ignores both sides' neighbours, and takes the side columns first: "
        "this fits 32 of 32 moves."
    )
    assert (found.fits, found.of, found.ignores) == (32, 32, ("own-neighbours", "other-neighbours"))


def test_right_play_has_no_diagnosis():
    assert diagnose(INKWAR, choices_by(right)) is None


@pytest.mark.slow
@pytest.mark.parametrize("share", [1, 0.2])
@pytest.mark.parametrize("seed", range(2))
def test_moves_made_at_random_have_no_diagnosis(share, seed):
    chance = random.Random(seed)

    def pick(position):
        return chance.choice(INKWAR.legal(position)) if chance.random() < share else right(position)

    assert diagnose(INKWAR, choices_by(pick, seed=seed)) is None


@pytest.mark.slow
def test_a_move_that_the_rule_misses_is_not_counted():
    choices = Duel.against(mutant("hard-ignores-red")).choices(1)
    odd = next(cell for cell in INKWAR.legal(choices[5].position)[::-1] if cell[0] in "de")
    choices[5] = replace(choices[5], move=odd)
    found = diagnose(INKWAR, choices)
    assert (found.fits, found.of, found.ignores) == (31, 32, ("other-neighbours",))
    assert found.summary.endswith("this fits 31 of 32 moves.")


def test_a_plain_order_of_cells_ignores_every_term():
    found = diagnose(INKWAR, choices_by(first_of(INKWAR.cells[::-1])))
    assert "takes the cells in a fixed order (h8, g8, f8 and so on)" in found.summary
    assert found.ignores == ("own-neighbours", "other-neighbours", "position")


@pytest.mark.slow
def test_any_other_fixed_order_takes_more_than_one_game_to_show():
    pick = first_of(random.Random(1).sample(INKWAR.cells, 64))
    assert diagnose(INKWAR, choices_by(pick)) is None
    found = diagnose(INKWAR, choices_by(pick, games=3))
    assert "takes the cells in a fixed order" in found.summary
    assert (found.fits, found.of) == (96, 96)


def test_other_rules_that_fit_as_well_are_named():
    first = INKWAR.after(INKWAR.start, "g1")
    found = diagnose(INKWAR, [Choice("hard", first, "a1")])
    assert (found.fits, found.of, len(found.rivals)) == (1, 1, 3)


class Farthest(Strategy):
    def scores(self, position):
        return {move: int(move[1]) for move in INKWAR.legal(position)}


class AnyInTheLastRow(Farthest):
    def allowed(self, position):
        scores = self.scores(position)
        return frozenset(move for move in scores if scores[move] == max(scores.values()))


class Termless(InkWarRules):
    score_formulas = Rules.score_formulas

    def __init__(self, strategy):
        self.strategies = {"hard": strategy}


def test_a_game_that_gives_no_terms_still_has_its_tie_break_diagnosed():
    found = diagnose(Termless(Farthest()), choices_by(first_of(INKWAR.cells[::-1])))
    assert found.summary == "It breaks ties by taking the last cell: this fits 32 of 32 moves."


def test_a_strategy_of_another_shape_is_not_guessed_at():
    choices = choices_by(first_of(INKWAR.cells[-2::-1] + INKWAR.cells[-1:]))
    assert diagnose(Termless(AnyInTheLastRow()), choices) is None


SAMPLE = ("missing-neighbour", "medium-follows-red", "hexa-t77-counts-its-own-moves")


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLE)
def test_a_mutant_is_told_by_its_cause(name):
    duel = Duel.against(mutant(name))
    assert SOAKED[mutant(name)] in diagnose(duel.rules, duel.choices(1)).summary


@pytest.mark.slow
def test_four_in_five_of_the_strategy_mutants_are_told_by_their_cause_from_one_game():
    missed = []
    for each, cause in (SOAKED | FURTHER).items():
        duel = Duel.against(each)
        if (found := diagnose(duel.rules, duel.choices(1))) is None or cause not in found.summary:
            missed.append(each.name)
    assert 5 * len(missed) <= len(SOAKED | FURTHER), missed
