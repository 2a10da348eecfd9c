"""Paging, contention, the keyboard, the AY and the picture."""

from dataclasses import replace

import pytest

from rig.spectrum.models import ZX48, ZX128, roms_of
from rig.spectrum.snapshot import BANK_BYTES, Registers, Snapshot
from rig.virtual.connectors import Burst, Change, Signal
from rig.virtual.machine.contended_core import ContendedCore
from tests.support.builds import inkwar
from tests.support.machine import Spectrum
from tests.support.snapshots import random_snapshot

on_both_cores = pytest.mark.parametrize("card", [None, {}], ids=["contended", "divmmc"])
PAGING, AY_SELECT, AY_WRITE = 0x7FFD, 0xFFFD, 0xBFFD


def zx128(paging=0, code=b"\x18\xfe", **options):
    """Each bank is full of its own number, but for `code` at 8000."""
    banks = {bank: bytes([bank]) * BANK_BYTES for bank in range(8)}
    banks[2] = code.ljust(BANK_BYTES, b"\x02")
    return Spectrum(Snapshot(Registers(pc=0x8000, sp=0xB000), banks, paging=paging), **options)


@on_both_cores
def test_what_is_restored_is_what_is_seen(card):
    snapshot = random_snapshot(3, paged=True)
    assert Spectrum(snapshot, card=card).machine.snapshot() == snapshot


@on_both_cores
def test_each_bank_and_rom_pages_in(card):
    zx = zx128(card=card)
    for bank in range(8):
        zx.out(PAGING, bank % 2 << 4 | bank)
        assert (zx.load(0xFFFF), zx.load(0x0001)) == (bank, roms_of(ZX128)[bank % 2][1])
        zx.store(0xFFFE, 100 + bank)
    banks = zx.machine.snapshot().banks
    assert [banks[bank][-2] for bank in range(8)] == list(range(100, 108))


@on_both_cores
def test_a_bank_that_is_in_two_places_is_one_memory(card):
    zx = zx128(paging=5, card=card)
    zx.store(0x4000, 1)
    zx.store(0xC001, 2)
    assert (zx.load(0xC000), zx.load(0x4001)) == (1, 2)


@on_both_cores
def test_the_paging_lock_holds_until_a_reset(card):
    zx = zx128(card=card)
    zx.out(PAGING, 0x23)
    zx.out(PAGING, 0x04)
    assert zx.load(0xFFFF) == 3
    zx.machine.run_until(zx.now_s, [Change(zx.now_s, Signal.RESET, level) for level in (1, 0)])
    zx.machine.core.registers = Registers(sp=0xB000)
    zx.out(PAGING, 0x04)
    assert zx.load(0xFFFF) == 4


@pytest.mark.parametrize(("bank", "turns"), [(0, 2531), (1, 2311)])
def test_an_odd_bank_contends_the_ays_port_as_in_fuse(bank, turns):
    read_and_count = bytes.fromhex("01fdff ed78 13 c30380")
    zx = zx128(bank, read_and_count)
    zx.run_frames(1)
    assert zx.registers.de == pytest.approx(turns, abs=2)


@on_both_cores
def test_there_is_one_interrupt_in_each_frame(card):
    zx = zx128(code=bytes.fromhex("ed5e 3e90 ed47 fb 76 13 18fc"), card=card)
    zx.poke(0x8202, b"\xfb\xc9")
    zx.poke(0x90FF, b"\x02\x82")
    zx.run_frames(0.5)
    before = zx.registers.de
    zx.run_frames(20)
    assert zx.registers.de - before == 20


def test_three_keys_at_the_corners_of_a_rectangle_close_the_fourth():
    zx = zx128()
    zx.hold("Q", "W")
    assert (zx.inp(0xFBFE) & 0x1F, zx.inp(0xFDFE) & 0x1F) == (0b11100, 0b11111)
    zx.hold("A")
    assert zx.inp(0xFDFE) & 0x1F == 0b11100


def test_the_ays_registers_keep_only_the_bits_that_they_have():
    zx = zx128()
    for register, kept in [(0, 0xFF), (1, 0x0F), (8, 0x1F)]:
        zx.out(AY_SELECT, register)
        zx.out(AY_WRITE, 0xFF)
        assert zx.inp(AY_SELECT) == kept


@pytest.mark.parametrize(("latch", "levels"), [(0xFB, [1, 0, 1]), (0x7B, [0, 0, 0])])
def test_the_ays_serial_input_is_its_pin_and_its_latch(latch, levels):
    zx = zx128(link="ay")
    for register, value in [(7, 0xFF), (14, latch)]:
        zx.out(AY_SELECT, register)
        zx.out(AY_WRITE, value)
    zx.machine.serial.hear(Burst(zx.now_s + 0.005, 900, 1, b"\0"))
    seen = []
    for _ in levels:
        seen.append(zx.inp(AY_SELECT) >> 7)
        zx.run(0.01)
    assert seen == levels


def test_a_change_in_mid_frame_tears_the_picture():
    blank = Snapshot.of_48k(Registers(pc=0x8000), bytes(0x4000) + b"\x18\xfe" * 0x4000, border=1)
    zx = Spectrum(blank)
    zx.run_frames(1 + (ZX48.first_paper_line + 95.8) / ZX48.lines)
    zx.poke(0x5800, b"\x38" * 768)
    zx.machine.ula.write(2, zx.machine.core.now_t)
    zx.run_frames(0.6)
    assert zx.raster.display[6144:] == bytes(384) + b"\x38" * 384
    assert zx.raster.shades()[:, -1].tolist() == [1] * 144 + [2] * 144


def test_the_shadow_screen_is_shown():
    zx = Spectrum(replace(zx128().machine.snapshot(), paging=0x08))
    zx.run_frames(2)
    assert set(zx.raster.display) == {7}


def test_without_power_there_is_no_picture_and_the_ram_is_forgotten():
    zx = zx128()
    zx.machine.run_until(0.1, [Change(0.0, Signal.POWER, 0)])
    assert zx.raster is None
    zx.machine.run_until(0.15, [Change(0.1, Signal.POWER, 1)])
    assert zx.raster is not None
    assert len(set(zx.machine.snapshot().banks[0])) > 200


@pytest.mark.parametrize("model", [ZX48, ZX128])
def test_counting_off_a_halt_leaves_the_z80_as_running_it_would(model, monkeypatch):
    def states():
        spectrum = Spectrum(inkwar().snapshot, model)
        for step in range(200):
            spectrum.run(0.0007 * (step % 11))
            yield spectrum.machine.core.now_t, spectrum.registers

    counted = list(states())
    monkeypatch.setattr(ContendedCore, "_skip_halting", lambda *_: None)
    assert counted == list(states())
