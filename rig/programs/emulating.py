"""An emulator that the host uses to prepare programs. It plays no part in a test's verdict."""

from array import array
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from skoolkit import CCMIOSimulator, CSimulator
from skoolkit import simutils as index
from skoolkit.loadsample import ACCELERATORS, Accelerator
from skoolkit.pagingtracer import Memory

from rig.errors import UsageError
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.keys import Chord, Control, Joy, keys_among
from rig.spectrum.models import ZX48, ZX128, Model, roms_of
from rig.spectrum.snapshot import (
    BANK_BYTES,
    BANKS_48K,
    PAGING_LOCK,
    RAM_START,
    ROM_48,
    Registers,
    Snapshot,
    place_of,
    shown_bank,
)

CpuState: TypeAlias = MutableSequence[int]
"""The Z80's registers and its clock, at the places that `skoolkit.simutils` names."""
ReadPort: TypeAlias = Callable[[CpuState, int], int]

NO_KEY = 0xBF
"""Port FE with no key down, and EAR low."""
_PAIRS = {
    "af": index.A,
    "bc": index.B,
    "de": index.D,
    "hl": index.H,
    "af2": index.xA,
    "bc2": index.xB,
    "de2": index.xD,
    "hl2": index.xH,
    "ix": index.IXh,
    "iy": index.IYh,
}
"""Where each pair's high byte is. The low byte follows it."""
_WHOLE = {"pc": index.PC, "sp": index.SP, "i": index.I, "r": index.R, "interrupt_mode": index.IM}
_NO_DEVICE = 0xFF
_AY_REGISTERS = 16
_START_S, _AFTER_KEY_S, _HOLD_S = 5, 3, 0.1
_FAR_OFF_T = 1 << 62
_LOADERS_LOOPS = {Accelerator(*loop) for loop in ACCELERATORS.values()}
"""The loops in which known loaders wait for an edge. SkoolKit can skip their iterations."""
_BOTH_DELAY_LOOPS = 3


def registers_of(state: CpuState) -> Registers:
    pairs = {name: state[high] << 8 | state[high + 1] for name, high in _PAIRS.items()}
    whole = {name: state[place] for name, place in _WHOLE.items()}
    return Registers(**pairs, **whole, interrupts_on=bool(state[index.IFF]))


def set_registers(state: CpuState, registers: Registers) -> None:
    for name, high in _PAIRS.items():
        state[high], state[high + 1] = divmod(getattr(registers, name), 256)
    for name, place in _WHOLE.items():
        state[place] = getattr(registers, name)
    state[index.IFF] = int(registers.interrupts_on)
    state[index.HALT] = 0


def new_simulator(memory: object, for_recording: bool = False) -> Any:
    """SkoolKit's Z80, on 64K of bytes or on a 128K's Memory.

    The one for a recording has contention, and no interrupts of its own.
    """
    if CSimulator is None:
        raise UsageError(
            "SkoolKit was installed without its C simulator, which running a program needs. "
            "Install a C compiler and Python's headers, then reinstall skoolkit."
        )
    if for_recording:
        return index.from_memory(CCMIOSimulator, memory, config={"int_active": 0})
    return index.from_memory(CSimulator, memory)


