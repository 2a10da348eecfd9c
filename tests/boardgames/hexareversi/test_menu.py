import random

import pytest

from rig.boardgames.hexareversi.menu import Menu, MenuSettings, Tournament
from rig.boardgames.view import Phase
from rig.spectrum.keys import Key
from tests.boardgames.hexareversi.console import Console

SEATS = ("t77", "value-random")


@pytest.mark.parametrize("seed", range(3))
def test_the_menu_is_set_right_though_keys_are_lost_and_doubled(seed):
    chance = random.Random(seed)
    console = Console(tournament=Tournament(rounds=1001, delay_ms=110), seed=7770)
    while console.reading.phase is Phase.MENU:
        menu = console.reading.detail
        console.tap(*console.view.menu_key(console.screen, SEATS) * chance.choice([0, 1, 1, 1, 2]))
    assert menu.values == ("T77", "VALUE-RND", "RING", "0110", "0110", "1001", "7770")


def test_no_match_is_started_straight_after_a_key_that_could_bounce():
    values = ("T77", "VALUE-RND", "RING", "0400", "0400", "0010", "0001")
    assert all(
        Menu(line, values).next_key(SEATS, MenuSettings()) in (Key.Q, Key.A) for line in range(7)
    )
    assert Menu(8, values).next_key(SEATS, MenuSettings()) is Key.S


def test_an_unreadable_value_is_waited_for():
    assert (
        Menu(8, ("T77", None, "RING", "0400", "0400", "0010", "0001")).next_key(
            SEATS, MenuSettings()
        )
        is None
    )
