"""Every kind of good file gives back the machine that was saved."""

import ctypes
from dataclasses import replace

import pytest

from rig.errors import UsageError
from rig.programs.formats import sna_bytes
from tests.support.snapshot_files import szx_bytes, szx_chunks, z80_bytes
from tests.support.snapshots import random_snapshot, with_bytes

MARKERS = bytes.fromhex("01 ed 000000000000 eded 02 ededed 00 ed ed 00")
"""What the .z80's compression has special rules for, its end mark included."""
ZX48 = with_bytes(random_snapshot(1, pc=0x8123, sp=0xF002, r=0xC5), 0, 0x3000, b"\x23\x81")
ZX48 = with_bytes(ZX48, 2, 100, MARKERS)
"""Its PC is under its stack already, so a .sna loses nothing."""
ZX128 = replace(random_snapshot(2, paged=True), paging=0x1B)
WITH_AY = replace(ZX48, ay_registers=ZX128.ay_registers, ay_selected=9)


def without_ay(snapshot):
    return replace(snapshot, ay_registers=None, ay_selected=0)


@pytest.mark.parametrize(
    ("snapshot", "size"),
    [
        (ZX48, 49_179),
        (without_ay(ZX128), 131_103),
        (without_ay(replace(ZX128, paging=0x15)), 147_487),
        (without_ay(replace(ZX128, paging=0x02)), 147_487),
    ],
)
def test_sna(read, snapshot, size):
    data = sna_bytes(snapshot)
    assert (len(data), read(data)) == (size, snapshot)


def test_each_field_of_a_sna_has_its_place(read):
    header = bytes([*range(1, 20), 0x04, 21, 22, 23, 0x00, 0x40, 2, 0xFD])
    seen = read(header + b"\x34\x12" + bytes(0xBFFE))
    assert seen.border == 5
    assert vars(seen.registers) == {
        "i": 1,
        "hl2": 0x0302,
        "de2": 0x0504,
        "bc2": 0x0706,
        "af2": 0x0908,
        "hl": 0x0B0A,
        "de": 0x0D0C,
        "bc": 0x0F0E,
        "iy": 0x1110,
        "ix": 0x1312,
        "interrupts_on": True,
        "r": 21,
        "af": 0x1716,
        "sp": 0x4002,
        "interrupt_mode": 2,
        "pc": 0x1234,
    }


def test_a_48k_sna_needs_ram_under_its_stack():
    with pytest.raises(UsageError, match="SP=4001 has no RAM under it"):
        sna_bytes(random_snapshot(1, sp=0x4001))


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize(
    ("snapshot", "version"),
    [(ZX48, 1), (ZX48, 2), (ZX48, 3), (WITH_AY, 3), (ZX128, 2), (ZX128, 3)],
)
def test_z80(read, snapshot, version, compressed):
    assert read(z80_bytes(snapshot, version, compressed=compressed)) == snapshot


@pytest.mark.parametrize(
    ("version", "machine", "snapshot"),
    [(2, 3, ZX128), (3, 3, ZX48), (2, 9, ZX128), (3, 7, ZX128), (3, 12, ZX128), (3, 13, ZX128)],
)
def test_a_z80s_machine_number_depends_on_its_version(read, version, machine, snapshot):
    assert read(z80_bytes(snapshot, version, machine=machine, extra_bytes=55)) == snapshot


def test_a_z80_may_end_in_level_data(read):
    assert read(z80_bytes(ZX48) + b"\0\0\0SLT" + bytes(8)) == ZX48


def test_the_oldest_z80s_flags_of_ff_mean_01(read):
    data = bytearray(z80_bytes(ZX48, 1, compressed=False))
    data[12] = 0xFF
    assert read(data) == replace(ZX48, border=0)


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize(
    ("snapshot", "machine"), [(ZX48, 1), (WITH_AY, 15), (ZX128, 2), (ZX128, 5), (ZX128, 16)]
)
def test_szx(read, snapshot, machine, compressed):
    more = [(b"KEYB", bytes(5)), (b"DMMC", b"\x01\0\0\0")]
    assert read(szx_bytes(snapshot, machine=machine, compressed=compressed, more=more)) == snapshot


def test_a_48k_szx_is_not_paged_by_a_stray_port_value(read):
    assert read(szx_bytes(ZX48, chunks=szx_chunks(replace(ZX48, paging=0x07)))) == ZX48


@pytest.mark.parametrize(("version", "af"), [(b"0.5.0", 0x3412), (b"0.10.0", 0x1234)])
def test_old_libspectrums_swapped_a_and_f(read, version, af):
    creator = (b"CRTR", bytes(36) + b"libspectrum: " + version + b"\n")
    registers = read(szx_bytes(random_snapshot(1, af=0x1234, af2=0x1234), more=[creator])).registers
    assert (registers.af, registers.af2) == (af, af)


def test_a_16k_reads_ff_where_it_has_no_ram(read):
    small = replace(ZX48, banks={5: ZX48.banks[5]})
    z80 = bytearray(z80_bytes(small))
    z80[37] |= 0x80
    for data in (z80, szx_bytes(small, machine=0)):
        assert read(data).ram == ZX48.banks[5] + b"\xff" * 0x8000


@pytest.mark.parametrize("name", ["GAME.SNA", "game.Z80", "game.szx", "game.tap", "game.bin"])
def test_the_content_decides_and_not_the_name(read, name):
    for data in (sna_bytes(ZX48), z80_bytes(ZX48, 1), z80_bytes(ZX48), szx_bytes(ZX48)):
        assert read(data, name) == ZX48


def test_a_sna_may_begin_like_another_format(read):
    snapshot = replace(ZX48, registers=replace(ZX48.registers, i=0x5A, hl2=0x5358, de2=0x54))
    assert sna_bytes(snapshot).startswith(b"ZXST")
    assert read(sna_bytes(snapshot), "game.sna") == snapshot


def test_another_format_may_have_a_snas_size(read):
    padding = bytes(49_179 - len(szx_bytes(ZX48)) - 8)
    assert read(szx_bytes(ZX48, more=[(b"JUNK", padding)]), "game.sna") == ZX48


@pytest.mark.needs("fuse-sdl")
@pytest.mark.parametrize(
    ("snapshot", "name"),
    [(ZX48, "x.sna"), *((s, name) for s in (ZX48, ZX128) for name in ("x.z80", "x.szx"))],
)
def test_what_fuses_library_writes(read, snapshot, name):
    assert read(converted_by_libspectrum(szx_bytes(snapshot), name)) == snapshot


def converted_by_libspectrum(data, name):
    library = ctypes.CDLL("libspectrum.so.8")
    library.libspectrum_init()
    library.libspectrum_snap_alloc.restype = ctypes.c_void_p
    snap = ctypes.c_void_p(library.libspectrum_snap_alloc())
    assert library.libspectrum_snap_read(snap, data, ctypes.c_size_t(len(data)), 0, None) == 0
    kind, flags, start, size = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p(), ctypes.c_size_t()
    library.libspectrum_identify_file(ctypes.byref(kind), name.encode(), b"", ctypes.c_size_t(0))
    results = map(ctypes.byref, (start, size, flags))
    assert library.libspectrum_snap_write(*results, snap, kind, None, 0) == 0
    return ctypes.string_at(start, size.value)