class HostEmulator:
    """A Spectrum with no contention, and with a Kempston interface.

    One that is `for_recording` has contention, and is run by `run_fetches` and `interrupt`.
    """

    def __init__(
        self, model: Model, snapshot: Snapshot, now_t: int = 0, for_recording: bool = False
    ) -> None:
        self.model = model
        self.on_paging: Callable[[int], None] = lambda _: None
        """Called for each write to port 7FFD, even on a 48K, which has no such port."""
        self.executed: set[int] | None = None
        """If it is a set, `run` adds the address of each instruction."""
        self._paging, self._border = snapshot.port_7ffd, snapshot.border
        self._ay = bytearray(snapshot.ay_registers or _AY_REGISTERS)
        self._ay_selected = snapshot.ay_selected
        if model.has_paging:
            banks = [snapshot.banks.get(bank, bytes(BANK_BYTES)) for bank in range(8)]
            memory = Memory(banks, self._paging)
            if for_recording and snapshot.paging is None:
                # A 128's own ROM takes other paths, which the counts of fetches would not fit.
                memory.roms = roms_of(ZX48) * 2
            self._simulator = new_simulator(memory, for_recording)
            self.banks = {n: memoryview(b) for n, b in enumerate(self._simulator.memory.banks)}
        else:
            self._simulator = new_simulator(
                bytearray(roms_of(model)[0] + snapshot.ram), for_recording
            )
            ram = memoryview(self._simulator.memory)[RAM_START:]
            self.banks = {
                bank: ram[slot * BANK_BYTES : (slot + 1) * BANK_BYTES]
                for slot, bank in enumerate(BANKS_48K)
            }
        self.state: CpuState = self._simulator.registers
        set_registers(self.state, snapshot.registers)
        self.state[index.T] = now_t
        self.hold(())
        self.connect(self.read_port)

    @property
    def now_t(self) -> int:
        return int(self.state[index.T])

    @property
    def pc(self) -> int:
        return int(self.state[index.PC])

    @property
    def sp(self) -> int:
        return int(self.state[index.SP])

    @property
    def paging(self) -> int:
        """What port 7FFD holds. On a 48K it stays locked."""
        return self._paging

    @property
    def has_48_rom_in(self) -> bool:
        return bool(self._paging & ROM_48)

    @property
    def display(self) -> bytes:
        return bytes(self.banks[shown_bank(self._paging)][:DISPLAY_BYTES])

    def hold(self, controls: Iterable[Control]) -> None:
        """Have just these keys and joystick switches down from now on."""
        down = frozenset(controls)
        self._key_readings = _key_readings(down)
        self._joystick = sum(1 << each.bit for each in down if isinstance(each, Joy))

    def connect(self, read_port: ReadPort) -> None:
        """Have `read_port` answer every IN. It is called with PC still at the instruction."""
        self._ports = SimpleNamespace(read_port=read_port, write_port=self._write_port, border=0)
        self._simulator.set_tracer(self._ports)

    def run(self, until_t: int, stop_at: int | None = None, interrupts: bool = True) -> bool:
        """Run at least one instruction, until that time. Says whether it ended at `stop_at`.

        Without `interrupts` none is taken, though a HALT still ends when one is due.
        """
        self._simulator.trace(
            None, stop_at, 0, until_t, interrupts, None, self.executed, None, None, None
        )
        return bool(self.state[index.PC] == stop_at)

    def run_fetches(self, count: int) -> int:
        """Run whole instructions for so many opcode fetches. Returns the address of the last."""
        return int(self._simulator.exec_frame(count))

    def interrupt(self, leaves_halt: bool) -> None:
        """Take an interrupt now. With `leaves_halt`, PC is still at a HALT that has been run."""
        if leaves_halt:
            self.state[index.PC] = (self.state[index.PC] + 1) & 0xFFFF
        self._simulator.accept_interrupt(self.state, self._simulator.memory, 0)

    def run_by_ear(
        self, edges_t: Sequence[int], level: int, until_t: int, stop_at: int | None
    ) -> None:
        """As `run`, but many times as fast, since SkoolKit's C code answers each IN.

        EAR is at `level` until the first of the edges. No key is down, and other ports give FF.
        """
        # SkoolKit takes EAR's level from the number of edges passed. A last edge far in the future
        # stops it from printing its progress.
        edges = array("Q", [0] * (1 + level) + [edge_t - 1 for edge_t in edges_t] + [_FAR_OFF_T])
        next_t, last, is_playing = edges[1 + level], len(edges) - 1, 1
        player = SimpleNamespace(
            **vars(self._ports),
            edges=edges,
            state=array("Q", [next_t, level, 0, last, is_playing, 0, 0, 0, 0, 0]),
            in_min_addr=0,
            outfffd=_AY_REGISTERS,
            accelerators=_LOADERS_LOOPS,
            accel_dec_a=_BOTH_DELAY_LOOPS,
            list_accelerators=False,
            fast_load=None,
        )
        self._simulator.set_tracer(player)
        self._simulator.load(stop_at, False, False, until_t, None, None, None)
        self._simulator.set_tracer(self._ports)

    def peek(self, address: int) -> int:
        if address < RAM_START:
            return roms_of(self.model)[self.model.has_paging and self.has_48_rom_in][address]
        bank, offset = place_of(address, self._paging)
        return self.banks[bank][offset]

    def memory(self) -> bytes:
        """The 64K that the Z80 sees."""
        rom = roms_of(self.model)[self.model.has_paging and self.has_48_rom_in]
        return b"".join([rom, self.banks[5], self.banks[2], self.banks[self._paging & 7]])

    def write(self, address: int, data: bytes) -> None:
        """Store bytes as the Z80 would: round the end of memory, and not in the ROM."""
        while data:
            room = BANK_BYTES - address % BANK_BYTES
            piece, data = data[:room], data[room:]
            if address >= RAM_START:
                bank, offset = place_of(address, self._paging)
                self.banks[bank][offset : offset + len(piece)] = piece
            address = (address + room) & 0xFFFF

    def snapshot(self) -> Snapshot:
        banks = {number: bytes(bank) for number, bank in self.banks.items()}
        plain = Snapshot(registers_of(self.state), banks, self._border)
        if not self.model.has_paging:
            return plain
        return replace(
            plain, paging=self._paging, ay_registers=bytes(self._ay), ay_selected=self._ay_selected
        )

    def read_port(self, _state: CpuState, port: int) -> int:
        """What a port gives, unless something else has been connected."""
        return self.read_odd_port(port) if port & 1 else self._key_readings[port >> 8]

    def read_odd_port(self, port: int) -> int:
        """What a port other than the ULA's gives."""
        is_ay = self.model.has_paging and port & 0xC002 == 0xC000
        if is_ay and self._ay_selected < _AY_REGISTERS:
            return self._ay[self._ay_selected]
        return _NO_DEVICE if port & 0x20 else self._joystick

    def _write_port(self, _state: CpuState, port: int, value: int, _offset: int) -> None:
        if not port & 1:
            self._border = value & 7
        if port & 2:
            return
        if not port & 0x8000:
            self.on_paging(value)
            if not self._paging & PAGING_LOCK:
                self._paging = value
        elif port & 0x4000:
            self._ay_selected = value
        elif self._ay_selected < _AY_REGISTERS:
            self._ay[self._ay_selected] = value


