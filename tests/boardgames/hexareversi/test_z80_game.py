"""The game as a person meets it: by its keys and its screen."""

import pytest

from rig.boardgames.hexareversi import layout
from rig.boardgames.hexareversi.board import PLACES
from rig.boardgames.hexareversi.menu import Tournament, player_name
from rig.boardgames.hexareversi.rules import COURSE
from rig.boardgames.hexareversi.view import in_standing
from rig.boardgames.rules import PASS, Position
from rig.boardgames.view import Phase
from tests.boardgames.hexareversi.console import RULES, Console
from tests.boardgames.hexareversi.playing import opening, played

PEOPLE = (None, None)
DEFAULTS = ("HUMAN", "T77", "COURSE", "0400", "0400", "0010", "0001")
LAST_CELL = Position(".21" + "1" * 58)
"""X plays a1, which fills the board."""


def test_a_whole_game_shows_every_position():
    seats = ("t77", "greedy")
    positions, moves = played(seats)
    console = Console(tournament=Tournament(1, 100)).start(seats)
    console.check(positions[0], seats, [])
    for ply, position in enumerate(positions[1:], 1):
        console.next_ply()
        console.check(position, seats, moves[:ply])
    assert console.panel(layout.BAR) == "X WINS"


def test_the_cursor_goes_where_the_view_expects_from_every_cell():
    console = Console().start(PEOPLE)
    symbols = console.symbols
    for cell, (row, column) in PLACES.items():
        for direction in console.view.directions:
            console.zx.poke(symbols["cursor"], 10 * row + column)
            console.tap(*direction)
            place = divmod(console.zx.peek(symbols["cursor"]), 10)
            assert place == PLACES[console.view.step(cell, direction)]


@pytest.mark.parametrize("cell", ["e5", "d4", "e4", "a1"])
def test_an_illegal_move_is_refused_with_a_buzz(cell):
    console = Console().start(PEOPLE)
    console.steer(cell)
    console.tap("SPACE")
    assert console.reading.busy
    assert console.panel(layout.BAR) == "NOT A LEGAL MOVE"
    assert console.zx.speaker_edges
    console.await_rest()
    console.check(RULES.start, PEOPLE, [], cursor_moved=True)
    assert console.reading.cursors == {cell}


def test_only_two_passes_in_a_row_end_the_game():
    console, position, moves = Console().start(PEOPLE), RULES.start, []
    for move in (PASS, "d3", PASS, PASS):
        console.play(move)
        position, moves = RULES.play(position, move), [*moves, move]
        console.check(position, PEOPLE, moves)
    assert console.panel(layout.BAR) == "Y WINS"


def test_a_pass_key_that_bounces_passes_once():
    console = Console().start(PEOPLE)
    console.tap("N", "N")
    console.zx.run(2)
    console.check(RULES.play(RULES.start, PASS), PEOPLE, [PASS])


def test_a_person_with_no_move_is_told_to_pass():
    console = Console(Position("21" + "." * 59)).start(PEOPLE)
    assert console.panel(layout.BAR) == "X HAS NO MOVE: N TO PASS"


def test_a_full_board_ends_the_game():
    console = Console(LAST_CELL).start(PEOPLE)
    console.play("a1")
    console.check(Position("1" * 61), PEOPLE, ["a1"])


@pytest.mark.parametrize(
    ("position", "winner"),
    [(LAST_CELL, 0), (Position(".21" + "2" * 58), 1), (Position("1" + "." * 59 + "2"), None)],
)
def test_the_tally_runs_on_over_a_tournament(position, winner):
    console = Console(position, Tournament(11, 100)).start(("greedy", "greedy"))
    for number in range(1, 12):
        while console.reading.phase is not Phase.RESULTS:
            console.next_ply()
        assert not list(in_standing(console.screen, [winner] * number, 11))
        console.zx.run(2.5)
    console.zx.run(2)
    assert not list(in_standing(console.screen, [winner] * 11, 11))


