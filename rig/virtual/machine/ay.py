"""The 128's AY-3-8912: its registers, its I/O port, and its sound as the data sheet gives it."""

import random
from array import array
from bisect import bisect_right
from functools import cache

import numpy as np
from numpy.typing import NDArray
from skoolkit.ay import AY_DAC_TABLE

from rig.virtual.machine.line import SerialLine
from rig.virtual.machine.write_log import TIME_BITS, TIME_MASK, WriteLog

_WIDTHS = bytes.fromhex("ff0fff0fff0f1fff1f1f1fffff0fffff")
"""The bits that each register has."""
_MIXER = 7
_PORT = 14
_PORT_IS_OUTPUT = 0x40
_DATA_OUT_BIT = 3
_PINS = (0x3F, 0xBF)
"""The port's pins with the incoming wire low and high. The host's RTS holds bit 6 low."""

SOUND_REGISTERS = 14
_ENVELOPE_SHAPE = 13
_SHAPE_ALONE = 14
"""Stands in the log for the envelope's shape, when that is set without starting the envelope."""
_REGISTER_SHIFT = TIME_BITS + 8

_Floats = NDArray[np.float64]
_NOISE, _ENVELOPE = 3, 4
_STEP_T = (16, 16, 16, 32, 32)
"""The Z80's T-states in a step of each counter, for each unit of its period.

The chip runs at half the Z80's clock. A tone is that over 16 periods and has two steps, noise has
a step in 16 periods, and an envelope has 16 steps in 256 periods.
"""
_COUNTERS = len(_STEP_T)
_MOST_STEPS = 100_000
"""How far a counter may have got when the count of time begins."""
_VOLUMES = 8
_MOVES_COUNTERS = np.array([not _MIXER <= number < _VOLUMES + 3 for number in range(16)])
"""For each register, whether its past values, and not only its last, decide the sound to come."""
_USES_ENVELOPE = 0x10
_HOLD, _ALTERNATE, _ATTACK, _CONTINUE = 1, 2, 4, 8
_ULTRASONIC_T = 5 * _STEP_T[0]
"""A tone with shorter steps is above 22 kHz, and comes out as its mean."""
_DAC = np.array(AY_DAC_TABLE)


def logged_write(register: int, value: int) -> int:
    """A write to one of the sound's registers, as a WriteLog holds it."""
    return register << 8 | value & _WIDTHS[register]


class Ay:
    """The chip's registers as the Z80 sees them, with the RS232 socket on its I/O port."""

    def __init__(self, line: SerialLine | None) -> None:
        self._line = line
        self.written = [0] * 16
        """The last value written to each register, with any bits that the register lacks."""
        self.selected = 0
        self.sound = AySound()

    @property
    def registers(self) -> bytes:
        return bytes(value & width for value, width in zip(self.written, _WIDTHS, strict=True))

    def set_registers(self, registers: bytes, selected: int, now_t: int) -> None:
        self.written[:], self.selected = registers, selected
        self.sound.set_registers(registers, now_t)

    def restart(self, phase: int) -> None:
        """Count time from 0 again, and forget the sound so far."""
        self.sound.load(AySound(phase))
        self.sound.set_registers(self.registers, 0)

    def load(self, other: "Ay") -> None:
        """Take another chip's present state, with none of its earlier sound."""
        self.written[:], self.selected = other.written, other.selected
        self.sound.load(other.sound)

    def save(self) -> "Ay":
        saved = Ay(None)
        saved.load(self)
        return saved

    def read(self, now_t: int) -> int:
        written, selected = self.written, self.selected
        if selected != _PORT:
            return written[selected] & _WIDTHS[selected] if selected < 16 else 0xFF
        pins = _PINS[1 if self._line is None else self._line.level(now_t)]
        # An output that is low holds its pin low, whatever the socket says.
        return pins & written[_PORT] if written[_MIXER] & _PORT_IS_OUTPUT else pins

    def write(self, value: int, now_t: int) -> None:
        written, selected = self.written, self.selected
        if selected >= 16:
            return
        written[selected] = value
        if selected < SOUND_REGISTERS:
            self.sound.writes.add(logged_write(selected, value), now_t)
        if self._line is not None and selected in (_MIXER, _PORT):
            port = written[_PORT] if written[_MIXER] & _PORT_IS_OUTPUT else 0xFF
            self._line.drive(now_t, port >> _DATA_OUT_BIT & 1)


