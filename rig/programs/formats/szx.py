"""Checks an .szx file: a header, then chunks that each have a name and a length."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from rig.programs.formats.decoding import (
    LIMIT_BYTES,
    Unusable,
    check_plus3_paging,
    damaged,
    decode,
    other_machine,
)
from rig.spectrum.keys import Joystick
from rig.spectrum.models import ZX48, ZX128, roms_of
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, Snapshot

SIGNATURE = b"ZXST"
_HEADER_BYTES = 8
_MACHINE = 6
_CHUNK = struct.Struct("<4sI")
_ZX16, _ZX48, _NTSC_48K = 0, 1, 15
_PLUS3S = (4, 5, 6)
_MACHINES_128K = (2, 3, 7, 16, *_PLUS3S)
"""The 128, the +2, the Pentagon 128 and the 128Ke."""
_REGISTERS, _PORTS, _SOUND, _PAGE = b"Z80R", b"SPCR", b"AY\0\0", b"RAMP"
_LEAST_BYTES = {_REGISTERS: 37, _PORTS: 8, _SOUND: 18, _PAGE: 3}
_PAGED_ROMS: dict[bytes, tuple[str, Callable[[bytes], object]]] = {
    b"DMMC": ("DivMMC", lambda body: body[0] & 0x02 or body[2] & 0x80),
    b"DIDE": ("DivIDE", lambda body: body[0] & 0x02 or body[2] & 0x80),
    b"IF1\0": ("Interface 1", lambda body: body[0] & 0x04),
    b"B128": ("TR-DOS", lambda body: body[0] & 0x04),
    b"MFCE": ("Multiface", lambda body: body[1] & 0x01),
    b"PLSD": ("+D", lambda body: body[0] & 0x01),
    b"OPUS": ("Opus Discovery", lambda body: body[0] & 0x01),
    b"SNET": ("Spectranet", lambda body: body[0] & 0x01),
    b"USPE": ("Currah speech", lambda body: body[0]),
    b"LEC\0": ("LEC", lambda body: body[0] & 0x01),
    b"ZXAT": ("ZXATASP", lambda body: body[7] != 0xFF),
    b"ZXCF": ("ZXCF", lambda body: not body[2] & 0x80),
    b"IF2R": ("Interface 2 cartridge's", lambda _: True),
    b"ROM\0": ("user's own", lambda body: not _is_usual_rom(body)),
}
"""Each peripheral's name, and how its chunk says that its ROM is in."""
_ROM_DATA = 6
_FIRST_PLAYER = 4
_JOYSTICKS = {
    0: Joystick.KEMPSTON,
    2: Joystick.CURSOR,
    3: Joystick.SINCLAIR_1,
    4: Joystick.SINCLAIR_2,
}
_LIBSPECTRUM = re.compile(rb"libspectrum: (\d{1,4})\.(\d{1,4})\.(\d{1,4})")


def read_szx(data: bytes) -> Snapshot:
    if len(data) < _HEADER_BYTES:
        raise damaged("szx", "it ends within its header")
    machine = data[_MACHINE]
    paged = machine in _MACHINES_128K
    if not paged and machine not in (_ZX16, _ZX48, _NTSC_48K):
        raise other_machine(f"a machine that the rig does not know (machine type {machine})")
    chunks, pages = _contents(data)
    if machine == _ZX16:
        pages = dict.fromkeys(BANKS_48K[1:], b"\xff" * BANK_BYTES) | pages
    banks = range(8) if paged else BANKS_48K
    _check_complete(chunks, [bank for bank in banks if bank not in pages])
    if machine in _PLUS3S:
        check_plus3_paging(chunks[_PORTS][2])
    if not paged:  # SkoolKit would page by port 7FFD, which a 48K does not have.
        chunks[_PORTS] = chunks[_PORTS][:1] + bytes(7)
    kept = [(name, chunks[name]) for name in (_REGISTERS, _PORTS, _SOUND) if name in chunks]
    kept += [(_PAGE, bytes([0, 0, bank]) + pages[bank]) for bank in banks]
    checked = data[:_HEADER_BYTES] + b"".join(_CHUNK.pack(n, len(body)) + body for n, body in kept)
    snapshot = decode(checked, "szx", paged=paged, has_ay=_SOUND in chunks)
    snapshot = replace(snapshot, joystick=_joystick(chunks))
    return _with_a_and_f_swapped(snapshot) if _swaps_a_and_f(chunks) else snapshot


