"""A machine's whole state, whatever file format it came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rig.spectrum.keys import Joystick

BANK_BYTES = 0x4000
RAM_START = 0x4000
RAM_END = 0x10000
PAGED_START = 0xC000
BANKS_48K = (5, 2, 0)
"""The banks of a 128K that stand where a 48K's RAM does, from 4000 up."""
FIXED_BANKS = {5: 0x4000, 2: 0x8000}
"""The banks that are always at one address. Either can be paged in at the top as well."""
AY_MIXER, AY_IO_PORT = 7, 14
SHADOW_SCREEN, ROM_48, PAGING_LOCK = 0x08, 0x10, 0x20
"""The bits of port 7FFD that show bank 7, page in 48 BASIC, and lock the port until a reset."""
_SILENT_AY = bytes(0xFF if register in (AY_MIXER, AY_IO_PORT) else 0 for register in range(16))
"""With the RS232 lines at rest, as the 128's ROM leaves them."""


def banks_in_view(paging: int) -> tuple[int, int, int]:
    """The banks that the Z80 sees from 4000 up, with that value in port 7FFD."""
    return 5, 2, paging & 7


def shown_bank(paging: int) -> int:
    """The bank from which the ULA draws the picture."""
    return 7 if paging & SHADOW_SCREEN else 5


def place_of(address: int, paging: int) -> tuple[int, int]:
    """The bank that holds an address in RAM, and the offset in it."""
    slot, offset = divmod(address - RAM_START, BANK_BYTES)
    return banks_in_view(paging)[slot], offset


def is_contended(address: int, paging: int) -> bool:
    """Whether an address is in RAM that the ULA shares. On a 128, that is every odd bank."""
    return address >> 14 == 1 or (address >> 14 == 3 and bool(paging & 1))


@dataclass(frozen=True)
class Segment:
    """Bytes at an address."""

    address: int
    data: bytes

    @property
    def addresses(self) -> range:
        return range(self.address, self.address + len(self.data))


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
    """The registers, memory and ports of a 48K or a 128K, at one moment."""

    registers: Registers
    banks: Mapping[int, bytes]
    """16K each: all eight for a 128K, BANKS_48K for a 48K."""
    border: int = 7
    paging: int | None = None
    """The last value written to port 7FFD, or None for a 48K snapshot."""
    ay_registers: bytes | None = None
    """The sound chip's 16 registers, or None if the format does not hold them."""
    ay_selected: int = 0
    joystick: Joystick | None = field(default=None, compare=False)
    """The joystick that the file names, if any. It is not part of the machine's state."""
    unset: Iterable[range] = field(default=(), compare=False, repr=False)
    """Where a tape or a source put nothing, so that there are only the ROM's zeros."""

    @classmethod
    def of_48k(cls, registers: Registers, ram: bytes, border: int = 7) -> "Snapshot":
        """Make a 48K snapshot from the 49,152 bytes from 4000 up."""
        banks = {
            bank: bytes(ram[slot * BANK_BYTES : (slot + 1) * BANK_BYTES])
            for slot, bank in enumerate(BANKS_48K)
        }
        return cls(registers, banks, border)

    @property
    def port_7ffd(self) -> int:
        """The value for port 7FFD on a 128K. Some 48K programs crash unless paging is locked."""
        return ROM_48 | PAGING_LOCK if self.paging is None else self.paging

    @property
    def ay_at_start(self) -> bytes:
        """The sound chip's registers as every bench sets them."""
        return self.ay_registers or _SILENT_AY

    @property
    def top_bank(self) -> int:
        return banks_in_view(self.port_7ffd)[-1]

    @property
    def ram(self) -> bytes:
        """The 49,152 bytes that the Z80 sees from 4000 up."""
        return b"".join(self.banks[bank] for bank in banks_in_view(self.port_7ffd))

    def word_at(self, address: int) -> int:
        """The two bytes at an address in RAM, such as a system variable."""
        return int.from_bytes(self.ram[address - RAM_START :][:2], "little")
