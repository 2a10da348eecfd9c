"""A key that `until` presses again neither passes a wrong program nor spoils a sound one."""

from contextlib import suppress

import pytest

from rig import BenchFault, Colour, WaitTimeout, open_bench
from tests.exploring.programs import source
from tests.testing.conftest import judged
from tests.testing.test_blame import is_red
from tests.testing.test_holding import lose_first

TAP = "call await_q | call release"
RED = "ld a,2 | out (254),a"
RELEASE = "jp idle | release: halt | ld a,0xFB | in a,(254) | rra | jr nc,release | ret"


def program(folder, statements):
    return source(folder, f"{statements} | {RELEASE}")


def test_a_program_that_needs_two_presses_fails_where_no_key_can_be_lost(tmp_path):
    with open_bench("emulator") as bench:
        bench.load(program(tmp_path, f"{TAP} | {TAP} | {RED}"))
        with pytest.raises(WaitTimeout):
            bench.press("Q", until=is_red, timeout_s=1)


def test_on_a_wired_bench_it_gets_no_verdict(opened, tmp_path):
    bench, session, _ = opened()
    bench.load(program(tmp_path, f"{TAP} | {TAP} | {RED}"))
    with pytest.raises(BenchFault, match=r"press Q.*more than one press"), judged(session):
        bench.press("Q", until=is_red, timeout_s=1)


@pytest.mark.slow
def test_nor_does_one_that_needs_them_only_on_the_benchs_own_hardware(opened, tmp_path):
    bench, session, _ = opened()
    keyboard, press, count = session.bench.keyboard, session.bench.keyboard.press, iter(range(99))
    bench.load(program(tmp_path, f"{TAP} | {RED}"))
    keyboard.press = lambda strokes, *edge: press(
        strokes if strokes[0].hold_ms != 81 or next(count) % 2 else [], *edge
    )
    with pytest.raises(BenchFault, match=r"press Q.*more than one press"), judged(session):
        bench.press("Q", hold_ms=81, until=is_red, timeout_s=1)


@pytest.mark.slow
def test_a_sound_program_passes_though_its_key_was_lost(opened, tmp_path):
    bench, session, _ = opened()
    bench.load(program(tmp_path, f"{TAP} | {RED}"))
    lose_first(session, 1)
    with judged(session):
        assert bench.press("Q", until=is_red, timeout_s=1).border is Colour.RED


@pytest.mark.slow
@pytest.mark.parametrize("is_right", [True, False])
def test_no_verdict_rests_on_unseen_presses_of_a_wait_that_ran_out(opened, tmp_path, is_right):
    # It counts presses of Q, and P shows the count in the border.
    counts = "ld c,0 | more: halt | ld a,0xFB | in a,(254) | rra | jr c,other | inc c"
    counts += " | call release | other: ld a,0xDF | in a,(254) | rra | jr c,more"
    bench, session, _ = opened()
    bench.load(program(tmp_path, f"{counts} | ld a,c | out (254),a"))
    with suppress(WaitTimeout):
        bench.press("Q", until=is_red, timeout_s=1)
    bench.press("P")
    with pytest.raises(BenchFault), judged(session):
        assert bench.look().border is Colour(1 if is_right else 5)
