"""A Z80 with a DivMMC.

SkoolKit's Z80 cannot have RAM below 4000, so it runs only while the DivMMC is mapped out. That is
all the time for a program, which therefore runs just as it would with no DivMMC. The firmware runs
on a FlatZ80, and the registers and RAM are handed from one to the other.
"""

import random
from enum import Enum, auto
from functools import cache
from typing import ClassVar

from rig.spectrum.cells import CELL
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.firmware_calls import CALL_ADDRESS, call_in
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.models import roms_of
from rig.spectrum.snapshot import BANK_BYTES, Registers, shown_bank
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.core import AFTER_RESET
from rig.virtual.machine.flat_z80 import FlatZ80
from rig.virtual.machine.history import Still, Z80Run
from rig.virtual.machine.simulator import HALT, PC, takes_paging
from rig.virtual.machine.timing import timing_of
from rig.virtual.machine.unmodelled import Meet

_CONTROL_PORT = 0xE3
_CONMEM, _MAPRAM = 0x80, 0x40
_HALF = 0x2000
_BANKS = 16
_MAPRAM_BANK = 3
_MAP_IN_AFTER = frozenset({0x0000, 0x0008, 0x0038, 0x0066, 0x04C6, 0x0562})
MAP_IN_AT_ONCE = range(0x3D00, 0x3E00)
MAP_OUT_AFTER = range(0x1FF8, 0x2000)
_ENTRIES = _MAP_IN_AFTER.union(MAP_IN_AT_ONCE)
_INTERRUPT_ROUTINE = 0x0038


class Automap(Enum):
    """What the fetch of an opcode does to the automapping."""

    IN_AT_ONCE = auto()
    IN_AFTER = auto()
    OUT_AFTER = auto()


class _Tripped(Exception):
    def __init__(self, address: int) -> None:
        self.address = address


class _Tripwire:
    """Raises as its address is added to a set that holds it.

    SkoolKit can stop at only one address, but it can add each one that it has run to a set.
    """

    def __init__(self, address: int) -> None:
        self._address = address

    def __hash__(self) -> int:
        return self._address

    def __eq__(self, other: object) -> bool:
        raise _Tripped(self._address)


@cache
def _tripwires(addresses: frozenset[int]) -> frozenset[object]:
    return frozenset(map(_Tripwire, addresses))


