"""With no calibration, a box or a band is never taken for the paper."""

import cv2
import numpy as np
import pytest

from rig.screen.font import compose
from rig.screen.screen import Colour
from rig.spectrum.display import attribute
from rig.virtual.video import CHAINS
from rig.vision.locate.paper import locate
from tests.vision import scenes
from tests.vision.capturing import capture
from tests.vision.screenshots import boxed, game, published, screenshot


def is_found(display, border, random):
    """Whether the paper is found in a screenshot. Any place that is found must be right."""
    image, corners = published(display, border, random)
    if geometry := locate(image):
        assert np.abs(geometry.corners - corners).max() < geometry.scale
    return geometry is not None


@pytest.mark.parametrize("seeds", [range(6), pytest.param(range(6, 60), marks=pytest.mark.slow)])
def test_no_box_in_a_game_is_taken_for_the_paper(seeds):
    for random in map(np.random.default_rng, seeds):
        border = int(random.integers(8))
        is_found(boxed(game(random), border, random), border, random)


@pytest.mark.slow
def test_real_artwork_is_found_but_no_box_of_it(pictures):
    found = []
    for number, file in enumerate(sorted(pictures.glob("screens/*.scr")) * 3):
        random, display = np.random.default_rng(number), file.read_bytes()
        found.append(is_found(display, Colour.GREEN, random))
        is_found(boxed(display, Colour.BLACK, random), Colour.BLACK, random)
    assert np.mean(found) >= 0.8


@pytest.mark.parametrize("zoom", [1, 2, 3])
def test_pixels_prove_the_grid_but_a_blank_paper_cannot(zoom):
    def shot(display):
        return screenshot(display, Colour.RED, (310, 230), 30, 20, zoom)

    dots = scenes.graphics(np.random.default_rng(0))[0][:-768] + b"\x38" * 768
    assert locate(shot(dots)).corners[0] == pytest.approx([30 * zoom, 20 * zoom], abs=0.3)
    assert locate(shot(compose([], 0x38))) is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hdmi", "composite", "camera"])
@pytest.mark.parametrize("row", [0, 5, 10, 21])
def test_basics_upper_screen_is_not_taken_for_the_paper(kind, row):
    attributes = np.full((24, 32), attribute(0, Colour.WHITE))
    attributes[22:] = attribute(7, Colour.BLUE)
    display = compose([*[""] * row, "Hello there 1982"], attributes)
    assert locate(capture(CHAINS[kind](0), display, Colour.BLUE)) is None


def test_a_number_in_the_corner_of_a_box_is_not_taken_for_a_report():
    attributes = np.full((24, 32), attribute(0, Colour.WHITE))
    attributes[22:] = attribute(7, Colour.BLUE)
    display = compose([*[""] * 21, "3 MEN"], attributes)
    assert locate(capture(CHAINS["composite"](0), display, Colour.BLUE)) is None


def test_a_screen_shrunk_to_the_papers_size_is_not_taken_for_the_paper_alone():
    display, _ = scenes.graphics(np.random.default_rng(0))
    whole = screenshot(display, Colour.BLACK, (352, 296), 48, 48)
    assert locate(cv2.resize(whole, (256, 192), interpolation=cv2.INTER_AREA)) is None
    _, jpeg = cv2.imencode(".jpg", whole[48:240, 48:304], [cv2.IMWRITE_JPEG_QUALITY, 80])
    assert locate(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)).corners[2].tolist() == [256, 192]


def test_a_band_that_is_zoomed_to_192_lines_is_not_taken_for_the_paper():
    random = np.random.default_rng(1073)
    display, border = game(random), int(random.choice([0, 0, 7, 7, 1, 2, 3, 4, 5, 6]))
    random.random()
    image, _ = published(boxed(display, border, random), border, random)
    assert image.shape[:2] == (402, 486)  # A zoom of 1.5, with a band of 16 rows.
    assert locate(image) is None
