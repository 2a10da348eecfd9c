"""The stand-in for the course's builds, against what was measured of the real ones."""

import cv2
import numpy as np
import pytest

from rig.boardgames.rules import Position
from rig.programs.formats import sna_bytes
from tests.asm.pixels import drawn, emulated
from tests.support.inkwar import RULES, Player
from tests.support.published import published

WHITE_ON_EMPTY, WHITE_ON_RED, WHITE_ON_BLUE = 0x78, 0x7A, 0x79
CYAN, RED, BLUE, YELLOW = 0x68, 0x50, 0x48, 0x70


def started(key, unit=13, **options):
    return Player(published(unit, **options)).start(key)


def test_the_snapshot_has_the_header_and_the_bare_memory_that_pasmonext_gives():
    data = sna_bytes(published().snapshot)
    assert data[:27] == bytes(19) + b"\x04\0\0\0\xfc\xff\x01\x07"
    ram = data[27:]
    assert ram[:0x4000] == bytes(6144) + b"\x38" * 768 + bytes(0x4000 - 6912)
    assert ram[0x8000:] == bytes(0x3FFC) + b"\x00\x80\0\0"


@pytest.mark.parametrize(("unit", "frame"), [(9, 4), (13, 4), (16, 5), (17, 6)])
def test_the_menu_is_first_read_at(unit, frame):
    assert Player(published(unit)).frames_to("first_key_down") == frame


def test_the_early_units_offer_one_computer_player():
    player = started("3", unit=9)
    assert player.texts() == ["8,12 INK WAR", "14,9 1 - TWO PLAYER", "16,8 2 - VS COMPUTER"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unit", "key", "frames"),
    [
        (13, "1", {18}),
        (13, "2", {61}),
        (13, "3", {62}),
        (13, "4", {62, 63}),
        (19, "2", {75}),
        (19, "4", {76, 77}),
    ],
)
def test_after_a_claim_the_next_key_is_read_at(unit, key, frames):
    player = started(key, unit)
    assert {player.time_claim(RULES.legal(player.position)[-1]) for _ in range(31)} == frames


def test_one_round_picture_by_picture():
    player = started("4")
    player.zx.hold("SPACE")

    def look():
        cells = player.look("a1")[0], player.look("h1")[0]
        return *cells, player.score, player.attribute(4, 14), player.zx.border

    assert player.changes(63, look) == {
        0: (RED, CYAN, ("00", "00"), 0x57, 0),
        17: (WHITE_ON_RED, CYAN, ("01", "00"), 0x4F, 1),
        44: (WHITE_ON_RED, BLUE, ("01", "00"), 0x4F, 0),
        62: (WHITE_ON_RED, WHITE_ON_BLUE, ("01", "01"), 0x57, 2),
    }


def test_a_held_space_is_refused_again_and_again():
    player = started("1")
    player.zx.hold("SPACE")
    player.wait(1)
    assert [1 + player.frames_to("person_acts") for _ in range(3)] == [18, 15, 15]


def test_a_tap_is_lost_if_no_reading_between_found_the_keys_up():
    player = started("1")
    player.press("P", gap=0)
    player.press("SPACE", frames=17, gap=0)
    player.wait(1)
    player.press("P", frames=3)
    assert player.cursor == "b1"


@pytest.mark.parametrize(("red", "wrong", "right"), [("a1", "h1", "b1"), ("g1", "a1", "h1")])
def test_hard_ignores_the_position_unless_mended(red, wrong, right):
    for player, answer in ((started("4"), wrong), (started("4", right_hard=True), right)):
        player.claim(red)
        assert player.cursor == answer


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "level"), [(10, "medium"), (11, "defensive")])
def test_an_early_unit_plays_its_own_level(unit, level):
    player = started("2", unit)
    for _ in range(12):
        move = RULES.legal(player.position)[20]
        before = Position(RULES.after(player.position, move).cells, turn=1)
        player.claim(move)
        assert player.cursor in RULES.strategies[level].allowed(before)


@pytest.mark.slow
def test_the_results_come_and_take_a_key_on_time():
    for key_frame, leaves in ((108, False), (109, True)):
        player = started("2")
        for _ in range(31):
            player.claim(RULES.legal(player.position)[-1])
        player.steer(RULES.legal(player.position)[0])
        player.zx.hold("SPACE")
        player.wait(60)
        player.zx.release()
        borders = player.changes(key_frame - 60, lambda p=player: p.zx.border)
        assert list(borders.values()) == [7, 0] * 5
        player.press("ENTER", frames=5)
        assert ("6,12 INK WAR" in player.texts()) == leaves


def test_from_unit_18_the_cursor_blinks():
    player = started("1", unit=18)
    shown = player.changes(80, lambda: player.look("a1")[0])
    assert list(shown.values())[:5] == [
        WHITE_ON_EMPTY,
        CYAN,
        WHITE_ON_EMPTY,
        YELLOW,
        WHITE_ON_EMPTY,
    ]
    assert set(np.diff(list(shown)[1:])) == {16}
    player.claim("a1")
    shown = player.changes(40, lambda: player.look("a1")[0])
    assert set(shown.values()) == {WHITE_ON_RED, WHITE_ON_RED - 0x40}
    assert set(np.diff(list(shown)[1:])) == {8}


@pytest.fixture
def pictured(pictures):
    return lambda name: emulated(cv2.imread(str(pictures / f"inkwar-{name}.png")))


def test_its_title_and_first_board_are_the_published_ones_to_the_pixel(pictured):
    player = Player(published())
    player.wait(5)
    assert np.array_equal(drawn(player.zx.display), pictured("u13-title"))
    assert np.array_equal(drawn(player.start("4").zx.display), pictured("u13-first"))


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "first_game_row"), [(13, 8), (15, 9)])
def test_its_results_are_the_published_ones_but_for_the_moves(pictured, unit, first_game_row):
    real = pictured(f"u{unit}-results")
    player = started("4", unit).play_out()
    player.wait(60)
    same = drawn(player.zx.display) == real
    same[first_game_row * 8 : 16 * 8, 12 * 8 : 20 * 8] = True
    flashing = np.frombuffer(player.zx.display[6144:], np.uint8).reshape(24, 32) > 0x7F
    assert flashing.sum() == (2 if unit == 15 else 0)
    assert (same | flashing.repeat(8, 0).repeat(8, 1)).all()