def first_moves(seed, idle_frames=0):
    console = Console(tournament=Tournament(1, 100), seed=seed)
    console.zx.run_frames(idle_frames)
    console.start(("random", "random"))
    return tuple(console.next_ply() or console.panel(layout.LAST_MOVE) for _ in range(6))


def test_the_seed_alone_decides_the_random_moves():
    assert first_moves(7) == first_moves(7, idle_frames=33)
    assert len({first_moves(seed) for seed in (0, 1, 100)}) == 3


def test_a_round_opens_with_the_ten_stones_that_the_seed_decides():
    def board(seed):
        return Console(seed=seed, opening=COURSE).start(PEOPLE).reading.cells

    assert board(5) == board(5) != board(6)
    assert board(5).replace("2", "1") == opening("X" * 10).cells


def test_the_opening_changes_either_way_and_takes_no_digit():
    console = Console()
    console.tap("A", "A")
    shown = [console.tap(key) or console.reading.detail.values[2] for key in "PP7OO"]
    assert shown == ["RING", "COURSE", "COURSE", "RING", "COURSE"]


@pytest.mark.parametrize("delay_ms", [100, 330, 1500])
def test_each_position_stands_for_the_delay(delay_ms):
    console = Console(tournament=Tournament(1, delay_ms)).start(("greedy", "greedy"))
    console.next_ply()
    assert delay_ms <= 20 * (1 + console.await_busy()) <= delay_ms + 80


def test_the_delays_can_be_changed_in_play_and_the_next_takes_over():
    console = Console(LAST_CELL, Tournament(2, 900)).start(("greedy", "greedy"))
    console.tap("1", "1", "2", "4", "4", "4", "3")
    assert [console.panel(field) for field in layout.DELAYS.values()] == ["800", "1100"]
    console.next_ply()
    console.next_ply()
    assert [console.panel(field) for field in layout.DELAYS.values()] == ["1100", "1100"]


def test_the_menu_keeps_its_settings_after_a_match_and_offers_the_next_seed():
    console = Console(tournament=Tournament(3, 250), seed=41).start(("mobility", "stability"))
    console.tap("M")
    console.zx.run(0.5)
    assert console.reading.detail.values == (
        "MOBILITY",
        "STABILITY",
        "RING",
        "0250",
        "0250",
        "0003",
        "0042",
    )


def test_reload_brings_back_the_first_menu():
    console = Console(tournament=Tournament(3, 250), seed=41)
    first = console.screen
    console.start(("mobility", "stability")).tap("R")
    console.zx.run(0.5)
    assert console.screen == first
    assert console.reading.detail.values == DEFAULTS


def test_a_key_is_not_lost_while_the_computer_moves():
    console = Console(tournament=Tournament(1, 0)).start(("t77", "t77"))
    for _ in range(3):
        console.await_busy()
        console.tap("4")
        console.await_rest()
    console.zx.run(0.5)
    assert console.panel(layout.DELAYS["NEXT"]) == "300"


def test_the_menu_offers_every_player():
    console = Console()
    offered = [console.tap("P") or console.reading.detail.values[0] for _ in range(8)]
    assert offered == [*map(player_name, RULES.strategies), "HUMAN"]


def test_numbers_stop_at_their_limits():
    console = Console()
    console.tap(*"AAAOOOOO", *"A9950P", *"A0099P", *"A0100O")
    assert console.reading.detail.values[3:] == ("0000", "9999", "0100", "0099")


def test_a_tournament_of_no_rounds_is_refused():
    console = Console()
    console.tap(*"AAAAA0000T")
    console.zx.run(1)
    assert console.reading.phase is Phase.MENU


@pytest.mark.parametrize(("keys", "rounds"), [("QQQ", "1"), ("QQ", "10")])
def test_enter_does_what_the_line_says(keys, rounds):
    console = Console()
    console.tap(*keys, "ENTER")
    console.await_rest()
    assert console.panel(layout.STANDING["OF"]) == rounds
