"""The ZX Spectrum Next's registers, ROMs and traps, as its FPGA core has them."""

from collections.abc import Callable, Sequence

from rig.spectrum.firmware_calls import CALL_ADDRESS
from rig.spectrum.snapshot import BANK_BYTES, PAGING_LOCK
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.divmmc_core import MAP_IN_AT_ONCE, MAP_OUT_AFTER, Automap, DivMmcCore
from rig.virtual.machine.history import Z80Run
from rig.virtual.machine.simulator import PC, takes_paging
from rig.virtual.machine.unmodelled import Meet
from rig.virtual.machine.z80n import z80n_in_words, z80n_run_by

JOYSTICK_MODE, VIDEO_TIMING = 0x0B, 0x11
ALTERNATIVE_ROM = 0x8C
RESTART_TRAPS, UNCONDITIONAL_TRAPS, INSTANT_TRAPS, OTHER_TRAPS = range(0xB8, 0xBC)

_NUMBER_PORT, _VALUE_PORT = 0x243B, 0x253B
_AFTER_RESET = {
    JOYSTICK_MODE: 0x00,
    RESTART_TRAPS: 0x83,
    UNCONDITIONAL_TRAPS: 0x01,
    INSTANT_TRAPS: 0x00,
    OTHER_TRAPS: 0xCD,
}

_RESTARTS = range(0, 0x40, 8)
_TAPE_TRAPS = {0x04C6: 0x04, 0x0562: 0x08, 0x04D7: 0x10, 0x056A: 0x20}
"""The bit of OTHER_TRAPS that enables each tape trap."""
_MAPS_OUT, _MAPS_IN_AT_ONCE = 0x40, 0x80

_ALTERNATIVE_ON, _ALTERNATIVE_FOR_WRITES = 0x80, 0x40
_PLUS_3_LINES, _PLUS_3_PORT = 0xF003, 0x1001
_48_BASIC = 3
_MISSING_ROMS = (1, 2)
_ALL_RAM = 0x01


class NextRegisters:
    """The Next's registers, behind ports 243B and 253B."""

    def __init__(self, video_timing: int) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._values = bytearray(256)
        self._values[VIDEO_TIMING] = video_timing
        self.reset()

    def __getitem__(self, number: int) -> int:
        return self._values[number]

    def reset(self) -> None:
        self._selected = 0
        for number, value in _AFTER_RESET.items():
            self._values[number] = value
        self._values[ALTERNATIVE_ROM] = (self._values[ALTERNATIVE_ROM] & 0x0F) * 0x11
        self.on_change()

    def read(self, port: int, _now_t: int) -> int | None:
        return self._values[self._selected] if port == _VALUE_PORT else None

    def write(self, port: int, value: int, _now_t: int) -> None:
        if port == _NUMBER_PORT:
            self._selected = value
        elif port == _VALUE_PORT and self._selected != VIDEO_TIMING:
            self._values[self._selected] = value
            self.on_change()


