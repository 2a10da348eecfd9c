"""A file that cannot be loaded is refused with the reason, and never read as something else."""

import gzip
import random
import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import pytest

from rig.errors import UsageError
from rig.programs.formats import read_snapshot, sna_bytes
from rig.spectrum.snapshot import BANK_BYTES
from tests.support.snapshot_files import szx_bytes, szx_chunks, z80_bytes
from tests.support.snapshots import random_snapshot, with_bytes

ZX48 = random_snapshot(1)
ZX128 = replace(random_snapshot(2, paged=True), paging=0x13)
GOOD = {
    "48.sna": sna_bytes(ZX48),
    "128.sna": sna_bytes(ZX128),
    "v1.z80": z80_bytes(ZX48, 1),
    "v1-plain.z80": z80_bytes(ZX48, 1, compressed=False),
    "v2.z80": z80_bytes(ZX48, 2),
    "v3.z80": z80_bytes(ZX128),
    "v3-plain.z80": z80_bytes(ZX128, compressed=False),
    "48.szx": szx_bytes(ZX48),
    "128-plain.szx": szx_bytes(ZX128, compressed=False),
}
TAP = struct.pack("<H", 19) + bytes(19) + struct.pack("<HB", 3, 0xFF) + b"\x01\xfe"
TAP_OF_A_SNAS_SIZE = struct.pack("<HB", 49_177, 0xFF) + bytes(49_176)


def changed(data, place, *values):
    return data[:place] + bytes(values) + data[place + len(values) :]


def in_an_nmi(code):
    """A .z80 that begins with this code, and has IFF2 set but not IFF1."""
    return changed(z80_bytes(with_bytes(random_snapshot(1, pc=0x8000), 2, 0, code)), 27, 0, 1)


def szx_with(name, body):
    return szx_bytes(ZX48, more=[(name, body)])


def szx_without(name):
    return szx_bytes(ZX48, chunks=[chunk for chunk in szx_chunks(ZX48) if chunk[0] != name])


def packed_page(data):
    return b"\x01\0\x05" + zlib.compress(data)


