"""A Z80 with a DivMMC, on the `z80` package, whose API is used only here.

SkoolKit's core cannot have RAM below 4000. This one can, but has no contention, and has one flat
64K that pages are copied into and out of.
"""

import random
from dataclasses import asdict
from enum import Enum, auto
from typing import ClassVar

from rig.errors import BenchFault
from rig.spectrum.firmware_calls import CALL_ADDRESS, call_in
from rig.spectrum.models import Model, roms_of
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, FIXED_BANKS, PAGED_START, Registers
from rig.virtual.machine.core import takes_paging
from rig.virtual.machine.ports import Ports
from rig.virtual.machine.unmodelled import Meet

_CONTROL_PORT = 0xE3
_CONMEM, _MAPRAM = 0x80, 0x40
_HALF = 0x2000
_BANKS = 16
_MAPRAM_BANK = 3
_MAP_IN_AFTER = frozenset({0x0000, 0x0008, 0x0038, 0x0066, 0x04C6, 0x0562})
MAP_IN_AT_ONCE = range(0x3D00, 0x3E00)
MAP_OUT_AFTER = range(0x1FF8, 0x2000)

_INTERRUPT_T = 32
_TICKS_WRAP = 100_000
_NAMES = {"af2": "alt_af", "bc2": "alt_bc", "de2": "alt_de", "hl2": "alt_hl"}
_PLAIN = ("pc", "sp", "af", "bc", "de", "hl", "ix", "iy", "i", "r", *_NAMES)


class Trap(Enum):
    """What the fetch of an opcode does to the automapping."""

    IN_AT_ONCE = auto()
    IN_AFTER = auto()
    OUT_AFTER = auto()


