from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from rig.bench.wiring import far_end, wires_to
from rig.errors import BenchFault
from rig.screen.font import compose
from rig.spectrum.display import FLASH
from rig.virtual.camera import VirtualCamera
from tests.support.benches import virtual_settings
from tests.vision.capturing import raster


@dataclass
class Scene:
    """A clock, and a machine whose picture is a function of time."""

    raster_at: object
    time_s: float = 1.0

    def now_s(self):
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds


def counting(time_s):
    return raster(bytes(6912), int(time_s * 60 + 0.5) % 8)


def frames(camera, count):
    seen = [camera.frame(1.0)]
    while len(seen) < count:
        seen.append(camera.frame(seen[-1].arrived_s))
    return seen


@pytest.mark.parametrize(
    ("kind", "rate_hz", "late_s"),
    [("clean", 60, 0), ("hdmi", 60, 0.1), ("composite", 25, 0.12), ("camera", 30, 0.15)],
)
def test_frames_come_at_their_own_rate_and_late(kind, rate_hz, late_s):
    scene = Scene(lambda time_s: raster(bytes(6912), 7 * (time_s > 1.05)))
    seen = frames(VirtualCamera(scene, scene, kind), 18)
    first_white_s = next(f.arrived_s for f in seen if f.image[301, 70].min() > 80)
    assert np.diff([frame.arrived_s for frame in seen]) == pytest.approx(1 / rate_hz)
    assert 0 <= first_white_s - 1.05 - late_s + 1e-9 <= 1 / rate_hz + 1e-6
    assert scene.now_s() == pytest.approx(seen[-1].arrived_s)


def test_after_a_pause_the_newest_frame_comes_at_once():
    scene = Scene(counting, time_s=5.005)
    assert VirtualCamera(scene, scene).frame(1.0).arrived_s == pytest.approx(5.0)
    assert scene.now_s() == 5.005


def test_frames_are_dropped_and_repeated_as_often_as_asked_and_by_the_seed():
    runs = []
    for seed in (1, 1, 2):
        scene = Scene(counting)
        seen = frames(VirtualCamera(scene, scene, "clean", frame_faults=0.3, seed=seed), 150)
        steps = np.diff([frame.arrived_s * 60 for frame in seen]).round()
        repeats = sum(a.image is b.image for a, b in pairwise(seen))
        assert 0.08 < 1 - len(steps) / steps.sum() < 0.24
        assert 0.08 < repeats / steps.sum() < 0.24
        runs.append(steps.tolist())
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(("attribute", "pictures"), [(0x38, 1), (0x38 | FLASH, 2)])
def test_flash_changes_the_picture_only_if_something_flashes(attribute, pictures):
    display = compose(["x"], attribute)
    scene = Scene(lambda time_s: raster(display, 1, time_s > 1.0))
    seen = frames(VirtualCamera(scene, scene), 12)
    assert len({id(frame.image) for frame in seen}) == pictures


def test_a_machine_with_no_power_gives_black():
    scene = Scene(lambda time_s: None)
    assert VirtualCamera(scene, scene, "clean").frame(0).image.max() == 0


def test_if_every_frame_is_dropped_the_wait_ends(monkeypatch):
    monkeypatch.setattr(VirtualCamera, "_fate", lambda self, slot: "dropped")
    scene = Scene(counting)
    with pytest.raises(BenchFault, match="No new frame came from the video in 5 s"):
        VirtualCamera(scene, scene).frame(1.0)
    assert scene.now_s() == pytest.approx(6.0)


def camera_and_clock(**virtual):
    wires = wires_to(far_end(virtual_settings(virtual=virtual)))
    return wires.open_camera(), wires.clock


def test_the_host_is_charged_once_for_each_new_frame():
    camera, clock = camera_and_clock()
    frame = camera.frame(0.1)
    assert clock.now_s() == pytest.approx(frame.arrived_s + 0.008)
    assert camera.frame(0.1).arrived_s == frame.arrived_s
    assert clock.now_s() == pytest.approx(frame.arrived_s + 0.008)


@pytest.mark.parametrize(("host_ms", "rate_hz"), [(0, 60), (8, 60), (40, 25)])
def test_a_slow_host_misses_frames(host_ms, rate_hz):
    camera, _ = camera_and_clock(host_ms=host_ms)
    times_s = [0.1]
    for _ in range(26):
        times_s.append(camera.frame(times_s[-1]).arrived_s)
    assert 1 / np.diff(times_s[1:]).mean() == pytest.approx(rate_hz, rel=0.02)
