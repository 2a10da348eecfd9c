"""Golden screens of exact pictures, with stripes and borders, and their files."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD
from rig.screen.layers import screen_of_picture
from rig.userfiles.pictures import read_png, read_png_notes, write_png
from rig.vision.golden.exact import ExactComparer, exact_golden
from rig.vision.golden.files import read_golden, write_golden
from rig.vision.golden.flashing import FlashCheck
from tests.vision.striping import bands, striped, whole

RANDOM = np.random.default_rng(0)
INK = RANDOM.random((192, 256)) < 0.4
PLAIN = RANDOM.integers(256, size=(24, 32)).repeat(8, axis=0)
STRIPED = np.where(np.arange(32) < 16, PLAIN, RANDOM.integers(256, size=(192, 32)))


def shown(attributes, border=1, ink=INK, swapped=False):
    phases = (whole(striped(ink, attributes, phase), border) for phase in (swapped, not swapped))
    return screen_of_picture(*phases)


def stored(path, screen):
    write_golden(path, exact_golden([(screen.bitmap, 0.0)]))
    return read_golden(path)


def passes(golden, screen):
    comparison = ExactComparer(golden).offer(None, screen)
    check = FlashCheck(golden, comparison.flashed, screen.bitmap, 0.0)
    return comparison.matches and check.verdict is not None and not np.any(check.verdict)


@pytest.mark.parametrize(
    ("name", "attributes"), [("a.scr", PLAIN), ("a.png", PLAIN), ("a.png", STRIPED)]
)
def test_one_frame_passes_in_either_phase_and_any_change_that_shows_fails(
    tmp_path, name, attributes
):
    right = shown(attributes)
    golden = stored(tmp_path / name, right)
    assert passes(golden, right)
    assert passes(golden, shown(attributes, swapped=True))
    random = np.random.default_rng(1)
    for bit in [*range(8)] * 2:
        changed = attributes.copy()
        changed[random.integers(192), random.integers(32)] ^= 1 << bit
        wrong = shown(changed)
        phases = np.array([right.bitmap.exact, wrong.bitmap.exact])
        is_alike = np.array_equal(*(phases * (phases != 8)))
        assert passes(golden, wrong) == is_alike


def test_a_scr_is_never_written_with_stripes(tmp_path):
    with pytest.raises(UsageError, match="cannot hold multicolour"):
        stored(tmp_path / "a.scr", shown(STRIPED))
    assert not (tmp_path / "a.scr").exists()


def test_only_a_png_with_stripes_has_the_newer_format(tmp_path):
    for number, attributes in enumerate((PLAIN, STRIPED), 1):
        stored(tmp_path / "a.png", shown(attributes))
        assert f'"format": {number}' in read_png_notes(tmp_path / "a.png").text["spectrum-rig"]


def test_the_border_is_held_to_the_pixel(tmp_path):
    golden = stored(tmp_path / "a.png", shown(PLAIN, bands()))
    assert passes(golden, shown(PLAIN, bands()))
    for wrong in (bands(start=1), bands((7, 6, 5, 4, 3, 2, 0)), 7):
        assert ExactComparer(golden).offer(None, shown(PLAIN, wrong)).differs


def test_the_ends_of_bands_that_waver_are_left_out():
    screens = [shown(PLAIN, bands(start=start)) for start in (0, 1)]
    golden = exact_golden([(screen.bitmap, 0.02 * n) for n, screen in enumerate(screens)])
    assert all(passes(golden, screen) for screen in screens)
    assert not passes(golden, shown(PLAIN, bands(start=2)))


def test_a_screenshot_with_stripes_and_less_border_holds_what_it_has(tmp_path):
    screen = shown(STRIPED & 0x7F, bands(length=57 * 20))
    stored(tmp_path / "a.png", screen)
    small = read_png(tmp_path / "a.png")[24:-24, 16:-16, :3]
    cv2.imwrite(str(tmp_path / "b.png"), small.repeat(2, axis=0).repeat(2, axis=1))
    golden = read_golden(tmp_path / "b.png")
    assert np.count_nonzero(golden.border != UNREAD) == 320 * 240 - 256 * 192
    assert ExactComparer(golden).offer(None, screen).matches
    assert ExactComparer(golden).offer(None, shown(STRIPED & 0x3F, bands(length=57 * 20))).differs


def test_a_transparent_part_of_the_border_is_ignored(tmp_path):
    stored(path := tmp_path / "a.png", shown(PLAIN, 1))
    image = read_png(path).copy()
    image[:20, :, 3] = 0
    write_png(path, image, read_png_notes(path).text)
    assert passes(read_golden(path), shown(PLAIN, np.where(np.arange(288)[:, None] < 20, 2, 1)))
