"""The ULA's port FE: the keyboard matrix and EAR in; the border, MIC and the beeper out."""

from array import array
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.keys import KEYS_PER_HALF_ROW

_HALF_ROWS = 8
_COLUMNS = 0x1F
BORDER = 0x07
_MIC = 0x08
SPEAKER = 0x10
_EAR = 0x40
_LATCH_BITS = 5
_LATCH = (1 << _LATCH_BITS) - 1

_VOLTS = np.array([0.34, 0.66, 3.56, 3.70])
"""At the pin that they share, on an issue 3 board: with neither set, MIC, the speaker, and both."""
_LEVELS = ((_VOLTS - _VOLTS[0]) / (_VOLTS[2] - _VOLTS[0])).repeat(_MIC)
"""The level of sound for each value of the latch."""


class UlaState(NamedTuple):
    closed: int
    ear: int
    is_driven: bool
    writes: "array[int]"


class Ula:
    """Port FE. `hears_mic` is for an issue 2 board, on which MIC alone makes EAR read high."""

    def __init__(self, hears_mic: bool = False) -> None:
        self.readings = bytearray(256)
        """What port FE reads now, by the high byte of its address."""
        self._hears_mic = hears_mic
        self.restart(7)

    @property
    def border(self) -> int:
        return self.latch & BORDER

    def restart(self, latch: int) -> None:
        """Count time from 0 again, with this in the port, no key down and no tape."""
        self.load(UlaState(0, 0, False, array("q", [latch])))

    def save(self, since_t: int) -> UlaState:
        writes = self._writes[self._write_at(since_t) :]
        return UlaState(self._closed, self._ear, self._is_driven, writes)

    def load(self, state: UlaState) -> None:
        self._writes = state.writes[:]
        """Each change of the latch, with its time in the bits above."""
        self.latch = state.writes[-1] & _LATCH
        self._closed, self._by_level = state.closed, _readings(state.closed)
        self._listen(state.ear, state.is_driven)

    def set_matrix(self, closed: int) -> None:
        self._closed, self._by_level = closed, _readings(closed)
        self.readings[:] = self._by_level[self._ear or self.latch & self._raising != 0]

    def set_ear(self, level: int) -> None:
        self._listen(level, is_driven=True)

    def rest_ear(self) -> None:
        """The tape has been still for a while. Its lead is AC coupled, so it stops driving EAR."""
        if self._is_driven:
            self._listen(self._ear, is_driven=False)

    def write(self, value: int, now_t: int) -> None:
        if changed := (value ^ self.latch) & _LATCH:
            self.latch = value & _LATCH
            self._writes.append(now_t << _LATCH_BITS | self.latch)
            if changed & self._raising and not self._ear:
                self.readings[:] = self._by_level[value & self._raising != 0]

    def latches(self, from_t: float, until_t: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The times and values of the writes that were in force at some moment between these."""
        writes = np.array(self._writes[self._write_at(from_t) : self._write_at(until_t) + 1])
        return writes >> _LATCH_BITS, writes & _LATCH

    def levels(self, times_t: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean level of sound in each interval between these times. The speaker alone is 1."""
        written_t, latches = self.latches(times_t[0], times_t[-1])
        knots_t = np.concatenate([times_t[:1], written_t[1:].astype(float), times_t[-1:]])
        area = np.concatenate([[0], np.cumsum(np.diff(knots_t) * _LEVELS[latches])])
        return np.asarray(np.diff(np.interp(times_t, knots_t, area)) / np.diff(times_t))

    def forget(self, before_t: int) -> None:
        del self._writes[: self._write_at(before_t)]

    def _write_at(self, time_t: float) -> int:
        """The place of the last write by then, or failing that of the first."""
        return max(0, bisect_left(self._writes, int(time_t) + 1 << _LATCH_BITS) - 1)

    def _listen(self, ear: int, is_driven: bool) -> None:
        self._ear, self._is_driven = int(bool(ear)), is_driven
        # EAR and the speaker share a pin, so a speaker left high drowns the tape.
        self._raising = SPEAKER | _MIC if self._hears_mic and not is_driven else SPEAKER
        self.set_matrix(self._closed)


@lru_cache(maxsize=1024)
def _readings(closed: int) -> tuple[bytes, bytes]:
    """Port FE for each choice of half-rows, with EAR low and with it high."""
    pulled = [0]
    for columns in _with_ghosts(closed):
        pulled = [low | columns for low in pulled] + pulled
    high = bytes(0xFF ^ columns for columns in pulled)
    return bytes(reading ^ _EAR for reading in high), high


def _with_ghosts(closed: int) -> list[int]:
    """The columns that each half-row pulls low. The keys have no diodes, so a path may wind."""
    rows = [closed >> KEYS_PER_HALF_ROW * row & _COLUMNS for row in range(_HALF_ROWS)]
    for column in range(KEYS_PER_HALF_ROW):
        joined = 0
        for columns in rows:
            if columns >> column & 1:
                joined |= columns
        rows = [joined if columns >> column & 1 else columns for columns in rows]
    return rows