class DivMmcCore:
    """A Core with a DivMMC whose EEPROM is write-protected, which turns automapping on.

    `meet` is told of each call that a program makes to the firmware.
    """

    _trap_addresses: ClassVar = _ENTRIES.union(MAP_OUT_AFTER)

    def __init__(self, plain: ContendedCore, eeprom: bytes, seed: int, meet: Meet) -> None:
        self.history = plain.history
        self.paging = 0
        self.control = 0
        self.automapped = False
        self._plain = plain
        self._flat = FlatZ80(plain, self._read_port, self._write_port, self._write_bottom)
        self._flat.stop_at(self._trap_addresses)
        self._is_flat = False
        """Whether the FlatZ80 has the registers, the time and the RAM that is in view."""
        self._timing = timing_of(plain.model)
        self._roms = roms_of(plain.model)
        self._eeprom = eeprom
        self._meet = meet
        self._random = random.Random(seed)
        self._own_banks = [bytearray(_HALF) for _ in range(_BANKS)]
        self._window: bytearray | None = None
        """The bank of DivMMC RAM that is at 2000, if it may be written."""
        self._entries: frozenset[int] | None = None
        """Where the FlatZ80 must take over, if that is known for the present state."""
        self._watched: int | None = None
        self._next_still_t = 0
        plain.watch_writes(self._take_write)

    @property
    def now_t(self) -> int:
        return self._flat.now_t if self._is_flat else self._plain.now_t

    @property
    def is_mapped(self) -> bool:
        return self.automapped or bool(self.control & _CONMEM)

    @property
    def registers(self) -> Registers:
        return self._flat.registers if self._is_flat else self._plain.registers

    @registers.setter
    def registers(self, registers: Registers) -> None:
        self._go_flat()
        self._flat.registers = registers
        self.cut()

    def run(self, end_t: int, stop_at: int | None) -> bool:
        self._watch(stop_at)
        while self.now_t < end_t:
            if self._needs_flat():
                self._go_flat()
                has_arrived = self._advance_flat(end_t, stop_at)
            else:
                self._go_plain()
                has_arrived = self._advance_plain(end_t, stop_at)
            if has_arrived:
                return True
        return False

    def idle(self, end_t: int) -> None:
        self._go_flat()
        self.cut()
        self._flat.now_t = max(end_t, self.now_t)

    def cut(self) -> None:
        if self._is_flat:
            display = self.bank(shown_bank(self.paging))[:DISPLAY_BYTES].tobytes()
            self.history.add(Still(self.now_t, display))
        else:
            self._plain.cut()

    def restart_clock(self, now_t: int) -> None:
        self._go_flat()
        self._flat.now_t = self._next_still_t = now_t
        self.history.stretches.clear()
        self.cut()

    def reset(self, paging: int = 0) -> None:
        """Reset the Z80. Port E3 keeps its value, as on the original board."""
        self.registers = AFTER_RESET
        self.automapped = False
        self._page(paging)

    def power_on(self) -> None:
        self.control = 0
        for bank in self._own_banks:
            bank[:] = self._random.randbytes(_HALF)
        self.reset()

    def bank(self, number: int) -> memoryview:
        return self._flat.bank(number) if self._is_flat else self._plain.bank(number)

    def peek(self, address: int) -> int:
        if address < BANK_BYTES:
            self._go_flat()
        return self._flat.memory[address] if self._is_flat else self._plain.peek(address)

    def _needs_flat(self) -> bool:
        if self.is_mapped or self._rom_takes_writes():
            return True
        # SkoolKit looks for an interrupt after an instruction, and so would miss one that is due.
        return self._is_flat and not self._flat.is_at_rest

    def _go_flat(self) -> None:
        if not self._is_flat:
            self._is_flat = True
            self._flat.take_over(self.paging)
            self._map_bottom()
            self.cut()

    def _go_plain(self) -> None:
        rom = bytes(self._rom())
        is_changed = self._plain.z80.map(self.paging, (rom,) * len(self._roms))
        if self._is_flat:
            self._is_flat, is_changed = False, True
            self._flat.hand_back()
        if is_changed:
            self._plain.cut()

    def _advance_plain(self, end_t: int, stop_at: int | None) -> bool:
        plain = self._plain
        if self._entries is None:
            self._entries = self._find_entries()
        if plain.z80.registers[PC] in self._entries and not plain.z80.registers[HALT]:
            self._go_flat()
            self._step()
            return self._flat.is_at(stop_at)
        run = self.history.stretches[-1]
        assert isinstance(run, Z80Run)
        plain.executed = executed = set(_tripwires(self._entries))
        try:
            plain.advance(end_t, _INTERRUPT_ROUTINE if stop_at is None else stop_at)
        except _Tripped as tripped:
            # That instruction has run from the wrong memory, so go back to just before it.
            spare = self.history.replay(run)
            spare.run(plain.now_t, tripped.address)
            plain.load(spare.save())
        self._inspect_run(run, executed)
        return plain.z80.registers[PC] == stop_at

    def _advance_flat(self, end_t: int, stop_at: int | None) -> bool:
        flat, timing = self._flat, self._timing
        now_t = flat.now_t
        phase_t = now_t % timing.frame_t
        if now_t >= self._next_still_t:
            self.cut()
            row_t = CELL * timing.line_t
            self._next_still_t = now_t + row_t - (phase_t - timing.paper_end_t) % row_t
        if phase_t < timing.interrupt_t:
            if not flat.interrupt():
                self._step()
        elif flat.pc == stop_at or flat.pc in self._trap_addresses or not self.is_mapped:
            self._step()
        else:
            flat.run(min(end_t, self._next_still_t, now_t - phase_t + timing.frame_t))
        return flat.is_at(stop_at)

    def _watch(self, address: int | None) -> None:
        if address != self._watched:
            self._watched = address
            self._flat.stop_at(self._trap_addresses.union([] if address is None else [address]))

    def _step(self) -> None:
        """Run one instruction, fetching its first byte before any remapping that it causes."""
        flat = self._flat
        memory, pc = flat.memory, flat.pc
        self._inspect(pc)
        trap = self._trap_at(pc)
        if trap is Automap.IN_AT_ONCE:
            self._automap(True)
        if trap is None or trap is Automap.IN_AT_ONCE:
            flat.step()
            return
        opcode = memory[pc]
        self._automap(trap is Automap.IN_AFTER)
        covered, memory[pc] = memory[pc], opcode
        flat.step()
        memory[pc] = covered

    def _inspect(self, pc: int) -> None:
        """Notice whether the instruction that is about to be stepped needs what is not modelled."""
        if pc == CALL_ADDRESS and (call := call_in(self._flat.memory, self._flat.registers.sp)):
            self._meet(call)

    def _inspect_run(self, run: Z80Run, executed: set[object]) -> None:
        """Notice whether the instructions that have just run need what is not modelled."""

    def _find_entries(self) -> frozenset[int]:
        return _ENTRIES

    def _trap_at(self, pc: int) -> Automap | None:
        if pc in _MAP_IN_AFTER:
            return Automap.IN_AFTER
        if pc in MAP_OUT_AFTER:
            return Automap.OUT_AFTER
        return Automap.IN_AT_ONCE if pc in MAP_IN_AT_ONCE else None

    def _rom(self) -> bytes | bytearray:
        """What is read below 4000 while DivMMC is mapped out."""
        return self._roms[self.paging >> 4 & 1]

    def _rom_takes_writes(self) -> bool:
        return False

    def _write_rom(self, address: int, value: int) -> None:
        """Take a write below 4000 while DivMMC is mapped out. A ROM ignores it."""

    def _automap(self, mapped: bool) -> None:
        if mapped != self.automapped:
            self.automapped = mapped
            self._map_bottom()

    def _remap(self) -> None:
        """Follow a port that may have changed what is below 4000, or what maps the DivMMC in."""
        self._entries = None
        if self._is_flat:
            self._map_bottom()
        else:
            self._plain.pause()

    def _map_bottom(self) -> None:
        memory, self._window = self._flat.memory, None
        if not self.is_mapped:
            memory[:BANK_BYTES] = self._rom()
            return
        bank = self._own_banks[self.control % _BANKS]
        in_place_of_eeprom = self._own_banks[_MAPRAM_BANK]
        has_mapram = self.control & (_CONMEM | _MAPRAM) == _MAPRAM
        memory[:_HALF] = in_place_of_eeprom if has_mapram else self._eeprom
        memory[_HALF:BANK_BYTES] = bank
        if not has_mapram or bank is not in_place_of_eeprom:
            self._window = bank

    def _page(self, paging: int) -> None:
        self.paging = paging
        if self._is_flat:
            self._flat.page(paging)
        self._remap()

    def _write_bottom(self, address: int, value: int) -> None:
        if not self.is_mapped:
            self._write_rom(address, value)
        elif address >= _HALF and self._window is not None:
            self._flat.memory[address] = self._window[address - _HALF] = value

    def _read_port(self, port: int, now_t: int) -> int:
        value = self._plain.ports.read(port, now_t)
        if value is None:
            place = self._plain.floating_place(now_t)
            value = IDLE_BUS if place is None else self.bank(shown_bank(self.paging))[place]
        if self._plain.reads_page and takes_paging(port, self.paging):
            self._page(value)
        return value

    def _write_port(self, port: int, value: int, now_t: int) -> None:
        self._take_write(port, value)
        self._plain.ports.write(port, value, now_t)

    def _take_write(self, port: int, value: int) -> None:
        if port & 0xFF == _CONTROL_PORT:
            self.control = value | self.control & _MAPRAM
            self._remap()
        elif self._plain.model.has_paging:
            self._write_paging(port, value)

    def _write_paging(self, port: int, value: int) -> None:
        if takes_paging(port, self.paging):
            self._page(value)
