"""Single pictures with no calibration, captured from screens whose contents are known."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE, Colour
from rig.spectrum.display import FLASH, PIXEL_BYTES, attribute, display_file, shades_of
from rig.virtual.video import CHAINS, Composite
from rig.vision.uncalibrated.picture import read_any_picture
from tests.vision import scenes
from tests.vision.accuracy import Accuracy, layer
from tests.vision.capturing import OVEREXPOSED, calibration, capture, raster
from tests.vision.goldens import ink_of
from tests.vision.screenshots import screenshot
from tests.vision.spoiling import SPOILINGS

KINDS = ("hdmi", "composite", pytest.param("camera", marks=pytest.mark.slow))


def patchwork(random):
    """No text to go by. `scenes.blocks` will not do: it could be a box of 24 x 18 cells."""
    columns, rows = (np.cumsum(random.random(cells) < 0.5) for cells in (COLUMNS, ROWS))
    attributes = random.integers(16, size=(ROWS + 1, COLUMNS + 1))[rows][:, columns] << 3
    return compose([], attributes), Colour(random.integers(8))


LOCATABLE = (scenes.listing, scenes.message, scenes.panels, patchwork)


def captured(kind, scene, seed=0):
    display, border = scene(np.random.default_rng(seed))
    return capture(CHAINS[kind](seed), display, border), display, border


def check(found):
    assert found.border.unknown == found.border.wrong == found.bright.wrong == 0
    for tally in (found.paper, found.text):
        assert tally.wrong <= 0.0003 * tally.cells
        assert tally.right >= 0.98 * tally.cells
    assert found.ink.wrong <= 0.001 * found.ink.cells


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_paper_and_the_palette_are_found(kind):
    found = Accuracy()
    for seed, scene in enumerate(LOCATABLE):
        image, display, border = captured(kind, scene, seed)
        reading = read_any_picture(image)
        assert np.abs(reading.corners - calibration(kind).corners).max() < 2.5
        found.add(reading.screen, display, border)
    check(found)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_spoilt_pictures_are_read_too(kind):
    found = Accuracy()
    for seed, spoiling in enumerate(SPOILINGS.values(), 10):
        image, display, border = captured(kind, LOCATABLE[seed % 3], seed)
        spoilt, corners = spoiling.apply(image, calibration(kind).corners)
        reading = read_any_picture(spoilt)
        assert np.abs(reading.corners - corners).max() < reading.geometry.scale
        found.add(reading.screen, display, border)
    check(found)


@pytest.mark.parametrize(
    "lines", [{19: "score: dog 1982 dog lazy"}, {5: "Press", 14: "20 Test 50%"}]
)
def test_a_few_words_do_not_make_the_paper_seem_a_box_of_fewer_cells(lines):
    display = compose([*(lines.get(row, "") for row in range(23)), "0 OK, 10:1"], attribute(3, 0))
    screen = read_any_picture(capture(Composite(0, 1.5), display, Colour.WHITE)).screen
    assert screen.text == screen_of(display, None).text


def test_dim_graphics_all_over_the_paper_are_not_taken_for_noise():
    dots = scenes.graphics(np.random.default_rng(0))[0][:PIXEL_BYTES]
    image = capture(CHAINS["camera"](0), dots + bytes([attribute(0, 3)]) * 768, Colour.CYAN)
    assert (layer(read_any_picture(image).screen, "text") == UNKNOWN_SHAPE).mean() > 0.95


SHAPES = {
    "an emulator's 320x240": lambda image: image[48:-48:2, 32:-32:2].copy(),
    "the paper alone": lambda image: image[96:-96, 96:-96].copy(),
    "one field": lambda image: image[::2].copy(),
    "1080p between bars": lambda image: np.pad(
        cv2.resize(image, (1440, 1080)), ((0, 0), (240, 240), (0, 0))
    ),
    "tilted": lambda image: cv2.warpAffine(
        image, cv2.getRotationMatrix2D((352, 288), 4, 1), (704, 576)
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_pictures_of_other_shapes(shape):
    image, display, border = captured("clean", scenes.panels, 5)
    screen, truth = read_any_picture(SHAPES[shape](image)).screen, screen_of(display, border)
    assert (screen.text, screen.paper) == (truth.text, truth.paper)
    assert screen.border == (None if shape == "the paper alone" else border)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scene", [scenes.borderless, scenes.window])
def test_where_the_papers_edges_do_not_show_nothing_is_guessed(kind, scene):
    for seed in range(2):
        with pytest.raises(UsageError, match="--corners"):
            read_any_picture(captured(kind, scene, seed)[0])


@pytest.mark.parametrize("kind", KINDS)
def test_rough_corners_are_made_exact_by_the_text(kind):
    image, display, border = captured(kind, scenes.borderless)
    exact = calibration(kind).corners
    reading = read_any_picture(
        image, (exact + np.array([(4, -3), (-3, 4), (5, 2), (-2, -4)])).tolist()
    )
    assert np.abs(reading.corners - exact).max() < 1.5
    assert reading.screen.text == screen_of(display, border).text


@pytest.mark.slow
@pytest.mark.parametrize(
    "layout",
    [
        ((256, 192), 0, 0, 2),
        ((320, 240), 32, 24, 1),
        ((320, 256), 32, 32, 2),
        ((352, 296), 48, 48, 3),
    ],
)
@pytest.mark.parametrize("scene", [scenes.borderless, scenes.window, scenes.graphics])
def test_a_clean_screenshot_at_a_usual_size_needs_no_corners(layout, scene):
    display, border = scene(np.random.default_rng(0))
    screen = read_any_picture(screenshot(display, border, *layout)).screen
    assert np.array_equal(screen.pixels, shades_of(display) % 8)
    assert screen.text == screen_of(display, border).text


def test_a_screenshot_whose_paper_is_not_in_the_usual_place_is_not_read_there():
    with pytest.raises(UsageError, match="--corners"):
        read_any_picture(screenshot(compose(["", " Quick brown fox"], 7), 0, (320, 240), 35, 24))
    display, border = scenes.listing(np.random.default_rng(0))
    reading = read_any_picture(screenshot(display, border, (320, 240), 40, 16))
    assert reading.corners[0] == pytest.approx([40, 16], abs=0.3)


def test_lines_along_the_edges_of_cells_are_no_blanks():
    ink = ink_of(compose(["Lines"], 0))
    ink[16:24, 16] = ink[16, 32:40] = ink[16:24, 55] = True
    screen = read_any_picture(
        screenshot(display_file(ink, [0x38] * 768), 7, (256, 192), 0, 0)
    ).screen
    assert screen.text[2].rstrip() == f"  {UNKNOWN_SHAPE} {UNKNOWN_SHAPE} {UNKNOWN_SHAPE}"


def test_a_pattern_that_is_like_a_character_does_not_move_exact_corners():
    bars = (b"\x3c" * 2048).ljust(PIXEL_BYTES, b"\0") + b"\7" * 768
    exact = calibration("hdmi").corners
    reading = read_any_picture(capture(CHAINS["hdmi"](0), bars, 0), exact.tolist())
    assert np.array_equal(reading.corners, exact)
    assert set("".join(reading.screen.text[:8])) == {UNKNOWN_SHAPE}


def test_a_window_round_a_screen_is_not_taken_for_the_paper():
    shot = screenshot(*scenes.borderless(np.random.default_rng(2)), (352, 296), 48, 48, 2)
    with pytest.raises(UsageError, match="--corners"):
        read_any_picture(np.pad(shot, ((90, 90), (70, 70), (0, 0)), constant_values=90))


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (3000, 2), (100, 5000), (576, 720)])
def test_pictures_of_nothing_are_refused(size):
    noise = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    for image in (noise, noise * 0):
        with pytest.raises(UsageError, match="cannot be found"):
            read_any_picture(image)


@pytest.mark.parametrize("exposure", [1.0, 0.8])
def test_bright_is_unknown_if_it_was_clipped_even_when_the_picture_is_darkened(exposure):
    attributes = attribute(0, Colour.WHITE) | np.arange(COLUMNS) // 4 % 2 << 6
    image = capture(Composite(0, OVEREXPOSED), compose([], attributes), Colour.WHITE)
    corners = calibration("composite").corners.tolist()
    screen = read_any_picture((image * exposure).astype(np.uint8), corners).screen
    assert (set(layer(screen, "paper")), set(layer(screen, "bright"))) == ({"7"}, {UNKNOWN})


@pytest.mark.parametrize(("ink", "paper"), [(Colour.BLUE, Colour.YELLOW), (0, Colour.WHITE)])
def test_a_picture_that_has_lost_its_colour_gives_its_text_and_no_colours(ink, paper):
    image = capture(Composite(0), compose(["Press any key to go on"], attribute(ink, paper)), paper)
    corners = calibration("composite").corners.tolist()
    assert read_any_picture(image, corners).screen.border == paper
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    screen = read_any_picture(grey, corners).screen
    assert screen.text[0].rstrip() == "Press any key to go on"
    assert (screen.border, {*layer(screen, "paper"), *layer(screen, "ink")}) == (None, {UNKNOWN})


def test_a_frame_whose_fields_differ_is_read_from_one_of_them():
    flashing = compose(["Press any key to go on"] * 8, attribute(Colour.BLUE, 6) | FLASH)
    image = Composite(0).picture(raster(flashing, Colour.RED), raster(flashing, Colour.RED, True))
    screen = read_any_picture(image).screen
    assert screen.text[3].rstrip() == "Press any key to go on"
    assert set(layer(screen, "paper")) in ({"1"}, {"6"})


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([(96, 96), (96, 480), (608, 480), (608, 96)], "must go clockwise"),
        ([(96, 96), (96, 96), (96, 96), (96, 96)], "must go clockwise"),
        ([(96, 96), (6080, 96), (608, 480), (96, 480)], "outside the picture, which is 704x576"),
        ([(0, 0), (1, 0), (1, 1), (0, 1)], "too close together"),
    ],
)
def test_impossible_corners_are_refused(corners, cause):
    with pytest.raises(UsageError, match=cause):
        read_any_picture(captured("clean", scenes.message)[0], corners)
