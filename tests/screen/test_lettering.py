"""Text that keeps to no grid is found and read, and nothing else is."""

import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.bitmap import Bitmap
from rig.screen.font import CHARACTERS, Font, compose, rom_font
from rig.screen.layers import in_fonts, screen_from, screen_of
from rig.screen.questions import StrictScreen
from rig.screen.screen import Screen, described
from rig.screen.unreadable import Unreadable
from rig.spectrum.display import shades_of
from tests.support.showing import blurred, bold_font, drawn, fzx_font, lettered, narrow_font
from tests.vision import scenes
from tests.vision.goldens import frames_of

ROM, SIX, FZX = rom_font(), narrow_font(6), fzx_font()
ACCENT = Font(bytes([8, 16, 56, 4, 60, 68, 60, 0]), names=((144, "á"),))
PHRASE = "Tom, jam 180"
NEAR_MISSES = (
    "Tom. jam 180",
    "Ton, jam 180",
    "Tom,jam 180",
    "Tom, j am",
    "jam 130",
    "jam 18O",
    "Tcm",
)
FACES = {
    "rom": (ROM, {}),
    "narrow": (SIX, {}),
    "fzx": (FZX, {}),
    "packed": (ROM, {"gap": 1}),
    "bold": (ROM, {"bold": True}),
    "tall": (ROM, {"down": 2}),
    "large fzx": (FZX, {"across": 3, "down": 3}),
    "large and bold": (ROM, {"across": 2, "down": 2, "bold": True}),
}


def strict(screen, *fonts):
    screen = screen_of(screen, None) if isinstance(screen, bytes) else screen
    return StrictScreen.of(in_fonts(screen, fonts), fonts)


@pytest.mark.parametrize("face", FACES)
def test_a_phrase_is_found_and_read_at_any_pixel_but_no_near_miss_is(face):
    font, how = FACES[face]
    screen = strict(drawn((21, 35, lettered(PHRASE, font, **how)), attributes=0x38), font)
    assert screen.find(PHRASE) == (4, 2)
    assert [miss for miss in NEAR_MISSES if miss in screen] == []
    assert screen.read((3, 0, 6, 32)) == PHRASE


@pytest.mark.parametrize(("x", "y"), [(0, 0), (0, 184), (217, 0), (217, 184)])
def test_text_may_touch_the_edges(x, y):
    screen = strict(drawn((x, y, lettered("HELLO"))))
    assert ("HELLO" in screen, screen.read()) == (True, "HELLO")


def test_narrow_words_may_be_out_of_step_with_each_other():
    words = [(3, "GO"), (23, "UP"), (56, "12")]
    screen = strict(drawn(*((x, 16, lettered(word, SIX)) for x, word in words)), SIX)
    assert ("GO UP 12" in screen, "GOUP" in screen, screen.read()) == (True, False, "GO UP 12")


def test_spaces_that_are_in_step_are_counted():
    screen = strict(drawn((3, 3, lettered("1  2 3"))))
    assert ("1 2" in screen, "1  2 3" in screen, screen.read()) == (False, True, "1  2 3")


def test_text_is_found_through_colour_clash_and_in_a_highlight():
    papers = np.random.default_rng(0).integers(8, size=(24, 32))
    highlighted = np.where(np.arange(32) < 6, 0x07, 0x38)
    for attributes in (papers << 3 | (papers + 4) % 8, highlighted):
        screen = strict(drawn((21, 35, lettered("Press any key")), attributes=attributes))
        assert ("Press any key" in screen, screen.read()) == (True, "Press any key")


@pytest.mark.parametrize(("paper", "inks"), [(0, range(1, 8)), (7, range(7)), (3, (0, 6, 1, 7))])
def test_text_is_found_in_multicolour_cells(paper, inks):
    ink = shades_of(drawn((21, 35, lettered("GAME OVER", down=2)), attributes=1)) == 1
    shades = np.where(ink, np.resize(inks, 192)[:, None], paper).astype(np.uint8)
    screen = strict(screen_from(Bitmap.of_shades(shades), None))
    assert ("GAME OVER" in screen, "GAME OVEP" in screen) == (True, False)
    assert screen.read() == "GAME OVER"


def test_stars_hide_no_letter_and_make_none():
    random, ink = np.random.default_rng(0), lettered("SCORE 10")
    for _ in range(20):
        stars = [(16 + random.integers(64), 8 + random.integers(8), 1) for _ in range(2)]
        screen = strict(drawn((16, 8, ink), *stars))
        assert ("SCORE 10" in screen, "SCORE 18" in screen, "SCOPE" in screen) == (
            True,
            False,
            False,
        )
        assert screen.read((1, 0, 1, 12)) == "SCORE 10"


