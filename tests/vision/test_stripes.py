"""Multicolour and the border's bands through video: reading them, and holding them to goldens."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rig.screen.bitmap import UNREAD, Bitmap
from rig.spectrum.cells import by_cell
from rig.spectrum.display import PAPER_AREA
from rig.vision.golden.comparing import Comparer
from rig.vision.golden.files import read_golden, write_golden
from rig.vision.golden.pooling import pool, pooled_border
from tests.vision import scenes
from tests.vision.capturing import calibration, random_display
from tests.vision.striping import bands, captured, golden_for, whole, with_patch

PANELS = scenes.panels(np.random.default_rng(3))[0]
PICTURES = {
    "plain": whole(PANELS),
    "striped": whole(with_patch(PANELS, np.random.default_rng(0), lines=1)),
    "banded": whole(PANELS, bands()),
}
PATCH = (8, 8, 8, 16)


def slowly(*values):
    return [pytest.param(each, marks=pytest.mark.slow) for each in values]


@cache
def frames_of(kind, name):
    return captured(kind, PICTURES[name])


def compare(kind, golden, frames, ignore=()):
    detail = "characters" if kind == "camera" else "pixels"
    return Comparer(golden, calibration(kind), ignore, detail).compare(frames)


def test_digital_video_gives_every_pixel_of_every_stripe():
    shades, bitmap = PICTURES["striped"][PAPER_AREA], frames_of("hdmi", "striped")[0][1].bitmap
    assert np.array_equal(bitmap.pixels, shades % 8)
    assert not ((bitmap.pixel_bright == 1 - shades // 8) & (shades % 8 > 0)).any()


def test_stripes_that_come_and_go_are_read_as_they_are_in_each_frame():
    reader = calibration("hdmi").reader()
    for name in ("striped", "plain", "striped"):
        bitmap = reader.read(frames_of("hdmi", name)[0][0]).bitmap
        assert np.array_equal(bitmap.pixels, PICTURES[name][PAPER_AREA] % 8)
        assert bitmap.striped.any() == (name == "striped")


@pytest.mark.parametrize("kind", ["composite", *slowly("camera")])
def test_on_analogue_video_striped_cells_are_unknown_and_the_rest_are_read(kind):
    shades = PICTURES["striped"][PAPER_AREA]
    is_striped = Bitmap.of_shades(shades).striped
    for _, screen in frames_of(kind, "striped"):
        assert (by_cell(screen.pixels)[:, is_striped] == UNREAD).all()
        assert (screen.pixels[:32] == shades[:32] % 8).mean() > 0.9


def with_a_line_changed(picture, random, change):
    """In a cell of the patch, the shades of one line that has some light are changed."""
    changed = picture.copy()
    while True:
        y, column = random.integers((64, 8), (128, 24))
        line = changed[PAPER_AREA][y, 8 * column :][:8]
        if (line % 8 > 1).sum() >= 4:
            change(line, random)
            return changed, y // 8 * 32 + column


def recoloured(line, random):
    line[line == random.choice(line)] ^= np.uint8(random.integers(1, 8))


def in_other_bright(line, random):
    line ^= 8


@pytest.mark.parametrize("name", ["plain", "striped"])
@pytest.mark.parametrize("change", [recoloured, in_other_bright])
def test_on_digital_video_one_wrong_line_is_proved(name, change):
    random, right = np.random.default_rng(0), PICTURES[name]
    assert compare("hdmi", golden_for(right), frames_of("hdmi", name)).matches
    for _ in range(3):
        wrong, cell = with_a_line_changed(right, random, change)
        found = compare("hdmi", golden_for(right), captured("hdmi", wrong))
        assert np.flatnonzero(found.differing.any(axis=0)).tolist() == [cell]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["composite", "camera"])
def test_on_analogue_video_stripes_give_no_verdict_unless_they_are_ignored(kind):
    golden, frames = golden_for(PICTURES["striped"]), frames_of(kind, "striped")
    found = compare(kind, golden, frames)
    assert not found.differs
    assert "cannot show the multicolour" in found.blindness
    assert not compare(kind, golden_for(PICTURES["plain"]), frames).agrees
    assert compare(kind, golden_for(PICTURES["plain"]), frames, [PATCH]).matches


def test_a_png_made_on_digital_video_holds_its_stripes_and_bands(tmp_path):
    picture = whole(PICTURES["striped"][PAPER_AREA], bands())
    ((image, screen),) = captured("hdmi", picture)
    made = pool([(image, screen.bitmap, 0.0)], calibration("hdmi"))
    border = pooled_border([(image, screen.bitmap)], calibration("hdmi"))
    write_golden(tmp_path / "a.png", replace(made, border=border))
    golden = read_golden(tmp_path / "a.png")
    assert np.array_equal(golden.colours, by_cell(picture[PAPER_AREA] % 8))
    is_given = golden.border != UNREAD
    assert np.array_equal(is_given, calibration("hdmi").measure().border.pixels())
    assert np.array_equal(golden.border[is_given], picture[is_given])
    assert compare("hdmi", golden, [(image, screen)]).matches


@pytest.mark.parametrize("kind", ["hdmi", *slowly("composite", "camera")])
def test_bands_hold_as_far_as_the_video_shows_the_border(kind):
    def compared(border):
        golden = golden_for(whole(PANELS, border), border=True)
        return compare(kind, golden, frames_of(kind, "banded"))

    assert compared(bands()).matches
    far_out = bands()
    far_out[4] = 2
    for wrong in (bands(start=57), bands(start=3), bands((7, 6, 4, 4, 3, 2, 1)), far_out):
        assert compared(wrong).differs
    one_step_out = compared(bands(start=1))
    assert not one_step_out.differs
    assert not one_step_out.agrees


def test_a_calibration_that_does_not_know_its_border_gives_no_verdict_on_one():
    measured = calibration("hdmi").measure()._replace(border=None)
    older = replace(calibration("hdmi"), measure=lambda: measured)
    comparer = Comparer(golden_for(PICTURES["banded"], border=True), older)
    assert "rig calibrate" in comparer.compare(frames_of("hdmi", "banded")).blindness


@pytest.mark.parametrize("length", [57, *slowly(7, 288)])
def test_bands_mislead_neither_the_levels_nor_the_paper_beside_them(length):
    picture = whole(random_display(np.random.default_rng(0)), bands(length=length))
    frames = captured("composite", picture)
    assert (frames[0][1].pixels == UNREAD).mean() < 0.1
    assert compare("composite", golden_for(picture), frames).matches
