"""Keys that go down and up on their own, and the joystick, on the firmware and on its twin."""

import random

import pytest

from rig.drivers.keyboard import KeyChange
from rig.errors import BenchFault, UsageError
from rig.spectrum.keys import Joy, Joystick, Key
from rig.testing.steps.keys import PressTimed
from rig.virtual.connectors import Signal
from rig.wires.adapter import KEY_SLOT_MS, SILENCE_S, Interface
from tests.support.adapter import AdapterBench, connected, strokes

WITH_A_JOYSTICK = [Interface.MT8816, Interface.PS2_NEXT, Interface.PS2_UNO]


def timed(presses):
    return PressTimed(presses=presses).changes()


def going_down(chord):
    return [KeyChange(n * KEY_SLOT_MS, key, True) for n, key in enumerate(chord)]


def coming_up(chord):
    return [KeyChange(n * KEY_SLOT_MS, key, False) for n, key in enumerate(chord[::-1])]


def bits(*keys):
    return sum(1 << key.value for key in keys)


def values(bench, signal):
    return [value for _, value in bench.analyser.trace(signal)]


@pytest.mark.parametrize("interface", Interface)
def test_a_held_key_stays_down_through_other_presses_and_long_waits(new_board, interface):
    bench, adapter = connected(new_board, interface)
    adapter.change(going_down((Key.CAPS, Key.P)))
    adapter.press(strokes("CAPS+Q"))
    bench.clock.sleep(1.5 * SILENCE_S)
    adapter.change(coming_up((Key.P, Key.CAPS)))
    adapter.wait_idle()
    both = bits(Key.CAPS, Key.P)
    assert values(bench, Signal.MATRIX) == [
        bits(Key.CAPS),
        both,
        both | bits(Key.Q),
        both,
        bits(Key.P),
        0,
    ]


@pytest.mark.parametrize(
    ("interface", "noise", "error_s"),
    [(Interface.MT8808, 0, 200e-6), (Interface.MT8816, 0.002, 200e-6)],
)
def test_a_long_sequence_is_played_to_the_millisecond(new_board, interface, noise, error_s):
    chance, changes, down, at_ms = random.Random(1), [], set(), 0
    for _ in range(450):
        key = chance.choice([Key.Q, Key.A, Key.O, Key.P, Key.SPACE])
        changes.append(KeyChange(at_ms, key, key not in down))
        down ^= {key}
        at_ms += chance.randint(1, 15)
    bench, adapter = connected(new_board, interface, noise=noise)
    adapter.change(changes)
    adapter.wait_idle()
    times_s = [time_s for time_s, _ in bench.analyser.trace(Signal.MATRIX)]
    assert [time_s - times_s[0] for time_s in times_s] == pytest.approx(
        [change.at_ms / 1000 for change in changes], abs=error_s
    )


def test_over_ps2_a_hold_is_longer_by_the_byte_that_marks_a_break(new_board):
    bench, adapter = connected(new_board, Interface.PS2_NEXT)
    promised_s = adapter.change(timed([("P", 0, 300)]))
    adapter.wait_idle()
    assert bench.analyser.widths_s(Signal.MATRIX) == pytest.approx([0.3012], abs=200e-6)
    assert bench.analyser.trace(Signal.MATRIX)[-1][0] <= promised_s


@pytest.mark.parametrize("interface", WITH_A_JOYSTICK)
def test_everything_is_let_go_if_the_host_dies_in_a_hold(new_board, interface):
    bench, adapter = connected(new_board, interface, joystick=Joystick.KEMPSTON)
    adapter.change(going_down((Key.P, Joy.LEFT)))
    bench.port.write, alive = len, bench.port.write
    bench.clock.sleep(SILENCE_S - 0.1)
    assert (bench.analyser.matrix, values(bench, Signal.JOYSTICK)) == (bits(Key.P), [2])
    bench.clock.sleep(0.3)
    assert (bench.analyser.matrix, values(bench, Signal.JOYSTICK)) == (0, [2, 0])
    bench.port.write = alive
    with pytest.raises(BenchFault, match="heard nothing"):
        adapter.change(coming_up((Key.P, Joy.LEFT)))
    adapter.press(strokes("P"))
    adapter.wait_idle()
    assert bench.analyser.typed() == "P P"


@pytest.mark.parametrize("interface", WITH_A_JOYSTICK)
def test_each_switch_of_a_kempston_joystick_sets_its_own_bit_and_no_key(new_board, interface):
    bench, adapter = connected(new_board, interface, joystick=Joystick.KEMPSTON)
    adapter.press(strokes("JOY_RIGHT JOY_LEFT JOY_DOWN JOY_UP JOY_FIRE"))
    adapter.wait_idle()
    assert values(bench, Signal.JOYSTICK) == [1, 0, 2, 0, 4, 0, 8, 0, 16, 0]
    assert values(bench, Signal.MATRIX) == []


@pytest.mark.parametrize(
    ("joystick", "keys"),
    [("sinclair-1", "6 7 8 9 0"), ("sinclair-2", "1 2 3 4 5"), ("cursor", "5 8 6 7 0")],
)
def test_the_other_joysticks_are_keys(joystick, keys):
    bench = AdapterBench(joystick=joystick)
    adapter = bench.connect()
    adapter.press(strokes("JOY_LEFT JOY_RIGHT JOY_DOWN JOY_UP JOY_FIRE"))
    adapter.wait_idle()
    assert bench.analyser.typed() == keys


def test_a_zx_unos_fire_hides_its_letters_so_they_may_not_change_under_it(new_board):
    bench, adapter = connected(new_board, Interface.PS2_UNO, joystick=Joystick.KEMPSTON)
    adapter.press(strokes("JOY_FIRE+Q"))
    adapter.change(going_down((Joy.FIRE,)))
    adapter.press(strokes("SPACE"))
    with pytest.raises(UsageError, match="cannot see Q go down"):
        adapter.press(strokes("Q"))
    adapter.wait_idle()
    assert (bench.analyser.typed(), bench.analyser.matrix) == ("Q SPACE", 0)
