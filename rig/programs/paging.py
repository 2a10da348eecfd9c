"""Finds out whether a program uses a 128K's memory, and gives one that does all eight banks."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rig.programs.emulating import HostEmulator
from rig.programs.formats.decoding import Unusable
from rig.programs.unset_memory import whole_bank
from rig.spectrum.models import ZX48, Model
from rig.spectrum.snapshot import BANK_BYTES, PAGING_LOCK, ROM_48, Snapshot, shown_bank

NEEDS_A_128 = "needs a 128K, and the bench's machine is a 48K: {}. Choose a 128K bench."
FILLS_BANKS = "it fills banks of memory that a 48K lacks"
_BANK_M = 0x1B5C
"""Where in bank 5 programs keep a copy of the last value written to port 7FFD."""
_WATCHED_S = 2
_OUT_TO_C = re.compile(rb"\xed[\x41\x49\x51\x59\x61\x69\x79\xa3\xab]")
_NAMES_THE_PORT = re.compile(
    rb"(?s)\xfd\x7f|\x0e\xfd|\x01\xfd[\0-\x7f]|\x06\x7f.{0,32}\x01\xfd|\x01\xfd.{0,32}\x06\x7f"
)
"""7FFD as a word; FD loaded into C; or BC loaded with a port that a 128 takes for 7FFD."""
_SHORT_OUT = re.compile(
    rb"(?s)(?:\x3a..|[\x3e\xc6\xe6\xee\xf6].|[\x0a\x1a\x3c\x3d\x78-\x7e\xa0-\xb6\xf1])\xd3\xfd"
)
"""An instruction that sets A, and then OUT (0xFD),A."""


def in_usr0_mode(snapshot: Snapshot) -> Snapshot:
    """A 48K's state on a 128 that has the 48 ROM in, and can still page."""
    banks = dict.fromkeys(range(8), bytes(BANK_BYTES)) | dict(snapshot.banks)
    added = [whole_bank(number) for number in banks if number not in snapshot.banks]
    unset = (*snapshot.unset, *added) if snapshot.unset else ()
    return replace(snapshot, banks=banks, paging=ROM_48, unset=unset)


def free_to_page(snapshot: Snapshot) -> Snapshot:
    """A source's 48K snapshot, as a 128K one."""
    if snapshot.paging is not None:
        return snapshot
    low = bytearray(snapshot.banks[5])
    if not any(low[_BANK_M - 8 : _BANK_M + 8]):
        low[_BANK_M] = ROM_48
    return in_usr0_mode(replace(snapshot, banks={**snapshot.banks, 5: bytes(low)}))


def names_the_paging_port(code: bytes) -> bool:
    """Whether some code has instructions that could write to port 7FFD."""
    return bool(
        _SHORT_OUT.search(code) or (_OUT_TO_C.search(code) and _NAMES_THE_PORT.search(code))
    )


def for_model(snapshot: Snapshot, model: Model | None) -> Snapshot:
    """What a source was built to, as it is to run: a 48K snapshot could not page.

    It counts as paging if it names the port, or writes to it soon after it starts.
    Raises Unusable.
    """
    if snapshot.paging is not None:
        return snapshot
    can_page = model is None or model.has_paging
    if can_page and names_the_paging_port(snapshot.ram):
        return free_to_page(snapshot)
    emulator = HostEmulator(ZX48, snapshot)
    watch = PagingWatch(emulator)
    emulator.run_by_ear((), 0, _WATCHED_S * ZX48.clock_hz, None)
    if can_page:
        return free_to_page(snapshot) if watch.has_paged else snapshot
    if watch.needs_a_128():
        raise Unusable(NEEDS_A_128.format(FILLS_BANKS))
    return snapshot


_A_TEST_BYTES = 32
"""The most bytes that a program changes if it is only testing whether it is on a 128K."""
_SHADOW_BANK = 7


class PagingWatch:
    """Follows which bank each byte from C000 up was meant for.

    Writing to the port proves nothing: a program for both machines does so to tell them apart, or
    fills one bank with music that it never plays on a 48K.
    """

    def __init__(self, emulator: HostEmulator) -> None:
        self._top = np.frombuffer(emulator.banks[0], np.uint8)
        self._before = self._top.copy()
        self._paging = 0
        self._meant: dict[int, NDArray[np.int16]] = defaultdict(
            lambda: np.full(BANK_BYTES, -1, np.int16)
        )
        """What each bank would hold, with -1 where nothing was written."""
        self._missed = False
        emulator.on_paging = self._page

    @property
    def has_paged(self) -> bool:
        """Whether the program has asked for another bank, and so knows of the 128."""
        return self._paging & 7 != 0 or any(bank != 0 for bank in self._meant)

    def needs_a_128(self) -> bool:
        self._page(self._paging)
        filled = [bank for bank, meant in self._meant.items() if bank and _many(meant >= 0)]
        shows_its_own = shown_bank(self._paging) == _SHADOW_BANK and _SHADOW_BANK in filled
        return self._missed or shows_its_own or (len(filled) > 1 and any(map(self._spoilt, filled)))

    def _page(self, paging: int) -> None:
        changed = self._top != self._before
        self._meant[self._paging & 7][changed] = self._top[changed]
        self._before = self._top.copy()
        if not self._paging & PAGING_LOCK:
            self._paging = paging
        self._missed |= self._spoilt(self._paging & 7)

    def _spoilt(self, bank: int) -> bool:
        return _many((self._meant[bank] >= 0) & (self._meant[bank] != self._top))


def _many(flags: NDArray[np.bool_]) -> bool:
    return int(np.count_nonzero(flags)) > _A_TEST_BYTES
