"""A wrong argument is the test's mistake, and is never held against the program."""

import re

import pytest

from rig import Key, UsageError
from rig.drivers.keyboard import Stroke
from rig.testing.steps import step_of_call
from rig.testing.steps.keys import Press


def test_a_wrong_argument_is_refused_before_the_bench_is_touched(opened):
    bench, session, _ = opened()
    began_s = session.bench.clock.now_s()
    for call, cause in [
        (lambda: bench.wait_for(re.compile("SCORE")), "some text or a condition, not re.compile"),
        (lambda: bench.wait_for(False), "some text or a condition, not False"),
        (lambda: bench.wait_for("SCORE", timeout_s=None), "timeout_s cannot be None"),
        (lambda: bench.press("P", until=100), "until: It must be some text or a condition"),
        (lambda: bench.press(["Q", "P"]), "keys in one string"),
        (lambda: bench.press(4), "keys in one string"),
        (lambda: bench.press("P", hold_ms="long"), "hold_ms: It must be a whole number"),
        (lambda: bench.press("P", gap_ms=-1), "gap_ms: It must be 0 or more"),
        (lambda: bench.listen(1, press=None), "press cannot be None"),
        (lambda: bench.type(42), "text: It must be text"),
        (lambda: bench.wait("soon"), "seconds: It must be a number"),
        (lambda: bench.wait(float("inf")), "seconds: It must be a number"),
        (lambda: bench.wait(), "wait(): missing a required argument: 'seconds'"),
        (lambda: bench.look(timeout=1), "unexpected keyword argument 'timeout'"),
        (lambda: bench.load(), "path of a file"),
        (lambda: bench.load(bytes(10)), "path of a file"),
        (lambda: bench.expect_screen(None), "file cannot be None"),
    ]:
        with pytest.raises(UsageError, match=re.escape(cause)):
            call()
    assert session.bench.clock.now_s() == began_s


def test_times_that_were_worked_out_are_rounded_to_milliseconds():
    [stroke] = step_of_call(Press, "P", hold_ms=3 * 1000 / 50, gap_ms=19.968).strokes()
    assert stroke == Stroke((Key.P,), 60, 20)
    assert type(stroke.hold_ms) is type(stroke.gap_ms) is int
