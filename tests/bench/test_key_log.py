"""A wired bench logs each key for its film at the time when the adapter presses it."""

from types import SimpleNamespace

import pytest

from rig.bench.footage import KeyLog, LoggedFrames
from rig.drivers.keyboard import Stroke
from rig.spectrum.keys import Key
from rig.spectrum.models import ZX48
from rig.spectrum.presses import NO_KEYS, FramePress


def as_it_is(key):
    return key


@pytest.mark.parametrize("on_edge", [False, True])
def test_a_key_waits_for_a_frames_edge_only_if_it_was_sent_to(on_edge):
    (log := KeyLog()).add_strokes([Stroke((Key.Q,))], as_it_is, 0.005, on_edge)
    down_t, _ = log.schedule.changes(0, ZX48.clock_hz)[0]
    assert down_t == (log.schedule.edge_t(1) if on_edge else log.t_at(0.005))


def test_live_holds_are_logged_from_the_frame_that_the_adapter_gave_them():
    given = iter([7, 12])
    frames = LoggedFrames(SimpleNamespace(hold=lambda _: next(given)), log := KeyLog(), as_it_is)
    assert [frames.hold(keys) for keys in (frozenset({Key.P}), NO_KEYS)] == [7, 12]
    assert list(log.schedule.presses_until(ZX48.clock_hz)) == [FramePress(Key.P, 7, 12)]
