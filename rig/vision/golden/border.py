"""Holds a border's bands to a golden screen's."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rig.screen.bitmap import UNREAD
from rig.spectrum.cells import CELL, Flags
from rig.spectrum.display import PAPER_AREA, Shades
from rig.vision.read.bands import Border

_MOST_JITTER_PX = 48
"""An interrupt waits for the instruction under way, which takes at most 23 T-states."""


class BorderComparison(NamedTuple):
    """How one frame's border differs from a golden screen's. Each array is the whole picture."""

    seen: Border
    differing: Flags
    unreadable: Flags
    displaced: Flags
    """Where a band ends one step early or late on its line, as it may with no fault."""

    @property
    def in_doubt(self) -> Flags:
        return self.unreadable | self.displaced


def exact_border(shades: Shades) -> Border:
    border = shades.astype(np.int8)
    border[PAPER_AREA] = UNREAD
    return border


def compare_exact_borders(golden: Border, seen: Border) -> BorderComparison:
    differing = (golden != UNREAD) & (seen != golden)
    return BorderComparison(seen, differing, *np.zeros((2, *seen.shape), np.bool_))


def compare_borders(golden: Border, seen: Border, shown: Flags) -> BorderComparison:
    """Compare what was read of the part that a video has `shown`.

    The Z80 leaves a HALT up to 3 T-states late, by a history that differs from load to load. That
    can move the end of a band by one step, which is then no proof of a fault.
    """
    compared = (golden != UNREAD) & shown
    wrong = compared & (seen != UNREAD) & (seen != golden)
    differing = _beyond_one_step(wrong)
    # A step where two colours meet may be a blend of them.
    unreadable = _beyond_one_step(compared & (seen == UNREAD))
    seen = np.where(shown, seen, np.int8(UNREAD))
    return BorderComparison(seen, differing, unreadable, wrong & ~differing)


def _beyond_one_step(pixels: Flags) -> Flags:
    """The pixels that are in a run of more than eight along their line."""
    kernel = np.ones((1, CELL + 1))
    opened = cv2.morphologyEx(pixels.view(np.uint8), cv2.MORPH_OPEN, kernel, borderValue=0)
    return np.asarray(opened, np.bool_)


def without_jitter(borders: Sequence[Border]) -> Border:
    """The first border, less the ends of bands that waver along their lines in the later ones."""
    first = borders[0]
    wavering = np.zeros(first.shape, np.bool_)
    for border in borders[1:]:
        wavering |= (border != first) & (border != UNREAD) & (first != UNREAD)
    wavering &= wavering.sum(axis=1, keepdims=True) <= _MOST_JITTER_PX
    return np.where(wavering, np.int8(UNREAD), first)
