"""The calibrated reader, against screens whose contents are known."""

import numpy as np
import pytest

from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE, Colour
from rig.spectrum.display import FLASH, PIXEL_BYTES, attribute
from rig.virtual.connectors import RASTER_LINES
from rig.virtual.video import CHAINS, Composite
from tests.vision.accuracy import accuracy, layer
from tests.vision.capturing import (
    OVEREXPOSED,
    calibrate,
    calibration,
    capture,
    random_display,
    raster,
)

every_kind = pytest.mark.parametrize("kind", CHAINS)
PLAIN = attribute(Colour.BLACK, Colour.WHITE)
TEXT = ["", " The quick brown fox: 0123456789"]


def read(kind, display, border=Colour.BLUE, flash_swapped=False):
    return calibration(kind).reader().read(capture(CHAINS[kind](1), display, border, flash_swapped))


@pytest.mark.slow
def test_composite_video_over_100_000_cells():
    found = accuracy(Composite(1), calibration("composite").reader().read, screens=131)
    assert found.paper.cells > 100_000
    assert found.paper.wrong == found.border.wrong == found.border.unknown == 0
    assert found.paper.unknown <= 0.001 * found.paper.cells
    assert found.text.right >= 0.999 * found.text.cells
    assert found.text.wrong < 0.0001 * found.text.cells
    for tally in (found.ink, found.bright, found.faint_text):
        assert tally.wrong < 0.0005 * tally.cells
        assert tally.right > 0.8 * tally.cells


@pytest.mark.parametrize("kind", ["clean", "hdmi"])
def test_digital_video_is_read_without_a_mistake(kind):
    found = accuracy(CHAINS[kind](1), calibration(kind).reader().read, screens=8)
    assert (found.paper.right, found.text.right) == (found.paper.cells, found.text.cells)
    assert found.ink.wrong == found.bright.wrong == 0
    assert found.ink.unknown < 0.002 * found.ink.cells


def test_a_camera_leaves_more_unknown_but_hardly_more_wrong():
    found = accuracy(CHAINS["camera"](1), calibration("camera").reader().read, screens=16)
    for tally in (found.paper, found.text):
        assert tally.right > 0.99 * tally.cells
        assert tally.wrong < 0.0003 * tally.cells


def test_bright_is_unknown_where_the_grabber_clips():
    clipped = calibrate(Composite(0, OVEREXPOSED))
    attributes = np.where(np.arange(COLUMNS) % 4 < 2, PLAIN, attribute(0, Colour.WHITE, True))
    screen = clipped.reader().read(capture(Composite(1, OVEREXPOSED), compose([], attributes)))
    assert not clipped.tells_bright
    assert calibration("composite").tells_bright
    assert (set(layer(screen, "paper")), set(layer(screen, "bright"))) == ({"7"}, {UNKNOWN})


@every_kind
def test_inverse_text_has_its_ink_for_paper(kind):
    display = compose(TEXT, attribute(Colour.RED, Colour.WHITE))
    inverse = bytes(255 - byte for byte in display[:PIXEL_BYTES]) + display[PIXEL_BYTES:]
    screen = read(kind, inverse)
    assert (screen.text[1], screen.paper[1]) == (TEXT[1], "2" * COLUMNS)
    assert set(screen.ink[1]) <= {"7", UNKNOWN}


@every_kind
@pytest.mark.parametrize(("swapped", "paper"), [(False, "6"), (True, "1")])
def test_flashing_text_reads_the_same_in_both_phases(kind, swapped, paper):
    display = compose(TEXT, attribute(Colour.BLUE, Colour.YELLOW) | FLASH)
    screen = read(kind, display, Colour.RED, swapped)
    assert (screen.text[1], screen.paper[1]) == (TEXT[1], paper * COLUMNS)


def test_of_two_woven_fields_the_newer_is_read():
    flashing = compose(TEXT, attribute(Colour.BLUE, Colour.YELLOW) | FLASH)
    image = Composite(1).picture(raster(flashing, Colour.RED), raster(flashing, Colour.GREEN, True))
    screen = calibration("composite").reader().read(image)
    assert (screen.border, screen.text[1], screen.paper[1]) == (Colour.GREEN, TEXT[1], "1" * 32)


@every_kind
def test_an_exposure_that_spans_a_flash_is_unknown(kind):
    flashing, chain = compose(TEXT, PLAIN | FLASH), CHAINS[kind](1)
    blend = capture(chain, flashing) // 2 + capture(chain, flashing, flash_swapped=True) // 2
    screen = calibration(kind).reader().read(blend)
    assert (screen.text[1], screen.paper[1]) == (UNKNOWN_SHAPE * COLUMNS, UNKNOWN * COLUMNS)


@every_kind
def test_half_drawn_characters_are_unknown_and_the_rest_is_read(kind):
    """A cell's lines lie 256 bytes apart, so filling memory in order draws a third in stripes."""
    lines = ["ABEHKMNRSWXZ0689" * 2] * ROWS
    whole, drawn = compose(lines, PLAIN), 2048 + 5 * 256
    screen = read(kind, whole[:drawn].ljust(PIXEL_BYTES, b"\0") + whole[PIXEL_BYTES:])
    assert screen.text[:8] == tuple(lines[:8])
    assert set("".join(screen.text[8:16])) == {UNKNOWN_SHAPE}
    undrawn = "".join(screen.text[16:]).replace(" ", "")
    assert undrawn in ("", UNKNOWN_SHAPE * (kind == "camera"))
    assert set(layer(screen, "paper")) <= {"7", UNKNOWN}


@every_kind
def test_graphics_are_not_taken_for_characters(kind):
    dots = np.packbits(np.random.default_rng(3).random(PIXEL_BYTES * 8) < 0.25).tobytes()
    screen = read(kind, dots + bytes([PLAIN]) * (ROWS * COLUMNS))
    assert set(layer(screen, "text")) == {UNKNOWN_SHAPE}
    assert (layer(screen, "paper") == "7").mean() > 0.95


@every_kind
@pytest.mark.parametrize("line", [46, 144, 243])
def test_a_border_that_changes_in_mid_frame_is_unknown(kind, line):
    display = compose(TEXT, PLAIN)
    screen = read(kind, display, np.where(np.arange(RASTER_LINES) < line, Colour.RED, Colour.BLUE))
    truth = screen_of(display, None)
    assert (screen.border, screen.text[1], screen.paper) == (None, TEXT[1], truth.paper)


@pytest.mark.parametrize("kind", ["clean", "hdmi"])
def test_reading_only_what_changed_gives_what_reading_it_all_would(kind):
    random, chain, reader = np.random.default_rng(2), CHAINS[kind](0), calibration(kind).reader()
    display = np.frombuffer(random_display(random), np.uint8).copy()
    for _ in range(12):
        display[random.integers(len(display), size=40)] = random.integers(FLASH, size=40)
        image = capture(chain, display.tobytes())
        assert reader.read(image) == calibration(kind).reader().read(image)
