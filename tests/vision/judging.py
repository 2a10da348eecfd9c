"""Judges what the rig makes of a capture of the reel: it calibrates, reads and compares."""

from collections import Counter

import numpy as np

from rig.bench.video.calibrating import learn_picture
from rig.bench.video.camera import CalibratedCamera
from rig.errors import BenchFault
from rig.screen.layers import screen_of
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Colour
from rig.spectrum.display import shades_of
from rig.vision.golden.comparing import Comparer
from rig.vision.golden.files import Golden
from rig.wires.boundary import Frame
from tests.vision import goldens, reel
from tests.vision.accuracy import layer

_SETTLE_S = 0.2
_READ_FRAMES, _GOLDEN_FRAMES = 4, 8


class Replay:
    """A Camera that has some frames, and then stands still."""

    def __init__(self, frames):
        self.left = frames

    def frame(self, after_s):
        later = [frame for frame in self.left if frame.arrived_s > after_s]
        return later[0] if later else Frame(self.left[-1].image, after_s + 60)


def verdict(display, calibration, frames, **how):
    """What `expect_screen` would say of frames and their Screens: pass, failure or no verdict."""
    comparer, said = Comparer(Golden.of_display(display), calibration, **how), "no verdict"
    for image, screen in frames:
        if found := comparer.offer(image, screen):
            if found.matches:
                return "pass"
            if found.differing.any():
                said = "failure"
    return said


def count_changes(display, calibration, frames, changes, random, **how):
    """Try goldens that are wrong in one pixel, and a third as many that are in one character."""
    kinds = [goldens.with_a_pixel_changed] * changes
    kinds += [goldens.with_a_character_changed] * (changes // 3)
    said = (verdict(change(display, random), calibration, frames, **how) for change in kinds)
    return Counter(f"changed: {each}" for each in said) + Counter(changes=len(kinds))


def count_mistakes(screen, display, border):
    truth, pixels = screen_of(display, Colour(border)), shades_of(display) % 8
    text, right = layer(screen, "text"), layer(truth, "text")
    bright, right_bright = layer(screen, "bright"), layer(truth, "bright")
    printed = (right != UNKNOWN_SHAPE) & (right != " ")
    counts = {
        "characters": printed,
        "unknown characters": printed & (text == UNKNOWN_SHAPE),
        "unknown blanks": (right == " ") & (text == UNKNOWN_SHAPE),
        "wrong characters": (right != UNKNOWN_SHAPE) & (text != UNKNOWN_SHAPE) & (text != right),
        "wrong pixels": (screen.pixels >= 0) & (screen.pixels != pixels),
        "wrong BRIGHT": (bright != UNKNOWN) & (right_bright != UNKNOWN) & (bright != right_bright),
    }
    return Counter({name: int(flags.sum()) for name, flags in counts.items()})


def judge(images, rate, changes=6):
    """Count what went right and wrong, in all the scenes. `images` is the captured reel, in BGR."""
    frames = [Frame(image, number / rate) for number, image in enumerate(images)]

    def during(first, count):
        start_s, end_s = first / reel.RATE + _SETTLE_S, (first + count) / reel.RATE - 0.03
        return [frame for frame in frames if start_s <= frame.arrived_s < end_s]

    replay, counts = Replay(during(0, reel.CARD_FRAMES)), Counter()
    try:
        calibration = learn_picture(replay, -1.0)
    except BenchFault:
        return Counter({"right: no verdict": len(reel.scenes())})
    camera, random = CalibratedCamera(replay, calibration), np.random.default_rng(1)
    for number, (display, border) in enumerate(reel.scenes().values()):
        replay.left = during(reel.CARD_FRAMES + number * reel.SCENE_FRAMES, reel.SCENE_FRAMES)
        sightings = [camera.look() for _ in replay.left[:_GOLDEN_FRAMES]]
        for sighting in sightings[:_READ_FRAMES]:
            counts += count_mistakes(sighting.screen, display, border)
        seen = [(each.frame.image, each.screen) for each in sightings if not each.fault]
        said = verdict(display, calibration, seen, drift=camera.drift)
        counts[f"right: {said}"] += 1
        if said == "pass":
            counts += count_changes(display, calibration, seen, changes, random, drift=camera.drift)
    return counts
