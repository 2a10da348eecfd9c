"""The ULA's port FE: the keyboard matrix and EAR in, the border and the beeper out."""

from array import array
from bisect import bisect_left
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.keys import KEYS_PER_HALF_ROW

_HALF_ROWS = 8
_COLUMNS = 0x1F
_MIC = 0x08
_SPEAKER = 0x10
_EAR = 0x40


class Ula:
    """Port FE. `hears_mic` is for an issue 2 board, on which MIC alone makes EAR read high."""

    def __init__(self, hears_mic: bool = False) -> None:
        self.readings = bytearray(256)
        """What port FE reads now, by the high byte of its address."""
        self.border = 7
        self.border_changes: list[tuple[int, int]] = []
        """The T-state and the new colour of each, until the beam takes them."""
        self.beeper = Beeper()
        self._speaker = 0
        self._ear = 0
        self._mic = 0
        self._mic_bit = _MIC if hears_mic else 0
        self._is_driven = False
        self.set_matrix(0)

    def set_matrix(self, closed: int) -> None:
        self._by_level = _readings(closed)
        self._refresh()

    def set_ear(self, level: int) -> None:
        self._ear, self._is_driven = level, True
        self._refresh()

    def rest_ear(self) -> None:
        """The tape has been still for a while. Its lead is AC coupled, so it stops driving EAR."""
        if self._is_driven:
            self._is_driven = False
            self._refresh()

    def write(self, value: int, now_t: int) -> None:
        if value & 7 != self.border:
            self.border = value & 7
            self.border_changes.append((now_t, self.border))
        if value & self._mic_bit != self._mic:
            self._mic = value & self._mic_bit
            self._refresh()
        if value & _SPEAKER != self._speaker:
            self._speaker = value & _SPEAKER
            self.beeper.edges_t.append(now_t)
            self._refresh()

    def _refresh(self) -> None:
        # EAR and the speaker share a pin, so a speaker left high drowns the tape.
        is_high = self._ear or self._speaker or (self._mic and not self._is_driven)
        self.readings[:] = self._by_level[1 if is_high else 0]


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


class Beeper:
    """Records when the speaker bit changed, and gives the level of sound that results."""

    def __init__(self) -> None:
        self.edges_t = array("q")
        """The times of the changes, in order. The speaker is low before the first."""

    def forget(self, before_t: int) -> None:
        """Drop old edges, in pairs so that the levels stay as they are."""
        del self.edges_t[: bisect_left(self.edges_t, before_t) // 2 * 2]

    def restart_clock(self) -> None:
        """Count time from 0 again, with the speaker as it is."""
        self.edges_t = array("q", [0] if len(self.edges_t) % 2 else [])

    def levels(self, times_t: NDArray[np.float64]) -> NDArray[np.float64]:
        """The share of each interval between these times for which the speaker was high."""
        first, last = (bisect_left(self.edges_t, time_t) for time_t in times_t[[0, -1]])
        knots_t = np.concatenate([times_t[:1], self.edges_t[first:last], times_t[-1:]])
        is_high = np.arange(first, last + 1) % 2
        high_t = np.concatenate([[0], np.cumsum(np.diff(knots_t) * is_high)])
        return np.asarray(np.diff(np.interp(times_t, knots_t, high_t)) / np.diff(times_t))
