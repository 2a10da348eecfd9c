"""Checks a .z80 file of version 1, 2 or 3."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from rig.programs.formats.decoding import check_plus3_paging, damaged, decode, other_machine
from rig.spectrum.keys import Joystick
from rig.spectrum.snapshot import BANK_BYTES, Snapshot

_HEADER_BYTES = 30
_PC, _FLAGS, _MACHINE, _INTERFACE_1, _HARDWARE_FLAGS, _PORT_1FFD = 6, 12, 34, 36, 37, 86
_PAGED_ROMS = {59: "DISCiPLE or +D", 60: "Multiface"}
"""The bytes of a version 3 header that are set if a peripheral's ROM is in."""
_JOYSTICK, _JOYSTICK_SHIFT = 29, 6
_JOYSTICKS = (None, Joystick.KEMPSTON, Joystick.SINCLAIR_2, Joystick.SINCLAIR_1)
"""0 stands for a cursor joystick, but is also what emulators write when there is none."""
_COMPRESSED = 0x20
_END_MARK = b"\x00\xed\xed\x00"
_VERSIONS = {23: 2, 54: 3, 55: 3}
"""By the length of the extra header."""
_MACHINES_48K = {2: (0, 1), 3: (0, 1, 3)}
_PLUS3S = (7, 8, 13)
_MACHINES_128K = {2: (3, 4, 9, 12, *_PLUS3S), 3: (4, 5, 6, 9, 12, *_PLUS3S)}
_PAGES_48K, _PAGES_128K = (8, 4, 5), tuple(range(3, 11))
_AY_FITTED, _CUT_DOWN = 0x04, 0x80
_RAW = 0xFFFF
_LEVEL_DATA = b"\x00\x00\x00SLT"


def has_later_header(data: bytes) -> bool:
    """Whether it begins as versions 2 and 3 do."""
    extra_bytes = int.from_bytes(data[_HEADER_BYTES : _HEADER_BYTES + 2], "little")
    return data[_PC : _PC + 2] == b"\0\0" and extra_bytes in _VERSIONS


def is_whole_version_1(data: bytes) -> bool:
    if len(data) <= _HEADER_BYTES or data[_PC : _PC + 2] == b"\0\0":
        return False
    if _flags(data) & _COMPRESSED:
        return data.endswith(_END_MARK)
    return len(data) == _HEADER_BYTES + 3 * BANK_BYTES


def read_z80(data: bytes) -> Snapshot:
    return replace(_state(data), joystick=_joystick(data))


def _joystick(data: bytes) -> Joystick | None:
    joystick = _JOYSTICKS[data[_JOYSTICK] >> _JOYSTICK_SHIFT]
    # Version 3 uses this value for keys of the user's own choice.
    is_version_3 = has_later_header(data) and _VERSIONS[data[_HEADER_BYTES]] == 3
    return None if is_version_3 and joystick is Joystick.SINCLAIR_2 else joystick


def _state(data: bytes) -> Snapshot:
    data = data[:_FLAGS] + bytes([_flags(data)]) + data[_FLAGS + 1 :]
    if not has_later_header(data):
        _check_packed_size(data[_HEADER_BYTES:])
        return decode(data, "z80", paged=False, has_ay=False)
    header_bytes = _HEADER_BYTES + 2 + data[_HEADER_BYTES]
    if len(data) < header_bytes:
        raise damaged("z80", "it ends within its header")
    header = data[:header_bytes]
    paged = _is_paged(header)
    cut_down = not paged and header[_HARDWARE_FLAGS] & _CUT_DOWN
    blocks = dict(_blocks(data, header_bytes))
    wanted = _PAGES_128K if paged else _PAGES_48K
    if cut_down:
        for page in wanted[1:]:  # A 16K has no RAM there, and reads FF.
            blocks.setdefault(page, struct.pack("<HB", _RAW, page) + b"\xff" * BANK_BYTES)
    if missing := [page for page in wanted if page not in blocks]:
        raise damaged("z80", f"memory page {missing[0]} is missing")
    has_ay = paged or bool(header[_HARDWARE_FLAGS] & _AY_FITTED)
    checked = header + b"".join(blocks[page] for page in wanted)
    return decode(checked, "z80", paged=paged, has_ay=has_ay)


def _flags(data: bytes) -> int:
    """The header's flags. The format asks that FF be read as 01, for its oldest files."""
    return 1 if data[_FLAGS] == 0xFF else data[_FLAGS]


def _is_paged(header: bytes) -> bool:
    version, machine = _VERSIONS[header[_HEADER_BYTES]], header[_MACHINE]
    if machine not in _MACHINES_48K[version] + _MACHINES_128K[version]:
        raise other_machine(f"a machine that the rig does not know (hardware type {machine})")
    if header[_INTERFACE_1] == 0xFF:
        raise other_machine("a machine with the Interface 1 ROM paged in")
    for place, peripheral in _PAGED_ROMS.items():
        if any(header[place : place + 1]):
            raise other_machine(f"a machine with the {peripheral} ROM paged in")
    if machine in _PLUS3S and len(header) > _PORT_1FFD:
        check_plus3_paging(header[_PORT_1FFD])
    return machine in _MACHINES_128K[version]


def _blocks(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    """Each page's number, and its block with the three bytes that head it."""
    while start < len(data) and not data.startswith(_LEVEL_DATA, start):
        length = int.from_bytes(data[start : start + 2], "little")
        end = start + 3 + (BANK_BYTES if length == _RAW else length)
        if end > len(data):
            raise damaged("z80", "it ends within a memory page")
        yield data[start + 2], data[start:end]
        start = end


def _check_packed_size(packed: bytes) -> None:
    """Refuse packed memory that is too long, before it can unpack to 60 times its size."""
    if len(packed) > 2 * 3 * BANK_BYTES + len(_END_MARK):
        raise damaged("z80", "it holds more than 48K of memory")
