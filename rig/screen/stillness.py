"""Tells whether two readings could be of the same picture, and so whether a picture is still."""

import re

import numpy as np

from rig.screen.bitmap import SPECKS
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.spectrum.cells import CELL, COLUMNS, ROWS, Flags

SETTLED_S = 0.55
"""Longer than a phase of FLASH, and than the half second for which programs like to blink."""


def alike(one: Screen, other: Screen) -> bool:
    """Whether nothing that is known of both screens differs, the specks of noisy video aside."""
    one, other = one.as_read(), other.as_read()
    if one == other:
        return True
    if None not in (one.border, other.border) and one.border != other.border:
        return False
    return (
        not cells_unlike(one, other).any()
        and _agree(one.text, other.text, UNKNOWN_SHAPE)
        and _agree(one.bright, other.bright, UNKNOWN)
    )


def cells_unlike(one: Screen, other: Screen) -> Flags:
    """The cells whose known pixels differ, the specks of noisy video aside."""
    exact = min(one.pixels.min(), other.pixels.min()) >= 0
    differing = one.bitmap.differs_from(other.bitmap).reshape(ROWS, CELL, COLUMNS, CELL)
    return np.asarray(differing.sum(axis=(1, 3)) > (0 if exact else SPECKS))


def with_whole_words(cells: Flags, screen: Screen, word: re.Pattern[str]) -> Flags:
    """Add to some changing cells the whole of each word that has one, as a clock's other digits."""
    wider = cells.copy()
    for row, line in enumerate(screen.text):
        for found in word.finditer(line) if len(line) == COLUMNS else ():
            wider[row, slice(*found.span())] = cells[row, slice(*found.span())].any()
    return wider


def _agree(rows: tuple[str, ...], others: tuple[str, ...], unknown: str) -> bool:
    pairs = (pair for both in zip(rows, others, strict=True) for pair in zip(*both, strict=False))
    return all(one == other or unknown in (one, other) for one, other in pairs)


class Stillness:
    """Follows a picture from frame to frame, and tells for how long it has not changed."""

    def __init__(self) -> None:
        self.screen: Screen | None = None
        """The screen since the last change. Each new one is compared with it, so a fade counts."""
        self._changed_s = self._latest_s = 0.0

    def add(self, screen: Screen, shown_s: float) -> None:
        if self.screen is None or not alike(screen, self.screen):
            self.screen, self._changed_s = screen, shown_s
        self._latest_s = shown_s

    @property
    def still_s(self) -> float:
        return self._latest_s - self._changed_s

    @property
    def has_settled(self) -> bool:
        return self.still_s >= SETTLED_S