def test_a_star_may_be_a_small_cross():
    cross = [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    for x in (17, 26, 33, 42, 51):
        screen = strict(drawn((16, 8, lettered("GAME OVER")), (x, 10, cross)))
        assert ("GAME OVER" in screen, "GAME OVEN" in screen) == (True, False)


def test_a_lone_digit_is_found_among_stars():
    stars = [(x, y, 1) for x, y in ((38, 84), (45, 82), (57, 90), (43, 97))]
    screen = strict(drawn((40, 83, lettered("7", across=2, down=2)), *stars))
    assert ("7" in screen, "1" in screen, screen.read()) == (True, False, "7")


def test_a_letter_that_something_is_drawn_over_is_neither_there_nor_absent():
    ink = lettered("GAME OVER")
    ink[1, 26] = False
    with pytest.raises(Unreadable, match="drawn over"):
        assert "GAME OVER" not in strict(drawn((16, 8, ink)))


@pytest.mark.parametrize("y", [8, 13])
def test_an_accent_is_no_star_and_is_found_once_it_is_named(y):
    display = drawn((16, y, lettered("Est s")), (40, y, ACCENT.glyphs[0]))
    assert ("Estas" in strict(display), strict(display).read()) == (False, "Est\ufffds")
    with pytest.raises(UsageError, match=r"no font in use has 'á'.*`characters`"):
        assert "Estás" in strict(display)
    named = strict(display, ACCENT)
    assert ("Estás" in named, "Esta\u0301s" in named, "Estas" in named) == (True, True, False)
    assert named.read() == "Estás"


def test_lines_may_be_closer_than_the_font_is_high():
    screen = strict(drawn((9, 9, lettered("HIGH SCORE")), (9, 16, lettered("LIVES LEFT"))))
    assert ("HIGH SCORE" in screen, screen.read()) == (True, "HIGH SCORE\nLIVES LEFT")


def test_a_phrase_may_wrap_at_the_edge_within_a_word():
    screen = strict(compose(["TEST 1".ljust(29) + "FAI", "LED AT ONCE", "AGAIN"], 7))
    assert screen.find("FAILED AT") == (0, 29)
    assert ("ONCE AGAIN" in screen, "1 LED" in screen) == (False, False)


def test_a_phrase_may_wrap_at_a_space_over_many_lines():
    lines = [
        "You are in a dark cave, and hear the",
        "distant sound of water that falls on",
        "flagstones.",
    ]
    screen = strict(drawn(*((12, 5 + 11 * n, lettered(s, FZX)) for n, s in enumerate(lines))), FZX)
    assert " ".join(lines) in screen
    assert ("the dis" in screen, "thedistant" in screen, "hear distant" in screen) == (
        True,
        False,
        False,
    )
    assert "the flagstones" not in screen


def test_a_phrase_may_wrap_in_a_window():
    sides = [(x, 0, np.ones((60, 2))) for x in (100, 215)]
    lines = [(104, 9, lettered("The door is")), (104, 18, lettered("locked"))]
    assert "is locked" in strict(drawn(*sides, *lines))
    assert "is locked" not in strict(drawn(*lines))


def test_the_lines_of_a_menu_do_not_run_on():
    screen = strict(compose([f"{line:^32}" for line in ("1 KEYBOARD", "2 KEMPSTON")], 7))
    assert "KEYBOARD 2" not in screen


def test_find_gives_the_first_place_on_or_off_the_grid():
    screen = strict(drawn((80, 11, lettered("GO", down=2)), (8, 40, lettered("GO ON"))))
    assert (screen.find("GO"), screen.find("ON")) == ((1, 10), (5, 4))


def test_a_dot_or_a_bar_is_text_only_beside_letters():
    screen = strict(drawn((3, 3, lettered("a-b")), (99, 99, lettered("."))))
    assert ("-" in screen, "." in screen, "_" in screen) == (True, False, False)


def test_graphics_are_never_read_as_letters():
    random = np.random.default_rng(0)
    for display in (scenes.noise(random), scenes.graphics(random)[0]):
        assert set(strict(display, narrow_font(4)).read((0, 0, 6, 32))) <= set(" \n\ufffd")


def test_a_region_holds_the_letters_whose_middles_are_in_it():
    screen = strict(drawn((3, 2, lettered("SCORE 001250  HI 9")), (3, 12, lettered("LIVES 3"))))
    assert (screen.read((0, 6, 1, 6)), screen.read((9, 0, 2, 32))) == ("001250", "")
    assert screen.read((0, 0, 3, 5)) == "SCORE\nLIVES"
    for region in ((0, 0, 25, 1), (0, 0, 0, 0), "top", (0, 6)):
        with pytest.raises(UsageError, match="row, column, rows, columns"):
            screen.read(region)


def test_where_o_and_0_are_alike_a_number_has_the_digit_and_a_word_the_letter():
    shapes = bold_font().glyphs
    shapes[CHARACTERS.index("0")] = shapes[CHARACTERS.index("O")]
    font = Font(np.packbits(shapes).tobytes())
    screen = strict(drawn((3, 3, lettered("SCORE 100 000 A01 0", font))), font)
    assert screen.read() == "SCORE 100 000 A\ufffd1 \ufffd"


def test_a_screen_of_strings_is_read_from_its_text():
    seen = screen_of(compose(["SCORE 10"], 7), None)
    assert Screen(None, seen.text, seen.paper, seen.ink, seen.bright).read((0, 6, 2, 4)) == "10"


def test_a_failure_shows_the_text_that_is_off_the_grid():
    screen = strict(drawn((3, 20, lettered("GAME OVER", down=2))))
    assert described(screen).endswith("Off the grid:\n 3 | GAME OVER")


@pytest.mark.parametrize("face", ["fzx", "tall", "bold"])
def test_what_the_video_does_not_show_is_neither_absent_nor_read(face):
    font, how = FACES[face]
    seen = screen_of(drawn((21, 35, lettered("GAME OVER", font, **how))), None)
    screen = strict(blurred(seen, (4, 4), (5, 4), (6, 4)), font)
    assert ("OVER" in screen, "GAME WINS" in screen) == (True, False)
    with pytest.raises(Unreadable, match="not clear enough"):
        assert "GAME OVER" not in screen
    with pytest.raises(Unreadable):
        screen.read((4, 0, 3, 32))


def test_a_picture_that_shows_nothing_could_hold_anything():
    blind = blurred(screen_of(drawn(), None), *np.ndindex(24, 32))
    with pytest.raises(Unreadable):
        assert "GAME OVER" not in strict(blind, FZX)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hdmi", "composite"])
def test_every_face_is_found_on_video(kind):
    pieces = [
        (5, 3 + 23 * n, lettered(f"Wave {n}5", f, **how))
        for n, (f, how) in enumerate(FACES.values())
    ]
    first, *later = (seen for _, seen in frames_of(kind, drawn(*pieces)))
    screen = StrictScreen.of(in_fonts(first, (SIX, FZX)), (SIX, FZX), lambda: later)
    for number in range(len(FACES)):
        assert (f"Wave {number}5" in screen, f"Wave {number}6" in screen) == (True, False)
    assert screen.read().splitlines() == [f"Wave {number}5" for number in range(len(FACES))]


@pytest.mark.parametrize(("one", "other"), ["3S", "OG"])
def test_stars_that_leave_two_letters_possible_give_neither(one, other):
    ink, rival = (np.pad(lettered(f"WAVE{c}"), ((0, 0), (0, 8)))[:, :40] for c in (one, other))
    assert (rival & ~ink).sum() == 2
    screen = strict(drawn((16, 8, ink | rival)))
    for ask in (lambda: f"WAVE{one}" in screen, lambda: f"WAVE{other}" in screen, screen.read):
        with pytest.raises(Unreadable, match="drawn over"):
            ask()


def test_a_phrase_may_change_its_face_between_words():
    label, score = lettered("SCORE:", FZX), lettered("120", down=2)
    screen = strict(drawn((3, 9, label), (3 + label.shape[1] + 6, 3, score)), FZX)
    assert screen.find("SCORE: 120") == (1, 0)
    assert [t for t in ("SCORE: 130", "SCORE 120", "120 SCORE", "SCORE: 20") if t in screen] == []


def test_a_cross_that_stands_alone_is_no_shape():
    cross = [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    assert strict(drawn((16, 8, lettered("120")), (43, 10, cross))).read() == "120"


def test_tiles_that_repeat_a_letters_shape_are_no_text():
    tiles, text = lettered("mmmmmm", FZX), lettered("mummy", FZX)
    top, bottom = np.flatnonzero(tiles.any(axis=1))[[0, -1]]
    tiles = np.tile(tiles[top : bottom + 1], (6, 1))
    screen = strict(drawn((3, 3, tiles), (3, 50, text)), FZX)
    assert screen.read().replace("\ufffd", "").split() == ["mummy"]
