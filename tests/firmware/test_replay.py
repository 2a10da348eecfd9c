"""Keys by frame, on the firmware and on its twin."""

from contextlib import nullcontext

import pytest

from rig.drivers.keyboard import KeyChange
from rig.errors import BenchFault
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.models import KEYS_LEAD_T, ZX48, ZX128
from rig.spectrum.presses import NO_KEYS, FramePress, Presses
from rig.spectrum.tape import DATA_FLAG, PlainBlock
from rig.virtual.connectors import Signal
from rig.virtual.world import World
from rig.wires.adapter import SILENCE_S, TICKS_PER_S
from tests.support.adapter import Replaying, connected, strokes
from tests.support.frames import random_presses

LEAD_US = 1e6 * KEYS_LEAD_T / ZX48.clock_hz
BUSY = random_presses(1, 400, 200)
"""More moves than the queue holds at once."""


def taps(*frames, key=Key.A):
    return Presses.of(FramePress(key, frame, frame + 1) for frame in frames)


def played(new_board, presses, **options):
    replaying = Replaying(new_board, presses, **options)
    replaying.frames.wait_for(presses.end_frame + 1)
    replaying.frames.check()
    assert replaying.seen() == presses
    return replaying


@pytest.mark.parametrize("skew", [-0.005, 0.005])
def test_a_lone_key_moves_within_3_us_of_its_time(new_board, skew):
    leads_us = played(new_board, taps(*range(2, 40, 3)), skew=skew).leads_us()
    assert leads_us == pytest.approx([LEAD_US] * len(leads_us), abs=3)


@pytest.mark.parametrize(("model", "noise"), [(ZX48, 0), (ZX128, 0.03)])
def test_every_key_and_switch_lands_on_its_frame(new_board, model, noise):
    played(new_board, random_presses(2, 300, 200, CONTROLS), model=model, noise=noise)


def test_all_the_keys_can_move_before_one_interrupt(new_board):
    presses = Presses.of(FramePress(key, 3, 4) for key in CONTROLS)
    assert 5 < min(leads_us := played(new_board, presses).leads_us()) < max(leads_us) < 330


def test_the_loaders_key_may_stay_down_for_the_program(new_board):
    played(new_board, taps(0, key=Key.ENTER))


def test_a_gap_may_be_longer_than_a_move_can_say(new_board):
    played(new_board, taps(1, 600))


def test_the_queue_is_kept_filled_while_the_host_only_sleeps(new_board):
    replaying = Replaying(new_board, BUSY)
    replaying.bench.clock.sleep(201 * ZX48.frame_s)
    replaying.frames.check()
    assert replaying.seen() == BUSY


@pytest.mark.parametrize("noise", [0, 0.03])
def test_live_keys_land_on_the_frame_that_is_returned(new_board, noise):
    replaying = Replaying(new_board, taps(*range(5, 50, 5)), noise=noise)
    states = []
    for turn, names in enumerate(["Q", "Q P", "P", "P", "", "M", ""] * 3):
        keys = frozenset(Key[name] for name in names.split())
        states.append((replaying.frames.hold(keys), keys))
        replaying.bench.clock.sleep(0.0013 * turn)
    replaying.frames.wait_for(max(states[-1][0], 50) + 1)
    assert replaying.seen() == Presses.of([*Presses.of_states(states), *taps(*range(5, 50, 5))])


def test_the_queue_is_kept_filled_through_live_keys_without_a_break(new_board):
    replaying = Replaying(new_board, BUSY)
    while replaying.frames.hold(NO_KEYS) < 202:
        pass
    assert replaying.seen() == BUSY


def test_a_key_stays_down_while_anything_holds_it(new_board):
    replaying = Replaying(new_board, presses := Presses.of([FramePress(Key.A, 0, 20)]))
    replaying.adapter.press(strokes("A"))
    replaying.frames.hold(frozenset({Key.A}))
    replaying.frames.hold(NO_KEYS)
    replaying.frames.wait_for(21)
    assert replaying.seen() == presses


def test_letting_go_forgets_the_presses_and_keeps_the_count(new_board):
    replaying = Replaying(new_board, taps(2, 30))
    replaying.frames.wait_for(5)
    replaying.adapter.release_all()
    replaying.frames.wait_for(40)
    assert 0 < replaying.bench.clock.now_s() - replaying.interrupt_s(40) < 0.04
    assert replaying.seen() == taps(2)


def test_the_hosts_count_follows_a_machine_whose_clock_differs(new_board):
    replaying = Replaying(new_board, skew=0.001)
    replaying.bench.clock.sleep(20)
    frame = replaying.frames.current
    assert replaying.frames.start_s(frame) == pytest.approx(replaying.interrupt_s(frame), abs=0.017)