REFUSALS = [
    ("x.sna", b"", "is empty"),
    ("x.z80", in_an_nmi(b"\0\xed\x45\xfb"), "in the routine of a non-maskable interrupt"),
    ("x.z80", in_an_nmi(b"\x18\xfe"), "in the routine of a non-maskable interrupt"),
    ("x.z80", b"", "is empty"),
    ("x.txt", b"10 PRINT 1\n", "is not a snapshot"),
    ("x.sna", GOOD["48.sna"] + b"\0", "it has 49,180 bytes, and a .sna has 49,179"),
    ("x.z80", gzip.compress(GOOD["v2.z80"])[:-9], "is a damaged archive"),
    ("x.gz", gzip.compress(bytes(5 << 20)), "unpacks to over the limit of 4 MB"),
    ("x.sna", GOOD["128.sna"] + bytes(8193), "is too long:"),
    ("x.sna", b"MV - SNA" + bytes(131_320), "Amstrad"),
    ("x.nex", b"NextV1.2" + bytes(16_888), "the Next's own format"),
    ("x.sna", TAP, "is a tape"),
    ("X.TAP", TAP[:-1], "ends within a block"),
    ("x.tap", TAP_OF_A_SNAS_SIZE, "is a tape"),
    ("x.z80", b"ZXTape!\x1a\x01\x14", "is a tape with nothing on it"),
    ("x.sna", bytes((4 << 20) + 1), "is over the limit of 4 MB"),
    ("x.szx", szx_with(b"RAMP", packed_page(bytes(5 << 20))), "unpacks to over the limit"),
    (
        "x.szx",
        szx_bytes(ZX48, more=[(b"RAMP", packed_page(bytes(BANK_BYTES)))] * 256),
        "unpacks to over the limit",
    ),
    ("x.z80", GOOD["v1.z80"][:30] + b"\xed\xed\xff\0" * 30_000 + b"\0\xed\xed\0", "more than 48K"),
    ("x.sna", changed(GOOD["48.sna"], 23, 0xFF, 0x3F), "SP=3FFF is not in RAM"),
    ("x.sna", changed(GOOD["48.sna"], 23, 0xFF, 0xFF), "SP=FFFF is not in RAM"),
    ("x.sna", changed(GOOD["48.sna"], 25, 3), "no interrupt mode 3"),
    ("x.sna", changed(GOOD["128.sna"], 49_181, 0x15), "does not fit its paging"),
    ("x.sna", changed(GOOD["128.sna"], 49_182, 1), "TR-DOS ROM paged in"),
    ("x.z80", z80_bytes(ZX48, machine=14), r"hardware type 14"),
    ("x.z80", changed(GOOD["v2.z80"], 36, 0xFF), "Interface 1 ROM paged in"),
    ("x.z80", changed(z80_bytes(ZX128, machine=7, extra_bytes=55), 86, 1), "RAM in place of"),
    ("x.z80", GOOD["v3-plain.z80"][: -BANK_BYTES - 3], "memory page 10 is missing"),
    ("x.szx", szx_bytes(ZX48, machine=10), "machine type 10"),
    ("x.szx", szx_without(b"Z80R"), "Z80R chunk is missing"),
    ("x.szx", szx_without(b"RAMP"), "memory page 5 is missing"),
    ("x.szx", szx_with(b"Z80R", bytes(20)), "Z80R chunk is too short"),
    ("x.szx", szx_with(b"RAMP", packed_page(bytes(100))), "page 5 is not 16K long"),
    ("x.szx", szx_with(b"RAMP", packed_page(bytes(BANK_BYTES))[:-6]), "page breaks off"),
    ("x.szx", szx_with(b"RAMP", b"\x01\0\x05junk"), "does not unpack"),
    ("x.szx", szx_with(b"DMMC", b"\x03\0\0\0"), "DivMMC ROM paged in"),
    ("x.szx", szx_with(b"DIDE", b"\0\0\x80\4"), "DivIDE ROM paged in"),
    ("x.szx", szx_with(b"MFCE", b"\0\1"), "Multiface ROM paged in"),
    ("x.szx", szx_with(b"PLSD", b"\1\0\0\0"), "D ROM paged in"),
    ("x.szx", szx_with(b"OPUS", b"\1\0\0\0"), "Discovery ROM paged in"),
    ("x.szx", szx_with(b"ROM\0", bytes(6)), "own ROM paged in"),
    ("x.szx", szx_with(b"IF2R", bytes(6)), "cartridge's ROM paged in"),
    ("x.z80", changed(GOOD["v3.z80"], 59, 0xFF), "D ROM paged in"),
    ("x.z80", changed(GOOD["v3.z80"], 60, 0xFF), "Multiface ROM paged in"),
]


@pytest.mark.parametrize(("name", "data", "reason"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_the_reason_is_given(read, name, data, reason):
    with pytest.raises(UsageError, match=f"{name} .*{reason}"):
        read(data, name)


def test_a_source_that_is_named_as_a_snapshot_is_told_to_change_its_name(read):
    with pytest.raises(UsageError, match=r"is a source.*Rename it to end in \.asm"):
        read("; Café\n\tORG $8000\n\tret\n".encode(), "hello.z80")


@pytest.mark.slow
@pytest.mark.parametrize("name", GOOD)
def test_a_truncated_file_is_never_accepted(read, name):
    data = GOOD[name]
    sizes = {*range(1, 100), *range(len(data) - 8, len(data)), *range(100, len(data), 1500)}
    if not name.endswith(".sna"):  # A 128K .sna cut there cannot be told from a 48K one.
        sizes |= {size for size in (49_179, 131_103) if size < len(data)}
    for size in sizes:
        with pytest.raises(UsageError, match=r"truncated|damaged"):
            read(data[:size], name)


@pytest.mark.slow
@pytest.mark.parametrize("name", GOOD)
def test_a_scribbled_file_is_refused_or_is_a_whole_machine(read, name):
    rng, data = random.Random(name), GOOD[name]
    for _ in range(40):
        place = rng.randrange(rng.choice([100, len(data)]))
        with suppress(UsageError):
            snapshot = read(changed(data, place, rng.choice([0, 3, 0xED, 0xFF])), name)
            sizes = [len(bank) for bank in snapshot.banks.values()]
            assert sizes == [BANK_BYTES] * (3 if snapshot.paging is None else 8)


def test_unequal_interrupt_flags_do_not_matter_to_a_program_that_sets_them_first(tmp_path):
    (tmp_path / "x.z80").write_bytes(in_an_nmi(b"\0\xf3\xed\x45"))
    assert not read_snapshot(tmp_path / "x.z80").registers.interrupts_on
