"""Turns frames into Screens, once the picture's geometry and response are known."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, UNSEEN, Bitmap
from rig.screen.layers import screen_from
from rig.screen.screen import Screen
from rig.spectrum.cells import CELL, ROWS, Cells
from rig.vision.geometry import PAPER, Floats, Sampler
from rig.vision.planes import ALL_CELLS, Planes
from rig.vision.read.border import read_border
from rig.vision.read.pixels import read_pixels
from rig.vision.response import SHARPEN_SHAPE, Response
from rig.wires.boundary import Image

NOTHING = screen_from(UNSEEN, None)
"""The Screen of a picture from which nothing can be read."""

_REACH = np.ones([size + 4 for size in SHARPEN_SHAPE], np.uint8)
"""The pixels that have a say in reading one pixel, where colour is sharp."""


class Reader:
    """Reads again only the cells that can have changed, with the result of reading them all."""

    def __init__(self, sampler: Sampler, response: Response) -> None:
        self._sampler = sampler
        self._response = response
        self._samples: Image | None = None
        self._screen = NOTHING
        self.planes: Planes
        """Those of the last picture read."""

    def read(self, image: Image) -> Screen:
        samples, response = self._sampler.sample(image), self._response
        cells = ALL_CELLS
        if self._samples is not None and response.keeps_colour_sharp:
            cells = _touched(self._samples, samples)
        self._samples = samples
        self.planes = response.restore(samples)
        bitmap = self._screen.bitmap
        if len(cells):
            bitmap = read_bitmap(self.planes, response, cells, bitmap)
        border = read_border(self.planes, response.palette)
        if len(cells) or border != self._screen.border:
            self._screen = screen_from(bitmap, border)
        return self._screen


def read_bitmap(
    planes: Planes, response: Response, cells: Cells = ALL_CELLS, rest: Bitmap = UNSEEN
) -> Bitmap:
    """Read some cells, and take the others from `rest`."""
    kept = (rest.lightness, rest.colour_costs, rest.bright_costs)
    parts = zip(kept, read_pixels(planes, cells, response), strict=True)
    return Bitmap(*(_updated(old, new, cells) for old, new in parts))


def _updated(old: NDArray[np.int8], new: Floats, cells: Cells) -> NDArray[np.int8]:
    values = new.clip(-CERTAIN, CERTAIN).astype(np.int8)
    if len(cells) == len(ALL_CELLS):
        return values
    whole = old.copy()
    whole[..., cells] = values
    return whole


def _touched(before: Image, after: Image) -> Cells:
    blue, green, red = (np.asarray(p, np.uint8) for p in cv2.split(cv2.absdiff(before, after)))
    changed = cv2.dilate(blue | green | red, _REACH)[PAPER]
    lines = changed.reshape(ROWS, CELL, -1).max(axis=1)
    return np.flatnonzero(lines.view(np.uint64))
