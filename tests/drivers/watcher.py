"""Watches video in a process of its own, which a test can suspend or give a model grabber.

Each line of standard input is JSON: video settings, and `seconds`. It prints a line for each frame
and then a last one, with any error.
"""

import json
import sys
import time
from contextlib import closing

import numpy as np

from rig.drivers import video_sources
from rig.drivers.camera import DrainedCamera
from rig.drivers.devices import WallClock
from rig.drivers.settings import VideoSettings
from rig.drivers.video_sources import open_source
from rig.errors import RigError

STRIPES = 32


def now_ms():
    return int(time.monotonic() * 1000) % 2**STRIPES


def striped(number):
    bits = np.array([number >> bit & 1 for bit in range(STRIPES)], np.uint8)
    return np.tile(np.repeat(bits * 255, 16)[None, :, None], (192, 1, 3))


def number_in(image):
    width = image.shape[1] / STRIPES
    return sum(int(image[9, int((bit + 0.5) * width), 1] > 128) << bit for bit in range(STRIPES))


def is_whole(image):
    """Whether every line has the first one's stripes, and no colour."""
    return bool(np.ptp(image[:, 11::22], axis=(0, 2)).max() < 32)


def watch(seconds, deadline_s=5, source_deadline_s=4, **video):
    video_sources.READ_DEADLINE_S = source_deadline_s
    clock = WallClock()
    settings = VideoSettings(**video)
    camera = DrainedCamera(
        "video", lambda: open_source(settings, clock), clock, read_deadline_s=deadline_s
    )
    with closing(camera):
        end_s, after_s = clock.now_s() + seconds, -1.0
        while after_s < end_s:
            frame = camera.frame(after_s)
            after_s = frame.arrived_s
            dated_ms = (time.monotonic() - clock.now_s() + after_s) * 1000
            late_ms = (dated_ms - number_in(frame.image) + 2**31) % 2**32 - 2**31
            seen = {"shape": frame.image.shape, "late_ms": late_ms, "whole": is_whole(frame.image)}
            print(json.dumps(seen), flush=True)


if __name__ == "__main__":
    for line in sys.stdin:
        try:
            watch(**json.loads(line))
            print(json.dumps({"error": None}), flush=True)
        except RigError as error:
            print(json.dumps({"error": str(error)}), flush=True)