class DivMmcCore:
    """A Core with a DivMMC whose EEPROM is write-protected, which turns automapping on.

    `meet` is told of each call that a program makes to the firmware.
    """

    _trap_addresses: ClassVar = _MAP_IN_AFTER.union(MAP_IN_AT_ONCE, MAP_OUT_AFTER)

    def __init__(self, model: Model, ports: Ports, eeprom: bytes, seed: int, meet: Meet) -> None:
        try:
            import z80
        except ImportError:
            raise BenchFault(
                "A virtual bench with a DivMMC needs the z80 package, which has no wheel for this "
                "computer. Install g++ and Python's headers, then `spectrum-rig[divmmc]`."
            ) from None
        self._model = model
        self._ports = ports
        self._readings = ports.ula.readings
        self._roms = roms_of(model)
        self._eeprom = eeprom
        self._meet = meet
        self._random = random.Random(seed)
        self._cpu = cpu = z80.Z80Machine()
        self._memory = memoryview(cpu.memory)
        # The package has no property for the first of these, and slow ones for the others.
        self._interrupt_mode: memoryview = vars(cpu)["_Z80State__int_mode"]
        self._tick: memoryview = vars(cpu)["_StateBase__frame_tick"].cast("I")
        self._ticks_to_stop: memoryview = vars(cpu)["_StateBase__ticks_to_stop"].cast("I")
        self._pc: memoryview = vars(cpu)["_StateBase__pc"].cast("H")
        numbers = range(8) if model.has_paging else BANKS_48K
        self._paged_out = {number: bytearray(BANK_BYTES) for number in numbers}
        self._own_banks = [bytearray(_HALF) for _ in range(_BANKS)]
        self._window: bytearray | None = None
        """The bank of DivMMC RAM that is at 2000, if it may be written."""
        self._watched: int | None = None
        self._then_t = self._then_tick = self._next_frame_t = 0
        self.paging = 0
        self.control = 0
        self.automapped = False
        cpu.set_input_callback(self._read_port)
        cpu.set_output_callback(self._write_port)
        cpu.set_write_callback(self._write_marked)
        cpu.set_get_int_vector_callback(lambda: 0xFF)
        cpu.mark_addrs(0, BANK_BYTES, cpu.WRITE_MARK)
        self._stops = set(self._trap_addresses)
        """The addresses at which the Z80 goes a step at a time."""
        for address in self._stops:
            cpu.set_breakpoint(address)

    @property
    def now_t(self) -> int:
        return self._then_t + (self._tick[0] - self._then_tick) % _TICKS_WRAP

    @property
    def is_mapped(self) -> bool:
        return self.automapped or bool(self.control & _CONMEM)

    @property
    def registers(self) -> Registers:
        plain = {name: getattr(self._cpu, _NAMES.get(name, name)) for name in _PLAIN}
        mode = self._interrupt_mode[0]
        return Registers(**plain, interrupt_mode=mode, interrupts_on=self._cpu.iff1)

    @registers.setter
    def registers(self, registers: Registers) -> None:
        cpu, values = self._cpu, asdict(registers)
        for name in _PLAIN:
            setattr(cpu, _NAMES.get(name, name), values[name])
        cpu.iff1 = cpu.iff2 = registers.interrupts_on
        cpu.halted = False
        self._interrupt_mode[0] = registers.interrupt_mode

    def run(self, end_t: int, stop_at: int | None) -> bool:
        self._watch(stop_at)
        cpu, pc, frame_t, traps = self._cpu, self._pc, self._model.frame_t, self._stops
        while (now_t := self._catch_up()) < end_t:
            phase_t = now_t % frame_t
            if now_t >= self._next_frame_t:
                self._next_frame_t = now_t - phase_t + frame_t
                self._begin_frame()
            if phase_t < _INTERRUPT_T:
                if not cpu.on_handle_active_int():  # type: ignore[func-returns-value]
                    self._step()
            elif pc[0] == stop_at or pc[0] in traps:
                self._step()
            else:
                self._ticks_to_stop[0] = min(end_t - now_t, frame_t - phase_t)
                cpu.run()
            if pc[0] == stop_at and not cpu.halted:
                return True
        return False

    def idle(self, end_t: int) -> None:
        self._then_t = max(end_t, self._catch_up())

    def restart_clock(self) -> None:
        self._then_t, self._then_tick, self._next_frame_t = 0, self._tick[0], 0

    def reset(self, paging: int = 0) -> None:
        """Reset the Z80. Port E3 keeps its value, as on the original board."""
        self.registers = Registers(af=0xFFFF, sp=0xFFFF, interrupt_mode=0)
        self.automapped = False
        self._page(paging)

    def power_on(self) -> None:
        self.control = 0
        self.reset()
        for bank in self._own_banks:
            bank[:] = self._random.randbytes(_HALF)

    def bank(self, number: int) -> memoryview:
        start = FIXED_BANKS.get(number, PAGED_START if number == self.paging & 7 else None)
        if start is None:
            return memoryview(self._paged_out[number])
        return self._memory[start : start + BANK_BYTES]

    def peek(self, address: int) -> int:
        return self._memory[address]

    def _catch_up(self) -> int:
        self._then_t, self._then_tick = self.now_t, self._tick[0]
        return self._then_t

    def _watch(self, address: int | None) -> None:
        if address != self._watched:
            if self._watched is not None and self._watched not in self._stops:
                self._cpu.clear_breakpoint(self._watched)
            if address is not None:
                self._cpu.set_breakpoint(address)
            self._watched = address

    def _step(self) -> None:
        """Run one instruction, fetching its first byte before any remapping that it causes."""
        cpu, memory, pc = self._cpu, self._memory, self._pc[0]
        self._ticks_to_stop[0] = 0
        self._inspect(pc)
        trap = self._trap_at(pc)
        if trap is Trap.IN_AT_ONCE:
            self._automap(True)
        if trap is None or trap is Trap.IN_AT_ONCE:
            cpu.step_over_breakpoint()
            return
        opcode = memory[pc]
        self._automap(trap is Trap.IN_AFTER)
        covered, memory[pc] = memory[pc], opcode
        cpu.step_over_breakpoint()
        memory[pc] = covered

    def _begin_frame(self) -> None:
        """Called once in each frame in which the Z80 runs."""

    def _inspect(self, pc: int) -> None:
        """Notice whether the instruction that is about to run needs what is not modelled."""
        if pc == CALL_ADDRESS and (call := call_in(self._memory, self._cpu.sp)):
            self._meet(call)

    def _trap_at(self, pc: int) -> Trap | None:
        if pc in _MAP_IN_AFTER:
            return Trap.IN_AFTER
        if pc in MAP_OUT_AFTER:
            return Trap.OUT_AFTER
        return Trap.IN_AT_ONCE if pc in MAP_IN_AT_ONCE else None

    def _rom(self) -> bytes | bytearray:
        """What is read below 4000 while DivMMC is mapped out."""
        return self._roms[self.paging >> 4 & 1]

    def _write_rom(self, address: int, value: int) -> None:
        """Take a write below 4000 while DivMMC is mapped out. A ROM ignores it."""

    def _automap(self, mapped: bool) -> None:
        if mapped != self.automapped:
            self.automapped = mapped
            self._map_bottom()

    def _map_bottom(self) -> None:
        self._window = None
        if not self.is_mapped:
            self._memory[:BANK_BYTES] = self._rom()
            return
        bank = self._own_banks[self.control % _BANKS]
        in_place_of_eeprom = self._own_banks[_MAPRAM_BANK]
        has_mapram = self.control & (_CONMEM | _MAPRAM) == _MAPRAM
        self._memory[:_HALF] = in_place_of_eeprom if has_mapram else self._eeprom
        self._memory[_HALF:BANK_BYTES] = bank
        if not has_mapram or bank is not in_place_of_eeprom:
            self._window = bank

    def _page(self, paging: int) -> None:
        old, new = self.paging & 7, paging & 7
        if old != new:
            cpu, top = self._cpu, self._memory[PAGED_START:]
            if old in FIXED_BANKS:
                cpu.unmark_addrs(BANK_BYTES, 3 * BANK_BYTES, cpu.WRITE_MARK)
            else:
                self._paged_out[old][:] = top
            top[:] = self.bank(new)
            if new in FIXED_BANKS:  # It is now in two places, and each write must reach both.
                for start in (FIXED_BANKS[new], PAGED_START):
                    cpu.mark_addrs(start, BANK_BYTES, cpu.WRITE_MARK)
        self.paging = paging
        self._map_bottom()

    def _write_marked(self, address: int, value: int) -> None:
        if address >= BANK_BYTES:
            for start in (FIXED_BANKS[self.paging & 7], PAGED_START):
                self._memory[start + address % BANK_BYTES] = value
        elif not self.is_mapped:
            self._write_rom(address, value)
        elif address >= _HALF and self._window is not None:
            self._memory[address] = self._window[address - _HALF] = value

    def _read_port(self, port: int) -> int:
        return self._ports.read(port, self.now_t) if port & 1 else self._readings[port >> 8]

    def _write_port(self, port: int, value: int) -> None:
        if port & 0xFF == _CONTROL_PORT:
            self.control = value | self.control & _MAPRAM
            self._map_bottom()
        elif self._model.has_paging:
            self._write_paging(port, value)
        self._ports.write(port, value, self.now_t)

    def _write_paging(self, port: int, value: int) -> None:
        if takes_paging(port, self.paging):
            self._page(value)
