"""A virtual machine that meets what it does not model fails, and says what that was."""

import pytest

from rig.bench.wiring import far_end
from rig.errors import BenchFault
from rig.spectrum.snapshot import Registers, Snapshot
from rig.virtual.connectors import Signal
from tests.support.benches import virtual_bench, virtual_settings
from tests.support.crowded import assembled
from tests.support.snapshots import with_bytes

MUL = "defb 237,48"
EMPTY = Snapshot.of_48k(Registers(pc=0x8000, sp=0xF000), bytes(0xC000))


def out(port, value):
    return f"ld bc,{port}|ld a,{value}|out (c),a"


def nextreg(number, value):
    return f"{out(0x243B, number)}|{out(0x253B, value)}"


def program(code):
    return with_bytes(EMPTY, 2, 0, assembled(f"{code}|jr $"))


@pytest.fixture(scope="module")
def machines():
    names = ("next", "uno", "divmmc")
    built_in = {name: far_end(virtual_settings(f"virtual-{name}")).machine for name in names}
    by_tape = virtual_settings("virtual-next", loader={"boot": "tape"})
    return built_in | {"next by tape": far_end(by_tape).machine}


def picture_after(machine, code):
    now_s = machine.now_s
    machine.run_until(now_s, [(now_s, Signal.RESET, 1), (now_s, Signal.RESET, 0)])
    machine.restore(program(code))
    machine.run_until(now_s + 0.1)
    return machine.raster_at(machine.now_s)


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("next", MUL, "opcode ED 30, at 8000"),
        ("next by tape", MUL, "opcode ED 30, at 8000"),
        ("next by tape", "ld hl,12525|ld (32774),hl|nop|nop", "opcode ED 30, at 8006"),
        ("next", "defb 237,145,7,3", "opcode ED 91"),
        ("next", "rst 8|defb 154", "call 9A, by RST 8 at 8000"),
        ("uno", "rst 8|defb 136", "call 88"),
        ("divmmc", "rst 8|defb 154", "call 9A"),
        ("next", nextreg(0x56, 30), "NextReg 56"),
        ("next", nextreg(0x07, 3), "NextReg 07"),
        ("next", f"{out(0x243B, 0x1F)}|inc b|in a,(c)", "NextReg 1F"),
        ("next", out(0x123B, 2), "Layer 2"),
        ("next", "ld a,131|out (107),a", "DMA"),
        ("next", out(0xFF, 2), "Timex"),
        ("uno", out(0xFF, 6), "Timex"),
        ("uno", f"{out(0xBF3B, 64)}|{out(0xFF3B, 1)}", "ULAplus"),
        ("uno", f"{out(0xFC3B, 0x40)}|{out(0xFD3B, 3)}", "ZX-Uno register 40"),
    ],
)
def test_says_what_it_met(machines, name, code, said):
    with pytest.raises(BenchFault, match=said):
        picture_after(machines[name], code)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("next", "ld hl,12525"),  # Its operand is ED 30.
        ("next", "set 5,l|jr nc,$+2"),  # CB ED, 30 00
        ("next by tape", f"ld hl,12525|jr $+4|{MUL}"),
        ("next", f"halt|{MUL}"),
        ("next", f"jr $+4|{MUL}"),
        ("next", "in a,(255)|in a,(31)|in a,(223)"),
        ("next", f"{out(0xFFFD, 7)}|{out(0xBFFD, 56)}|{out(0x7FFD, 16)}|{out(0xFB, 4)}"),
        ("next", f"{nextreg(0x07, 0)}|{out(0x123B, 0)}|{out(0xFF, 0)}"),
        ("uno", MUL),
        ("divmmc", f"{MUL}|{out(0xFF, 2)}|{out(0xFF3B, 1)}"),
    ],
)
def test_what_a_plain_spectrum_does_is_let_be(machines, name, code):
    assert picture_after(machines[name], code) is not None


@pytest.mark.slow
def test_code_that_is_made_and_run_at_once_is_met_and_the_next_load_mends_the_bench():
    with virtual_bench("virtual-next") as rigged:
        bench = rigged.bench
        bench.load(program("ld hl,36864|ld (hl),237|inc l|ld (hl),48|inc l|ld (hl),201|call 36864"))
        with pytest.raises(BenchFault, match="ED 30"):
            bench.video.look(bench.clock.now_s() + 0.1)
        with pytest.raises(BenchFault, match="ED 30"):
            bench.audio.made_after(bench.clock.now_s(), 0.1)
        bench.load(program(out(0xFE, 2)))
        assert bench.video.look(bench.clock.now_s() + 0.1).screen.border == 2
