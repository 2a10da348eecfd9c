"""Names colours with no palette, by which of red, green and blue are on."""

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import UNREAD, Bitmap
from rig.screen.screen import Colour
from rig.vision.geometry import Floats
from rig.wires.boundary import Image

DIMMEST_WHITE = 120
"""The level of white on the darkest grabbers."""

_BITS = np.array([1, 4, 2])
"""The bits of blue, green and red in a colour's number."""
_BLACK_BELOW, _LIT_ABOVE = 0.33, 0.42
_OFF_BELOW, _ON_ABOVE = 0.52, 0.64
_SIZE = (96, 72)
_MOST_TINT = 4


def name_hues(bgr: Floats, white: float) -> NDArray[np.intp]:
    """A colour's number, or UNREAD, for each colour along the last axis."""
    top = bgr.max(axis=-1)
    shares = bgr / np.maximum(top, 1)[..., None]
    clear = ((shares < _OFF_BELOW) | (shares > _ON_ABOVE)).all(axis=-1) & (top > _LIT_ABOVE * white)
    # A dim grey is no white, but some colour in a picture that has lost its colours.
    clear &= (shares.min(axis=-1) < _ON_ABOVE) | (top > max(0.5 * white, 0.75 * DIMMEST_WHITE))
    hues = np.where(clear, (shares > _ON_ABOVE) @ _BITS, UNREAD)
    return np.where(top < _BLACK_BELOW * white, Colour.BLACK, hues)


def is_grey(image: Image) -> bool:
    """Whether a picture has no trace of colour. Colour video has some, even in black and white."""
    return bool(np.percentile(np.ptp(image, axis=2), 99.9) <= _MOST_TINT)


def without_colours(bitmap: Bitmap) -> Bitmap:
    """Keep a grey picture's shapes. Its black may be any dark colour, and its white any light."""
    costs = bitmap.colour_costs.copy()
    for grey, colours in (
        (Colour.BLACK, slice(Colour.BLUE, Colour.GREEN)),
        (Colour.WHITE, slice(Colour.RED, Colour.WHITE)),
    ):
        costs[:, colours] = np.minimum(costs[:, colours], costs[:, [grey]])
    return Bitmap(bitmap.lightness, costs, np.zeros_like(bitmap.bright_costs))


def surrounding_colour(image: Image) -> Colour | None:
    """The border's colour, without finding the paper: that of the outermost ring that has one.

    Black bars, a bezel or a dark room may lie outside it, so black counts only if it goes deep.
    """
    small = cv2.resize(image, _SIZE, interpolation=cv2.INTER_LINEAR)
    small = cv2.medianBlur(small, 3).astype(np.float32)
    hues = name_hues(small, max(DIMMEST_WHITE, float(np.percentile(small, 98))))
    lit = hues > Colour.BLACK
    rows, columns = (np.flatnonzero(lit.mean(axis=axis) > 0.25) for axis in (1, 0))
    if len(rows) < 8 or len(columns) < 8:
        return Colour.BLACK if (hues == Colour.BLACK).mean() > 0.5 else None
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    # What is lit is the whole raster, which fills the picture one way, or else only the paper.
    if bottom - top < 0.84 * _SIZE[1] and right - left < 0.84 * _SIZE[0]:
        return Colour.BLACK if (hues[top:bottom, : left - 1] == Colour.BLACK).all() else None
    raster = hues[top:bottom, left:right]
    ring = np.zeros(raster.shape, np.bool_)
    ring[2:-2, 2:-2] = True
    ring[4:-4, 4:-4] = False
    counts = np.bincount(raster[ring] - UNREAD, minlength=9)[1:]
    return Colour(int(counts.argmax())) if counts.max() > 0.8 * ring.sum() else None
