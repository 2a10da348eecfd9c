import random

import pytest

from rig.boardgames.hunter import Hunter
from rig.boardgames.inkwar.rules import InkWarRules
from tests.support.duel import Duel
from tests.support.mutants import mutant


@pytest.mark.parametrize("name", ["last-cell-unscored", "bottom-edge-bonus"])
def test_a_rare_fault_shows_in_half_the_plies(name):
    by_chance = [Duel.against(mutant(name), seed=seed).plies_to_a_finding(10) for seed in range(8)]
    hunted = Duel.against(mutant(name), "hunter").plies_to_a_finding(1)
    assert 2 * hunted <= sum(by_chance) / len(by_chance)


@pytest.mark.slow
def test_a_fault_in_one_corner_shows_within_half_a_game():
    duels = (Duel.against(mutant("hexa-cheap-corner"), "hunter", seed) for seed in range(3))
    assert sum(duel.plies_to_a_finding(2) for duel in duels) / 3 <= 26


def test_the_seed_repeats_its_moves():
    def first_moves():
        plies = Duel.against(mutant("hexa-cheap-corner"), "hunter", seed=3).plies(1)
        return [next(plies).moves for _ in range(4)]

    assert first_moves() == first_moves()


def test_it_does_not_try_again_what_an_earlier_game_has_ruled_out():
    duel = Duel.against(mutant("hard-plays-as-expert"), "hunter")
    openings = set()
    for _ in range(3):
        plies = duel.plies(1)
        openings.add([next(plies) for _ in range(3)][-1].moves[0])
    assert len(openings) == 3


def test_it_plays_on_where_every_move_is_right():
    rules = InkWarRules()
    assert Hunter(rules, "easy").choose(rules.start, random.Random(0)) in rules.cells
