"""Writes .z80 and .szx files from the formats' descriptions, apart from the rig's own code."""

import re
import struct
import zlib

_WORTH_A_RUN = re.compile(rb"\xed{2,255}|\xed[^\xed]|(.)\1{4,254}", re.DOTALL)


def z80_bytes(snapshot, version=3, *, compressed=True, machine=None, extra_bytes=54):
    r, is_paged = snapshot.registers, snapshot.paging is not None
    flags = r.r >> 7 | snapshot.border << 1 | (version == 1 and compressed) << 5
    header = r.af.to_bytes(2) + struct.pack("<4H", r.bc, r.hl, r.pc * (version == 1), r.sp)
    header += struct.pack("<3B4H", r.i, r.r & 0x7F, flags, r.de, r.bc2, r.de2, r.hl2)
    header += r.af2.to_bytes(2) + struct.pack("<2H", r.iy, r.ix)
    header += bytes([r.interrupts_on, r.interrupts_on, r.interrupt_mode])
    if version == 1:
        return header + (_packed(snapshot.ram) + b"\0\xed\xed\0" if compressed else snapshot.ram)

    if machine is None:
        machine = {2: 3, 3: 4}[version] if is_paged else 0
    has_ay = not is_paged and snapshot.ay_registers is not None
    extra = struct.pack("<H3B", r.pc, machine, snapshot.paging or 0, 0)
    extra += bytes([has_ay << 2, snapshot.ay_selected]) + (snapshot.ay_registers or bytes(16))
    extra = extra.ljust(23 if version == 2 else extra_bytes, b"\0")
    pages = {bank: bank + 3 for bank in range(8)} if is_paged else {5: 8, 2: 4, 0: 5}
    blocks = b""
    for bank, data in snapshot.banks.items():
        body = _packed(data) if compressed else data
        blocks += struct.pack("<HB", len(body) if compressed else 0xFFFF, pages[bank]) + body
    return header + struct.pack("<H", len(extra)) + extra + blocks


def _packed(data):
    def run(match):
        is_lone_marker = match[0][0] != match[0][1]  # The byte after one ED never starts a run.
        return match[0] if is_lone_marker else bytes([0xED, 0xED, len(match[0]), match[0][0]])

    return _WORTH_A_RUN.sub(run, data)


def szx_chunks(snapshot, *, compressed=True):
    """Each chunk's name and body."""
    r = snapshot.registers
    pairs = (r.af, r.bc, r.de, r.hl, r.af2, r.bc2, r.de2, r.hl2, r.ix, r.iy, r.sp, r.pc)
    singles = (r.i, r.r, r.interrupts_on, r.interrupts_on, r.interrupt_mode)
    chunks = [
        (b"Z80R", struct.pack("<12H5B8x", *pairs, *singles)),
        (b"SPCR", struct.pack("<2B6x", snapshot.border, snapshot.paging or 0)),
    ]
    if snapshot.ay_registers is not None:
        chunks.append((b"AY\0\0", bytes([0, snapshot.ay_selected]) + snapshot.ay_registers))
    for bank, data in snapshot.banks.items():
        body = zlib.compress(data) if compressed else data
        chunks.append((b"RAMP", struct.pack("<HB", compressed, bank) + body))
    return chunks


def szx_bytes(snapshot, *, machine=None, chunks=None, more=(), **options):
    """`chunks` take the place of the snapshot's own, and `more` follow them."""
    if machine is None:
        machine = 1 if snapshot.paging is None else 2
    chunks = [*(chunks or szx_chunks(snapshot, **options)), *more]
    body = b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks)
    return b"ZXST" + bytes([1, 4, machine, 0]) + body
