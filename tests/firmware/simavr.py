"""The compiled firmware in simavr, wired as docs/reference/wiring.md says."""

import ctypes
import subprocess
import weakref
from collections import deque
from pathlib import Path

from rig.drivers.adapter.flashing import build
from rig.virtual.adapter.board import BOOTLOADER_S, Edge, Output
from rig.wires.adapter import Interface
from tests.firmware.crosspoint_chip import CrosspointChip

HZ = 16_000_000
RAM_START = 0x100
_EVENT_ROOM = 4096
_EVENT_BYTE = 1
_INT_S = 9e-6
_INT_LOW_MV, _INT_HIGH_MV = 800, 2400
"""The worst levels that a Z80 would still take."""

# Bits of the shim's pin word: ports B, C and D, then their directions in the same order.
A0, A1, A2, A3 = (1 << 8 + bit for bit in range(4))
D2, D3, D4, D5, D6, D7 = (1 << 16 + bit for bit in range(2, 8))


class Simulator:
    """The firmware and the shim, built in `folder`."""

    def __init__(self, folder):
        self.hex_file = build(folder)
        self.elf_file = self.hex_file.with_suffix(".elf")
        binary, library = folder / "adapter.bin", folder / "shim.so"
        shim = Path(__file__).with_name("simavr_shim.c")
        for command in (
            ["avr-objcopy", "-I", "ihex", "-O", "binary", self.hex_file, binary],
            ["gcc", "-O2", "-shared", "-fPIC", "-Wall", shim, "-o", library, "-lsimavr"],
        ):
            subprocess.run(command, check=True, timeout=120)
        self.flash = binary.read_bytes()
        self.library = ctypes.CDLL(str(library))
        self.library.chip_new.restype = ctypes.c_void_p
        self.library.chip_cycle.restype = ctypes.c_uint64

    def board(self, interface=Interface.MT8808):
        return CompiledBoard(self, Interface.MT8816 if interface.is_ps2 else interface)


class CompiledBoard:
    """A Board. The bootloader is not run: the chip just starts that much later."""

    def __init__(self, simulator, crosspoint_kind):
        self._library = simulator.library
        self._flash = simulator.flash
        self._crosspoint = CrosspointChip(crosspoint_kind)
        self._events = (ctypes.c_uint64 * (3 * _EVENT_ROOM))()
        self._inbox = deque()
        self._int_levels = deque()
        self._sent = deque()
        self._edges = deque()
        self._levels = dict.fromkeys(Output, 0)
        self._now_s = self._line_free_s = 0.0
        self._machine_pulls = (False, False)
        self.restart()

    @property
    def lowest_sp(self):
        return self._library.chip_lowest_sp(self._chip)

    @property
    def baud(self):
        return HZ / self._library.chip_cycles_per_bit(self._chip)

    def restart(self):
        self._chip = ctypes.c_void_p(self._library.chip_new(self._flash, len(self._flash)))
        weakref.finalize(self, self._library.chip_free, self._chip)
        self._start_s = self._now_s + BOOTLOADER_S
        self._sent.clear()
        self._see_pins(max(self._now_s, self._edges[-1].time_s if self._edges else 0), 0)
        self.pull_ps2(*self._machine_pulls)
        self._library.chip_drive_a3(self._chip, _INT_HIGH_MV)

    def pull_ps2(self, clock, data):
        self._machine_pulls = (clock, data)
        self._library.chip_drive_port_d(self._chip, 0x0C, (not clock) << 2 | (not data) << 3)

    def hear(self, burst):
        for place, byte in enumerate(burst.data):
            self._inbox.append((burst.start_s + place * burst.byte_s, burst.baud, byte))

    def interrupt(self, time_s):
        self._int_levels += [(time_s, _INT_LOW_MV), (time_s + _INT_S, _INT_HIGH_MV)]

    def take_sent(self):
        return _until(self._sent, self._now_s)

    def run_until(self, time_s):
        for start_s, baud, byte in _until(self._inbox, time_s):
            self._run(start_s)
            # simavr takes whole bytes, so it cannot notice a wrong baud rate by itself.
            if start_s > self._start_s and abs(baud / self.baud - 1) < 0.03:
                self._library.chip_hear(self._chip, byte)
        self._run(time_s)
        self._now_s = time_s
        assert self._library.chip_deepest_fifo(self._chip) <= 3, "A real UART would have overrun."
        return _until(self._edges, time_s)

    def _run(self, time_s):
        for change_s, millivolts in _until(self._int_levels, time_s):
            self._run_chip(change_s)
            self._library.chip_drive_a3(self._chip, millivolts)
        self._run_chip(time_s)

    def _run_chip(self, time_s):
        cycle = round((time_s - self._start_s) * HZ)
        while self._library.chip_cycle(self._chip) < cycle:
            count = self._library.chip_run(
                self._chip, ctypes.c_uint64(cycle), self._events, _EVENT_ROOM
            )
            assert count >= 0, "The firmware crashed."
            words = iter(self._events[: 3 * count])
            for at, kind, value in zip(words, words, words, strict=True):
                at_s = self._start_s + at / HZ
                if kind == _EVENT_BYTE:
                    self._line_free_s = max(at_s, self._line_free_s) + 10 / self.baud
                    self._sent.append((self._line_free_s, value))
                else:
                    self._see_pins(at_s, value)

    def _see_pins(self, time_s, pins):
        driven = pins >> 24
        assert not pins & (D2 | D3), "A PS/2 line was driven or pulled high."
        assert not (pins | driven) & A3, "/INT was driven or pulled high."
        # Pins that float are held by resistors: the chip's RESET high, and the others low.
        high = pins & driven | ~driven & D5
        self._crosspoint.drive(
            time_s,
            ax=high & 7 | bool(high & D4) << 3,
            ay=high >> 3 & 7,
            data=bool(high & D6),
            strobe=bool(high & D7),
            reset=bool(high & D5),
        )
        for output, value in (
            (Output.SWITCHES, self._crosspoint.closed),
            (Output.RESET, int(bool(high & A0))),
            (Output.RELAY, int(bool(high & A1))),
            (Output.EAR, int(bool(high & A2))),
            (Output.PS2_CLOCK, int(bool(driven & D2))),
            (Output.PS2_DATA, int(bool(driven & D3))),
        ):
            if value != self._levels[output]:
                self._levels[output] = value
                self._edges.append(Edge(time_s, output, value))


def _until(timed, time_s):
    due = []
    while timed and timed[0][0] <= time_s:
        due.append(timed.popleft())
    return due