def _contents(data: bytes) -> tuple[dict[bytes, bytes], dict[int, bytes]]:
    """The chunks by name, and the memory pages, unpacked, by number."""
    chunks, pages = {}, {}
    unpacked_bytes = 0
    for name, body in _chunks(data):
        if len(body) < _LEAST_BYTES.get(name, 0):
            raise damaged("szx", f"its {_shown(name)} chunk is too short")
        if name != _PAGE:
            chunks[name] = body
            continue
        page = _inflated(body[3:]) if body[0] & 1 else body[3:]
        unpacked_bytes += len(page)
        if unpacked_bytes > LIMIT_BYTES:
            raise Unusable("unpacks to over the limit of 4 MB. Is it the right file?")
        if len(page) != BANK_BYTES:
            raise damaged("szx", f"memory page {body[2]} is not 16K long")
        pages[body[2]] = page
    return chunks, pages


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    end = _HEADER_BYTES
    while end < len(data):
        start = end + _CHUNK.size
        name, length = _CHUNK.unpack(data[end:start].ljust(_CHUNK.size, b"\0"))
        end = start + length
        if end > len(data):
            raise damaged("szx", "it ends within a chunk")
        yield name, data[start:end]


def _inflated(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        page = unpacker.decompress(packed, LIMIT_BYTES + 1)
    except zlib.error:
        raise damaged("szx", "a memory page does not unpack") from None
    if not unpacker.eof and len(page) <= LIMIT_BYTES:
        raise damaged("szx", "a memory page breaks off")
    return page


def _check_complete(chunks: dict[bytes, bytes], missing_banks: list[int]) -> None:
    for name in (_REGISTERS, _PORTS):
        if name not in chunks:
            raise damaged("szx", f"its {_shown(name)} chunk is missing")
    if missing_banks:
        raise damaged("szx", f"memory page {missing_banks[0]} is missing")
    for name, (peripheral, is_in) in _PAGED_ROMS.items():
        if name in chunks and is_in(chunks[name].ljust(8, b"\0")):
            raise other_machine(f"a machine with the {peripheral} ROM paged in")


def _is_usual_rom(body: bytes) -> bool:
    """An emulator that has no ROMs of its own saves Sinclair's as if they were the user's."""
    rom = _inflated(body[_ROM_DATA:]) if body[0] & 1 else body[_ROM_DATA:]
    return rom in (b"".join(roms_of(model)) for model in (ZX48, ZX128))


def _joystick(chunks: dict[bytes, bytes]) -> Joystick | None:
    """The first player's joystick. The KEYB chunk is ignored: SkoolKit always writes Kempston."""
    chunk = chunks.get(b"JOY\0", b"")
    return _JOYSTICKS.get(chunk[_FIRST_PLAYER]) if len(chunk) > _FIRST_PLAYER else None


def _shown(name: bytes) -> str:
    return name.rstrip(b"\0").decode()


def _swaps_a_and_f(chunks: dict[bytes, bytes]) -> bool:
    """Whether libspectrum 0.5.0 or earlier wrote the file, with A and F the wrong way round."""
    creator = _LIBSPECTRUM.search(chunks.get(b"CRTR", b""))
    return creator is not None and tuple(map(int, creator.groups())) <= (0, 5, 0)


def _with_a_and_f_swapped(snapshot: Snapshot) -> Snapshot:
    registers = snapshot.registers
    af, af2 = ((pair & 0xFF) << 8 | pair >> 8 for pair in (registers.af, registers.af2))
    return replace(snapshot, registers=replace(registers, af=af, af2=af2))
