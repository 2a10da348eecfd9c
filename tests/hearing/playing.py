"""Tunes on the ROM's BEEP and on the AY, heard through the virtual bench's input."""

from typing import NamedTuple

from rig.hearing.sound import Sound
from rig.programs.basic import load_basic
from rig.spectrum.models import ZX48, ZX128
from rig.virtual.audio import VirtualAudio
from rig.virtual.machine.machine import Machine

MIDDLE_C_HZ = 261.6256
AY_HZ = 1_773_450
"""The chip's clock on a 128. By its data sheet, a tone is that over 16 times its period."""
TONES_ON, NOISE_ON = 0b111000, 0b110111


class Played(NamedTuple):
    hz: float
    seconds: float


class MachineClock:
    def __init__(self, machine):
        self._machine = machine

    def now_s(self):
        return self._machine.now_s

    def sleep(self, seconds):
        self._machine.run_until(self._machine.now_s + seconds)


def heard(machine, seconds):
    return Sound(VirtualAudio(machine, MachineClock(machine)).samples(0, seconds))


def beeped(folder, notes):
    """The sound of BASIC's BEEP for each of (semitones, seconds), and what the manual promises."""
    lines = [f"{10 + n} BEEP {seconds},{pitch}" for n, (pitch, seconds) in enumerate(notes)]
    (folder / "tune.bas").write_text("\n".join(["5 PAUSE 10", *lines]))
    machine = Machine(ZX48)
    machine.restore(load_basic(folder / "tune.bas", ZX48, False).snapshot)
    played = [Played(MIDDLE_C_HZ * 2 ** (pitch / 12), seconds) for pitch, seconds in notes]
    return heard(machine, 1 + sum(note.seconds + 0.15 for note in played)), played


def on_the_ay(steps):
    """The sound of writing each step's registers, and then waiting its seconds."""
    machine, time_s = Machine(ZX128), 0.05
    for registers, seconds in [*steps, ({8: 0, 9: 0, 10: 0}, 0.2)]:
        for register, value in registers.items():
            machine.ports.write(0xFFFD, register, round(time_s * ZX128.clock_hz))
            machine.ports.write(0xBFFD, value, round(time_s * ZX128.clock_hz))
        time_s += seconds
    # The Z80 is not run, as its ROM would reset the chip.
    return Sound(VirtualAudio(machine, _Stopped()).samples(0, time_s))


def ay_tone(hz, volume=15, channel=0):
    period = ay_period(hz)
    return {
        7: TONES_ON,
        2 * channel: period & 255,
        2 * channel + 1: period >> 8,
        8 + channel: volume,
    }


def ay_period(hz):
    return round(AY_HZ / 16 / hz)


def ay_tune(notes, rest_s, volume=15):
    """The sound of each of (hz, seconds) on one channel, and what the data sheet promises."""
    steps = [
        step for hz, seconds in notes for step in ((ay_tone(hz, volume), seconds), ({8: 0}, rest_s))
    ]
    return on_the_ay(steps), [Played(AY_HZ / 16 / ay_period(hz), seconds) for hz, seconds in notes]


def errors(sound, played):
    """The worst error of pitch, as a share, and of length, in seconds."""
    pairs = list(zip(sound.notes, played, strict=True))
    return (
        max(abs(note.hz / right.hz - 1) for note, right in pairs),
        max(abs(note.seconds - right.seconds) for note, right in pairs),
    )


class _Stopped:
    def now_s(self):
        return float("inf")

    def sleep(self, seconds):
        pass
