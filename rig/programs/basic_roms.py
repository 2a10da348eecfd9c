"""Tells whether a snapshot needs the ROMs of the machine that it was saved from.

Each later model's BASIC keeps the routines that swap its ROMs at one address in RAM. The models
have much the same 48 ROM, but their other ROMs differ throughout.
"""

from rig.errors import UsageError
from rig.programs.emulating import HostEmulator
from rig.programs.rehearsing import visits
from rig.spectrum.models import ZX128, roms_of
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import PAGING_LOCK, RAM_START, Snapshot

PAGING_ROUTINES = slice(0x1B00, 0x1B1D)
"""Where the first of them are in bank 5. A 48K has its printer buffer there."""
_SWAP_ROMS = 0x5B00
_NAMES_PORT_7FFD, _NAMES_PORT_1FFD = b"\x01\xfd\x7f", b"\x01\xfd\x1f"
_ALL_ROUTINES = slice(0x1B00, 0x1B52)
_GREY_PLUS2_ENTRIES = bytes.fromhex("21 F7 06 18 03 21 E9 07")
"""They name its editor ROM's routines for the serial port, which a 128 has at other addresses."""
_INTERRUPT_ROUTINE = range(0x38, 0x4A)
_PLUS3, _GREY_PLUS2 = "a +2A or +3", "a grey +2"


def runs_in_128_basic(snapshot: Snapshot) -> bool:
    """Whether a snapshot is in the midst of a 128's own BASIC."""
    pc, routines = snapshot.registers.pc, snapshot.banks[5][PAGING_ROUTINES]
    is_in_basic = pc < RAM_START or pc & 0xFF00 == _SWAP_ROMS
    # The editor's ROM copies them from itself as it starts.
    are_a_128s = len(set(routines)) > 1 and routines in roms_of(ZX128)[0]
    return snapshot.paging is not None and is_in_basic and are_a_128s


def foreign_basic_in(snapshot: Snapshot) -> str | None:
    """The machine, other than a 128, whose own BASIC a snapshot could go back to."""
    routines = snapshot.banks[5][_ALL_ROUTINES]
    if snapshot.port_7ffd & PAGING_LOCK or _NAMES_PORT_7FFD not in routines[:8]:
        return None
    if _NAMES_PORT_1FFD in routines:
        return _PLUS3
    return _GREY_PLUS2 if _GREY_PLUS2_ENTRIES in routines else None


def foreign_basic_needed(
    snapshot: Snapshot, presses: Presses = NO_PRESSES, frames: int = 0
) -> str | None:
    """The machine, other than a 128, whose own BASIC a snapshot is in or goes back to.

    The host's emulator runs it with these keys, for so many frames and a little longer.
    """
    if (machine := foreign_basic_in(snapshot)) is None:
        return None
    # A grey +2's editor ROM has the same interrupt routine as a 128's, and a +3's has another.
    shared = _INTERRUPT_ROUTINE if machine == _GREY_PLUS2 else range(0)
    emulator = HostEmulator(ZX128, snapshot)
    while emulator.now_t < ZX128.frame_t:
        is_in_editor = emulator.pc < RAM_START and not emulator.has_48_rom_in
        if is_in_editor and emulator.pc not in shared:
            return machine
        emulator.run(emulator.now_t + 1)
    for _ in visits(emulator := HostEmulator(ZX128, snapshot), _SWAP_ROMS, presses, frames):
        target = emulator.peek(emulator.sp) | emulator.peek(emulator.sp + 1 & 0xFFFF) << 8
        if not shared or (emulator.has_48_rom_in and target not in shared):
            return machine
    return None


def refuse_foreign_basic(snapshot: Snapshot) -> None:
    """Raise UsageError if a snapshot is in a later machine's own BASIC, or soon goes back to it."""
    if machine := foreign_basic_needed(snapshot):
        other_cure = "Use MAME's +3, or save" if machine == _PLUS3 else "Save"
        raise UsageError(
            f"This snapshot runs in the BASIC of {machine}, whose ROMs this bench does not have. "
            f"{other_cure} the snapshot from a 128."
        )
