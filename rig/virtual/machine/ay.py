"""The 128's AY-3-8912: its registers, its I/O port, and its sound as the data sheet gives it."""

from array import array
from bisect import bisect_right
from functools import cache

import numpy as np
from numpy.typing import NDArray
from skoolkit.ay import AY_DAC_TABLE

from rig.virtual.machine.line import SerialLine

_WIDTHS = bytes.fromhex("ff0fff0fff0f1fff1f1f1fffff0fffff")
"""The bits that each register has."""
_MIXER = 7
_PORT = 14
_PORT_IS_OUTPUT = 0x40
_DATA_OUT_BIT = 3
_PINS = (0x3F, 0xBF)
"""The port's pins with the incoming wire low and high. The host's RTS holds bit 6 low."""

_SOUND_REGISTERS = 14
_ENVELOPE_SHAPE = 13

_Floats = NDArray[np.float64]
_NOISE, _ENVELOPE = 3, 4
_STEP_T = (16, 16, 16, 32, 32)
"""The Z80's T-states in a step of each counter, for each unit of its period.

The chip runs at half the Z80's clock. A tone is that over 16 periods and has two steps, noise has
a step in 16 periods, and an envelope has 16 steps in 256 periods.
"""
_COUNTERS = len(_STEP_T)
_VOLUMES = 8
_USES_ENVELOPE = 0x10
_HOLD, _ALTERNATE, _ATTACK, _CONTINUE = 1, 2, 4, 8
_ULTRASONIC_T = 5 * _STEP_T[0]
"""A tone with shorter steps is above 22 kHz, and comes out as its mean."""
_DAC = np.array(AY_DAC_TABLE)


class Ay:
    """The chip's registers as the Z80 sees them, with the RS232 socket on its I/O port."""

    def __init__(self, line: SerialLine | None) -> None:
        self._line = line
        self.registers = bytearray(16)
        self.selected = 0
        self.sound = AySound()

    def reset(self) -> None:
        self.registers[:] = bytes(16)
        self.selected = 0

    def save(self) -> "Ay":
        """A copy that shares nothing, and has none of the earlier sound."""
        saved = Ay(None)
        saved.load(self)
        return saved

    def load(self, saved: "Ay") -> None:
        self.registers[:], self.selected = saved.registers, saved.selected
        self.sound = saved.sound.newest()

    def read(self, now_t: int) -> int:
        if self.selected != _PORT:
            return self.registers[self.selected] if self.selected < 16 else 0xFF
        pins = _PINS[1 if self._line is None else self._line.level(now_t)]
        # An output that is low holds its pin low, whatever the socket says.
        return pins & self.registers[_PORT] if self.registers[_MIXER] & _PORT_IS_OUTPUT else pins

    def write(self, value: int, now_t: int) -> None:
        if self.selected >= 16:
            return
        was, value = self.registers[self.selected], value & _WIDTHS[self.selected]
        self.registers[self.selected] = value
        new_envelope = self.selected == _ENVELOPE_SHAPE
        if new_envelope or (self.selected < _SOUND_REGISTERS and value != was):
            self.sound.note(self.registers, now_t, new_envelope)
        if self._line is not None and self.selected in (_MIXER, _PORT):
            port = self.registers[_PORT] if self.registers[_MIXER] & _PORT_IS_OUTPUT else 0xFF
            self._line.drive(now_t, port >> _DATA_OUT_BIT & 1)


