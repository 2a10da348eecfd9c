"""A straightened picture as brightness and colour, and its cells."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.screen import COLUMNS, ROWS, Colour
from rig.spectrum.cells import CELL, WIDTH, Cells
from rig.vision.geometry import MARGIN, Floats
from rig.wires.boundary import Image

ALL_CELLS: Cells = np.arange(ROWS * COLUMNS)
LUMA_OF_BGR = np.array([0.114, 0.587, 0.299])
LIT = np.array([[bool(colour & bit) for bit in (1, 4, 2)] for colour in Colour])
"""8 x 3: which of blue, green and red each colour has."""


class Planes(NamedTuple):
    """A picture as brightness, which video keeps sharp, and colour, which it smears."""

    luma: Floats
    red: Floats
    """The colour differences Cr and Cb, which are 0 for grey."""
    blue: Floats

    @classmethod
    def of(cls, samples: Image) -> "Planes":
        luma, red, blue = cv2.split(cv2.cvtColor(samples, cv2.COLOR_BGR2YCrCb))
        grey = np.float32(128)
        return cls(luma.astype(np.float32), red - grey, blue - grey)

    def by_cell(self, cells: Cells) -> Floats:
        """3 x 64 x cells."""
        places = _places(0, cells).reshape(CELL * CELL, -1)
        values = np.empty((len(self), *places.shape), np.float32)
        for plane, out in zip(self, values, strict=True):
            plane.take(places, mode="clip", out=out)
        return values


def blocks(plane: Floats, cells: Cells = ALL_CELLS, around: int = 0) -> Floats:
    """Each cell's 8 x 8 values, with `around` more on every side."""
    size, start = CELL + 2 * around, MARGIN - around
    windows = sliding_window_view(plane[start:, start:], (size, size))[::CELL, ::CELL]
    return windows[cells // COLUMNS, cells % COLUMNS]


def cell_values(plane: Floats, cells: Cells, around: int = 0) -> Floats:
    """The same as `blocks`, but lines x columns x cells, which is quicker to work on."""
    return plane.take(_places(around, cells), mode="clip")


def changes_across(plane: Floats, cells: Cells) -> Floats:
    """8 x 8 x cells: the value to the right of each pixel, less that to its left."""
    values = plane.take(_places(1, cells)[1:-1], mode="clip")
    return values[:, 2:] - values[:, :-2]


def values_beside(plane: Floats, cells: Cells) -> Floats:
    """2 x 8 x cells: the line above each cell, and the line below."""
    return plane.take(_places(1, cells)[:: CELL + 1, 1:-1], mode="clip")


def _places(around: int, cells: Cells) -> NDArray[np.intp]:
    """Lines x columns x cells: where each value of some cells is in a flattened plane."""
    return _places_of(around, cells.astype(np.intp, copy=False).tobytes())


@lru_cache(maxsize=8)  # Each stage of reading a frame asks for the same cells.
def _places_of(around: int, cell_numbers: bytes) -> NDArray[np.intp]:
    rows, columns = np.divmod(np.frombuffer(cell_numbers, np.intp), COLUMNS)
    stride, steps = WIDTH + 2 * MARGIN, np.arange(-around, CELL + around) + MARGIN
    corners = (rows * stride + columns) * CELL
    places: NDArray[np.intp] = (steps[:, None] * stride + steps)[:, :, None] + corners
    return places


def to_planes(bgr: Floats) -> Floats:
    """Colours as (luma, red difference, blue difference), along the last axis."""
    luma = bgr @ LUMA_OF_BGR
    return np.stack([luma, 0.713 * (bgr[..., 2] - luma), 0.564 * (bgr[..., 0] - luma)], axis=-1)


def to_bgr(colours: Floats) -> Floats:
    luma, red, blue = np.moveaxis(colours, -1, 0)
    return np.stack(
        [luma + 1.773 * blue, luma - 0.714 * red - 0.344 * blue, luma + 1.403 * red], -1
    )


def clipped(picture: Floats) -> Floats:
    """Three planes, once red, green and blue have been kept within 0 to 255."""
    bgr = _BGR_OF_PLANES @ picture.reshape(3, -1)
    within: Floats = _PLANES_OF_BGR @ bgr.clip(0, 255, out=bgr)
    return within.reshape(picture.shape)


_PLANES_OF_BGR = to_planes(np.eye(3)).T.astype(np.float32)
_BGR_OF_PLANES = np.linalg.inv(_PLANES_OF_BGR)


def nominal_palette(black: float, plain: float, bright: float) -> Floats:
    """16 x 3: the shades, if red, green and blue each had just these three levels."""
    return to_planes(np.concatenate([np.where(LIT, level, black) for level in (plain, bright)]))


def weighted_sum(values: Floats, weights: Floats) -> Floats:
    """The sum of their products, down the first axis."""
    total: Floats = np.einsum("ij,ij->j", values, weights)
    return total