class AySound:
    """Works out any stretch of the chip's sound from the writes to its registers.

    Writes are only logged until someone listens. Each one that matters then becomes a state.
    `phase` is as `Hardware.ay_phase`.
    """

    def __init__(self, phase: int = 0) -> None:
        self.writes = WriteLog()
        """The writes that have not yet been made into states."""
        self._times_t = array("q", [0])
        self._registers = bytearray(SOUND_REGISTERS)
        self._new_envelopes = bytearray(1)
        """Whether each state began the envelope again."""
        self._counts = array("d", [0] * _COUNTERS)
        """How many steps each counter had made, as each state began."""
        if phase:
            draw = random.Random(phase).uniform
            self._counts[:_ENVELOPE] = array("d", [draw(0, _MOST_STEPS) for _ in range(_ENVELOPE)])

    def set_registers(self, registers: bytes, now_t: int) -> None:
        """Take a value for every register at once, as at a reset."""
        for register, value in enumerate(registers[:SOUND_REGISTERS]):
            logged_as = _SHAPE_ALONE if register == _ENVELOPE_SHAPE else register
            self.writes.add(logged_as << 8 | value & _WIDTHS[register], now_t)

    def load(self, other: "AySound") -> None:
        """Hold only another's present state."""
        other._take_writes(len(other.writes.entries))
        del self.writes.entries[:]
        self._times_t, self._counts = other._times_t[-1:], other._counts[-_COUNTERS:]
        self._registers, self._new_envelopes = other._registers[-SOUND_REGISTERS:], bytearray(1)

    def forget(self, before_t: int) -> None:
        self._take_writes(self.writes.entries_until(before_t), is_heard=False)
        old = self._state_at(before_t)
        del self._times_t[:old], self._new_envelopes[:old]
        del self._registers[: old * SOUND_REGISTERS], self._counts[: old * _COUNTERS]

    def levels(self, times_t: _Floats) -> _Floats:
        """The sum of the channels at these times. Each is from 0 to 1."""
        self._take_writes(len(self.writes.entries))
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
        written = self._registers[first * SOUND_REGISTERS : end * SOUND_REGISTERS]
        return np.frombuffer(written, np.uint8).reshape(-1, SOUND_REGISTERS).T

    def _take_writes(self, count: int, is_heard: bool = True) -> None:
        """Make states of the oldest writes. If nobody will hear them, only their outcome counts."""
        if not count:
            return
        writes = np.array(self.writes.entries[:count])
        del self.writes.entries[:count]
        if not is_heard:
            writes = _with_lasting_effects(writes)
        registers, values = writes >> _REGISTER_SHIFT, (writes >> TIME_BITS).astype(np.uint8)
        # Each register holds its old value until the first write to it, and then the latest's.
        values = np.append(np.array(self._registers[-SOUND_REGISTERS:]), values)
        latest = np.tile(np.arange(SOUND_REGISTERS), (1 + len(writes), 1))
        rows = np.arange(len(writes))
        latest[1 + rows, np.minimum(registers, _ENVELOPE_SHAPE)] = SOUND_REGISTERS + rows
        states = values[np.maximum.accumulate(latest)]
        is_new_envelope = registers == _ENVELOPE_SHAPE
        matters = is_new_envelope | (states[1:] != states[:-1]).any(axis=1)
        self._times_t.frombytes((writes[matters] & TIME_MASK).tobytes())
        self._registers += states[1:][matters].tobytes()
        self._new_envelopes += is_new_envelope[matters].tobytes()
        self._count()

    def _count(self) -> None:
        """Bring the counters up to the last state."""
        first, last = len(self._counts) // _COUNTERS - 1, len(self._times_t) - 1
        if first == last:
            return
        steps = np.diff(self._times_t[first:]) / _steps_t(self._registers_in(first, last))
        counts = np.array(self._counts[-_COUNTERS:])[:, None] + steps.cumsum(axis=1)
        is_new = np.array(self._new_envelopes[first + 1 :], np.bool_)
        counts[_ENVELOPE] -= np.maximum.accumulate(np.where(is_new, counts[_ENVELOPE], 0))
        self._counts.frombytes(counts.T.tobytes())


def _with_lasting_effects(writes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The writes that move a counter, and the last write to each of the other registers."""
    registers = (writes >> _REGISTER_SHIFT).astype(np.uint8)
    is_kept = _MOVES_COUNTERS.take(registers)
    for register in np.flatnonzero(~_MOVES_COUNTERS).tolist():
        is_kept[np.flatnonzero(registers == register)[-1:]] = True
    return np.asarray(writes[is_kept])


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
