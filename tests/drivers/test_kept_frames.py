import numpy as np

from rig.drivers import kept_frames
from rig.wires.boundary import Frame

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
