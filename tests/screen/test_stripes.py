"""Screens made from exact shades, whose cells may have other colours on each line."""

import numpy as np
import pytest

from rig.screen.font import compose
from rig.screen.layers import screen_of, screen_of_picture
from rig.screen.questions import StrictScreen
from rig.screen.screen import Cell, Colour
from rig.screen.stillness import alike
from tests.vision.capturing import random_display
from tests.vision.goldens import ink_of
from tests.vision.striping import bands, striped, whole, with_patch

LINES = np.arange(192)[:, None].repeat(32, axis=1)
WORDS = ink_of(compose(["", " HIGH SCORE - 10.5"], 0))


def test_a_picture_without_stripes_is_the_screen_of_its_display_file():
    display = random_display(np.random.default_rng(0))
    screen = screen_of_picture(whole(display, Colour.RED))
    assert screen == screen_of(display, Colour.RED)
    assert not screen.bitmap.striped.any()


@pytest.mark.parametrize("lines", [1, 2, 4])
def test_every_pixel_of_a_striped_cell_is_known(lines):
    random = np.random.default_rng(lines)
    shades = with_patch(random_display(random), random, lines)
    bitmap = screen_of_picture(whole(shades)).bitmap
    assert np.array_equal(bitmap.pixels, shades % 8)
    lit = shades % 8 > 0
    assert np.array_equal(bitmap.pixel_bright[lit], shades[lit] // 8)


@pytest.mark.parametrize(
    ("attributes", "paper", "ink"),
    [
        (LINES % 7 + 1, Colour.BLACK, None),
        ((LINES % 7 + 1) << 3, None, Colour.BLACK),
        (LINES % 7 << 3 | 7, None, Colour.WHITE),
        (LINES % 8 << 3 | (LINES + 3) % 8, None, None),
    ],
)
def test_text_is_read_through_stripes_and_only_a_colour_on_every_line_is_named(
    attributes, paper, ink
):
    screen = StrictScreen.of(screen_of_picture(whole(striped(WORDS, attributes))), ())
    assert screen.find("HIGH SCORE - 10.5") == (1, 1)
    assert "LOW" not in screen
    assert screen.cell(1, 1) == Cell("H", paper, ink, False)


def test_bright_that_differs_from_line_to_line_is_unknown_for_the_cell():
    screen = screen_of_picture(whole(striped(WORDS, 0x38 | LINES % 2 << 6)))
    assert screen.cell(1, 1) == Cell("H", Colour.WHITE, Colour.BLACK, None)


def test_screens_that_differ_in_one_stripe_are_not_alike():
    attributes = LINES % 8 << 3
    one = screen_of_picture(whole(striped(WORDS, attributes)))
    attributes[100, 16] ^= 8
    other = screen_of_picture(whole(striped(WORDS, attributes)))
    assert not alike(one, other)
    assert one.differences(other) == [(x, 100) for x in range(128, 136)]


def test_a_border_with_bands_has_no_one_colour():
    assert screen_of_picture(whole(bytes(6912), bands())).border is None
