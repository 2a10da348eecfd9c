"""Counts the reader's mistakes on seeded random screens, for the tests and the benchmark."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rig.screen.bitmap import UNREAD
from rig.screen.layers import screen_of
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Colour
from rig.spectrum.display import shades_of
from rig.virtual.video import CHAINS
from tests.vision.capturing import attributes_of, calibration, capture, random_display
from tests.vision.scenes import noise

PIXEL_LIMITS = {"hdmi": (0, 0.001), "composite": (0.0003, 0.03), "camera": (0.001, 0.2)}
"""The most that may be wrong, and unknown."""


@dataclass
class Tally:
    right: int = 0
    unknown: int = 0
    wrong: int = 0

    @property
    def cells(self):
        return self.right + self.unknown + self.wrong

    def add(self, seen, truth, unknown):
        self.right += int((seen == truth).sum())
        self.unknown += int(((seen != truth) & (seen == unknown)).sum())
        self.wrong += int(((seen != truth) & (seen != unknown)).sum())


@dataclass
class Accuracy:
    paper: Tally = field(default_factory=Tally)
    ink: Tally = field(default_factory=Tally)
    bright: Tally = field(default_factory=Tally)
    text: Tally = field(default_factory=Tally)
    """Where ink and paper are two or more colour numbers apart."""
    faint_text: Tally = field(default_factory=Tally)
    """Where they are closer."""
    border: Tally = field(default_factory=Tally)

    def add(self, screen, display, border):
        truth = screen_of(display, border)
        for name in ("paper", "ink", "bright"):
            getattr(self, name).add(layer(screen, name), layer(truth, name), UNKNOWN)
        attributes = attributes_of(display).astype(int)
        apart = np.abs((attributes & 7) - (attributes >> 3 & 7)) >= 2
        seen, right = layer(screen, "text"), layer(truth, "text")
        self.text.add(seen[apart], right[apart], UNKNOWN_SHAPE)
        self.faint_text.add(seen[~apart], right[~apart], UNKNOWN_SHAPE)
        self.border.add(np.array(str(screen.border)), np.array(str(border)), "None")


def layer(screen, name):
    return np.array(list("".join(getattr(screen, name))))


def accuracy(chain, read, screens, seed=0):
    random, found = np.random.default_rng(seed), Accuracy()
    for _ in range(screens):
        display, border = random_display(random), Colour(random.integers(8))
        found.add(read(capture(chain, display, border)), display, border)
    return found


def screen_sets(count):
    """Display files by kind. The artwork is other people's, and is there only with RIG_PICTURES."""
    random = np.random.default_rng(0)
    sets = {
        "random characters": [random_display(random) for _ in range(count)],
        "random pixels": [noise(random) for _ in range(count)],
    }
    artwork = sorted(Path(os.environ.get("RIG_PICTURES", "")).glob("screens/*.scr"))
    return sets | ({"artwork": [path.read_bytes() for path in artwork]} if artwork else {})


def pixel_accuracy(kind, displays):
    chain, reader, found = CHAINS[kind](1), calibration(kind).reader(), Tally()
    for number, display in enumerate(displays):
        seen = reader.read(capture(chain, display, Colour(number % 8)))
        found.add(seen.pixels, shades_of(display) % 8, UNREAD)
    return found
