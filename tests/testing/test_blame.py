"""A plain test's failure is the program's only once the bench has been cleared of it."""

import itertools
from dataclasses import replace

import pytest

from rig import BenchFault, Colour, Key, WaitTimeout
from rig.bench.health import BenchUse, Health, KeyCount
from rig.errors import RigFault
from tests.support.builds import PROGRAMS
from tests.support.tampering import queueing
from tests.testing.conftest import judged

KEY_BORDER = PROGRAMS / "key-border.asm"


def lose_presses(session, every, and_these=()):
    """Lose one in so many of the test card's presses, and the test's own with these numbers."""
    keyboard, press = session.bench.keyboard, session.bench.keyboard.press
    counted, own = itertools.count(1), itertools.count(1)

    def is_lost(stroke):
        if stroke.hold_ms < 10:
            return every and next(counted) % every == 0
        return stroke.hold_ms == 80 and next(own) in and_these

    keyboard.press = lambda strokes, *edge: press([s for s in strokes if not is_lost(s)], *edge)


def is_red(screen):
    return screen.border is Colour.RED


def fail_an_assertion(bench, session):
    bench.load(KEY_BORDER)
    for key in "12":
        bench.press(key)
        bench.look()
    session.assign_blame(failure := AssertionError("the borders are wrong"))
    return failure


@pytest.mark.slow
def test_on_a_healthy_bench_a_bare_assertion_stands(opened):
    bench, session, _ = opened()
    [note] = fail_an_assertion(bench, session).__notes__
    assert "passed a strict check: none of 600 key presses lost or doubled" in note


@pytest.mark.slow
def test_a_wait_that_a_lost_key_spoilt_is_a_bench_fault_with_the_measured_loss(opened):
    bench, session, _ = opened()
    lose_presses(session, every=100, and_these=[1])
    bench.load(KEY_BORDER)
    bench.press("2")
    with (
        pytest.raises(BenchFault, match=r"6 lost and 0 doubled of 600 key presses \(1.0%\)"),
        judged(session),
    ):
        bench.wait_for(is_red, timeout_s=0.5)


@pytest.mark.slow
def test_an_assertion_about_an_earlier_screen_that_a_lost_key_spoilt_is_a_bench_fault(opened):
    bench, session, _ = opened()
    lose_presses(session, every=100, and_these=[1])
    with pytest.raises(BenchFault, match="did not go wrong in the same way"):
        fail_an_assertion(bench, session)


@pytest.mark.slow
def test_a_loss_that_comes_again_once_is_still_the_benchs(opened):
    bench, session, _ = opened()
    lose_presses(session, every=10, and_these=[1, 2, 3])
    bench.load(KEY_BORDER)
    bench.press("2")
    with pytest.raises(BenchFault, match="60 lost"), judged(session):
        bench.wait_for(is_red, timeout_s=0.2)


@pytest.mark.slow
def test_on_a_lossy_bench_a_wait_that_always_runs_out_is_the_programs_fault(opened):
    bench, session, _ = opened()
    lose_presses(session, every=100, and_these=[2])
    bench.load(KEY_BORDER)
    bench.press("3")
    with pytest.raises(WaitTimeout) as caught, judged(session):
        bench.wait_for(is_red, timeout_s=0.2)
    assert "went wrong in the same way from 2 new loads" in "".join(caught.value.__notes__)


@pytest.mark.slow
def test_on_a_lossy_bench_an_assertion_about_screens_that_recur_stands(opened):
    bench, session, _ = opened()
    lose_presses(session, every=100)
    assert "is not sound" in fail_an_assertion(bench, session).__notes__[0]


@pytest.mark.slow
def test_video_that_grew_late_in_mid_test_is_never_repeated_into_a_verdict(opened):
    bench, session, camera = opened()
    bench.load(KEY_BORDER)
    camera.change = queueing(4)
    bench.press("2")
    bench.look()
    with pytest.raises(BenchFault, match="ms late"):
        session.assign_blame(AssertionError())


def test_with_blame_turned_off_the_program_is_left_running(opened):
    bench, session, _ = opened(blame=False)
    bench.load(KEY_BORDER)
    bench.press("3")
    with pytest.raises(WaitTimeout), judged(session):
        bench.wait_for(is_red, timeout_s=0.2)
    assert bench.look().border is Colour.MAGENTA


def test_a_bug_in_the_rig_is_no_failure_and_one_in_a_condition_is_the_tests_own(opened):
    bench, _, camera = opened()
    with pytest.raises(ZeroDivisionError):
        bench.wait_for(lambda _: 1 / 0)
    camera.change = lambda _: 1 / 0
    with pytest.raises(RigFault, match="The rig itself failed: ZeroDivisionError"):
        bench.look()


def test_the_chance_of_trouble_allows_for_one_bad_key_among_many():
    good = dict.fromkeys(list(Key)[:19], KeyCount(30, 0, 0))
    health = Health(good | {Key.SPACE: KeyCount(30, 12, 0)}, late_share=0)
    assert health.chance_of_trouble(BenchUse({Key.SPACE: 1})) == pytest.approx(0.4)
    assert health.chance_of_trouble(BenchUse({Key.Z: 1})) == pytest.approx(13 / 600)
    assert Health(good, 0).chance_of_trouble(BenchUse({Key.Z: 100}, looks=5)) == 0
    assert replace(health, late_share=0.1).chance_of_trouble(BenchUse(looks=2)) == pytest.approx(
        0.19
    )
