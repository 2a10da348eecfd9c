"""Port E3 and automapping, as the DivMMC's makers document them."""

import sys

import pytest

from rig.errors import BenchFault
from rig.spectrum.models import ZX48, ZX128, roms_of
from rig.spectrum.snapshot import Registers, Snapshot
from rig.virtual.connectors import Change, Signal
from rig.virtual.machine.machine import Machine
from rig.virtual.machine.standin import EsxdosStandIn
from tests.support.machine import Spectrum
from tests.support.snapshots import random_snapshot

CONMEM, MAPRAM = 0x80, 0x40
ROM = roms_of(ZX48)[0]
RET = 0xC9


@pytest.fixture
def zx():
    looping = b"\x18\xfe".ljust(0xC000, b"\0")
    return Spectrum(Snapshot.of_48k(Registers(pc=0x4000, sp=0xF000), looping), card={})


def control(zx, value):
    zx.out(0x12E3, value)  # Only the low byte is decoded.


def is_mapped(zx):
    return zx.read(0x2100, 16) != ROM[0x2100:0x2110]


def step_at(zx, address, **registers):
    core = zx.machine.core
    zx.run(0.001)  # Clear of the frame's interrupt.
    core.registers = Registers(pc=address, sp=0xF000, **registers)
    core.run(core.now_t + 1, None)


def test_conmem_brings_in_the_eeprom_and_a_bank_of_ram(zx):
    assert zx.read(0, 0x4000) == ROM
    control(zx, CONMEM | 1)
    zx.store(0x1000, 0x55)
    zx.store(0x3FFE, 0x66)
    assert (zx.read(0, 0x2000), zx.peek(0x3FFE)) == (EsxdosStandIn().eeprom({}), 0x66)
    control(zx, 1)
    zx.store(0x3FFE, 0x77)
    assert zx.read(0, 0x4000) == ROM
    control(zx, CONMEM | 1)
    assert zx.peek(0x3FFE) == 0x66


def test_there_are_sixteen_banks(zx):
    for bank in range(16):
        control(zx, CONMEM | bank)
        zx.store(0x2000, bank)
    for bank in range(20):
        control(zx, CONMEM | bank)
        assert zx.peek(0x2000) == bank % 16


@pytest.mark.parametrize("address", [0x0000, 0x0008, 0x0038, 0x0066, 0x04C6, 0x0562, 0x3D00])
def test_a_fetch_at_an_entry_point_maps_it_in(zx, address):
    zx.load(address)
    assert not is_mapped(zx), "a mere read mapped it in"
    step_at(zx, address)
    assert is_mapped(zx)


@pytest.mark.parametrize("address", [0x0001, 0x0010, 0x0039, 0x1FF8, 0x3CFF, 0x3E00])
def test_a_fetch_elsewhere_does_not(zx, address):
    step_at(zx, address)
    assert not is_mapped(zx)


def test_the_opcode_at_an_entry_point_is_the_roms_and_its_operand_is_not(zx):
    control(zx, CONMEM | 3)
    for address, value in enumerate([0x00, 0x34, 0x12], start=0x24C6):
        zx.store(address, value)
    control(zx, MAPRAM)
    assert ROM[0x04C6] == 0x21, "LD HL,nn"
    step_at(zx, 0x04C6)
    assert (zx.registers.hl, zx.peek(0x04C6)) == (0x1234, 0x00)


def test_the_opcode_at_3dxx_is_already_the_divmmcs(zx):
    control(zx, CONMEM)
    zx.store(0x3DFF, 0xE9)  # JP (HL)
    control(zx, 0)
    step_at(zx, 0x3DFF, hl=0x9000)
    assert zx.registers.pc == 0x9000


@pytest.mark.parametrize(
    ("address", "conmem", "stays"),
    [(0x1FF7, 0, True), (0x1FF8, 0, False), (0x1FFF, 0, False), (0x1FFA, CONMEM, True)],
)
def test_a_fetch_in_the_last_eight_bytes_maps_it_out_unless_conmem(zx, address, conmem, stays):
    step_at(zx, 0x0066)
    control(zx, conmem)
    step_at(zx, address)
    assert is_mapped(zx) == stays


def test_the_opcode_that_maps_it_out_is_the_firmwares(zx):
    step_at(zx, 0x0066)
    control(zx, 0)
    assert zx.peek(0x1FFA) == RET != ROM[0x1FFA]
    zx.poke(0xF000, b"\x00\x90")
    step_at(zx, 0x1FFA)
    assert (zx.registers.pc, zx.peek(0x1FFA)) == (0x9000, ROM[0x1FFA])


def test_mapram_puts_bank_3_in_the_eeproms_place_and_protects_it(zx):
    control(zx, CONMEM | 3)
    zx.store(0x2100, 0x55)
    step_at(zx, 0x0066)
    control(zx, MAPRAM | 3)
    zx.store(0x0100, 1)
    zx.store(0x2100, 2)
    assert (zx.peek(0x0100), zx.peek(0x2100)) == (0x55, 0x55)
    control(zx, CONMEM | 3)
    zx.store(0x2100, 3)
    assert (zx.read(0, 0x2000), zx.peek(0x2100)) == (EsxdosStandIn().eeprom({}), 3), (
        "CONMEM comes first"
    )


@pytest.mark.parametrize(("signal", "on", "left"), [(Signal.RESET, 1, 0x45), (Signal.POWER, 0, 0)])
def test_only_a_power_cut_clears_the_port(zx, signal, on, left):
    control(zx, MAPRAM)
    control(zx, 5)
    now_s = zx.now_s
    zx.machine.run_until(now_s, [Change(now_s, signal, on), Change(now_s, signal, 1 - on)])
    assert zx.machine.core.control == left


@pytest.mark.parametrize(
    ("line", "arguments"), [(b".hi\r", None), (b".HI there\r", b"there\r")], ids=["bare", "with"]
)
def test_the_stand_in_starts_a_command_as_esxdos_documents(line, arguments):
    card = {"BIN/H": b"\x01", "BIN/HIM": b"\x02", "BIN/HI": b"\x18\xfe", "GAMES/HI": b"\x03"}
    zx = Spectrum(random_snapshot(1), card=card)
    zx.machine.run_beforehand(6)
    zx.machine.restore(random_snapshot(1, pc=0x0008, sp=0xF000, interrupts_on=False))
    zx.poke(0x5C59, b"\x00\x60")  # E_LINE
    zx.poke(0x6000, line)
    zx.run_to(0x2000, max_frames=1)
    hl = zx.registers.hl
    assert zx.read(0x2000, 2) == card["BIN/HI"]
    assert (zx.read(hl, 6) if hl else None) == arguments


def test_the_stand_in_lets_basic_start():
    zx = Spectrum(random_snapshot(1, pc=0, interrupts_on=False), ZX128, card={})
    zx.machine.core.reset()
    zx.run(6)
    frames = zx.peek(0x5C78)
    zx.run_frames(10)
    assert (zx.peek(0x5C78) - frames, zx.machine.core.paging) == (10, 0x10)


def test_only_a_machine_with_a_divmmc_needs_the_z80_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "z80", None)
    Machine(ZX48).run_until(0.1)
    with pytest.raises(BenchFault, match=r"spectrum-rig\[divmmc\]"):
        Machine(ZX48, card={})
