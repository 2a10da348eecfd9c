"""Finding sprites by their shape."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.font import glyphs
from rig.screen.layers import screen_of
from rig.screen.questions import StrictScreen
from rig.screen.unreadable import Unreadable
from rig.spectrum.display import attribute, display_file
from tests.support.showing import blurred
from tests.vision import scenes
from tests.vision.capturing import calibration
from tests.vision.goldens import frames_of

MAN = np.block([[glyphs()[32], glyphs()[6]], [glyphs()[56], glyphs()[3]]])
MAN |= np.roll(MAN, 1, axis=1)
BALL = np.pad(np.ones((4, 4), bool), 1)
PLACES = [(0, 0), (101, 37), (64, 80), (203, 150), (240, 176)]
WHITE, RED, BLACK, CLEAR = (255, 255, 255, 255), (0, 0, 215, 255), (0, 0, 0, 255), (0, 0, 0, 0)


@pytest.fixture
def saved(tmp_path):
    def save(shape, ink=WHITE, paper=CLEAR):
        cv2.imwrite(
            str(tmp_path / "s.png"), np.where(shape[..., None], ink, paper).astype(np.uint8)
        )
        return tmp_path / "s.png"

    return save


def drawn(shape, places, background=None):
    """Each cell has its own colours, which is as much clash as there can be."""
    ink = np.zeros((192, 256), bool) if background is None else background.copy()
    for x, y in places:
        ink[y : y + len(shape), x : x + shape.shape[1]] |= shape
    papers = np.random.default_rng(0).integers(8, size=768)
    return display_file(ink, papers << 3 | (papers + 3) % 8)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hdmi", "composite", "camera"])
@pytest.mark.parametrize("colours", [(WHITE, CLEAR), (RED, BLACK), (BLACK, WHITE)])
def test_it_is_found_at_any_pixel_through_colour_clash(saved, kind, colours):
    screen = frames_of(kind, drawn(MAN, PLACES))[0][1]
    assert screen.find_sprite(saved(MAN, *colours)) == PLACES


def test_it_is_found_over_a_background_that_shows_through(saved):
    stars = np.random.default_rng(1).random((192, 256)) < 0.1
    assert screen_of(drawn(MAN, PLACES, stars), None).find_sprite(saved(MAN)) == PLACES


@pytest.mark.parametrize("x", range(40, 48))
def test_a_solid_shape_is_not_found_in_blank_cells_or_larger_shapes(saved, x):
    wall = np.zeros((192, 256), bool)
    wall[99:131, 50:203] = True
    display = drawn(BALL, [(x, x - 20)], wall)[:6144] + bytes([attribute(6, 1)]) * 768
    assert screen_of(display, None).find_sprite(saved(BALL)) == [(x, x - 20)]


def test_another_sprite_and_other_screens_do_not_hold_it(saved):
    lame, random = MAN.copy(), np.random.default_rng(0)
    lame[tuple(np.argwhere(MAN)[20])] = False
    for display in (drawn(lame, PLACES), scenes.noise(random), scenes.panels(random)[0]):
        assert screen_of(display, None).find_sprite(saved(MAN)) == []


def test_a_sprite_of_two_inks_is_found_in_one(tmp_path):
    colours = np.where(np.arange(16)[:, None, None] < 5, RED, WHITE)
    cv2.imwrite(str(tmp_path / "s.png"), (colours * MAN[..., None]).astype(np.uint8))
    assert screen_of(drawn(MAN, PLACES), None).find_sprite(tmp_path / "s.png") == PLACES


def test_unknown_pixels_are_no_match(saved):
    image = frames_of("hdmi", drawn(MAN, PLACES))[0][0]
    assert calibration("hdmi").reader().read(image * 0 + 110).find_sprite(saved(MAN)) == []


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (~np.ones((8, 8), bool), "no opaque"),
        (np.ones((8, 300), bool), "larger"),
        (np.ones((1, 1), bool), "nearly any"),
        (np.ones((192, 256), bool), "nearly any"),
    ],
)
def test_a_bad_sprite_is_refused(saved, shape, cause):
    with pytest.raises(UsageError, match=cause):
        screen_of(bytes(6912), None).find_sprite(saved(shape))


def zoomed(shape, zoom):
    return shape.repeat(zoom, axis=0).repeat(zoom, axis=1)


@pytest.mark.parametrize("zoom", [2, 3])
@pytest.mark.parametrize(("paper", "margin"), [(CLEAR, 0), (BLACK, 0), (BLACK, 1)])
def test_a_zoomed_sprite_is_refused_until_its_zoom_is_given(saved, zoom, paper, margin):
    file = saved(np.pad(zoomed(MAN, zoom), margin), WHITE, paper)
    screen = screen_of(drawn(MAN, PLACES[1:4]), None)
    with pytest.raises(UsageError, match=f"zoom={zoom}"):
        screen.find_sprite(file)
    assert screen.find_sprite(file, zoom) == [(x - margin, y - margin) for x, y in PLACES[1:4]]
    assert screen_of(drawn(BALL, PLACES), None).find_sprite(file) == []


def test_a_sprite_that_is_drawn_in_large_pixels_is_found_as_it_is(saved):
    giant, places = zoomed(MAN, 2), PLACES[:3]
    assert screen_of(drawn(giant, places), None).find_sprite(saved(giant)) == places


@pytest.mark.parametrize("grey", [100, 128, 192, 215])
def test_white_on_grey_is_ink_on_paper(saved, grey):
    file = saved(MAN, WHITE, (grey, grey, grey, 255))
    assert screen_of(drawn(MAN, PLACES), None).find_sprite(file) == PLACES


def test_bright_cells_in_the_paper_are_paper(tmp_path):
    paper = np.where(np.arange(16)[:, None] < 5, 215, 255)
    cv2.imwrite(str(tmp_path / "s.png"), np.where(MAN, 0, paper).astype(np.uint8))
    assert screen_of(drawn(MAN, PLACES), None).find_sprite(tmp_path / "s.png") == PLACES


def test_a_smoothed_sprite_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "s.png"), cv2.resize(MAN * np.uint8(255), None, fx=2, fy=2))
    with pytest.raises(UsageError, match="smoothed"):
        screen_of(drawn(MAN, PLACES), None).find_sprite(tmp_path / "s.png")


def test_a_sprite_in_unreadable_cells_is_neither_found_nor_missed(saved):
    clear = screen_of(drawn(MAN, PLACES), None)
    unclear = blurred(clear, (10, 8), (10, 9))
    with pytest.raises(Unreadable, match=r"s.png is: 2 cells"):
        StrictScreen.of(unclear, ()).find_sprite(saved(MAN))
    assert StrictScreen.of(unclear, (), lambda: [clear]).find_sprite(saved(MAN)) == PLACES


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["composite", "camera"])
def test_noisy_video_of_plain_colours_gives_answers(saved, kind):
    display = drawn(MAN, PLACES)[:6144] + bytes([attribute(6, 1)]) * 768
    first, *later = (screen for _, screen in frames_of(kind, display))
    screen = StrictScreen.of(first, (), lambda: later)
    assert screen.find_sprite(saved(MAN)) == PLACES
    assert screen.find_sprite(saved(MAN.T)) == []
