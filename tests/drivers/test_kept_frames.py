import numpy as np
import pytest

from rig.drivers import kept_frames
from rig.spectrum.display import PAPER_AREA, shades_of
from rig.virtual.video import CHAINS
from rig.vision.drawing import likeliest_shades
from rig.wires.boundary import Frame
from tests.vision.capturing import calibration, capture, random_display

NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)


def arrivals(times_s):
    kept = kept_frames.KeptFrames(10)
    for time_s in times_s:
        kept.add(Frame(NOISE, time_s))
    return [frame.arrived_s for frame in kept.since(0)]


def test_an_old_frame_is_kept_for_as_long_as_it_was_showing():
    assert arrivals([1, 2, 3, 50, 55]) == [3, 50, 55]


def test_the_oldest_frames_make_room(monkeypatch):
    monkeypatch.setattr(kept_frames, "MOST_KEPT_BYTES", 2 * NOISE.nbytes)
    assert arrivals([1, 2, 3, 4]) == [3, 4]


@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_a_kept_frame_can_still_be_read_for_a_film(video):
    display, kept = random_display(np.random.default_rng(0)), kept_frames.KeptFrames(1)
    kept.add(Frame(capture(CHAINS[video](1), display), 0))
    [frame] = kept.since(0)
    shades = likeliest_shades(calibration(video).reader().read(frame.image), None)[PAPER_AREA]
    is_right = (shades < 16) & (shades % 8 == shades_of(display, False) % 8)
    assert is_right.mean() > 0.99