@lru_cache
def _key_readings(down: frozenset[Control]) -> bytes:
    """What port FE gives for each high byte of its address."""
    keys = keys_among(down)
    return bytes(
        NO_KEY & ~sum({1 << key.bit for key in keys if not lines >> key.half_row & 1})
        for lines in range(256)
    )


class RunState(NamedTuple):
    """A program's state, some time into a run."""

    state: Snapshot
    display: bytes
    is_last: bool
    """Whether it is the last before a key, or of the whole run; or the program as it was loaded."""


def each_second(snapshot: Snapshot, keys: Sequence[Chord] = ()) -> list[RunState]:
    """Run it on a 128K for some seconds, and for a few more after each of the keys."""
    emulator = HostEmulator(ZX128, snapshot)
    moments = [RunState(snapshot, emulator.display, is_last=True)]
    for chord, seconds in (((), _START_S), *((chord, _AFTER_KEY_S) for chord in keys)):
        began_t = emulator.now_t
        emulator.hold(chord)
        emulator.run(began_t + int(_HOLD_S * ZX128.clock_hz))
        emulator.hold(())
        for second in range(1, seconds + 1):
            emulator.run(began_t + second * ZX128.clock_hz)
            moments.append(RunState(emulator.snapshot(), emulator.display, second == seconds))
    return moments
