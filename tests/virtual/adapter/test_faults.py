"""The faults that a virtual adapter can be given."""

from collections import Counter

import pytest

from rig.spectrum.tape import PlainBlock
from rig.virtual.adapter.wiring import Miswiring
from rig.virtual.connectors import Signal
from rig.wires.adapter import Interface
from tests.support.adapter import AdapterBench, strokes


def typed(text, *interface, **options):
    bench = AdapterBench(*interface, **options)
    adapter = bench.connect()
    start_s = bench.clock.now_s()
    adapter.press(strokes(text))
    adapter.wait_idle()
    return bench.analyser.typed(), bench.clock.now_s() - start_s


@pytest.mark.parametrize("interface", [Interface.MT8808, Interface.PS2_NEXT])
def test_presses_are_lost_and_doubled_as_often_as_asked_and_take_no_longer(interface):
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    outcomes = Counter()
    for seed in range(12):
        text, seconds = typed(" ".join(letters), interface, key_faults=0.3, seed=seed)
        outcomes.update(text.count(letter) for letter in letters)
        assert seconds == pytest.approx(26 * 0.03, abs=0.04)
    shares = {count: times / outcomes.total() for count, times in outcomes.items()}
    assert shares == pytest.approx({0: 0.15, 1: 0.7, 2: 0.15}, abs=0.06)


def test_the_seed_decides_which():
    runs = [typed("A B C D " * 10, key_faults=0.5, seed=seed)[0] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("miswiring", "seen"),
    [(Miswiring(swapped_rows=(1, 2)), "A Q F 1"), (Miswiring(dead_column=0), "R")],
)
def test_miswired_keys(miswiring, seen):
    assert typed("Q A R 1", miswiring=miswiring)[0] == seen


@pytest.mark.parametrize("interface", [Interface.MT8808, Interface.PS2_NEXT])
@pytest.mark.parametrize(
    ("miswiring", "signal"),
    [(Miswiring(no_ear=True), Signal.RESET), (Miswiring(no_reset=True), Signal.EAR)],
)
def test_a_missing_wire_carries_nothing(interface, miswiring, signal):
    bench = AdapterBench(interface, miswiring=miswiring)
    adapter = bench.connect()
    adapter.reset()
    adapter.play_tape([PlainBlock(b"1", 10, pause_ms=0)])
    assert {change.signal for change in bench.analyser.changes} == {signal}


def test_a_next_forgets_held_keys_when_a_restarted_adapter_announces_itself():
    bench = AdapterBench(Interface.PS2_NEXT)
    adapter = bench.connect()
    adapter.press(strokes("A", hold_ms=1000))
    bench.clock.sleep(0.01)
    bench.far.restart()
    bench.clock.sleep(2)
    assert bench.analyser.matrix
    adapter.release_all()
    assert not bench.analyser.matrix
