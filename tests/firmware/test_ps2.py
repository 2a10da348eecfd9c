"""The PS/2 lines of the firmware and of its twin, edge by edge."""

from itertools import pairwise

import pytest

from rig.virtual.adapter.board import Output
from rig.virtual.adapter.ps2_port import Ps2Port
from rig.wires.adapter import Interface
from rig.wires.ps2 import frame_bits
from tests.support.adapter import AdapterBench, strokes

US = 1e-6


class Probe:
    """Stands in for the wiring: a PS/2 port whose commands are the test's to choose."""

    def __init__(self, board):
        self.board = board
        self.port = Ps2Port(board)
        self.hear, self.take_sent = board.hear, board.take_sent
        self.edges, self.heard = [], bytearray()
        self._now_s = 0.0

    def run_until(self, time_s):
        while self._now_s < time_s:
            self._now_s = self.port.advance(self._now_s, time_s)
            for edge in self.board.run_until(self._now_s):
                self.edges.append(edge)
                if (byte := self.port.see(edge)) is not None:
                    self.heard.append(byte)
        return []

    def take(self):
        heard = self.heard.hex(" ")
        self.heard.clear()
        self.edges.clear()
        return heard


def probed(new_board, interface=Interface.PS2_NEXT):
    probe = Probe(new_board(interface))
    bench = AdapterBench(interface, far=probe, latency_s=(0, 0))
    adapter = bench.connect()
    assert probe.take() == "aa"
    return probe, bench.clock, adapter


@pytest.mark.parametrize(
    ("interface", "keys", "reset"),
    [
        (Interface.PS2_NEXT, "12 29 f0 29 f0 12 14 4d f0 4d f0 14", "0c f0 0c"),
        (
            Interface.PS2_UNO,
            "14 e0 f0 14 29 f0 29 f0 14 e0 2f 4d f0 4d e0 f0 2f",
            "e0 14 11 e0 71 e0 f0 71 f0 11 e0 f0 14",
        ),
    ],
)
def test_each_machine_gets_its_own_codes(new_board, interface, keys, reset):
    probe, _, adapter = probed(new_board, interface)
    adapter.press(strokes("CAPS+SPACE SYMBOL+P"))
    adapter.wait_idle()
    assert probe.take() == keys
    adapter.reset()
    adapter.wait_idle()
    assert probe.take() == reset


def test_the_edges_keep_to_the_standard_while_the_host_talks(new_board):
    probe, _, adapter = probed(new_board)
    adapter.press(strokes("Q W E R T Y " * 10, 5, 5))
    adapter.wait_idle()
    clock = [edge.time_s for edge in probe.edges if edge.output is Output.PS2_CLOCK]
    data = [edge.time_s for edge in probe.edges if edge.output is Output.PS2_DATA]
    assert len(clock) == 60 * 3 * 22
    assert data
    for start in range(0, len(clock), 22):
        assert all(30 * US < b - a < 50 * US for a, b in pairwise(clock[start : start + 22]))
        assert start == 0 or clock[start] - clock[start - 1] > 50 * US
    for time_s in data:
        after = next(place for place, edge_s in enumerate(clock) if edge_s > time_s)
        assert after % 2 == 0, "Data changes only while the clock is high."
        assert 5 * US < clock[after] - time_s < 25 * US
        assert after == 0 or time_s - clock[after - 1] > 5 * US


@pytest.mark.parametrize(
    ("commands", "replies"),
    [
        ("ff", "fa aa"),
        ("f2", "fa ab 83"),
        ("ee", "ee"),
        ("f8", "fa"),
        ("ed 07", "fa fa"),
        ("f3 20 20", "fa fa fe"),
        ("f0 00", "fa fa 02"),
        ("ed ee", "fa ee"),
        ("f2 fe", "fa ab 83 83"),
    ],
)
def test_the_machines_commands_are_answered_in_time(new_board, commands, replies):
    probe, clock, _ = probed(new_board)
    for command in bytes.fromhex(commands):
        probe.port.send(command)
        clock.sleep(0.01)
    assert probe.take() == replies


def test_a_command_is_acknowledged_on_the_line_and_a_damaged_one_asked_for_again(new_board):
    probe, clock, _ = probed(new_board)
    bits = frame_bits(0xFF)
    bits[9] ^= 1
    probe.port.send_bits(bits)
    clock.sleep(0.01)
    pulls = [edge.output for edge in probe.edges if edge.value]
    assert pulls[:12] == [Output.PS2_CLOCK] * 10 + [Output.PS2_DATA, Output.PS2_CLOCK]
    assert probe.take() == "fe"


def test_a_command_in_the_middle_of_a_hold_does_not_disturb_it(new_board):
    probe, clock, adapter = probed(new_board)
    adapter.press(strokes("A", hold_ms=50))
    clock.sleep(0.02)
    probe.port.send(0xEE)
    adapter.wait_idle()
    assert probe.take() == "1c ee f0 1c"


def half_way_through_a_break_code(new_board):
    probe, clock, adapter = probed(new_board)
    adapter.press(strokes("A", hold_ms=30))
    while probe.heard != b"\x1c\xf0":
        assert clock.now_s() < 2
        clock.sleep(50 * US)
    return probe, clock, adapter


def test_a_code_that_the_machine_cuts_short_is_sent_again_whole(new_board):
    probe, clock, adapter = half_way_through_a_break_code(new_board)
    clock.sleep(800 * US)
    probe.board.pull_ps2(clock=True, data=False)
    clock.sleep(0.003)
    probe.board.pull_ps2(clock=False, data=False)
    adapter.wait_idle()
    assert probe.take() == "1c f0 f0 1c"


def test_a_code_that_a_command_splits_is_sent_again_whole_after_the_reply(new_board):
    probe, clock, adapter = half_way_through_a_break_code(new_board)
    clock.sleep(100 * US)
    probe.port.send(0xEE)
    adapter.wait_idle()
    assert probe.take() == "1c f0 ee f0 1c"


def test_a_machine_without_power_does_not_stop_the_queue(new_board):
    probe, clock, adapter = probed(new_board)
    probe.board.pull_ps2(clock=True, data=True)
    start_s = clock.now_s()
    adapter.press(strokes("A"))
    adapter.wait_idle()
    assert clock.now_s() - start_s < 0.2
    assert probe.edges == []
