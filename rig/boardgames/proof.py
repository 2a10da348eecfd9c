"""How sure one frame must be to prove a program wrong, and the part of its pixels that does."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import SURE, Bitmap

SHAPE, COLOUR, BRIGHT = 3 * SURE, 2 * SURE, SURE
"""Leads, as in a Bitmap. That of a shape is the sum over a cell's pixels.

BRIGHT is a small step, so even a plain case of it gives little more than this.
"""


@lru_cache(maxsize=4)
def proof_in(bitmap: Bitmap) -> Bitmap:
    """Round each lead down to nothing, SURE or proof. It packs small, and proves just as much."""
    parts = (bitmap.lightness, bitmap.colour_costs, bitmap.bright_costs)
    return Bitmap(*map(_rounded_down, parts, (SHAPE, COLOUR, BRIGHT)))


def _rounded_down(leads: NDArray[np.int8], proof: int) -> NDArray[np.int8]:
    size = np.abs(leads)
    rounded = (size >= SURE) * np.int8(SURE) + (size >= proof) * np.int8(proof - SURE)
    signed: NDArray[np.int8] = rounded * np.sign(leads)
    return signed
