"""A machine's whole state, whatever file format it came from."""

from collections.abc import Mapping
from dataclasses import dataclass

BANK_BYTES = 0x4000
RAM_START = 0x4000
BANKS_48K = (5, 2, 0)
"""The banks of a 128K that stand where a 48K's RAM does, from 4000 up."""


@dataclass(frozen=True)
class Registers:
    """The Z80 as it is at the first instruction. Names that end in 2 are the alternates."""

    pc: int = 0
    sp: int = 0
    af: int = 0
    bc: int = 0
    de: int = 0
    hl: int = 0
    af2: int = 0
    bc2: int = 0
    de2: int = 0
    hl2: int = 0
    ix: int = 0
    iy: int = 0
    i: int = 0
    r: int = 0
    interrupt_mode: int = 1
    interrupts_on: bool = False


@dataclass(frozen=True)
class Snapshot:
    registers: Registers
    banks: Mapping[int, bytes]
    """16K each: all eight for a 128K, BANKS_48K for a 48K."""
    border: int = 7
    paging: int | None = None
    """The last value written to port 7FFD, or None for a 48K snapshot."""
    ay_registers: bytes | None = None
    """All 16, or None where the format holds none."""
    ay_selected: int = 0

    @classmethod
    def of_48k(cls, registers: Registers, ram: bytes, border: int = 7) -> "Snapshot":
        """`ram` is the 49,152 bytes from 4000 up."""
        banks = {
            bank: bytes(ram[slot * BANK_BYTES : (slot + 1) * BANK_BYTES])
            for slot, bank in enumerate(BANKS_48K)
        }
        return cls(registers, banks, border)

    @property
    def ram(self) -> bytes:
        """The 49,152 bytes that the Z80 sees from 4000 up."""
        return self.banks[5] + self.banks[2] + self.banks[(self.paging or 0) & 7]
