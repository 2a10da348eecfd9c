"""Remembers what the program has shown and held, in tables of a fixed size. Pure."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.programs.code import Banks
from rig.spectrum.cells import CELLS
from rig.spectrum.display import CELL_OF_BYTE, DISPLAY_BYTES, PIXEL_BYTES
from rig.spectrum.snapshot import BANK_BYTES

Values: TypeAlias = NDArray[np.int32]
"""Bytes of RAM, each as its offset in the eight banks with its value in the 8 bits below."""

_RAM_BYTES = 8 * BANK_BYTES
_NO_VARIABLES = {5: (slice(DISPLAY_BYTES), slice(0x1C00, 0x1C09)), 7: (slice(DISPLAY_BYTES),)}
"""The displays, and what the ROM knows of the keys."""
_STACK_BELOW, _STACK_ABOVE = 96, 4
_BUSY_VARIABLE = 16
"""A byte that has had this many values is a counter or a position, so more do not count as new."""
_MOST_REASONS = 8
_PATTERN_BITS = 20
MOST_SCREENS = 48
_FEWEST_CELLS, _LEAST_SHARE = 12, 0.35
"""A screen is new if it differs from each known one in so many of its cells, and such a share."""
_PIXELS_BY_CELL = np.argsort(CELL_OF_BYTE, kind="stable")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def changed_values(before: Banks, after: Banks, sp: int) -> Values:
    """The bytes that differ, with their values `after`, but for the stack and the display."""
    parts = [np.empty(0, np.int32)]
    for number, bank in after.items():
        if bank != before[number]:
            new = np.frombuffer(bank, np.uint8)
            differs = new != np.frombuffer(before[number], np.uint8)
            for span in _NO_VARIABLES.get(number, ()):
                differs[span] = False
            top = sp - 1 & BANK_BYTES - 1
            if number == (5, 5, 2, number)[sp - 1 >> 14 & 3]:
                differs[max(top - _STACK_BELOW, 0) : top + _STACK_ABOVE] = False
            offsets = np.flatnonzero(differs).astype(np.int32)
            parts.append(offsets + number * BANK_BYTES << 8 | new[offsets])
    return np.concatenate(parts)


class SeenValues:
    """The values that each byte of RAM has been seen to take."""

    def __init__(self) -> None:
        self._seen = np.zeros(_RAM_BYTES << 5, np.uint8)
        self._counts = np.zeros(_RAM_BYTES, np.int16)

    def add(self, values: Values) -> Values:
        """Note them, and return the offsets of the steadiest bytes that have a new value."""
        slots, bits = values >> 3, np.left_shift(1, values & 7).astype(np.uint8)
        offsets = values[self._seen[slots] & bits == 0] >> 8
        self._seen[slots] |= bits
        self._counts[offsets] += 1
        offsets = offsets[self._counts[offsets] < _BUSY_VARIABLE]
        steadiest: Values = offsets[np.argsort(self._counts[offsets], kind="stable")]
        return steadiest[:_MOST_REASONS].copy()

    def rarity(self, offsets: Values) -> float:
        """From 1, if one of these bytes has changed only once, down to 0 if all change freely."""
        fewest = int(self._counts[offsets].min()) if len(offsets) else _BUSY_VARIABLE
        return max(0.0, 1 - fewest / _BUSY_VARIABLE) ** 2


class SeenScreens:
    """The patterns that each cell has shown, and the screens that are unlike each other."""

    def __init__(self) -> None:
        self._patterns = np.zeros(1 << _PATTERN_BITS, np.bool_)
        self._screens = np.empty((0, CELLS), np.uint64)

    def add_cells(self, picture: bytes) -> int:
        """Note a picture, and count its cells that never showed their pattern before."""
        mixed = np.multiply(_cells(picture) + np.arange(CELLS, dtype=np.uint64), _MIXER)
        slots = mixed >> np.uint64(64 - _PATTERN_BITS)
        fresh = int((~self._patterns[slots]).sum())
        self._patterns[slots] = True
        return fresh

    def add_screen(self, picture: bytes) -> bool:
        """Keep a picture if it is a new screen, and there is room."""
        cells = _cells(picture)
        drawn = CELLS - np.unique(cells, return_counts=True)[1].max()
        differing = (self._screens != cells).sum(axis=1).min(initial=CELLS)
        if len(self._screens) == MOST_SCREENS or differing < max(
            _FEWEST_CELLS, _LEAST_SHARE * drawn
        ):
            return False
        self._screens = np.vstack([self._screens, cells])
        return True


def _cells(picture: bytes) -> NDArray[np.uint64]:
    """A number for each cell's pixels and colours."""
    display = np.frombuffer(picture, np.uint8)
    pixels = display[_PIXELS_BY_CELL].view(np.uint64) * _MIXER
    attributes = display[PIXEL_BYTES:DISPLAY_BYTES].astype(np.uint64) << np.uint64(40)
    return np.asarray((pixels ^ pixels >> np.uint64(29)) + attributes, np.uint64)
