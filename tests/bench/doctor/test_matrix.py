from itertools import combinations

import pytest

from rig.bench.doctor.miswiring import explain_keys, explain_stuck_keys
from rig.spectrum.keys import Key
from rig.wires.adapter import Interface

# From the Spectrum's schematic: the first key of the half-row on each pin of KB2.
KB2 = dict(enumerate([Key.N1, Key.Q, Key.A, Key.N0, Key.P, Key.CAPS, Key.ENTER, Key.SPACE], 1))


def answers(rows=None, columns=None):
    """`rows` and `columns` say which lines a line reaches, where that is not just itself."""
    return {
        key: frozenset(
            Key(5 * row + bit)
            for row in (rows or {}).get(key.half_row, [key.half_row])
            for bit in (columns or {}).get(key.bit, [key.bit])
        )
        for key in Key
    }


def said(seen, interface=Interface.MT8808):
    return explain_keys(seen, interface)


def test_good_wiring_needs_no_explaining():
    assert said(answers()) is None


def test_every_swap_of_two_rows_is_named_and_nothing_else_is_blamed():
    for one, other in combinations(KB2, 2):
        a, b = KB2[one].half_row, KB2[other].half_row
        text = said(answers(rows={a: [b], b: [a]}))
        assert text.startswith(f"KB2 pin {one} (X{one - 1}: {KB2[one]} ")
        assert f" and KB2 pin {other} " in text
        assert text.endswith("are swapped.")
        assert "KB1" not in text


@pytest.mark.parametrize("bit", range(5))
def test_a_dead_column_is_named(bit):
    text = said(answers(columns={bit: []}))
    assert text.startswith(f"KB1 pin {bit + 1} (Y{bit}: ")
    assert text.endswith("is dead. Check that wire.")


@pytest.mark.parametrize(
    ("seen", "words"),
    [
        (answers(rows={2: []}), ["KB2 pin 2 (X1: Q W E R T) is dead"]),
        (answers(columns={0: [0, 1], 1: [0, 1]}), ["KB1 pin 1", "KB1 pin 2", "shorted together"]),
        (answers(rows={1: [2], 2: [3], 3: [1]}), ["KB2 pin 3 (X2: A S D F G) reaches pin 2"]),
        (answers(rows={1: [2], 2: [1]}, columns={4: []}), ["are swapped", "KB1 pin 5", "dead"]),
        (answers(rows={6: [], 7: []}), ["KB2 pin 7", "KB2 pin 8", "keyboard.interface"]),
        (answers() | {Key.W: frozenset()}, ["W does nothing. Check KB2 pin 2 and KB1 pin 2"]),
        (dict.fromkeys(Key, frozenset()), ["No key reaches", "STROBE"]),
    ],
)
def test_other_faults_are_named(seen, words):
    assert [word for word in words if word not in said(seen)] == []


def test_ps2_has_no_rows_or_columns_to_blame():
    text = said(answers() | {Key.CAPS: frozenset([Key.SYMBOL])}, Interface.PS2_UNO)
    assert text.startswith("CAPS presses SYMBOL. Check keyboard.interface")
    assert "KB" not in said(answers(columns={2: []}), Interface.PS2_NEXT)


def test_a_stuck_key_is_traced_to_its_pins():
    assert "KB2 pin 8 and KB1 pin 3" in explain_stuck_keys(frozenset([Key.M]), Interface.MT8816)