class NextCore(DivMmcCore):
    """The Core of a Next in its own personality. It has no MMU and no Z80N instructions.

    `meet` is also told when a program runs one of those, or a ROM that the stand-in lacks.
    """

    _trap_addresses = frozenset({*_RESTARTS, *_TAPE_TRAPS, *MAP_IN_AT_ONCE, *MAP_OUT_AFTER})

    def __init__(
        self,
        plain: ContendedCore,
        eeprom: bytes,
        seed: int,
        meet: Meet,
        registers: NextRegisters,
        roms: Sequence[bytes],
    ) -> None:
        super().__init__(plain, eeprom, seed, meet)
        self._next = registers
        self._own_roms = roms
        self._alternative_roms = (bytearray(BANK_BYTES), bytearray(BANK_BYTES))
        self._port_1ffd = 0
        self._entries_by_state: dict[tuple[int, ...], frozenset[int]] = {}
        registers.on_change = self._remap

    def reset(self, paging: int = 0) -> None:
        """Unlike a DivMMC's, a Next's reset clears port E3."""
        self.control = self._port_1ffd = 0
        super().reset(paging)

    def _inspect(self, pc: int) -> None:
        super()._inspect(pc)
        opcode = z80n_in_words(self._flat.memory[pc : pc + 2].tobytes(), pc)
        if opcode and pc >= BANK_BYTES and self._flat.is_at(pc):
            self._meet(opcode)

    def _inspect_run(self, run: Z80Run, executed: set[object]) -> None:
        z80 = self._plain.z80
        has_own_rom = not self._alternative_takes(writes=False)
        is_in_rom = z80.registers[PC] < BANK_BYTES and z80.registers[PC] != CALL_ADDRESS
        if is_in_rom and has_own_rom and self._rom_number in _MISSING_ROMS:
            self._meet(f"NextZXOS's ROM {self._rom_number}")
        if opcode := z80n_run_by(self._plain, run, executed):
            self._meet(opcode)

    def _find_entries(self) -> frozenset[int]:
        traps = (self._next[number] for number in range(RESTART_TRAPS, OTHER_TRAPS + 1))
        state = (self._has_48_basic, *traps)
        if state not in self._entries_by_state:
            entries = self._trap_addresses.difference(MAP_OUT_AFTER)
            self._entries_by_state[state] = frozenset(
                [CALL_ADDRESS, *filter(self._trap_at, entries)]
            )
        return self._entries_by_state[state]

    @property
    def _rom_number(self) -> int:
        locked = self._next[ALTERNATIVE_ROM] >> 4 & 3
        return locked or self._port_1ffd >> 1 & 2 | self.paging >> 4 & 1

    @property
    def _alternative_number(self) -> int:
        locked = self._next[ALTERNATIVE_ROM] >> 4 & 3
        return locked >> 1 if locked else self.paging >> 4 & 1

    def _alternative_takes(self, writes: bool) -> bool:
        """Whether it takes the writes, or the reads. It never takes both."""
        mode = self._next[ALTERNATIVE_ROM]
        return bool(mode & _ALTERNATIVE_ON) and bool(mode & _ALTERNATIVE_FOR_WRITES) == writes

    def _rom(self) -> bytes | bytearray:
        if self._alternative_takes(writes=False):
            return self._alternative_roms[self._alternative_number]
        return self._own_roms[self._rom_number]

    def _rom_takes_writes(self) -> bool:
        return self._alternative_takes(writes=True)

    def _write_rom(self, address: int, value: int) -> None:
        if self._alternative_takes(writes=True):
            self._alternative_roms[self._alternative_number][address] = value

    def _trap_at(self, pc: int) -> Automap | None:
        others = self._next[OTHER_TRAPS]
        if pc in MAP_OUT_AFTER:
            return Automap.OUT_AFTER if others & _MAPS_OUT else None
        if pc in _RESTARTS:
            return self._restart_trap(1 << _RESTARTS.index(pc))
        if pc in MAP_IN_AT_ONCE:
            return Automap.IN_AT_ONCE if others & _MAPS_IN_AT_ONCE and self._has_48_basic else None
        return Automap.IN_AFTER if others & _TAPE_TRAPS.get(pc, 0) and self._has_48_basic else None

    def _restart_trap(self, bit: int) -> Automap | None:
        applies = self._next[UNCONDITIONAL_TRAPS] & bit or self._has_48_basic
        if not (self._next[RESTART_TRAPS] & bit and applies):
            return None
        return Automap.IN_AT_ONCE if self._next[INSTANT_TRAPS] & bit else Automap.IN_AFTER

    @property
    def _has_48_basic(self) -> bool:
        """Most traps work only while 48 BASIC's ROM is the one that is paged."""
        if self._alternative_takes(writes=False):
            return self._alternative_number == 1
        return self._rom_number == _48_BASIC

    def _write_paging(self, port: int, value: int) -> None:
        if port & _PLUS_3_LINES != _PLUS_3_PORT:
            super()._write_paging(port, value)
        elif not self.paging & PAGING_LOCK:
            if value & _ALL_RAM:
                self._meet("the +3's paging of RAM over the ROM, at port 1FFD")
            self._port_1ffd = value
        if takes_paging(port, paging=0):
            self._remap()  # SkoolKit takes port 1FFD for 7FFD, and must be put right.
