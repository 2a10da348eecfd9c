"""Tells whether a program that runs on an emulated 48K is counting on a 128K's memory."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from rig.programs.emulating import Emulator
from rig.spectrum.snapshot import BANK_BYTES

_A_TEST_BYTES = 32
"""A program that only asks which machine it is on changes no more than this."""
_SHADOW_BANK, _SHADOW_SCREEN, _LOCK = 7, 0x08, 0x20


class PagingWatch:
    """Follows which bank each byte from C000 up was meant for.

    Writing to the port proves nothing: a program for both machines does so to tell them apart, or
    fills one bank with music that it never plays on a 48K.
    """

    def __init__(self, emulator: Emulator) -> None:
        self._top = np.frombuffer(emulator.banks[0], np.uint8)
        self._before = self._top.copy()
        self._paging = 0
        self._meant: dict[int, NDArray[np.int16]] = defaultdict(
            lambda: np.full(BANK_BYTES, -1, np.int16)
        )
        """What each bank would hold, with -1 where nothing was written."""
        self._missed = False
        emulator.on_paging = self._page

    def needs_a_128(self) -> bool:
        self._page(self._paging)
        filled = [bank for bank, meant in self._meant.items() if bank and _many(meant >= 0)]
        shows_its_own = bool(self._paging & _SHADOW_SCREEN) and _SHADOW_BANK in filled
        return self._missed or shows_its_own or (len(filled) > 1 and any(map(self._spoilt, filled)))

    def _page(self, paging: int) -> None:
        changed = self._top != self._before
        self._meant[self._paging & 7][changed] = self._top[changed]
        self._before = self._top.copy()
        if not self._paging & _LOCK:
            self._paging = paging
        self._missed |= self._spoilt(self._paging & 7)

    def _spoilt(self, bank: int) -> bool:
        return _many((self._meant[bank] >= 0) & (self._meant[bank] != self._top))


def _many(flags: NDArray[np.bool_]) -> bool:
    return int(np.count_nonzero(flags)) > _A_TEST_BYTES
