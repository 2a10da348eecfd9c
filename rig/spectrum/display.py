"""The display file: 6,144 bytes of pixels in the ULA's order, then 768 attributes."""

from collections.abc import Sequence
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags
from rig.spectrum.snapshot import RAM_START

PIXEL_BYTES = WIDTH * HEIGHT // 8
DISPLAY_BYTES = PIXEL_BYTES + ROWS * COLUMNS
BRIGHT = 0x40
FLASH = 0x80
FLASH_PHASE_S = 0.32
"""A flashing cell swaps its ink and paper every 16 frames."""
CELL_OF_BYTE = np.arange(PIXEL_BYTES) // 2048 * 256 + np.arange(PIXEL_BYTES) % 256
"""For each byte of pixels, the number of its cell."""
BORDER_PX = 48
PICTURE_SHAPE = (HEIGHT + 2 * BORDER_PX, WIDTH + 2 * BORDER_PX)
"""The lines and pixels of the whole picture: the paper, and all the border that a set may show."""
PAPER_AREA = (slice(BORDER_PX, -BORDER_PX), slice(BORDER_PX, -BORDER_PX))
"""The paper's part of the whole picture."""

Shades: TypeAlias = NDArray[np.uint8]
"""Colours with their brightness: 0-7 are the plain ones, and 8-15 the same with BRIGHT."""


class Colour(IntEnum):
    BLACK = 0
    BLUE = 1
    RED = 2
    MAGENTA = 3
    GREEN = 4
    CYAN = 5
    YELLOW = 6
    WHITE = 7

    def __str__(self) -> str:
        return self.name.lower()


def attribute(ink: int, paper: int, bright: bool = False) -> int:
    return ink | paper << 3 | (BRIGHT if bright else 0)


def display_file(ink: Flags, attributes: ArrayLike) -> bytes:
    """Pack 192 x 256 pixels, and an attribute for each cell."""
    lines = np.packbits(ink, axis=-1).reshape(3, 8, CELL, COLUMNS)
    return lines.transpose(0, 2, 1, 3).tobytes() + np.asarray(attributes, np.uint8).tobytes()


def shades_of(display: bytes, flash_swapped: bool = False, stripes: bytes | None = None) -> Shades:
    """The shade of each of the 192 x 256 pixels. `stripes` gives every line its own attributes."""
    attributes = np.frombuffer(stripes or display[PIXEL_BYTES:], np.uint8).reshape(
        ROWS, -1, COLUMNS
    )
    # A word holds the shades of one byte's 8 pixels.
    flips, papers = _WORDS_OF_ATTRIBUTES[flash_swapped].take(attributes, axis=1)
    words = _WORD_OF_INK.take(_pixel_lines(display)) & flips ^ papers
    shades: Shades = words.view(np.uint8)
    return shades.reshape(HEIGHT, WIDTH)


def pixels_at(addresses: Sequence[int]) -> Flags:
    """Which of the 192 x 256 pixels are held at these addresses."""
    marks = np.isin(np.arange(PIXEL_BYTES) + RAM_START, addresses) * np.uint8(0xFF)
    return np.unpackbits(_pixel_lines(marks.tobytes()), axis=-1).reshape(HEIGHT, WIDTH) > 0


def _pixel_lines(display: bytes) -> NDArray[np.uint8]:
    """The pixel bytes as row x line x column, out of the ULA's order."""
    stored = np.frombuffer(display, np.uint8, PIXEL_BYTES).reshape(3, CELL, 8, COLUMNS)
    return stored.transpose(0, 2, 1, 3).reshape(ROWS, CELL, COLUMNS)


def _words_of_attributes(flash_swapped: bool) -> NDArray[np.uint64]:
    """For each attribute, in every byte of a word: how ink differs from paper, and the paper."""
    ink, paper = _BYTES & 7 | _BYTES >> 3 & 8, _BYTES >> 3 & 15
    behind = np.where((_BYTES >= FLASH) & flash_swapped, ink, paper)
    return np.array([ink ^ paper, behind]).repeat(CELL, axis=1).view(np.uint64)


_BYTES = np.arange(256, dtype=np.uint8)
_WORD_OF_INK = (np.unpackbits(_BYTES) * np.uint8(0xFF)).view(np.uint64)
_WORDS_OF_ATTRIBUTES = {swapped: _words_of_attributes(swapped) for swapped in (False, True)}
