"""Names the colours of a golden PNG, which may be in any emulator's or artist's palette."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD

FULL_LEVEL = 245
"""A colour of this level or more may be BRIGHT."""

_BRIGHTEST_PLAIN, _ONE_LEVEL, _BRIGHTEST_BLACK = 220, 24, 80
_ON, _OFF = 0.7, 0.45
"""Red, green and blue are each over the first share of the strongest, or under the second."""
_TINT_OF_BLACK, _DIMMEST_WHITE = 40, 136
_GREY_TOLERANCE = 4
_BLACKS, _WHITES = range(21), {*range(192, 217), 230, 235, *range(FULL_LEVEL, 256)}
"""The levels that are taken for black and for white, in a picture that has no colour at all."""
_DIM_WHITES = range(170, 192)
"""Some palettes have these for white, but they are also what yellow becomes in a grey file."""


def name_colours(pixels: NDArray[np.uint8], path: Path, is_grey_file: bool) -> NDArray[np.uint8]:
    """The colour number of each of n x (blue, green, red). Raises UsageError if one has none."""
    packed = np.pad(pixels, ((0, 0), (0, 1))).view(np.uint32).ravel()
    distinct = np.unique(packed)
    shades, places = distinct.view(np.uint8).reshape(-1, 4)[:, :3], distinct.searchsorted(packed)
    level, least = shades.max(axis=1).astype(int), shades.min(axis=1)
    if (level - least).max() <= _GREY_TOLERANCE:
        known = {*_BLACKS, *_WHITES, *(() if is_grey_file else _DIM_WHITES)}
        if not known.issuperset(level.tolist()):
            raise UsageError(
                f"{path} is in shades of grey, so its colours cannot be told. Save it in colour, "
                "or make it again from the program."
            )
    lit, on = level > _BRIGHTEST_BLACK, shades >= _ON * level[:, None]
    is_pure = (on | (shades <= _OFF * level[:, None])).all(axis=1)
    is_grey = on.all(axis=1) & (level < _DIMMEST_WHITE)
    is_black = (level - least <= _TINT_OF_BLACK) & (level <= level.min() + _TINT_OF_BLACK)
    if len(odd := shades[~np.where(lit, is_pure & ~is_grey, is_black)]):
        raise UsageError(
            f"{path} has the colour #{odd[0, ::-1].tobytes().hex()}, which is none of a "
            "Spectrum's. Save it in a usual palette, or make it again from the program."
        )
    colours: NDArray[np.uint8] = (lit * (on @ (1, 4, 2))).astype(np.uint8)[places]
    return colours


def name_bright(levels: NDArray[np.uint8]) -> NDArray[np.int8]:
    """BRIGHT from each highest level. Palettes differ, so only clear cases count.

    An artist may draw plain colours at full strength, so that is BRIGHT only beside a dimmer one.
    """
    dimmest = int(levels[levels > 0].min(initial=255))
    plain = (levels > 0) & (levels <= min(_BRIGHTEST_PLAIN, dimmest + _ONE_LEVEL))
    bright = (levels >= FULL_LEVEL) & (dimmest < FULL_LEVEL)
    return np.select([plain, bright], [0, 1], UNREAD).astype(np.int8)
