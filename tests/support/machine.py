"""A Spectrum with no bench around it, for tests that run Z80 code and look inside."""

from dataclasses import replace

import numpy as np

from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.keys import Key, parse_key
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.snapshot import shown_bank
from rig.virtual.machine.machine import Machine
from rig.virtual.machine.ula import SPEAKER

_RETURN_ADDRESS = 0x3FFF
"""The last byte of the ROM's font, which no program runs."""
_SCRATCH = 0xBFF0
_HALVES = {"a": "af", "f": "af", "b": "bc", "c": "bc", "d": "de", "e": "de", "h": "hl", "l": "hl"}


class _Arrived(Exception):
    pass


def _arrive():
    raise _Arrived


class Spectrum:
    def __init__(self, snapshot, model=None, **options):
        self.machine = Machine(model or (ZX48 if snapshot.paging is None else ZX128), **options)
        self.machine.start(snapshot, 0)
        self.last_call_t = 0
        self._closed = 0

    @property
    def now_s(self):
        return self.machine.now_s

    @property
    def registers(self):
        return self.machine.core.registers

    @property
    def border(self):
        return self.machine.ula.border

    @property
    def speaker_edges(self):
        _, latches = self.machine.ula.latches(0, self.machine.core.now_t)
        return np.count_nonzero(np.diff(latches & SPEAKER))

    @property
    def display(self):
        core = self.machine.core
        return core.bank(shown_bank(core.paging))[:DISPLAY_BYTES].tobytes()

    @property
    def raster(self):
        return self.machine.raster_at(self.now_s)

    def run(self, seconds):
        self.machine.run_until(self.now_s + seconds)

    def run_frames(self, count):
        self.run(count * self.machine.model.frame_s)

    def run_to(self, address, max_frames=500):
        self.machine.watch(address, _arrive)
        try:
            self.run_frames(max_frames)
        except _Arrived:
            return
        finally:
            self.machine.watch(None)
        raise AssertionError(
            f"PC did not reach {address:04X} in {max_frames:g} frames: {self.registers}"
        )

    def hold(self, *keys):
        """Add to the keys that are down."""
        for key in keys:
            self._closed |= 1 << (key if isinstance(key, Key) else parse_key(key)).value
        self.machine.ula.set_matrix(self._closed)

    def release(self):
        self._closed = 0
        self.machine.ula.set_matrix(0)

    def tap(self, *keys, hold_frames=4, gap_frames=4):
        """Press and release each key in turn."""
        for key in keys:
            self.hold(key)
            self.run_frames(hold_frames)
            self.release()
            self.run_frames(gap_frames)

    def peek(self, address):
        return self.machine.core.peek(address)

    def read(self, address, count):
        return self.machine.peek(address, count)

    def poke(self, address, data):
        self.machine.poke(address, bytes([data]) if isinstance(data, int) else bytes(data))

    def call(self, address, max_t=50_000_000, **registers):
        """Run a routine to its RET with interrupts off, and return the registers that it left."""
        core = self.machine.core
        before = _with(core.registers, registers)
        stack = (before.sp - 2) & 0xFFFF
        self.poke(stack, _RETURN_ADDRESS.to_bytes(2, "little"))
        core.registers = replace(before, pc=address, sp=stack, interrupts_on=False)
        start_t = core.now_t
        self.run_to(_RETURN_ADDRESS, max_t / self.machine.model.frame_t)
        self.last_call_t = core.now_t - start_t
        return core.registers

    def out(self, port, value):
        self._execute(b"\xed\x79", bc=port, a=value)

    def inp(self, port):
        return self._execute(b"\xed\x78", bc=port)

    def store(self, address, value):
        """Unlike `poke`, as the Z80 does it."""
        self._execute(b"\x77", hl=address, a=value)

    def load(self, address):
        return self._execute(b"\x7e", hl=address)

    def _execute(self, instruction, **registers):
        """Returns A. The Z80 is left in a loop."""
        self.poke(_SCRATCH, instruction + b"\x18\xfe")
        core = self.machine.core
        core.registers = _with(core.registers, {"pc": _SCRATCH, **registers})
        self.run_to(_SCRATCH + len(instruction), max_frames=1)
        return core.registers.af >> 8


def _with(registers, values):
    for name, value in values.items():
        if pair := _HALVES.get(name):
            shift = 8 if pair[0] == name else 0
            name, value = pair, getattr(registers, pair) & ~(0xFF << shift) | value << shift
        registers = replace(registers, **{name: value})
    return registers