def test_keys_move_by_frame_while_a_tape_plays(new_board):
    replaying = Replaying(new_board, presses := taps(*range(2, 40, 4)))
    block = PlainBlock.of(DATA_FLAG, bytes(range(100)), leader_s=0.2, pause_ms=200)
    replaying.adapter.play_tape([block])
    replaying.frames.check()
    assert replaying.seen() == presses
    bits_s = replaying.bench.analyser.widths_s(Signal.EAR)[-1600:-1]
    nearest_s = [min((855, 1710), key=lambda t: abs(t / 3.5e6 - s)) / 3.5e6 for s in bits_s]
    assert bits_s == pytest.approx(nearest_s, abs=60e-6)


def test_timed_keys_can_start_on_a_frames_edge(new_board):
    bench, adapter = connected(new_board, frame_s=ZX48.frame_s, noise=0.03)
    for turn in range(8):
        adapter.press(strokes("A"), ZX48)
        adapter.change([KeyChange(0, Key.B, True), KeyChange(7, Key.B, False)], 3, ZX48)
        bench.clock.sleep(0.2 + 0.003 * turn)
    downs_s = [time_s for time_s, closed in bench.analyser.trace(Signal.MATRIX) if closed]
    assert len(downs_s) == 16
    assert all(30e-6 < -time_s % ZX48.frame_s <= 201 / TICKS_PER_S for time_s in downs_s)


@pytest.mark.parametrize("frame_s", [None, 1 / 60, 71680 / 3.5e6, 1e-4], ids=str)
def test_a_wire_without_a_spectrums_pulse_is_a_bench_fault(new_board, frame_s):
    bench, adapter = connected(new_board, frame_s=frame_s)
    with pytest.raises(BenchFault, match="no steady 50 Hz pulse"):
        adapter.start_in_step(taps(1), ZX48)
    adapter.press(strokes("B"))
    adapter.wait_idle()
    assert bench.analyser.typed() == "B"


@pytest.mark.parametrize("mishap", ["lost", "early", "extra"])
def test_one_wrong_pulse_is_a_bench_fault(new_board, mishap):
    replaying = Replaying(new_board, taps(*range(5, 100, 5)))
    bench, wired = replaying.bench, replaying.bench.far
    bench.clock.sleep(replaying.interrupt_s(9) + 0.001 - bench.clock.now_s())
    wired.frame_s = None
    early_s = {"lost": [], "early": [0.00015], "extra": [0.009, 0]}[mishap]
    for each_s in early_s:
        wired.board.interrupt(replaying.interrupt_s(10) - each_s)
    bench.clock.sleep(ZX48.frame_s)
    wired.frame_s = ZX48.frame_s
    for call in (lambda: replaying.frames.wait_for(20), replaying.frames.check):
        with pytest.raises(BenchFault, match="lost count"):
            call()


def test_the_next_program_starts_with_a_clean_count(new_board):
    replaying = Replaying(new_board, taps(50))
    replaying.bench.far.frame_s = None
    replaying.bench.clock.sleep(0.1)
    replaying.bench.far.frame_s = ZX48.frame_s
    replaying.adapter.release_all()
    with pytest.raises(BenchFault, match="lost count"):
        replaying.frames.check()
    replaying.adapter.start_in_step(taps(1), ZX48)
    replaying.frames.wait_for(3)


@pytest.mark.parametrize("then", ["check", "let go"])
@pytest.mark.parametrize(
    ("presses", "stall_s", "cause"),
    [(BUSY, 2.0, "in time for their frames"), (taps(1, 400), SILENCE_S + 0.2, "dropped the keys")],
    ids=["dry", "silent"],
)
def test_a_host_that_stalls_is_a_bench_fault(new_board, monkeypatch, presses, stall_s, cause, then):
    monkeypatch.setattr(World, "repeating", lambda *_: nullcontext())
    replaying = Replaying(new_board, presses)
    replaying.bench.clock.sleep(stall_s)
    if then == "let go":
        replaying.adapter.release_all()
    with pytest.raises(BenchFault, match=cause):
        replaying.frames.check()


def test_moves_that_come_late_are_not_made(new_board):
    replaying = Replaying(new_board, BUSY)
    port, write = replaying.bench.port, replaying.bench.port.write
    late = []
    port.write = late.append
    replaying.bench.clock.sleep(1.5)
    moved = len(replaying.bench.analyser.changes)
    port.write = write
    port.write(b"".join(late))
    replaying.bench.clock.sleep(0.5)
    assert len(replaying.bench.analyser.changes) == moved
    with pytest.raises(BenchFault, match="in time for their frames"):
        replaying.frames.check()


def test_an_adapter_that_restarts_is_a_bench_fault(new_board):
    replaying = Replaying(new_board, taps(300))
    replaying.bench.far.restart()
    with pytest.raises(BenchFault, match="restarted"):
        replaying.frames.wait_for(301)
