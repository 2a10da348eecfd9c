"""Finds the cells that have changed since an earlier frame, in video that keeps colour sharp."""

from collections import deque
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, Cells
from rig.vision.geometry import MARGIN
from rig.vision.response import SHARPEN_SHAPE
from rig.wires.boundary import Image

_REACH_DOWN, _REACH_ACROSS = (size // 2 + 2 for size in SHARPEN_SHAPE)
"""How far away a pixel can be, and still affect the reading of another."""
_LINES_OF_ROW = np.add.outer(range(0, HEIGHT, CELL), range(-_REACH_DOWN, CELL + _REACH_DOWN))
_GLIMPSED = slice(None, None, 13)
"""The few lines by which two frames are judged to be alike."""
_FRAMES_KEPT = 8

_Found = TypeVar("_Found")


class RecentFrames(Generic[_Found]):
    """The samples of the last few frames, each with what was found in it.

    A picture often goes back to what it was, as FLASH and a blinking border do, so the frame
    before is not always the most like it.
    """

    def __init__(self) -> None:
        self._frames: deque[tuple[Image, Image, _Found]] = deque(maxlen=_FRAMES_KEPT)

    def add(self, samples: Image, found: _Found) -> None:
        self._frames.appendleft((samples[_GLIMPSED].copy(), samples, found))

    def forget(self) -> None:
        self._frames.clear()

    def likest(self, samples: Image) -> tuple[_Found, Cells] | None:
        """What was found in the frame most like these samples, and the cells touched since."""
        if not self._frames:
            return None
        glimpse = samples[_GLIMPSED].copy()
        _, before, found = min(self._frames, key=lambda kept: cv2.norm(kept[0], glimpse))
        return found, _touched_cells(before, samples)


def _touched_cells(before: Image, after: Image) -> Cells:
    """The cells whose reading could differ between two frames of samples."""
    lines, _, channels = after.shape
    # Eight bytes are compared at once.
    old, new = (each.reshape(lines, -1).view(np.uint64) for each in (before, after))
    rows = np.bitwise_or.reduce((old ^ new)[MARGIN + _LINES_OF_ROW], axis=1).view(np.uint8)
    first, width = (MARGIN - _REACH_ACROSS) * channels, (CELL + 2 * _REACH_ACROSS) * channels
    windows = sliding_window_view(rows[:, first:], width, axis=1)[:, :: CELL * channels]
    return np.flatnonzero(windows[:, :COLUMNS].max(axis=2))
