"""Judges how much some bytes look like the characters of a font, by the ROM's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.font import CHARACTERS, glyphs
from rig.spectrum.cells import CELL, Flags

DIGITS, CAPITALS, SMALL_LETTERS = (
    np.arange(CHARACTERS.index(first), CHARACTERS.index(last) + 1)
    for first, last in ("09", "AZ", "az")
)
LETTERS = np.concatenate([DIGITS, CAPITALS])
"""Each is a list of places in a font that starts with the space."""

_MOST_BLANK_SHARE = 0.3
_NEARLY_ALL_INK = 0.97
_NARROW_WIDTHS = 4, 5, 6
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


def lines_of(data: bytes) -> NDArray[np.uint8]:
    """Shapes x 8: the byte of each line."""
    return np.frombuffer(data, np.uint8).reshape(-1, CELL)


def likeness(lines: NDArray[np.uint8], to: NDArray[np.intp]) -> float:
    """How far some shapes differ from each other as these characters of the ROM do, up to 1.

    Each is judged by a coarse grid, so that its width and weight hardly matter.
    """
    if np.count_nonzero(~lines.any(axis=1)) > _MOST_BLANK_SHARE * len(lines):
        return 0.0
    own, roms = _traits(_BITS[lines]), _traits(glyphs()[to].astype(np.float32))
    return float((own * roms).sum() / (np.linalg.norm(own) * np.linalg.norm(roms) + 1e-6))


def _traits(shapes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Letters x 5 x 3: ink in a grid over the box that most of them fill, less its mean."""
    for axis, parts in ((1, 5), (2, 3)):
        ink = shapes.sum(axis=(0, 3 - axis))
        used = np.flatnonzero(ink >= ink.max() / 4)
        edges = np.linspace(used[0], used[-1] + 1, parts + 1)
        shares = np.diff((edges[:, None] - np.arange(CELL)).clip(0, 1), axis=0).astype(np.float32)
        shapes = shares @ shapes if axis == 1 else shapes @ shares.T
    traits: NDArray[np.float32] = shapes - shapes.mean(axis=0)
    return traits


def least_width(letters: NDArray[np.uint8]) -> int:
    """The width that fits these letters and a gap; or one copy, if each byte holds two."""
    if np.array_equal(letters >> 4, letters & 15):
        return CELL // 2
    ink = _BITS[letters].sum(axis=(0, 1))
    for width in _NARROW_WIDTHS:
        if sliding_window_view(ink, width - 1).sum(axis=1).max() >= _NEARLY_ALL_INK * ink.sum():
            return width
    return CELL


def could_be_letters(shapes: NDArray[np.uint8], letters: NDArray[np.uint8]) -> Flags:
    """Whether each shape leaves blank the columns that the letters do, or else the lines."""
    is_inked = _BITS[letters] > 0
    for axis in (1, 2):
        is_gap = is_inked.any(axis=axis).mean(axis=0) < 0.2
        if is_gap.any():
            # One column of a wide gap may hold an accent or a tail.
            strays = _BITS[shapes].max(axis=axis)[:, is_gap].sum(axis=1)
            return np.asarray(strays <= (is_gap.sum() > 1))
    return np.zeros(len(shapes), np.bool_)
