"""Reads and writes .sna files. They have no signature, so they are recognised by their size."""

import struct
from dataclasses import replace

from rig.errors import UsageError
from rig.programs.formats.decoding import Unusable, damaged, decode, other_machine
from rig.spectrum.snapshot import BANK_BYTES, RAM_START, Snapshot, banks_in_view

_HEADER = struct.Struct("<B9HBBHHBB")
_PAGING = struct.Struct("<HBB")
_SIZE_48K = _HEADER.size + 3 * BANK_BYTES
SIZES = (_SIZE_48K, *(_SIZE_48K + _PAGING.size + more * BANK_BYTES for more in (5, 6)))
MOST_PADDING_BYTES = 512
"""What copying by whole sectors can add to a file."""
_INTERRUPTS_ON = 0x04


def read_sna(data: bytes) -> Snapshot:
    if len(data) == _SIZE_48K:
        return _read_48k(data)
    _, paging, tr_dos = _PAGING.unpack_from(data, _SIZE_48K)
    if len(data) != size_by_paging(data):
        raise damaged("sna", f"its size does not fit its paging, which has bank {paging & 7} in")
    if tr_dos == 1:
        raise other_machine("a machine with the TR-DOS ROM paged in")
    return decode(data, "sna", paged=True, has_ay=False)


def size_by_paging(data: bytes) -> int:
    """The size that a 128K file with this paging has."""
    paging = _PAGING.unpack_from(data.ljust(SIZES[1]), _SIZE_48K)[1]
    return _SIZE_48K + _PAGING.size + len(_other_banks(paging)) * BANK_BYTES


def sna_bytes(snapshot: Snapshot) -> bytes:
    """Encode a .sna. A 48K file keeps PC on the stack, which overwrites two bytes under SP."""
    registers, ram = snapshot.registers, bytearray(snapshot.ram)
    stack, tail = registers.sp, b""
    if snapshot.paging is None:
        stack = (stack - 2) & 0xFFFF
        if not _holds_a_word(stack):
            raise UsageError(
                f"A 48K .sna keeps PC on the stack, and SP={registers.sp:04X} has no RAM under it."
            )
        struct.pack_into("<H", ram, stack - RAM_START, registers.pc)
    else:
        tail = _PAGING.pack(registers.pc, snapshot.paging, 0)
        tail += b"".join(snapshot.banks[bank] for bank in _other_banks(snapshot.paging))
    pairs = ("hl2", "de2", "bc2", "af2", "hl", "de", "bc", "iy", "ix")
    header = _HEADER.pack(
        registers.i,
        *(getattr(registers, name) for name in pairs),
        _INTERRUPTS_ON if registers.interrupts_on else 0,
        registers.r,
        registers.af,
        stack,
        registers.interrupt_mode,
        snapshot.border,
    )
    return header + ram + tail


def _read_48k(data: bytes) -> Snapshot:
    *_, stack, _, _ = _HEADER.unpack_from(data)
    if not _holds_a_word(stack):
        raise Unusable(
            f"has lost its start address: a 48K .sna keeps it on the stack, and SP={stack:04X} "
            "is not in RAM. Save it as .z80 or .szx."
        )
    snapshot = decode(data, "sna", paged=False, has_ay=False)
    # SkoolKit takes PC from the stack, but does not pop it.
    return replace(snapshot, registers=replace(snapshot.registers, sp=(stack + 2) & 0xFFFF))


def _holds_a_word(address: int) -> bool:
    return RAM_START <= address < 0xFFFF


def _other_banks(paging: int) -> list[int]:
    return [bank for bank in range(8) if bank not in banks_in_view(paging)]
