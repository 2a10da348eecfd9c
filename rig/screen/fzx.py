"""FZX, the Spectrum's format for proportional fonts.

Three bytes give the height of a line, the tracking (the gap after each character) and the last
code. A table follows, with three bytes for each code from 32 on, and then the offset of the end.
An entry has a 14-bit offset from itself to the character's lines, 2 bits of kern, 4 of shift (blank
lines at the top) and 4 of width less one. A line takes two bytes if it is over 8 pixels wide.
"""

import struct
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rig.spectrum.cells import CELL, Flags

FIRST_CODE = ord(" ")
HEADER = struct.Struct("<BbB")
ENTRY = struct.Struct("<HB")
END = struct.Struct("<H")
OFFSET_BITS = 14
OFFSET_MASK = (1 << OFFSET_BITS) - 1
TALLEST = 48
"""The most lines that a character may have here. The format itself sets no limit."""


class Glyph(NamedTuple):
    """A character's shape, and how it moves the pen."""

    ink: Flags
    """From the top of the line down."""
    left: int
    """From the pen to the first column of `ink`."""
    advance: int
    """From the pen to where it is for the next character."""


def read_fzx(data: bytes) -> tuple[dict[int, Glyph], int]:
    """The glyphs by code of the font that begins these bytes, and its length.

    Raises ValueError, with what is wrong.
    """
    if len(data) < HEADER.size or data[2] < FIRST_CODE:
        raise ValueError("it has no header")
    _, tracking, last_code = HEADER.unpack_from(data)
    places = [HEADER.size + ENTRY.size * number for number in range(last_code - FIRST_CODE + 2)]
    if len(data) < places[-1] + END.size:
        raise ValueError("its table is cut short")
    starts = [place + (END.unpack_from(data, place)[0] & OFFSET_MASK) for place in places]
    if starts != sorted(starts) or starts[0] < places[-1] + END.size:
        raise ValueError("its table's offsets are out of order")
    if starts[-1] > len(data):
        raise ValueError("its characters are cut short")
    glyphs = {}
    for number, (start, end) in enumerate(pairwise(starts)):
        word, sizes = ENTRY.unpack_from(data, places[number])
        kern, shift, width = word >> OFFSET_BITS, sizes >> 4, (sizes & 15) + 1
        line_bytes = 1 if width <= CELL else 2
        if (end - start) % line_bytes or end - start > TALLEST * line_bytes:
            raise ValueError(f"character {FIRST_CODE + number} has {end - start} bytes")
        lines = np.frombuffer(data[start:end], np.uint8).reshape(-1, line_bytes)
        # The driver draws whole bytes, so any ink beyond the width shows too.
        ink = np.pad(np.unpackbits(lines, axis=1), ((shift, 0), (0, 0))).astype(np.bool_)
        glyphs[FIRST_CODE + number] = Glyph(ink, -kern, width + tracking - kern)
    return glyphs, starts[-1]
