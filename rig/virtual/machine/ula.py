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
_SOUND = _MIC | SPEAKER
LATCH_BITS = 8
_LATCH = BORDER | _SOUND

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
    """Port FE. `hears_mic` is for an issue 2 board, on which MIC alone makes EAR read high.

    A program may use the port 100,000 times a second, so a core may do what `read` and `write` do
    by itself. The three fields that they use are never replaced.
    """

    def __init__(self, hears_mic: bool = False) -> None:
        self.written = [0]
        """The last value that was written, alone."""
        self.writes = array("q")
        """Each change of it, with its time in the bits above."""
        self.readings: list[tuple[int, ...]] = []
        """What the port reads, by the last value written and the high byte of its address."""
        self._hears_mic = hears_mic
        self.restart(7)

    @property
    def latch(self) -> int:
        return self.written[0] & _LATCH

    @property
    def border(self) -> int:
        return self.written[0] & BORDER

    def restart(self, latch: int) -> None:
        """Count time from 0 again, with this in the port, no key down and no tape."""
        self.load(UlaState(0, 0, False, array("q", [latch])))

    def save(self, since_t: int) -> UlaState:
        writes = self.writes[self._write_at(since_t) :]
        return UlaState(self._closed, self._ear, self._is_driven, writes)

    def load(self, state: UlaState) -> None:
        self.writes[:], self.written[0] = state.writes, state.writes[-1] & 0xFF
        self._ear, self._is_driven = state.ear, state.is_driven
        self.set_matrix(state.closed)

    def set_matrix(self, closed: int) -> None:
        self._closed = closed
        self.readings[:] = _readings(closed, self._ear, self._hears_mic and not self._is_driven)

    def set_ear(self, level: int) -> None:
        self._ear, self._is_driven = level, True
        self.set_matrix(self._closed)

    def rest_ear(self) -> None:
        """The tape has been still for a while. Its lead is AC coupled, so it stops driving EAR."""
        if self._is_driven:
            self._is_driven = False
            self.set_matrix(self._closed)

    def read(self, port: int) -> int:
        return self.readings[self.written[0]][port >> 8]

    def write(self, value: int, now_t: int) -> None:
        if value != self.written[0]:
            self.written[0] = value
            self.writes.append(now_t << LATCH_BITS | value)

    def latches(self, from_t: float, until_t: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The times and values of the writes that were in force at some moment between these."""
        writes = np.array(self.writes[self._write_at(from_t) : self._write_at(until_t) + 1])
        return writes >> LATCH_BITS, writes & _LATCH

    def levels(self, times_t: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean level of sound in each interval between these times. The speaker alone is 1."""
        written_t, latches = self.latches(times_t[0], times_t[-1])
        if len(latches) == 1:
            return np.full(len(times_t) - 1, _LEVELS[latches[0]])
        knots_t = np.concatenate([times_t[:1], written_t[1:].astype(float), times_t[-1:]])
        area = np.concatenate([[0], np.cumsum(np.diff(knots_t) * _LEVELS[latches])])
        return np.asarray(np.diff(np.interp(times_t, knots_t, area)) / np.diff(times_t))

    def forget(self, before_t: int) -> None:
        del self.writes[: self._write_at(before_t)]

    def _write_at(self, time_t: float) -> int:
        """The place of the last write by then, or failing that of the first."""
        return max(0, bisect_left(self.writes, int(time_t) + 1 << LATCH_BITS) - 1)


@lru_cache(maxsize=256)
def _readings(closed: int, ear: int, hears_mic: bool) -> list[tuple[int, ...]]:
    """Port FE after each value that may be written to it, for each choice of half-rows."""
    pulled = [0]
    for columns in _with_ghosts(closed):
        pulled = [low | columns for low in pulled] + pulled
    high = tuple(0xFF ^ columns for columns in pulled)
    tape = high if ear else tuple(reading ^ _EAR for reading in high)
    # EAR and the speaker share a pin, so a speaker left high drowns the tape.
    drowning = _SOUND if hears_mic else SPEAKER
    return [high if written & drowning else tape for written in range(256)]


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
