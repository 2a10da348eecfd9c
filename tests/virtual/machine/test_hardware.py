"""The traits in which real machines differ, and the quirks that they share."""

import numpy as np
import pytest

from rig.spectrum.hardware import DIFFERENCES, USUAL_HARDWARE, Hardware
from rig.spectrum.models import ZX48, ZX128
from tests.support.machine import Spectrum
from tests.virtual.machine.programs import racer, running

on_both_cores = pytest.mark.parametrize("card", [None, {}], ids=["contended", "divmmc"])
CONMEM = "ld a,128|out (227),a|"


def test_each_difference_is_one_valid_departure():
    for difference in DIFFERENCES:
        hardware = difference.applied_to(USUAL_HARDWARE)
        assert Hardware.model_validate(hardware.model_dump()) == hardware
        assert (hardware != USUAL_HARDWARE) != difference.removes_kempston


@on_both_cores
@pytest.mark.parametrize("first", ["", CONMEM])
@pytest.mark.parametrize(("fpga", "paging"), [(None, 0xFF), ("uno", 0x10)])
def test_a_read_of_7ffd_pages_sinclairs_128(card, first, fpga, paging):
    zx = Spectrum(running(f"{first}ld bc,32765|in a,(c)|jr $", ZX128), card=card, fpga=fpga)
    zx.run_frames(0.1)
    assert (zx.machine.core.paging, zx.registers.af >> 8) == (paging, 0xFF)


@on_both_cores
@pytest.mark.parametrize("byte", [0xFF, 0x40, 0])
@pytest.mark.parametrize("wait", ["halt", "ld (ix+0),a"])
def test_im_2_takes_its_vector_from_the_bus(card, byte, wait):
    main = running(f"ei|{wait}|jp 32769", i=0x90, ix=0xA000, interrupt_mode=2)
    zx = Spectrum(main, card=card, hardware=Hardware(interrupt_byte=byte))
    zx.poke(0x9000 + byte, b"\x00\x88")
    zx.poke(0x8800, b"\x13" + b"\0" * 8 + b"\xfb\xc9")
    zx.run_frames(0.5)
    before = zx.registers.de
    zx.run_frames(20)
    assert zx.registers.de - before == 20


def test_another_byte_on_the_bus_changes_no_timing():
    code = running("ei|ld (ix+0),a|inc a|ld (16384),a|jp 32769", ix=0xA000)
    states = []
    for byte in (0xFF, 0x40):
        zx = Spectrum(code, hardware=Hardware(interrupt_byte=byte))
        zx.run_frames(30)
        states.append((zx.machine.core.now_t, zx.machine.snapshot(), zx.raster))
    assert states[0] == states[1]


@pytest.mark.parametrize(("bits", "swing"), [(0x08, 0.099), (0x10, 1), (0x18, 1.043), (0x07, 0)])
def test_mic_sounds_a_tenth_as_loud_as_the_speaker(bits, swing):
    zx = Spectrum(running(f"xor {bits}|out (254),a|djnz $|jr $-6"))
    zx.run(0.02)
    assert np.ptp(zx.machine.sound(np.linspace(0, 0.02, 500))) == pytest.approx(swing, abs=1e-3)


@pytest.mark.parametrize(("ram", "values"), [("cleared", 1), (0xFF, 1), ("random", 256)])
def test_the_banks_that_a_48k_snapshot_lacks_are_as_at_power_on(ram, values):
    zx = Spectrum(running("jr $"), ZX128, hardware=Hardware(power_on_ram=ram))
    bank = zx.machine.snapshot().banks[3]
    assert (len(set(bank)), max(bank)) == (values, 0 if ram == "cleared" else 0xFF)


@pytest.mark.slow
@pytest.mark.parametrize("model", [ZX48, ZX128], ids=["48k", "128k"])
def test_a_divmmc_changes_nothing_of_a_programs_timing_or_picture(model):
    snapshot, ends = racer(model, 1, 0x6000), []
    for card in (None, {}):
        zx = Spectrum(snapshot, card=card)
        zx.run_frames(1)
        ends.append((zx.machine.core.now_t, zx.machine.snapshot(), zx.raster))
    assert ends[0] == ends[1]


@pytest.mark.parametrize(
    "access", ["ld a,(hl)", "ld (hl),a", "in a,(254)", "out (254),a", "in a,(c)", "push hl|pop hl"]
)
def test_firmware_is_held_up_as_a_program_is(access):
    loop = running(f"{CONMEM}{access}|inc de|jp 32772", hl=0x6000, sp=0x7000, bc=0x40FF)
    ends = []
    for card in (None, {}):
        zx = Spectrum(loop, card=card)
        zx.run_frames(2)
        ends.append((zx.machine.core.now_t, zx.registers.de, zx.registers.pc))
    assert ends[0] == ends[1]
