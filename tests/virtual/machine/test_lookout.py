"""The machine tells of a crash or of snow, and of the instruction behind it."""

import pytest

from rig.spectrum.hardware import Hardware
from rig.spectrum.mishaps import Crash, Snow
from rig.spectrum.models import ZX48, ZX128
from tests.support.machine import Spectrum
from tests.virtual.machine.programs import running

TWO_FRAMES = "ei|halt|halt|"
TO_128_ROM = "di|ld bc,32765|xor a|out (c),a|"


@pytest.mark.parametrize("watched", [None, 0x9999])
@pytest.mark.parametrize(
    ("model", "code", "is_reset", "offset"),
    [
        (ZX48, "rst 0", True, 0),
        (ZX48, "ld hl,0|push hl|ret", True, 4),
        (ZX48, "jp 1", True, 0),
        (ZX48, "xor a|ld de,65535|jp 4555", True, 4),
        (ZX128, "call 0", True, 0),
        (ZX128, f"{TO_128_ROM}rst 0", True, 7),
        (ZX128, f"{TO_128_ROM}jp 199", True, 7),
        (ZX48, "di|halt", False, 1),
        (ZX128, "nop|di|halt", False, 2),
    ],
)
def test_a_crash_is_known_at_once_with_its_instruction(model, code, is_reset, offset, watched):
    zx = Spectrum(running(TWO_FRAMES + code, model))
    zx.machine.start(zx.machine.snapshot())
    zx.machine.watch(watched)
    zx.run_frames(1.9)
    assert zx.machine.crash is None
    zx.run_frames(0.15)
    assert zx.machine.crash == Crash(is_reset, 0x8003 + offset, frame=2)


def test_a_reset_is_kept_long_after_with_the_memory_as_it_was():
    zx = Spectrum(running("ld a,9|ld (65535),a|rst 0"))
    zx.run(3)
    assert zx.machine.crash == Crash(True, 0x8005, 0)
    assert (zx.machine.crash.snapshot.registers.pc, zx.machine.crash.snapshot.ram[-1]) == (
        0x8005,
        9,
    )


def test_a_reset_by_an_interrupts_vector_is_a_crash():
    table_of_one = "ld hl,32782|ld (37119),hl|ld a,144|ld i,a|im 2|jr $+4|ei|ret|ei|halt|jr $-1"
    for byte, crashes in [(0xFF, False), (0x40, True)]:
        zx = Spectrum(running(table_of_one), hardware=Hardware(interrupt_byte=byte))
        zx.run_frames(3)
        assert (zx.machine.crash is not None) == crashes


@pytest.mark.parametrize(("code", "pc"), [("ei|halt|jr $-1", 0x8000), ("jr $", 0x8000), ("nop", 0)])
def test_a_wait_a_loop_or_a_start_in_the_rom_is_no_crash(code, pc):
    zx = Spectrum(running(code, pc=pc))
    zx.run(2)
    assert (zx.machine.crash, zx.machine.snow) == (None, None)


@pytest.mark.parametrize(
    ("model", "code", "snow"),
    [
        (ZX48, "ld a,64|ld i,a", Snow(0x40, 0x8005, 1)),
        (ZX48, "ld a,254|ld i,a", None),
        (ZX48, "ld a,64|ld i,a|ld a,63|ld i,a", None),
        (ZX128, "ld a,254|ld i,a", None),
        (ZX128, "ld bc,32765|ld a,17|out (c),a|ld a,254|ld i,a", Snow(0xFE, 0x800C, 1)),
    ],
)
def test_snow_is_noted_with_the_instruction_that_set_i(model, code, snow):
    zx = Spectrum(running(f"{TWO_FRAMES}{code}|jr $", model))
    zx.run_frames(4)
    assert zx.machine.snow == snow
