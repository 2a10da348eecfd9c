"""The ULA's port FE: the keyboard matrix and EAR in; the border, MIC and the beeper out."""

from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.keys import KEYS_PER_HALF_ROW
from rig.virtual.machine.write_log import TIME_BITS, TIME_MASK, WriteLog

_HALF_ROWS = 8
_COLUMNS = 0x1F
BORDER = 0x07
_MIC = 0x08
SPEAKER = 0x10
_EAR = 0x40
_SOUND = _MIC | SPEAKER
_LATCH = BORDER | _SOUND
_BORDERS = bytes(value & BORDER for value in range(256))
_VALUE_AT = array("q", [1 << TIME_BITS]).tobytes().index(1)
"""Which of the 8 bytes of a logged write holds its value."""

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
    by itself. `writes` is never replaced.
    """

    def __init__(self, hears_mic: bool = False) -> None:
        self.written = 0
        """The last value that was written."""
        self.writes = WriteLog()
        """Each write."""
        self.readings: list[tuple[int, ...]] = []
        """What the port reads, by the last value written and the high byte of its address."""
        self._hears_mic = hears_mic
        self.restart(7)

    @property
    def latch(self) -> int:
        return self.written & _LATCH

    @property
    def border(self) -> int:
        return self.written & BORDER

    def restart(self, latch: int) -> None:
        """Count time from 0 again, with this in the port, no key down and no tape."""
        self.load(UlaState(0, 0, False, array("q", [latch << TIME_BITS])))

    def save(self, since_t: int) -> UlaState:
        writes = self.writes.entries[self._write_at(since_t) :]
        return UlaState(self._closed, self._ear, self._is_driven, writes)

    def load(self, state: UlaState) -> None:
        self.writes.entries[:], self.written = state.writes, state.writes[-1] >> TIME_BITS
        self._ear, self._is_driven = state.ear, state.is_driven
        self.set_matrix(state.closed)

    def set_matrix(self, closed: int) -> None:
        self._closed = closed
        self.readings = _readings(closed, self._ear, self._hears_mic and not self._is_driven)

    def set_ear(self, level: int) -> None:
        self._ear, self._is_driven = level, True
        self.set_matrix(self._closed)

    def rest_ear(self) -> None:
        """The tape has been still for a while. Its lead is AC coupled, so it stops driving EAR."""
        if self._is_driven:
            self._is_driven = False
            self.set_matrix(self._closed)

    def read(self, port: int) -> int:
        return self.readings[self.written][port >> 8]

    def write(self, value: int, now_t: int) -> None:
        self.written = value
        self.writes.add(value, now_t)

    def latches(self, from_t: float, until_t: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The times and values of the writes that were in force at some moment between these."""
        writes = np.array(self._writes_in_force(from_t, until_t))
        return writes & TIME_MASK, writes >> TIME_BITS & _LATCH

    def steady_border(self, from_t: int, until_t: int) -> int | None:
        """The border's colour, unless it changed between these times."""
        colours = self._writes_in_force(from_t, until_t).tobytes()[_VALUE_AT::8].translate(_BORDERS)
        return colours[0] if colours.count(colours[0]) == len(colours) else None

    def levels(self, times_t: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean level of sound in each interval between these times. The speaker alone is 1."""
        written_t, latches = self.latches(times_t[0], times_t[-1])
        if len(latches) == 1:
            return np.full(len(times_t) - 1, _LEVELS[latches[0]])
        # Give each interval the level that it begins with, and then add each change within it.
        levels, changed_t = _LEVELS[latches], written_t[1:]
        ends = np.searchsorted(times_t, changed_t)
        means = levels.repeat(np.diff(ends, prepend=0, append=len(times_t)))[:-1]
        shares = (times_t[ends] - changed_t) / (times_t[ends] - times_t[ends - 1])
        np.add.at(means, ends - 1, np.diff(levels) * shares)
        return np.asarray(means)

    def forget(self, before_t: int) -> None:
        del self.writes.entries[: self._write_at(before_t)]

    def _writes_in_force(self, from_t: float, until_t: float) -> "array[int]":
        return self.writes.entries[self._write_at(from_t) : self._write_at(until_t) + 1]

    def _write_at(self, time_t: float) -> int:
        """The place of the last write by then, or failing that of the first."""
        return max(0, self.writes.entries_until(int(time_t)) - 1)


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
