"""The pixels that the calibrated reader recovers, and the Screens that carry them."""

import pickle
from dataclasses import asdict, fields

import cv2
import numpy as np
import pytest

from rig.screen.font import compose
from rig.screen.layers import screen_from, screen_of
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.spectrum.display import shades_of
from rig.virtual.video import CHAINS
from rig.vision.geometry import MARGIN
from rig.vision.planes import Planes
from rig.vision.read.reader import read_bitmap
from rig.vision.response import IDEAL
from tests.vision import goldens, scenes
from tests.vision.accuracy import PIXEL_LIMITS, pixel_accuracy
from tests.vision.capturing import calibration, capture, random_display

NOISE = scenes.noise(np.random.default_rng(0))


def check(kind, displays):
    found, (most_wrong, most_unknown) = pixel_accuracy(kind, displays), PIXEL_LIMITS[kind]
    assert found.cells
    assert found.wrong <= most_wrong * found.cells
    assert found.unknown <= most_unknown * found.cells


@pytest.mark.parametrize("kind", PIXEL_LIMITS)
@pytest.mark.parametrize("make", [random_display, scenes.noise])
def test_random_screens(kind, make):
    random = np.random.default_rng(0)
    check(kind, [make(random) for _ in range(4)])


@pytest.mark.parametrize("kind", PIXEL_LIMITS)
def test_real_artwork(kind, artwork):
    check(kind, [path.read_bytes() for path in artwork])


def test_what_no_spectrum_could_show_is_unknown():
    image = capture(CHAINS["hdmi"](0), bytes(6912), 0)
    image[200:300, 200:400] = 110
    cv2.putText(image, "NO SIGNAL", (150, 400), cv2.FONT_HERSHEY_SIMPLEX, 1, (90, 160, 250), 2)
    pixels = calibration("hdmi").reader().read(image).pixels
    assert set(np.unique(pixels)) == {-1, 0}
    assert (pixels[55:90, 65:145] == -1).all()


def test_one_pixel_makes_two_screens_differ():
    changed = goldens.with_a_pixel_changed(NOISE, np.random.default_rng(1))
    [(y, x)] = np.argwhere(shades_of(changed) != shades_of(NOISE))
    one, other = (goldens.frames_of("hdmi", display)[0][1] for display in (NOISE, changed))
    assert (one.text, one.differences(other)) == (other.text, [(x, y)])
    assert one != other
    assert {one} == {goldens.frames_of("hdmi", NOISE)[0][1]}


def test_pixels_are_read_only_and_survive_pickling():
    screen = screen_of(NOISE, None)
    assert np.array_equal(pickle.loads(pickle.dumps(screen)).pixels, shades_of(NOISE) % 8)
    with pytest.raises(ValueError, match="read-only"):
        screen.pixels[0, 0] = 1


def test_a_screen_made_from_its_fields_has_no_pixels_and_is_equal():
    screen = screen_of(NOISE, None)
    stored = Screen(**asdict(screen))
    assert [field.name for field in fields(Screen)] == ["border", "text", "paper", "ink", "bright"]
    assert (stored, hash(stored), stored.differences(screen)) == (screen, hash(screen), [])
    assert (stored.pixels == -1).all()


def test_a_cell_that_is_too_smudged_to_read_is_not_given_its_ink_for_paper():
    ink = goldens.ink_of(compose(["x" * 32] * 24, 0))
    smudges = 55 * (np.indices(ink.shape).sum(axis=0) % 2 * 2 - 1) * ~ink
    luma = np.pad(np.where(ink, 0, 205) + smudges, MARGIN, constant_values=205).astype(np.float32)
    screen = screen_from(read_bitmap(Planes(luma, 0 * luma, 0 * luma), IDEAL), None)
    assert (set("".join(screen.text)), set("".join(screen.paper))) == ({UNKNOWN_SHAPE}, {"7"})
