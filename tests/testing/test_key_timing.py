"""A failure that the microseconds of a real adapter's keys may have caused has no verdict."""

import pytest

from rig import BenchFault, WaitTimeout, open_bench
from rig.bench.key_schedule import KeySchedule, KeySkew
from rig.spectrum.keys import Key
from rig.spectrum.models import ZX48
from rig.spectrum.presses import FramePress, Presses
from rig.testing import history
from rig.virtual.adapter import replay
from tests.testing.conftest import judged

PRESSES = [("SPACE", 5, 8), ("M", 10, 12), ("B", 15, 17), ("N", 20, 22)]
SEEDS_ITSELF = """
start:  ld a,2
        call 0x1601
        ld b,8
        ld de,0x1F00
next:   di
        nop             ; With these, a read falls just after the keys move.
        nop
        ld a,0x7F
        in a,(0xFE)
        and 0x1F
        cp d
        jr z,next
        ld d,a
        ld a,r
        add a,e
        rlca
        ld e,a
        djnz next
        ld c,e
        call 0x2D2B
        call 0x2DE3
        ld a,"!"
        rst 0x10
stop:   jr stop
"""
AWAITS_Q = "ei\nawait: halt\n ld a,0xFB\n in a,(0xFE)\n rra\n jr c,await\n ld c,e"
COUNTS_FRAMES = """
start:  ld a,2
        call 0x1601
        ld a,"G"
        rst 0x10
        ld a,"O"
        rst 0x10
        ld bc,0
await:  halt
        inc bc
        ld a,0xFB
        in a,(0xFE)
        rra
        jr c,await
        call 0x2D2B
        call 0x2DE3
        ld a,"!"
        rst 0x10
stop:   jr stop
"""


def source(folder):
    (path := folder / "seed.asm").write_text(SEEDS_ITSELF)
    return path


@pytest.fixture
def late_keys(monkeypatch):
    """The twin moves its keys almost as late as the firmware may."""
    monkeypatch.setattr(replay, "_COMPARATOR_S", 2.9e-6)


def wait_for_text(opened, program, text, then_press=None):
    bench, session, _ = opened(name="virtual")
    with judged(session):
        bench.load(program, presses=PRESSES)
        bench.wait_for_frame(40)
        if then_press:
            bench.press(then_press)
        bench.wait_for(text, timeout_s=0.3)


def test_a_seed_that_late_keys_changed_has_no_verdict(opened, tmp_path, late_keys):
    with open_bench("emulator") as exact:
        exact.load(source(tmp_path), presses=PRESSES)
        exact.wait_for_frame(40)
        seed = exact.look().text[0].strip()
    assert seed.endswith("!")
    with pytest.raises(BenchFault, match=r"timing of the keys.*microseconds.*`emulator`"):
        wait_for_text(opened, source(tmp_path), seed)


def test_a_fault_that_the_reference_shows_too_is_the_programs(opened, tmp_path):
    with pytest.raises(WaitTimeout):
        wait_for_text(opened, source(tmp_path), "WON")


def test_a_program_that_no_key_timing_changes_is_blamed_for_any_screen(opened, tmp_path):
    program = tmp_path / "echo.asm"
    program.write_text("start: halt\n ld a,(23560)\n ld (0x4000),a\n ld (0x5800),a\n jr start\n")
    with pytest.raises(WaitTimeout):
        wait_for_text(opened, program, "WON", then_press="Q")


@pytest.mark.slow
def test_so_has_one_that_shows_only_after_a_press(opened, tmp_path, late_keys):
    (program := tmp_path / "hidden.asm").write_text(SEEDS_ITSELF.replace("ld c,e", AWAITS_Q))
    with open_bench("emulator") as exact:
        exact.load(program, presses=PRESSES)
        exact.wait_for_frame(40)
        seed = exact.press("Q", until="!").text[0].strip()
    with pytest.raises(BenchFault, match="timing of the keys"):
        wait_for_text(opened, program, seed, then_press="Q")


@pytest.mark.slow
def test_and_one_that_the_frame_of_a_steps_key_changed(opened, tmp_path):
    (program := tmp_path / "frames.asm").write_text(COUNTS_FRAMES)

    def play(bench):
        bench.load(program)
        bench.wait_for("GO")
        bench.hold("Q", seconds=0.1)

    with open_bench("emulator") as exact:
        play(exact)
        shown = exact.wait_for("!").text[0].strip()
    bench, session, _ = opened(name="virtual")
    play(bench)
    with pytest.raises(BenchFault, match=r"timing of the keys.*`presses`"), judged(session):
        bench.wait_for(shown, timeout_s=0.3)


def test_a_pass_does_not_run_the_reference(opened, tmp_path, late_keys, monkeypatch):
    monkeypatch.delattr(history, "Reference")
    wait_for_text(opened, source(tmp_path), "!")


def test_skewed_keys_move_one_by_one_and_come_up_first():
    presses = Presses.of([FramePress(Key.B, 1, 2), FramePress(Key.A, 2, 3)])
    keys = KeySchedule(ZX48, presses, KeySkew(first_late_us=-2, apart_us=6))
    edge_t = keys.edge_t(2)
    assert keys.changes(edge_t - 99, edge_t + 99) == [(edge_t - 7, set()), (edge_t + 14, {Key.A})]
