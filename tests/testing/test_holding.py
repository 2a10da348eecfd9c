"""Held keys, timed sequences, pressing until something shows, and the joystick, in a test."""

import time

import pytest

from rig import BenchFault, Colour, UsageError, WaitTimeout
from rig.drivers.devices import WallClock
from rig.testing.steps import step_of_call
from rig.testing.steps.keys import PressTimed
from tests.support.builds import PROGRAMS
from tests.testing.conftest import judged

CONTROLS = PROGRAMS / "controls.asm"
KEMPSTON = {"interface": "mt8816", "joystick": "kempston"}
SWITCHES = ["P", "JOY_RIGHT", "JOY_LEFT", "JOY_DOWN", "JOY_UP", "JOY_FIRE"]


def closed(screen):
    return [name for name, paper in zip(SWITCHES, screen.paper[0], strict=False) if paper == "2"]


def border_is(colour):
    return lambda screen: screen.border is colour


def lose_first(session, presses):
    press, lost = session.bench.keyboard.press, iter(range(presses))
    session.bench.keyboard.press = lambda strokes, *edge: press(
        strokes if next(lost, None) is None else [], *edge
    )


def test_keys_stay_down_while_the_block_presses_looks_and_waits(opened):
    bench, _, _ = opened(keyboard=KEMPSTON)
    bench.load(CONTROLS)
    with bench.hold("P JOY_UP"):
        with bench.hold("JOY_FIRE+P"):
            bench.wait(5)
            assert closed(bench.look()) == ["P", "JOY_UP", "JOY_FIRE"]
        bench.press("SPACE")
        assert closed(bench.wait_for(border_is(Colour.RED))) == ["P", "JOY_UP"]
        with pytest.raises(UsageError, match="P is being held"):
            bench.press("P")
        with pytest.raises(UsageError, match="Load first"):
            bench.load(CONTROLS)
    bench.wait(0.04)
    assert closed(bench.look()) == []
    bench.press_timed([("SPACE", 0, 40), ("P", 20, 200), ("SPACE", 80, 120)])
    assert bench.look().border is Colour.GREEN


def test_without_the_interface_the_port_floats_and_the_names_are_refused(opened):
    bench, _, _ = opened()
    bench.load(CONTROLS)
    assert closed(bench.wait_for(closed)) == SWITCHES[1:]
    with pytest.raises(UsageError, match=r"no joystick for JOY_UP\. Set keyboard\.joystick"):
        bench.press("JOY_UP")


@pytest.mark.slow
def test_a_failure_in_a_hold_has_the_held_switch_checked(opened):
    bench, session, _ = opened(keyboard=KEMPSTON)
    bench.load(CONTROLS)
    with (
        pytest.raises(WaitTimeout) as failure,
        judged(session),
        bench.hold("JOY_LEFT"),
    ):
        bench.wait_for("never", timeout_s=0.2)
    assert "none of 600 key presses lost" in failure.value.__notes__[0]


def test_a_hold_that_the_adapter_dropped_is_a_bench_fault(opened, monkeypatch):
    bench, session, _ = opened(keyboard=KEMPSTON)
    bench.load(CONTROLS)
    monkeypatch.setattr(session.bench.keyboard, "_send_keepalive", lambda: None)
    with pytest.raises(BenchFault, match="heard nothing"), bench.hold("P"), judged(session):
        bench.wait_for("never", timeout_s=5)


def test_until_presses_again_after_lost_keys_even_beside_a_flashing_cell(opened):
    bench, session, _ = opened()
    bench.load(CONTROLS)
    lose_first(session, 2)
    assert bench.press("SPACE", until=border_is(Colour.RED), timeout_s=1).border is Colour.RED
    bench.wait(0.5)
    assert bench.look().border is Colour.RED


@pytest.mark.parametrize(("keys", "border"), [("SPACE", Colour.RED), ("P", Colour.BLUE)])
def test_until_never_presses_again_once_anything_has_happened(opened, keys, border):
    bench, session, _ = opened(blame=False)
    bench.load(CONTROLS)
    journal = []
    with (
        session.bench.journal.listening(lambda _, channel, text: journal.append((channel, text))),
        pytest.raises(WaitTimeout) as failure,
    ):
        bench.press(keys, until="never", timeout_s=1)
    assert (journal.count(("keys", keys)), failure.value.screen.border) == (1, border)


@pytest.mark.parametrize(
    ("presses", "cause"),
    [
        ("P", "Give a list"),
        ([], "1 to 1000 presses"),
        ([("P", 10, 10)], "whole numbers that rise"),
        ([("P", 0, 0.5)], "a whole number"),
        ([("P", 0, 60_001)], "60000 at most"),
        ([("", 0, 10)], "Name the keys"),
        ([("P", 0, 100), ("Q+P", 50, 200)], "P cannot go down at 50 ms"),
        ([("P", 0, 100), ("P", 100, 200)], "P cannot go down at 100 ms"),
    ],
)
def test_a_senseless_sequence_is_refused(presses, cause):
    with pytest.raises(UsageError, match=cause):
        step_of_call(PressTimed, presses)


def test_the_wall_clock_does_a_chore_while_the_host_is_busy_and_no_longer():
    done, deadline_s = [], time.monotonic() + 20
    with WallClock().repeating(0.01, lambda: done.append(True)):
        while len(done) < 3:
            assert time.monotonic() < deadline_s
    time.sleep(0.05)
    count = len(done)
    time.sleep(0.05)
    assert len(done) == count


def test_keys_are_free_after_a_step_that_failed_within_a_hold(opened):
    bench, session, _ = opened()
    bench.load(CONTROLS)
    with pytest.raises(WaitTimeout):
        bench.hold("P", steps=[{"transcript": {"until": "never", "timeout_s": 0.1}}])
    assert session.state.held == ()
