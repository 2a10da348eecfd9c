"""Packs a film's pictures without loss, in a form that a browser can inflate.

A video codec needs several times as many bytes for a scrolling game, and blurs it. Here a picture
is split as the Spectrum splits it, into two shades for each cell and one bit for each pixel. The
bits are laid out so that Deflate's search for repeats finds whatever has only scrolled.

templates/film.js unpacks them, and docs/reference/file-formats.md gives the bytes.
"""

import zlib
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import CELL
from rig.spectrum.display import Shades

WIDTH, HEIGHT = 320, 240
"""The paper, and as much of the border as a television shows."""
Layout: TypeAlias = Literal["changes", "lines", "columns"]
"""Of the bits. They suit a still background, scrolling up or down, and scrolling sideways."""
UNCHANGED, SPELT_OUT = 254, 255
"""In place of both shades, for a cell that has more than two."""

_ROWS, _COLUMNS = HEIGHT // CELL, WIDTH // CELL
_Bytes: TypeAlias = NDArray[np.uint8]


def pack(pictures: Sequence[Shades]) -> tuple[Layout, bytes]:
    """Pack successive pictures, in whichever layout makes them smallest."""
    bits, pairs, spelt_out = _split(pictures)
    lines = np.packbits(bits, axis=2)
    changes = lines.copy()
    changes[1:] ^= lines[:-1]
    rows = bits.reshape(len(bits), _ROWS, CELL, WIDTH)
    columns = np.bitwise_or.reduce([rows[:, :, y] << (CELL - 1 - y) for y in range(CELL)])
    layouts: dict[Layout, _Bytes] = {"changes": changes, "lines": lines, "columns": columns}
    best = min(layouts, key=lambda layout: len(zlib.compress(layouts[layout].tobytes(), 4)))
    return best, zlib.compress(layouts[best].tobytes() + pairs + spelt_out, 7)


def _split(pictures: Sequence[Shades]) -> tuple[_Bytes, bytes, bytes]:
    """The pictures' bits, their cells' pairs of shades, and the pixels of cells that have more."""
    bits = np.empty((len(pictures), HEIGHT, WIDTH), np.uint8)
    pairs, spelt_out = bytearray(), bytearray()
    dark = light = np.zeros(_ROWS * _COLUMNS, np.uint8)
    before = None
    for number, picture in enumerate(pictures):
        cells = _by_cell(picture)
        least, most = cells.min(axis=0), cells.max(axis=0)
        # A cell keeps its pair while it is blank, so a passing shape changes only its bits.
        keeps = (least == most) & ((least == dark) | (least == light))
        dark, light = np.where(keeps, dark, least), np.where(keeps, light, most)
        is_lit = cells != dark
        has_more = (is_lit & (cells != light)).any(axis=0)
        is_new = has_more if before is None else has_more & (cells != before).any(axis=0)
        pair = np.column_stack([dark, light])
        pair[has_more], pair[is_new] = UNCHANGED, SPELT_OUT
        bits[number] = _by_line(is_lit & ~has_more)
        pairs += pair.tobytes()
        spelt_out += cells[:, is_new].T.tobytes()
        before = cells
    return bits, bytes(pairs), bytes(spelt_out)


def _by_cell(picture: Shades) -> Shades:
    """64 pixels x cells."""
    return picture.reshape(_ROWS, CELL, _COLUMNS, CELL).transpose(1, 3, 0, 2).reshape(CELL**2, -1)


def _by_line(cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return cells.reshape(CELL, CELL, _ROWS, _COLUMNS).transpose(2, 0, 3, 1).reshape(HEIGHT, WIDTH)