class AySound:
    """Keeps the chip's registers after each write, from which any stretch of its sound follows."""

    def __init__(self) -> None:
        self._times_t = array("q", [0])
        self._registers = bytearray(_SOUND_REGISTERS)
        self._new_envelopes = bytearray(1)
        """Whether each write began the envelope again."""
        self._counts = array("d", [0] * _COUNTERS)
        """How many steps each counter had made, for as many writes as have been asked about."""

    def note(self, registers: bytes | bytearray, now_t: int, new_envelope: bool = False) -> None:
        self._times_t.append(now_t)
        self._registers += registers[:_SOUND_REGISTERS]
        self._new_envelopes.append(new_envelope)

    def newest(self) -> "AySound":
        """A copy that holds only the present state."""
        self._count()
        copy = AySound()
        copy._times_t, copy._registers = self._times_t[-1:], self._registers[-_SOUND_REGISTERS:]
        copy._counts = self._counts[-_COUNTERS:]
        return copy

    def forget(self, before_t: int) -> None:
        self._count()
        old = self._state_at(before_t)
        del self._times_t[:old], self._new_envelopes[:old]
        del self._registers[: old * _SOUND_REGISTERS], self._counts[: old * _COUNTERS]

    def levels(self, times_t: _Floats) -> _Floats:
        """The sum of the channels at these times. Each is from 0 to 1."""
        self._count()
        first, end = self._state_at(times_t[0]), self._state_at(times_t[-1]) + 1
        registers = self._registers_in(first, end)
        if not registers[_VOLUMES : _VOLUMES + 3].any():
            return np.zeros(len(times_t))
        began_t, steps_t = np.array(self._times_t[first:end]), _steps_t(registers)
        counts = np.array(self._counts[first * _COUNTERS : end * _COUNTERS])
        counts = counts.reshape(-1, _COUNTERS).T
        state = np.maximum(np.searchsorted(began_t, times_t, "right") - 1, 0)

        def count(counter: int) -> NDArray[np.int64]:
            since = (times_t - began_t[state]) / steps_t[counter][state]
            return np.asarray(counts[counter][state] + since).astype(np.int64)

        total = np.zeros(len(times_t))
        for channel in np.flatnonzero(registers[_VOLUMES : _VOLUMES + 3].any(axis=1)).tolist():
            mixer, volume = (
                registers[_MIXER][state] >> channel,
                registers[_VOLUMES + channel][state],
            )
            tone = np.where(steps_t[channel][state] < _ULTRASONIC_T, 0.5, count(channel) & 1)
            noise = _noise().take(count(_NOISE) % len(_noise()))
            envelope = _envelope(registers[_ENVELOPE_SHAPE][state], count(_ENVELOPE))
            loudness = _DAC[np.where(volume & _USES_ENVELOPE, envelope, volume & 15)]
            total += loudness * np.where(mixer & 1, 1, tone) * np.where(mixer & 8, 1, noise)
        return total

    def _state_at(self, time_t: float) -> int:
        return max(bisect_right(self._times_t, time_t) - 1, 0)

    def _registers_in(self, first: int, end: int) -> NDArray[np.uint8]:
        """Each register's values, in these states."""
        written = self._registers[first * _SOUND_REGISTERS : end * _SOUND_REGISTERS]
        return np.frombuffer(written, np.uint8).reshape(-1, _SOUND_REGISTERS).T

    def _count(self) -> None:
        """Bring the counters up to the last write."""
        first, last = len(self._counts) // _COUNTERS - 1, len(self._times_t) - 1
        if first == last:
            return
        steps = np.diff(self._times_t[first:]) / _steps_t(self._registers_in(first, last))
        counts = np.array(self._counts[-_COUNTERS:])[:, None] + steps.cumsum(axis=1)
        is_new = np.array(self._new_envelopes[first + 1 :], np.bool_)
        counts[_ENVELOPE] -= np.maximum.accumulate(np.where(is_new, counts[_ENVELOPE], 0))
        self._counts.frombytes(counts.T.tobytes())


def _steps_t(registers: NDArray[np.uint8]) -> _Floats:
    """How long a step of each counter takes."""
    words = registers[:-1] + 256.0 * registers[1:]
    periods = np.array([words[0], words[2], words[4], registers[6], words[11]])
    return np.asarray(np.array(_STEP_T)[:, None] * periods.clip(1))


def _envelope(shape: NDArray[np.uint8], count: NDArray[np.int64]) -> NDArray[np.int64]:
    cycle, step = count >> 4, count & 15
    attacks, alternates = shape & _ATTACK > 0, shape & _ALTERNATE > 0
    ramp = np.where(attacks ^ (alternates & (cycle & 1 > 0)), step, 15 - step)
    continues = shape & _CONTINUE > 0
    held = 15 * (continues & (attacks ^ alternates))
    return np.where((cycle == 0) | (continues & (shape & _HOLD == 0)), ramp, held)


@cache
def _noise() -> NDArray[np.uint8]:
    """All that the chip's 17-bit shift register puts out before it repeats."""
    bits = [1] + [0] * 16
    for place in range(2**17 - 1 - len(bits)):
        bits.append(bits[place] ^ bits[place + 3])
    return np.array(bits, np.uint8)
