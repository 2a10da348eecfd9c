"""Finds the cells that have changed since an earlier frame, in video that keeps colour sharp."""

from collections import deque
from typing import Generic, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import CELL, COLUMNS, ROWS, WIDTH, Cells
from rig.vision.geometry import MARGIN
from rig.vision.response import SHARPEN_SHAPE
from rig.wires.boundary import Image

_REACH_DOWN, _REACH_ACROSS = (size // 2 + 2 for size in SHARPEN_SHAPE)
"""How far away a pixel can be, and still affect the reading of another."""
_CHANNELS, _WORD_BYTES = 3, 4
"""Samples are compared a word at a time, which is quicker, and may add a pixel to the reach."""
_GLIMPSED = slice(None, None, 13)
"""The few lines by which two frames are judged to be alike."""
_FRAMES_KEPT = 8

_Found = TypeVar("_Found")


def _within(reach: int, cells: int) -> NDArray[np.intp]:
    """For each of a line of cells, the samples that affect it."""
    return np.add.outer(MARGIN + CELL * np.arange(cells), np.arange(-reach, CELL + reach))


def _columns_of_word() -> NDArray[np.float32]:
    """Words of a line x columns: 1 where the word affects the column."""
    affects = np.zeros(((WIDTH + 2 * MARGIN) * _CHANNELS // _WORD_BYTES, COLUMNS), np.float32)
    for channel in range(_CHANNELS):
        words = (_within(_REACH_ACROSS, COLUMNS) * _CHANNELS + channel) // _WORD_BYTES
        affects[words.T, np.arange(COLUMNS)] = 1
    return affects


_LINES_OF_ROW, _COLUMNS_OF_WORD = _within(_REACH_DOWN, ROWS), _columns_of_word()


class RecentFrames(Generic[_Found]):
    """The samples of the last few frames, each with what was found in it.

    A picture often goes back to what it was, as FLASH and a blinking border do, so the frame
    before is not always the most like it.
    """

    def __init__(self) -> None:
        self._frames: deque[tuple[Image, Image, _Found]] = deque(maxlen=_FRAMES_KEPT)

    def add(self, samples: Image, found: _Found) -> None:
        self._frames.appendleft((samples[_GLIMPSED].copy(), samples, found))

    def likest(self, samples: Image) -> tuple[_Found, Cells] | None:
        """What was found in the frame most like these samples, and the cells touched since."""
        if not self._frames:
            return None
        glimpse = samples[_GLIMPSED].copy()
        _, before, found = min(self._frames, key=lambda kept: cv2.norm(kept[0], glimpse))
        return found, _touched_cells(before, samples)


def _touched_cells(before: Image, after: Image) -> Cells:
    """The cells whose reading could differ between two frames of samples."""
    old, new = (each.reshape(len(each), -1).view(np.uint32) for each in (before, after))
    return np.flatnonzero((old != new)[_LINES_OF_ROW].any(axis=1) @ _COLUMNS_OF_WORD)
