"""Tape and the nibble stream, at the pins of the firmware and of its twin."""

import random
from itertools import pairwise

import pytest

from rig.drivers.adapter.encoding import NibbleRun, NibbleTiming
from rig.errors import BenchFault
from rig.spectrum.tape import ROM_PULSES, T_STATES_PER_S, Bits, Block, PlainBlock, Pulses, PureTone
from rig.virtual.adapter.twin import Twin
from rig.virtual.connectors import Signal
from rig.wires.adapter import Interface
from tests.support.adapter import connected

PULSE_ERROR_S = 5e-6
"""The ROM tells a 0 from a 1 by about 240 us."""
LATE = (0.016, 0.016)
DATA = random.Random(1).randbytes(6000)
FASTEST = Pulses(leader_t=700, sync1_t=175, sync2_t=200, zero_t=175, one_t=350)


def widths_of(block):
    pulses = block.pulses
    bits = "".join(f"{byte:08b}" for byte in block.data)
    widths_t = [pulses.leader_t] * block.leader_pulses + [pulses.sync1_t, pulses.sync2_t]
    widths_t += [pulses.one_t if bit == "1" else pulses.zero_t for bit in bits for _ in range(2)]
    return [width_t / T_STATES_PER_S for width_t in widths_t]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pulses", "size", "leader", "noise"),
    [(ROM_PULSES, 100, 200, 0), (ROM_PULSES, 1100, 1001, 0.002), (FASTEST, 1500, 1000, 0)],
)
def test_every_tape_pulse_has_its_width(new_board, pulses, size, leader, noise):
    bench, adapter = connected(new_board, latency_s=LATE, noise=noise)
    block = PlainBlock(DATA[:size], leader, pause_ms=10, pulses=pulses)
    adapter.play_tape([block])
    wanted_s, seen_s = widths_of(block), bench.analyser.widths_s(Signal.EAR)
    # An even leader leaves EAR high at the last edge, and it comes down a millisecond later.
    assert seen_s[len(wanted_s) :] == pytest.approx([] if leader % 2 else [0.001], abs=50e-6)
    assert max(abs(a - b) for a, b in zip(wanted_s, seen_s, strict=False)) < PULSE_ERROR_S
    assert bench.analyser.trace(Signal.EAR)[-1][1] == 0


def test_blocks_are_parted_by_their_pauses(new_board):
    bench, adapter = connected(new_board, Interface.PS2_UNO)
    adapter.play_tape([PlainBlock(b"\xff", 11, pause_ms=250)] * 2)
    assert max(bench.analyser.widths_s(Signal.EAR)) == pytest.approx(0.251, abs=100e-6)


def margins_us(analyser, half_row):
    """The shortest time from a data switch to a clock edge, and from a clock edge to a change."""
    settles, holds, clock = [], [], 0
    trace = analyser.trace(Signal.MATRIX)
    for (before_s, before), (after_s, after) in pairwise([(0.0, 0), *trace]):
        was_edge = before >> 5 * half_row + 4 != clock
        clock = before >> 5 * half_row + 4
        if was_edge:
            holds.append(after_s - before_s)
        if after >> 5 * half_row + 4 != clock:
            assert (before ^ after).bit_count() == 1
            settles.append(after_s - before_s)
    return min(settles) * 1e6, min(holds) * 1e6


@pytest.mark.parametrize(
    ("interface", "timing", "size"),
    [
        (Interface.MT8808, NibbleTiming(), 2000),
        (Interface.MT8816, NibbleTiming(half_row=7, setup_us=1, hold_us=1), 2000),
        (Interface.MT8808, NibbleTiming(half_row=0, setup_us=255, hold_us=255), 300),
    ],
)
def test_nibbles_arrive_whole_and_never_sooner_than_asked(new_board, interface, timing, size):
    bench, adapter = connected(new_board, interface)
    data = DATA[:size] + b"\xc0\xdb\xdc\xdd" * 30
    adapter.send_nibbles([NibbleRun(data)], timing)
    assert bench.analyser.nibble_bytes(timing.half_row) == data
    setup_us, hold_us = margins_us(bench.analyser, timing.half_row)
    assert setup_us >= timing.setup_us
    assert hold_us >= timing.hold_us
    assert bench.analyser.matrix == 0
    assert adapter.resends == 0


def test_runs_end_with_every_switch_open_for_their_pause(new_board):
    bench, adapter = connected(new_board)
    adapter.send_nibbles([NibbleRun(b"\x12\x30", pause_ms=40), NibbleRun(b""), NibbleRun(b"\x00")])
    trace = bench.analyser.trace(Signal.MATRIX)
    rests_s = [end - start for (start, matrix), (end, _) in pairwise(trace) if not matrix]
    assert max(rests_s) == pytest.approx(0.04, abs=200e-6)
    assert bench.analyser.nibble_bytes() == b"\x12\x30\x00"


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "size"), [(0.001, 4000), (0.02, 600)])
def test_a_noisy_line_only_slows_the_nibbles(new_board, noise, size):
    bench, adapter = connected(new_board, noise=noise, seed=3)
    adapter.send_nibbles([NibbleRun(DATA[:size])])
    assert bench.analyser.nibble_bytes() == DATA[:size]
    assert adapter.resends > 0


def bytes_per_s(new_board, timing, data):
    bench, adapter = connected(new_board, latency_s=LATE)
    start_s = bench.clock.now_s()
    adapter.send_nibbles([NibbleRun(data)], timing)
    return len(data) / (bench.clock.now_s() - start_s)


def test_credits_keep_the_stream_fed_when_replies_are_late(new_board):
    assert bytes_per_s(new_board, NibbleTiming(), DATA) > 11_500


@pytest.mark.parametrize("timing", [NibbleTiming(), NibbleTiming(3, 1, 1), NibbleTiming(3, 30, 60)])
def test_the_twin_streams_as_fast_as_the_firmware(simulator, timing):
    """Otherwise the virtual bench's loading times would say nothing of a real one."""
    compiled = bytes_per_s(simulator.board, timing, DATA[:2000])
    assert bytes_per_s(lambda _: Twin(), timing, DATA[:2000]) == pytest.approx(compiled, rel=0.04)


def test_any_runs_of_pulses_follow_one_another_with_no_gap(new_board):
    bench, adapter = connected(new_board, latency_s=LATE)
    singles = [PureTone(1, 300 + 7 * number) for number in range(100)]
    runs = (PureTone(51, 2168), *singles, Bits(DATA[:1200], 9597, 175, 350), PureTone(2, 175))
    adapter.play_blocks([Block(runs, level=1)])
    wanted_s = list(Block(runs).widths_t() / T_STATES_PER_S)
    assert bench.analyser.widths_s(Signal.EAR) == pytest.approx(wanted_s, abs=PULSE_ERROR_S)


def test_pulses_that_come_too_late_are_a_bench_fault(new_board):
    _, adapter = connected(new_board, latency_s=LATE)
    with pytest.raises(BenchFault, match="did not reach the adapter in time"):
        adapter.play_blocks([Block((PureTone(1, 200),) * 2000)])
