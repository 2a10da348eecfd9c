"""The V4L2 driver, against a model of grabbers' system calls."""

import signal
import subprocess
import time
from pathlib import Path

import cv2
import pytest

from tests.drivers.watcher import striped
from tests.drivers.watching import watching

pytestmark = pytest.mark.needs("gcc")


@pytest.fixture(scope="module")
def watcher(tmp_path_factory):
    library = tmp_path_factory.mktemp("model") / "grabber.so"
    source = Path(__file__).with_name("grabber.c")
    subprocess.run(
        ["gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, source], check=True
    )
    cv2.imwrite(jpeg := str(library.with_suffix(".jpg")), striped(0x55555555))
    with watching(LD_PRELOAD=str(library), GRABBER_JPEG=jpeg) as watcher:
        yield watcher


@pytest.fixture
def plug(tmp_path):
    def plug(fault="none"):
        node = tmp_path / f"grabber-{fault}"
        node.symlink_to("/dev/null")
        return str(node)

    return plug


@pytest.mark.parametrize(("standard", "height"), [("pal", 576), ("ntsc", 480)])
def test_the_standard_is_set_before_the_size(watcher, plug, standard, height):
    frames, error = watcher.watch(
        device=plug(), input=1, standard=standard, pixel_format="YUYV", width=720, height=height
    )
    assert error is None
    assert frames[0]["shape"] == [height, 720, 3]


@pytest.mark.parametrize(
    ("grabber", "settings"),
    [
        ("em28xx", {}),
        ("em28xx-one-field", {}),
        ("uvc-flagged", {}),
        ("uvc-short", {}),
        ("uvc-short", {"pixel_format": "mjpg"}),
        ("uvc", {"fps": 50}),
        ("planar", {}),
    ],
)
def test_every_frame_that_is_handed_on_is_whole(watcher, plug, grabber, settings):
    frames, error = watcher.watch(device=plug(grabber), seconds=0.4, **settings)
    assert error is None
    assert all(frame["whole"] for frame in frames)


@pytest.mark.parametrize(
    ("fault", "settings", "complaint"),
    [
        ("none", {"standard": "ntsc", "width": 720, "height": 576}, "gives YUYV 720x480 at 30 fps"),
        ("none", {"pixel_format": "mjpg"}, "refused video.pixel_format mjpg"),
        ("none", {"fps": 50}, "refused video.fps 50"),
        ("none", {"input": 2}, "no such input"),
        ("metadata", {}, "index0"),
        ("busy", {}, "another program is using it"),
        ("forbidden", {}, "Add yourself to the group"),
        ("crowded", {}, "too little bandwidth"),
        ("unlocked", {"source_deadline_s": 0.3}, "sends no frames"),
        ("uvc-starved", {"source_deadline_s": 0.3}, "only damaged frames"),
        ("unplugged", {"seconds": 30}, "was unplugged"),
    ],
)
def test_a_fault_is_named(watcher, plug, fault, settings, complaint):
    _, error = watcher.watch(device=plug(fault), **settings)
    assert complaint in error


def test_a_standard_that_the_driver_ignores_is_noticed(watcher, plug):
    watcher.watch(device=plug(), standard="ntsc")
    _, error = watcher.watch(device=plug("deaf"), standard="pal")
    assert "Cannot set video.standard to pal" in error


def test_reads_that_keep_succeeding_with_one_frame_are_a_fault(watcher, plug):
    frames, error = watcher.watch(device=plug("frozen"), seconds=30, deadline_s=1)
    assert len(frames) <= 10
    assert "No new frame" in error


@pytest.mark.parametrize(("fault", "tolerance_ms"), [("none", 5), ("unstamped", 250)])
def test_queued_frames_keep_their_age(watcher, plug, fault, tolerance_ms):
    watcher.start(device=plug(fault), standard="pal", seconds=1.2)
    watcher.next()
    watcher.process.send_signal(signal.SIGSTOP)
    time.sleep(0.8)
    watcher.process.send_signal(signal.SIGCONT)
    frames, error = watcher.finish()
    assert error is None
    assert max(frame["late_ms"] for frame in frames) < tolerance_ms
