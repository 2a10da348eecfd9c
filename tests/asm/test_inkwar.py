"""Our Ink War as a player meets it."""

import pytest

from rig.boardgames.rules import Position
from rig.spectrum.models import ZX48, ZX128
from tests.support.builds import inkwar
from tests.support.inkwar import MENU_KEYS, RULES, Player, owner_bytes

TITLE = [
    "6,12 INK WAR",
    "9,6 KEYS: Q A O P SPACE",
    "12,9 1 - TWO PLAYER",
    "14,10 2 - AI EASY",
    "16,9 3 - AI MEDIUM",
    "18,10 4 - AI HARD",
]
CYAN, RED, BLUE = (0x68, " "), (0x50, " "), (0x48, " ")
ON_EMPTY, ON_RED, ON_BLUE = (0x78, "+"), (0x7A, "1"), (0x79, "2")


def started(level="two-player", **defines):
    return Player(inkwar(**defines)).start(MENU_KEYS[level])


def at_the_end_of(cells):
    program = inkwar().patched({"preset_board": owner_bytes(cells)})
    return Player(program).start(MENU_KEYS["hard"]).play_out()


def test_the_menu_has_five_levels_only_if_built_with_them():
    player = started("expert")
    assert (player.texts(), player.zx.border) == (TITLE, 0)
    player = Player(inkwar(FAST=1, FIVE_LEVELS=1))
    player.wait(5)
    assert player.texts() == [*TITLE, "20,10 5 - AI EXPERT", "22,10 6 - AI DEFENSIVE"]


def test_the_first_board():
    player = started()
    assert player.texts() == ["2,10 P1:00   P2:00", "4,14 TURN", "8,12 +"]
    assert player.zx.border == 2
    right = [[0x38] * 32 for _ in range(24)]
    right[2][10:15], right[2][18:23], right[4][14:18] = [0x57] * 5, [0x4F] * 5, [0x57] * 4
    for row in range(7, 17):
        right[row][11:21] = [0x70] * 10 if row in (7, 16) else [0x70, *[0x68] * 8, 0x70]
    right[8][12] = 0x78
    assert [[player.attribute(row, column) for column in range(32)] for row in range(24)] == right


@pytest.mark.parametrize("level", ["easy", "medium", "hard", "expert", "defensive"])
def test_each_menu_key_names_and_plays_its_level_to_the_end(level):
    player = started(level, FAST=1, FIVE_LEVELS=1)
    assert f"18,12 {level.upper()}" in player.texts()
    while moves := RULES.legal(player.position):
        move = moves[len(moves) // 3]
        before = RULES.after(player.position, move)
        player.claim(move)
        assert player.cursor in RULES.strategies[level].allowed(before)
        assert player.position == RULES.after(before, player.cursor)
    assert "20,13 DRAW!" in player.texts()


def test_the_level_can_be_left_off():
    assert started("hard", SHOW_LEVEL=0).text(18).isspace()


def test_the_cursor_shows_its_cells_owner_and_leaves_nothing_behind():
    player = started("hard")
    player.claim("a1")
    assert [player.look(cell) for cell in ("a1", "b1", "c1")] == [RED, ON_BLUE, CYAN]
    player.steer("a1")
    assert [player.look(cell) for cell in ("a1", "b1", "c1")] == [ON_RED, BLUE, CYAN]
    player.steer("c1")
    assert [player.look(cell) for cell in ("a1", "b1", "c1")] == [RED, BLUE, ON_EMPTY]


def test_two_people_take_turns():
    player = started()
    player.claim("d4")
    assert (player.score, player.attribute(4, 14), player.zx.border) == (("01", "00"), 0x4F, 1)
    player.claim("e4")
    assert (player.score, player.attribute(4, 14), player.zx.border) == (("01", "01"), 0x57, 2)


@pytest.mark.parametrize(("key", "edge"), [("Q", "d1"), ("A", "d8"), ("O", "a4"), ("P", "h4")])
def test_the_cursor_stops_at_the_edge(key, edge):
    player = started()
    player.steer("d4")
    player.press(key, frames=30)
    assert player.cursor == edge


def test_a_held_direction_steps_at_once_then_from_frame_9_in_every_frame():
    player = started()
    player.zx.hold("P")
    assert list(player.changes(20, lambda: player.cursor)) == [0, 9, 10, 11, 12, 13, 14]


@pytest.mark.parametrize(
    ("keys", "cell"), [("QAOP", "d3"), ("AOP", "d5"), ("OP", "c4"), ("P", "e4")]
)
def test_of_several_keys_only_the_first_acts(keys, cell):
    player = started()
    player.steer("d4")
    player.press(*keys, "SPACE")
    assert (player.cursor, player.position) == (cell, RULES.start)


def test_a_held_space_acts_once():
    player = started()
    player.zx.hold("SPACE")
    assert list(player.changes(100, lambda: player.zx.border).values()) == [0, 1]


@pytest.mark.parametrize("defines", [{}, {"FAST": 1}])
def test_a_taken_cell_is_refused_with_flashes_and_the_turn_is_kept(defines):
    player = started(**defines)
    player.claim("a1")
    before = player.position, player.zx.display
    player.zx.hold("SPACE")
    assert list(player.changes(30, lambda: player.zx.border).values())[-7:] == [2, 0] * 3 + [1]
    assert (player.position, player.zx.display) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("level", "defines", "frames"),
    [("two-player", {}, {18}), ("hard", {}, {61, 62}), ("hard", {"FAST": 1}, {2, 3})],
)
def test_after_a_claim_the_next_key_is_read_at(level, defines, frames):
    player = started(level, **defines)
    assert {player.time_claim(RULES.legal(player.position)[-1]) for _ in range(31)} == frames
    assert (player.zx.speaker_edges == 0) == ("FAST" in defines)


@pytest.mark.parametrize(
    ("cells", "scores", "verdict"),
    [
        ("." + "1" * 32 + "2" * 31, "P1:33   P2:31", "20,11 RED WINS!"),
        (".." + "1" * 30 + "2" * 32, "P1:31   P2:33", "20,11 BLUE WINS!"),
        (".." + "12" * 31, "P1:32   P2:32", "20,13 DRAW!"),
    ],
)
def test_the_results(cells, scores, verdict):
    player = at_the_end_of(cells)
    player.wait(50)
    lines = [f"2,10 {scores}", "4,14 TURN", "18,12 HARD", verdict, "22,9 PRESS ANY KEY"]
    assert (player.texts(), player.zx.border) == (lines, 0)
    assert {player.look(cell) for cell in RULES.cells} == {RED, BLUE}


def test_only_a_fresh_key_leaves_the_results_and_it_chooses_nothing():
    cells = ".." + "12" * 31
    player = at_the_end_of(cells)
    player.press("4", frames=100)
    assert "20,13 DRAW!" in player.texts()
    player.press("4", frames=100)
    assert player.texts() == TITLE
    player.start("1")
    assert (player.position, player.look("a1")) == (Position(cells), ON_EMPTY)


def test_random_moves_follow_from_the_moves_and_not_from_time_or_the_machine():
    def answers(model, dawdle_frames, first):
        player = Player(inkwar(FAST=1), model).start(MENU_KEYS["easy"])
        player.wait(dawdle_frames)
        player.claim(first)
        return player.play_out().position

    assert answers(ZX48, 0, "a1") == answers(ZX128, 37, "a1") != answers(ZX48, 0, "b1")
