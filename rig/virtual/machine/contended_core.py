"""SkoolKit's cycle-counted Z80, with memory and I/O contention."""

from collections.abc import MutableSequence
from types import SimpleNamespace

from skoolkit import CCMIOSimulator
from skoolkit import simutils as index

from rig.errors import BenchFault
from rig.programs.emulating import registers_of, set_registers
from rig.spectrum.models import Model, roms_of
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, RAM_START, Registers, place_of
from rig.virtual.machine.core import takes_paging
from rig.virtual.machine.ports import Ports

_T: int = index.T
_PC: int = index.PC
_HALT: int = index.HALT
_R: int = index.R
_NOP_T = 4
_INTERRUPT_T = 36
"""The longest for which any model holds its interrupt."""
_UNCONTENDED = range(0x8000, 0xBFFF)
_IO_CYCLE_T = 11
"""SkoolKit calls back at the start of an IN or OUT; the port is reached this much later."""


class _PagedMemory:
    """A 128K's memory, in the shape that the simulator reads once, when it is made."""

    def __init__(self, roms: tuple[bytes, ...], banks: list[memoryview], paging: int) -> None:
        self.roms = roms
        self.banks = banks
        self.o7ffd = paging

    def __len__(self) -> int:
        return 8 * BANK_BYTES

    def convert(self) -> None:
        """The simulator asks for buffers that C can use, which these are already."""


class ContendedCore:
    """The Core of a machine without a DivMMC."""

    def __init__(self, model: Model, ports: Ports) -> None:
        if CCMIOSimulator is None:
            raise BenchFault(
                "SkoolKit was installed without its C simulator, which a virtual bench needs. "
                "Install a C compiler and Python's headers, then reinstall skoolkit."
            )
        self._model = model
        self._ports = ports
        self._roms = roms_of(model)
        if model.has_paging:
            self._banks = {bank: memoryview(bytearray(BANK_BYTES)) for bank in range(8)}
        else:
            self._use_flat(bytearray(self._roms[0]) + bytearray(3 * BANK_BYTES))
        self._state: MutableSequence[int] = [0] * (_T + 1)
        self.reset()

    @property
    def now_t(self) -> int:
        return self._state[_T]

    @property
    def registers(self) -> Registers:
        return registers_of(self._state)

    @registers.setter
    def registers(self, registers: Registers) -> None:
        set_registers(self._state, registers)

    def run(self, end_t: int, stop_at: int | None) -> bool:
        if self._state[_HALT] and self._state[_PC] != stop_at:
            self._skip_halting(end_t)
        if self._state[_T] >= end_t:
            return False
        self._trace(None, stop_at, 0, end_t, True, None, None, None, None, None)
        return self._state[_PC] == stop_at

    def idle(self, end_t: int) -> None:
        self._state[_T] = max(end_t, self.now_t)

    def restart_clock(self) -> None:
        self._state[_T] = 0

    def reset(self, paging: int = 0) -> None:
        # The simulator keeps the paging lock to itself, so only a new one is unlocked.
        self.paging = paging
        memory: object
        if self._model.has_paging:
            memory = _PagedMemory(self._roms, list(self._banks.values()), paging)
        else:
            memory = self._flat
        simulator = index.from_memory(CCMIOSimulator, memory, state={"tstates": self.now_t})
        if not self._model.has_paging:
            self._use_flat(simulator.memory)  # It works on a copy of what it was given.
        simulator.set_tracer(self._tracer())
        self._state = simulator.registers
        self._trace = simulator.trace
        self.registers = Registers(af=0xFFFF, sp=0xFFFF, interrupt_mode=0)

    def power_on(self) -> None:
        self.reset()

    def bank(self, number: int) -> memoryview:
        return self._banks[number]

    def peek(self, address: int) -> int:
        if address < RAM_START:
            return self._roms[self.paging >> 4 & 1][address]
        bank, offset = place_of(address, self.paging)
        return self._banks[bank][offset]

    def _skip_halting(self, end_t: int) -> None:
        """Count off the NOPs that a halted Z80 would run, but for the last of a frame."""
        state, frame_t = self._state, self._model.frame_t
        phase_t = state[_T] % frame_t
        if phase_t >= _INTERRUPT_T and state[_PC] in _UNCONTENDED:
            nops = max(0, min(-((state[_T] - end_t) // _NOP_T), (frame_t - phase_t - 1) // _NOP_T))
            state[_T] += nops * _NOP_T
            state[_R] = state[_R] & 0x80 | (state[_R] + nops) & 0x7F

    def _use_flat(self, memory: bytearray) -> None:
        self._flat = memory
        self._banks = {
            bank: memoryview(memory)[slot * BANK_BYTES : (slot + 1) * BANK_BYTES]
            for slot, bank in enumerate(BANKS_48K, start=1)
        }

    def _tracer(self) -> SimpleNamespace:
        """The simulator's port callbacks.

        Closures, as polling keys calls them 100,000 times a second.
        """
        keys, read, write = self._ports.ula.readings, self._ports.read, self._ports.write
        has_paging = self._model.has_paging

        def read_port(state: MutableSequence[int], port: int) -> int:
            return read(port, state[_T] + _IO_CYCLE_T) if port & 1 else keys[port >> 8]

        def write_port(state: MutableSequence[int], port: int, value: int, _offset: int) -> None:
            if has_paging and takes_paging(port, self.paging):
                self.paging = value
            write(port, value, state[_T] + _IO_CYCLE_T)

        return SimpleNamespace(read_port=read_port, write_port=write_port, border=0)
