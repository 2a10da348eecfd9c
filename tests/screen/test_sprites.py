"""Finding sprites by their shape."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.font import glyphs
from rig.screen.layers import screen_of
from rig.spectrum.display import attribute, display_file
from tests.vision import scenes
from tests.vision.filming import calibration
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
    ("shape", "cause"), [(~np.ones((8, 8), bool), "no opaque"), (np.ones((8, 300), bool), "larger")]
)
def test_a_bad_sprite_is_refused(saved, shape, cause):
    with pytest.raises(UsageError, match=cause):
        screen_of(bytes(6912), None).find_sprite(saved(shape))
