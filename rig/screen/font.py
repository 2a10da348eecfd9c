"""Fonts: the ROM's, and others from .ch8 files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from rig.errors import UsageError
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags
from rig.spectrum.display import display_file
from rig.spectrum.models import ZX48, roms_of
from rig.userfiles import read_bytes

CHARACTERS = "".join(map(chr, range(32, 128))).translate(str.maketrans("^`\x7f", "↑£©"))
"""Codes 32 to 127. The Spectrum departs from ASCII in three places."""
FONT_BYTES = CELL * len(CHARACTERS)
ROM_FONT_ADDRESS = 0x3D00
WIDTHS = (4, 5, 6, 8)

_FULL_SET_BYTES = CELL * 256
_CONTROL_BYTES = CELL * ord(" ")
_MOST_BYTES = 64 << 10


@dataclass(frozen=True)
class Font:
    data: bytes
    """Eight bytes for each of CHARACTERS, as in a .ch8 file."""
    width: int = CELL
    """From one character to the next, in pixels."""

    @property
    def glyphs(self) -> Flags:
        """96 x 8 x width. True is ink.

        A narrow font may keep to the left of its bytes, or to the right, or be there twice over.
        """
        shapes = np.unpackbits(np.frombuffer(self.data, np.uint8)).reshape(-1, CELL, CELL)
        ink = sliding_window_view(shapes.sum(axis=(0, 1)), self.width).sum(axis=1)
        left = int(ink.argmax())
        return shapes[:, :, left : left + self.width].astype(np.bool_)


@cache
def rom_font() -> Font:
    return Font(roms_of(ZX48)[0][ROM_FONT_ADDRESS:][:FONT_BYTES])


@cache
def glyphs() -> Flags:
    """The ROM's shapes: 96 x 8 x 8, in the order of CHARACTERS."""
    shapes = rom_font().glyphs
    shapes.flags.writeable = False
    return shapes


def read_font(path: Path, width: int = CELL) -> Font:
    """Read a .ch8 file. Only codes 32 to 127 are kept, as the rest have no standard meaning."""
    if not isinstance(width, int) or width not in WIDTHS:
        raise UsageError(f"A font is 4, 5, 6 or 8 pixels wide, not {width!r:.20}.")
    data = read_bytes(path, _MOST_BYTES)
    if len(data) not in (FONT_BYTES, _FULL_SET_BYTES):
        raise UsageError(
            f"{path} is not a font: it has {len(data):,} bytes, and a .ch8 file has {FONT_BYTES} "
            f"or {_FULL_SET_BYTES:,}. `rig font` takes one from a program."
        )
    font = Font(data if len(data) == FONT_BYTES else data[_CONTROL_BYTES:][:FONT_BYTES], width)
    if not font.glyphs.any():
        raise UsageError(f"{path} is not a font: all its characters are blank.")
    return font


def parse_font_option(option: str) -> tuple[Path, int]:
    """The file and the width in `FILE[:WIDTH]`."""
    name, _, width = option.rpartition(":")
    if name and width.isdecimal() and len(width) < 10:
        return Path(name), int(width)
    return Path(option), CELL


def compose(text: Sequence[str], attributes: ArrayLike) -> bytes:
    """A display file of ROM characters. `attributes` is one for all the cells, or 24 x 32."""
    lines = [line.ljust(COLUMNS) for line in (*text, *[""] * (ROWS - len(text)))]
    codes = [[CHARACTERS.index(character) for character in line] for line in lines]
    ink = glyphs()[np.array(codes)].transpose(0, 2, 1, 3).reshape(HEIGHT, WIDTH)
    return display_file(ink, np.broadcast_to(attributes, (ROWS, COLUMNS)))
