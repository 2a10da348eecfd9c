"""SkoolKit's cycle-counted Z80 with a Spectrum's memory, whose state can be saved and loaded."""

from array import array
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from skoolkit import CCMIOSimulator
from skoolkit import simutils as index

from rig.errors import BenchFault
from rig.programs.emulating import CpuState, ReadPort
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.models import Model, roms_of
from rig.spectrum.snapshot import (
    BANK_BYTES,
    BANKS_48K,
    PAGING_LOCK,
    RAM_START,
    place_of,
    shown_bank,
)

# Places in a CpuState.
T: int = index.T
PC: int = index.PC
SP: int = index.SP
REGISTER_I: int = index.I
REGISTER_R: int = index.R
IFF: int = index.IFF
IM: int = index.IM
HALT: int = index.HALT
MEMPTR: int = index.MEMPTR

WritePort: TypeAlias = Callable[[CpuState, int, int, int], None]
"""Given the registers, the port, the value, and the time from the OUT's start to 1 past its I/O."""
WRITE_LEAD_T = 4
"""A device takes a write this long before the time that SkoolKit gives for it."""
LONGEST_OUT_T = 17
"""The latest time that it gives for a write that the ULA has not held up."""


def is_ulas_alone(port: int) -> bool:
    """Whether the ULA answers a port, and the 128's paging and AY do not."""
    return port & 3 == 2


def takes_paging(port: int, paging: int) -> bool:
    """Whether a 128K takes a write to `port` as one to 7FFD."""
    return not port & 0x8002 and not paging & PAGING_LOCK


class SavedState(NamedTuple):
    """A Z80 and its memory at one moment. Nothing in it is changed afterwards."""

    registers: "array[int]"
    paging: int
    roms: tuple[bytes, ...]
    banks: dict[int, bytes]

    @property
    def now_t(self) -> int:
        return self.registers[T]

    @property
    def display(self) -> bytes:
        return self.banks[shown_bank(self.paging)][:DISPLAY_BYTES]


class _PagedMemory:
    """A 128K's memory, in the shape that SkoolKit reads once, when its simulator is made."""

    def __init__(self, roms: tuple[bytes, ...], banks: list[memoryview], paging: int) -> None:
        self.roms = roms
        self.banks = banks
        self.o7ffd = paging

    def __len__(self) -> int:
        return 8 * BANK_BYTES

    def convert(self) -> None:
        """SkoolKit asks for buffers that C can use, which these are already."""


class Simulator:
    """A 48K or a 128 with memory and I/O contention, and nothing on its ports but two callbacks.

    SkoolKit pages by itself, so `write_port` must keep `paging` in step. `map` and `load` may
    replace `registers`, `step` and `trace`.
    """

    def __init__(self, model: Model, read_port: ReadPort, write_port: WritePort) -> None:
        if CCMIOSimulator is None:
            raise BenchFault(
                "SkoolKit was installed without its C simulator, which a virtual bench needs. "
                "Install a C compiler and Python's headers, then reinstall skoolkit."
            )
        self.paging = 0
        self._has_paging = model.has_paging
        self.roms = roms_of(model)
        self._tracer = SimpleNamespace(read_port=read_port, write_port=write_port, border=0)
        if model.has_paging:
            self.memory = bytearray(8 * BANK_BYTES)
            self.starts = {bank: bank * BANK_BYTES for bank in range(8)}
            """Where each bank is in `memory`."""
        else:
            self._use(self.roms[0] + bytes(3 * BANK_BYTES))
            self.memory = self._simulator.memory
            self.starts = {bank: slot * BANK_BYTES for slot, bank in enumerate(BANKS_48K, start=1)}
        whole = memoryview(self.memory)
        self.banks = {bank: whole[at : at + BANK_BYTES] for bank, at in self.starts.items()}
        self._saved = dict.fromkeys(self.banks, bytes(BANK_BYTES))
        if model.has_paging:
            self._use(_PagedMemory(self.roms, list(self.banks.values()), 0))

    def run(self, end_t: int, stop_at: int | None = None) -> None:
        """Run at least one instruction, until that time or until PC is at `stop_at`."""
        self.trace(None, stop_at, 0, end_t, True, None, None, None, None, None)

    def interrupt(self, previous_pc: int) -> bool:
        """Take an interrupt, unless the instruction that has just run there holds it off."""
        return bool(self._simulator.accept_interrupt(None, None, previous_pc))

    def wrap_reads(self, wrap: Callable[[ReadPort], ReadPort]) -> None:
        """From now on, have each IN answered by what `wrap` makes of the present callback."""
        self._tracer.read_port = wrap(self._tracer.read_port)
        self._simulator.set_tracer(self._tracer)

    def send_writes_to(self, write_port: WritePort) -> None:
        self._tracer.write_port = write_port
        self._simulator.set_tracer(self._tracer)

    def map(self, paging: int, roms: tuple[bytes, ...]) -> bool:
        """Set port 7FFD, even if it is locked, and the ROMs. Says whether anything changed."""
        if paging == self.paging and roms == self.roms:
            return False
        self.paging, self.roms = paging, roms
        if self._has_paging:
            # SkoolKit keeps its paging to itself, so that only a new simulator can have another.
            registers = self.registers
            self._use(_PagedMemory(roms, list(self.banks.values()), paging))
            self.registers[:] = registers
        else:
            self.memory[:RAM_START] = roms[0]
        return True

    def peek(self, address: int) -> int:
        if address < RAM_START:
            return self.roms[self.paging >> 4 & 1][address]
        if not self._has_paging:
            return self.memory[address]
        bank, offset = place_of(address, self.paging)
        return self.banks[bank][offset]

    def peek_word(self, address: int) -> int:
        return self.peek(address & 0xFFFF) | self.peek(address + 1 & 0xFFFF) << 8

    def save(self) -> SavedState:
        """Copy the state. A bank that has not changed is shared with the state before."""
        is_at = self.memory.startswith
        self._saved = {
            bank: saved if is_at(saved, self.starts[bank]) else self.banks[bank].tobytes()
            for bank, saved in self._saved.items()
        }
        return SavedState(self.registers[:], self.paging, self.roms, self._saved)

    def load(self, state: SavedState) -> None:
        self.map(state.paging, state.roms)
        self.registers[:] = state.registers
        for bank, data in state.banks.items():
            self.banks[bank][:] = data
        self._saved = state.banks

    def _use(self, memory: object) -> None:
        self._simulator: Any = index.from_memory(CCMIOSimulator, memory)
        self._simulator.set_tracer(self._tracer)
        self.registers: array[int] = self._simulator.registers
        self.step: Callable[[], None] = self._simulator.run
        """Run one instruction, and take no interrupt."""
        self.trace: Callable[..., object] = self._simulator.trace
