"""Sprites as games draw them, and the near misses that must not be taken for them."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.layers import screen_of_picture
from rig.screen.questions import StrictScreen
from rig.screen.unreadable import Unreadable
from rig.vision.drawing import draw_shades
from tests.support.showing import blurred
from tests.vision.striping import captured, striped, whole


def shape(text):
    return np.array([[mark == "#" for mark in line] for line in text.split()])


BODY = """
.....######.....
....##.##.##....
...#.#....#.#...
...#..#..#..#...
....#......#....
.....#.##.#.....
..###.####.###..
.#..##....##..#.
#.#.#.#..#.#.#.#
##..#..##..#..##
....##....##....
"""
STANDING = shape(
    BODY + "....#.####.#.... ....#.#..#.#.... ....#.#..#.#.... ...##.#..#.##... ...####..####..."
)
WALKING = shape(
    BODY + "...#..####..#... ..#..#....#..#.. .#..#......#..#. ##.#........#.## ####........####"
)
FOE = cv2.resize(np.uint8(STANDING.T), (16, 16)) > 0
X, Y = 101, 67
YELLOW_ON_BLUE = np.full((192, 32), 0x0E)


def ground(kind):
    ink = np.zeros((192, 256), bool)
    if kind == "stars":
        ink = np.random.default_rng(0).random(ink.shape) < 0.01
    elif kind == "net":
        ink[::6] = ink[:, ::7] = True
    return ink


def put(ink, sprite, x=X, y=Y, masked=True):
    """Draw a sprite, which may hang off the paper. Its mask is a pixel wider than it is."""
    wide, padded = np.pad(ink, 16), np.pad(sprite, 1)
    area = wide[y + 15 :, x + 15 :][: len(padded), : padded.shape[1]]
    if masked:
        area &= cv2.dilate(np.uint8(padded), np.ones((3, 3))) == 0
    area |= padded
    return wide[16:-16, 16:-16]


def shown(ink, attributes=YELLOW_ON_BLUE):
    return screen_of_picture(whole(striped(ink, attributes)))


@pytest.fixture(params=["on black", "cut out"])
def png(request, tmp_path):
    def save(*frames):
        sheet = np.uint8(np.hstack(frames)) * 255
        cv2.imwrite(
            str(tmp_path / "s.png"), np.dstack([sheet] * (3 + (request.param == "cut out")))
        )
        return tmp_path / "s.png"

    return save


@pytest.mark.parametrize("kind", ["stars", "net"])
@pytest.mark.parametrize("masked", [True, False])
def test_it_is_found_over_a_background(png, kind, masked):
    screen = shown(put(ground(kind), STANDING, masked=masked))
    assert screen.find_sprite(png(STANDING), whole=True) == [(X, Y)]


def behind_a_pillar(ink):
    ink[40:100, X + 6 : X + 10] = np.arange(60)[:, None] % 3 > 0
    return ink


def outside_a_window(ink):
    ink[:, 112:] = False
    return ink


def torn(ink):
    ink[76:] = put(ground("blank"), STANDING, X + 2)[76:]
    return ink


@pytest.mark.parametrize(
    "cover",
    [lambda ink: put(ink, FOE, X + 10, Y - 3), behind_a_pillar, outside_a_window, torn],
    ids=["behind a foe", "behind a pillar", "outside a window", "torn"],
)
def test_it_is_found_once_with_a_part_hidden_unless_it_must_be_whole(png, cover):
    screen = shown(cover(put(ground("blank"), STANDING)))
    assert screen.find_sprite(png(STANDING)) == [(X, Y)]
    assert screen.find_sprite(png(STANDING), whole=True) == []


@pytest.mark.parametrize("place", [(-7, 50), (247, 90), (30, -6), (200, 183)])
def test_it_is_found_where_the_edge_cuts_it(png, place):
    assert shown(put(ground("stars"), STANDING, *place)).find_sprite(png(STANDING)) == [place]


def test_a_sliver_is_too_little(png):
    assert shown(put(ground("blank"), STANDING, -12)).find_sprite(png(STANDING)) == []


@pytest.mark.parametrize("kind", ["blank", "stars", "net"])
def test_a_near_miss_is_not_taken_for_a_hidden_sprite(png, kind):
    ink, lame, hatless = ground(kind), STANDING.copy(), STANDING.copy()
    lame[8, 0] = hatless[:2] = False
    for number, sprite in enumerate([WALKING, lame, hatless, STANDING[::-1], FOE]):
        ink = put(ink, sprite, 20 + 43 * number, 83)
    ink[99:104] = True
    assert shown(ink).find_sprite(png(STANDING)) == []


def test_other_legs_are_not_put_down_to_a_pillar_that_only_stands_beside_them(png):
    ink = ground("blank")
    ink[40:100, X - 5 : X - 1] = True
    assert shown(put(ink, WALKING)).find_sprite(png(STANDING)) == []


def test_other_legs_that_scenery_touches_are_not_taken_for_hidden_ones(png):
    ink = ground("blank")
    ink[40:100, X - 6 : X + 2] = np.add(*np.ogrid[:60, :8]) % 2 > 0
    screen = StrictScreen.of(shown(put(ink, WALKING, masked=False)), ())
    with pytest.raises(Unreadable, match="or a similar one"):
        screen.find_sprite(png(STANDING))
    assert screen.find_sprite(png(STANDING), whole=True) == []
    sheet = png(STANDING, WALKING)
    assert screen.find_sprite(sheet, size=(16, 16)) == [(X, Y)]
    assert screen.find_sprite(sheet, size=(16, 16), frames=[0]) == []


def test_a_few_holes_are_not_put_down_to_tearing(png):
    body = np.hypot(*np.ogrid[-7.5:8, -7.5:8]) < 7
    holed = body.copy()
    holed[[6, 7, 9, 10], [4, 7, 5, 9]] = False
    dither = np.add(*np.ogrid[:192, :256]) % 2 > 0
    assert shown(put(dither, holed)).find_sprite(png(body)) == []


def test_any_frame_of_a_sheet_is_found_or_only_those_that_are_named(png):
    sheet = png(STANDING, np.zeros_like(FOE), WALKING, FOE)
    screen = shown(put(put(ground("blank"), WALKING), FOE, 30, 150))
    assert screen.find_sprite(sheet, size=(16, 16)) == [(X, Y), (30, 150)]
    assert screen.find_sprite(sheet, size=(16, 16), frames=range(3)) == [(X, Y)]
    assert screen.find_sprite(sheet, size=(16, 16), frames=[0]) == []


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"size": (15, 16)}, "no whole number of frames"),
        ({"size": 16}, r"as \(width, height\)"),
        ({"size": (0, 16)}, r"as \(width, height\)"),
        ({"size": (16, 16), "frames": [2]}, "from 0 to 1"),
        ({"size": (16, 16), "frames": []}, "from 0 to 1"),
        ({"size": (16, 16), "frames": 1}, "a list of numbers"),
    ],
)
def test_a_sheet_that_is_wrongly_described_is_refused(png, how, cause):
    with pytest.raises(UsageError, match=cause):
        shown(ground("blank")).find_sprite(png(STANDING, WALKING), **how)


def test_a_third_colour_round_black_and_white_is_a_mask(tmp_path):
    padded = np.pad(STANDING, 2)
    mask = cv2.dilate(np.uint8(padded), np.ones((3, 3))) > 0
    cv2.imwrite(str(tmp_path / "s.png"), draw_shades(np.select([padded, mask], [7, 0], 2)))
    screen = shown(put(ground("net"), STANDING))
    assert screen.find_sprite(tmp_path / "s.png") == [(X - 2, Y - 2)]


RAINBOW = np.random.default_rng(0).integers(2, 8, size=(96, 32)).repeat(2, axis=0) | 8


def test_a_shape_is_found_in_any_stripes(png):
    papers_too = RAINBOW & 7 | (RAINBOW + 3) % 8 << 3
    for attributes in (RAINBOW, papers_too):
        screen = shown(put(ground("blank"), STANDING), attributes)
        assert screen.find_sprite(png(STANDING)) == [(X, Y)]


@pytest.fixture
def hero(tmp_path):
    """A multicolour sprite, some of whose lines have two inks and no paper, and its picture."""
    attributes = RAINBOW.copy()
    attributes[72:76, 13] = 0x17
    picture = whole(striped(put(ground("blank"), STANDING, 96, 66), attributes))
    cv2.imwrite(str(tmp_path / "s.png"), draw_shades(picture[48 + 66 :, 48 + 96 :][:16, :16]))
    return tmp_path / "s.png", picture


def test_a_multicolour_sprite_is_found_by_its_colours(hero):
    file, picture = hero
    for screen in (screen_of_picture(picture), captured("hdmi", picture)[0][1]):
        assert StrictScreen.of(screen, ()).find_sprite(file) == [(96, 66)]


def test_a_multicolour_sprite_on_composite_video_is_neither_found_nor_missed(hero):
    file, picture = hero
    with pytest.raises(Unreadable):
        StrictScreen.of(captured("composite", picture)[0][1], ()).find_sprite(file)


def test_a_half_hidden_sprite_whose_other_half_is_unreadable_is_not_missed(png):
    screen = shown(put(put(ground("blank"), STANDING, 96, 64), FOE, 106, 64))
    with pytest.raises(Unreadable):
        StrictScreen.of(blurred(screen, (8, 12), (9, 12)), ()).find_sprite(png(STANDING))
