import pytest

from rig.screen.font import compose
from rig.screen.stillness import alike
from rig.spectrum.display import attribute
from rig.virtual.connectors import RASTER_LINES, Raster
from rig.virtual.video import CHAINS
from tests.vision.capturing import calibration

MENU = compose(["START", "OPTIONS"], attribute(0, 7))


def read(display, video, seed=0):
    raster = Raster(display, False, bytes([7]) * RASTER_LINES)
    return calibration(video).reader().read(CHAINS[video](seed).picture(raster, raster))


def changed(offset, value):
    return MENU[:offset] + bytes([value]) + MENU[offset + 1 :]


@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_noise_makes_no_difference_but_a_highlight_or_a_sprite_does(video):
    assert alike(read(MENU, video), read(MENU, video, seed=1))
    assert not alike(read(MENU, video), read(changed(6144, attribute(7, 0)), video))
    assert not alike(read(changed(0xB10, 0x0F), video), read(changed(0xB10, 0xF0), video))


def test_without_noise_one_pixel_does():
    assert not alike(read(changed(0xB10, 0x10), "hdmi"), read(changed(0xB10, 0x08), "hdmi"))
