"""Each kind of video has the faults that it is said to have, measured from its pictures."""

import cv2
import numpy as np
import pytest

from rig.screen.font import compose
from rig.screen.screen import COLUMNS, Colour
from rig.spectrum.display import attribute
from rig.virtual.video import CHAINS, Composite
from tests.vision.capturing import OVEREXPOSED, calibration, capture, raster


def halves(left, right):
    return compose([], np.where(np.arange(COLUMNS) < 16, left << 3, right << 3))


def planes(image):
    return np.moveaxis(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(float), -1, 0)


def rise(plane):
    """Spectrum pixels from the middle of the paper, and the share of the step made by each."""
    left, right = calibration("composite").corners[:2, 0]
    x = (np.arange(plane.shape[1]) + 0.5 - (left + right) / 2) * 256 / (right - left)
    line = plane[200:400].mean(axis=0)[np.abs(x) < 12]
    return x[np.abs(x) < 12], (line - line[0]) / (line[-1] - line[0])


def test_composite_colour_is_smeared_and_lies_to_the_right_of_brightness():
    luma, red, _ = planes(capture(Composite(0), halves(Colour.RED, Colour.CYAN)))
    x, share = rise(red)
    start, middle, end = np.interp((0.07, 0.5, 0.93), np.maximum.accumulate(share), x)
    assert 5 <= end - start <= 6.2
    assert 1 <= middle <= 2
    x, share = rise(luma)
    assert x[share > 0.9][0] - x[share > 0.1][0] <= 1.1


def test_composite_white_edges_overshoot_by_about_a_quarter():
    _, share = rise(planes(capture(Composite(0), halves(Colour.BLACK, Colour.WHITE)))[0])
    assert 1.18 < share.max() < 1.35


def test_composite_dots_crawl_where_colour_changes_and_noise_is_everywhere():
    chain, display = Composite(0), halves(Colour.MAGENTA, Colour.GREEN)
    unrest = np.std([planes(capture(chain, display))[0][200:400] for _ in range(6)], axis=0)
    edge, flat = unrest[:, 366:373].mean(), unrest[:, 200:300].mean()
    assert edge > 1.5 * flat > 1.5


@pytest.mark.parametrize(("gain", "whites"), [(1.0, (141, 180)), (OVEREXPOSED, (254, 254))])
def test_the_composite_palette_is_dark_or_clipped(gain, whites):
    luma = planes(capture(Composite(0, gain), halves(Colour.WHITE, Colour.WHITE + 8)))[0]
    assert (luma[200:400, 200:300].mean(), luma[200:400, 450:550].mean()) == pytest.approx(
        whites, abs=2
    )


def test_composite_weaves_two_frames_25_times_a_second():
    black, white = (raster(compose([], attribute(0, paper))) for paper in (0, 7))
    luma = planes(Composite(0).picture(black, white))[0][200:400, 200:500]
    assert (luma[0::2].mean(), luma[1::2].mean()) == pytest.approx((10, 141), abs=4)
    assert Composite.period_s == 1 / 25


@pytest.mark.parametrize("kind", ["composite", "camera"])
def test_mjpeg_leaves_its_blocks_in_the_picture(kind):
    luma = planes(capture(CHAINS[kind](0), halves(Colour.WHITE, Colour.WHITE)))[0][200:400, 200:496]
    steps = np.abs(np.diff(luma, axis=1))[:, :288].reshape(-1, 8).mean(axis=0)
    assert steps[7] > 1.05 * np.delete(steps, 7).mean()


def test_the_camera_adds_keystone_blur_vignetting_and_a_cast():
    image = capture(CHAINS["camera"](0), halves(Colour.WHITE, Colour.WHITE), Colour.WHITE)
    middle, corner = image[280:320, 380:420].mean(axis=(0, 1)), image[50:90, 80:120].mean()
    corners = calibration("camera").corners
    assert (corners[2, 0] - corners[3, 0]) - (corners[1, 0] - corners[0, 0]) > 20
    assert corner < 0.85 * middle.mean()
    assert middle[2] > 1.2 * middle[0]
    steepest = {
        kind: np.diff(planes(capture(CHAINS[kind](0), halves(0, 7)))[0][300, 300:500]).max()
        for kind in ("composite", "camera")
    }
    assert steepest["camera"] < 0.9 * steepest["composite"]


def test_hdmi_is_scaled_by_fractions_off_centre_in_limited_range_and_late():
    image = capture(CHAINS["hdmi"](0), halves(Colour.BLACK, Colour.WHITE + 8))
    top_left, _, bottom_right, _ = calibration("hdmi").corners
    scales = (bottom_right - top_left) / (256, 192)
    assert (image.shape, image.min(), image.max()) == ((576, 720, 3), 16, 235)
    assert (np.abs(scales - scales.round()) > 0.05).all()
    assert (np.abs((top_left + bottom_right) / 2 - (360, 288)) > 5).all()
    assert CHAINS["hdmi"](0).latency_s == 0.1


@pytest.mark.parametrize("kind", CHAINS)
def test_the_seed_decides_the_noise(kind):
    one, same, other = (capture(CHAINS[kind](seed), halves(1, 6)) for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert np.array_equal(one, other) == (kind in ("clean", "hdmi"))
