"""Keys, reset and power, at the pins of the firmware and of its twin."""

from itertools import pairwise

import pytest

from rig.drivers.keyboard import Stroke
from rig.spectrum.keys import Key
from rig.virtual.connectors import Signal
from rig.wires.adapter import SILENCE_S, Interface
from tests.support.adapter import AdapterBench, connected, strokes

EVERY_KEY = " ".join(map(str, Key))
MATRIX_ERROR_S = 100e-6


@pytest.mark.parametrize("interface", Interface)
def test_each_key_closes_its_own_contact_and_no_other(new_board, interface):
    bench, adapter = connected(new_board, interface)
    adapter.press(strokes(EVERY_KEY, 5, 5))
    adapter.wait_idle()
    seen = [matrix for _, matrix in bench.analyser.trace(Signal.MATRIX)]
    assert seen == [matrix for key in Key for matrix in (1 << key.value, 0)]


def test_the_wrong_chip_in_the_config_loses_the_two_rows_that_the_mt8816_moves(simulator):
    bench = AdapterBench(Interface.MT8808, board=simulator.board(Interface.MT8816))
    adapter = bench.connect()
    adapter.press(strokes("Q ENTER SPACE CAPS"))
    adapter.wait_idle()
    assert bench.analyser.typed() == "Q CAPS"


def test_holds_and_gaps_are_timed_on_the_adapter(new_board):
    bench, adapter = connected(new_board)
    adapter.press([Stroke((Key.Q,), 80, 120), Stroke((Key.Q,), 1, 0), Stroke((Key.B,), 2500, 7)])
    adapter.wait_idle()
    widths_s = bench.analyser.widths_s(Signal.MATRIX)
    assert widths_s == pytest.approx([0.080, 0.120, 0.001, 0, 2.5], abs=MATRIX_ERROR_S)


def test_a_shift_goes_down_first_and_comes_up_last(new_board):
    bench, adapter = connected(new_board)
    adapter.press(strokes("P+SYMBOL", hold_ms=60))
    adapter.wait_idle()
    shift, key = 1 << Key.SYMBOL.value, 1 << Key.P.value
    assert [m for _, m in bench.analyser.trace(Signal.MATRIX)] == [shift, shift | key, shift, 0]
    assert bench.analyser.widths_s(Signal.MATRIX) == pytest.approx(
        [0.005, 0.06, 0.005], abs=MATRIX_ERROR_S
    )


@pytest.mark.parametrize("interface", Interface)
@pytest.mark.parametrize(("hold_ms", "gap_ms"), [(1, 0), (40, 3), (80, 120)])
def test_the_keys_are_up_by_the_promised_time(new_board, interface, hold_ms, gap_ms):
    bench, adapter = connected(new_board, interface, latency_s=(0, 0))
    adapter.reset(20)
    promised_s = adapter.press(strokes("SYMBOL CAPS+SYMBOL+M " * 4 + "SYMBOL", hold_ms, gap_ms))
    adapter.wait_idle()
    up_s, matrix = bench.analyser.trace(Signal.MATRIX)[-1]
    assert matrix == 0
    assert promised_s - 0.025 < up_s <= promised_s


@pytest.mark.parametrize("interface", [Interface.MT8816, Interface.PS2_UNO])
def test_release_all_lets_go_now_and_forgets_the_rest(new_board, interface):
    bench, adapter = connected(new_board, interface)
    adapter.press(strokes("SYMBOL+P A B", hold_ms=500))
    bench.clock.sleep(0.05)
    assert bench.analyser.matrix.bit_count() == 2
    adapter.release_all()
    assert bench.analyser.matrix == 0
    adapter.press(strokes("Z"))
    bench.clock.sleep(2)
    assert bench.analyser.typed() == "SYMBOL+P Z"


def test_a_chord_of_every_key_goes_down_in_order_and_comes_up_in_reverse(new_board):
    bench, adapter = connected(new_board)
    chord = [Key(number * 7 % len(Key)) for number in range(len(Key))]
    chord.sort(key=lambda key: key not in (Key.CAPS, Key.SYMBOL))
    adapter.press(strokes("+".join(map(str, chord))))
    adapter.wait_idle()
    closed = [0, *(level for _, level in bench.analyser.trace(Signal.MATRIX))]
    moved = [one ^ other for one, other in pairwise(closed) if one != other]
    assert moved == [1 << key.value for key in chord + chord[::-1]]


def test_reset_and_the_relay_take_their_turn_in_the_queue(new_board):
    bench, adapter = connected(new_board, relay=True)
    adapter.power_cycle(300)
    adapter.pause(50)
    adapter.reset()
    adapter.wait_idle()
    times_s, signals, values = zip(*bench.analyser.changes, strict=True)
    assert signals == (Signal.POWER, Signal.POWER, Signal.RESET, Signal.RESET)
    assert values == (0, 1, 1, 0)
    assert [t - times_s[0] for t in times_s] == pytest.approx(
        [0, 0.3, 0.35, 0.45], abs=MATRIX_ERROR_S
    )


@pytest.mark.parametrize("interface", [Interface.PS2_NEXT, Interface.PS2_UNO])
def test_an_fpga_machine_is_reset_by_its_own_keys(new_board, interface):
    bench, adapter = connected(new_board, interface)
    adapter.reset(100)
    adapter.wait_idle()
    assert bench.analyser.widths_s(Signal.RESET) == pytest.approx([0.1], abs=0.002)
    assert bench.analyser.matrix == 0


def test_work_that_outlasts_the_silence_is_kept_alive(new_board):
    bench, adapter = connected(new_board)
    adapter.press(strokes("A", hold_ms=9000))
    bench.clock.sleep(2 * SILENCE_S)
    adapter.wait_idle()
    assert bench.analyser.widths_s(Signal.MATRIX) == pytest.approx([9], abs=MATRIX_ERROR_S)


@pytest.mark.parametrize("noise", [0.0001, 0.01, 0.03])
def test_a_noisy_line_neither_loses_nor_doubles_nor_stretches_a_press(new_board, noise):
    bench, adapter = connected(new_board, noise=noise, seed=5)
    text = " ".join([EVERY_KEY] * (10 if noise < 0.001 else 2))
    adapter.press(strokes(text, hold_ms=3, gap_ms=1))
    adapter.wait_idle()
    assert bench.analyser.typed() == text
    holds_s = bench.analyser.widths_s(Signal.MATRIX)[::2]
    assert holds_s == pytest.approx([0.003] * len(holds_s), abs=MATRIX_ERROR_S)
    assert adapter.resends or noise < 0.001
