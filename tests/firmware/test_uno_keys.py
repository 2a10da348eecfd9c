"""The firmware and its twin, typing into the ZX-Uno's paged key maps."""

import pytest

from rig.drivers.keyboard import Stroke
from rig.spectrum.keys import Key
from rig.virtual.adapter.ps2_port import UNO_KEY_MAPS
from rig.virtual.connectors import Signal
from rig.wires.adapter import Interface
from tests.support.adapter import connected

SHIFTS = [(), (Key.CAPS,), (Key.SYMBOL,), (Key.CAPS, Key.SYMBOL), (Key.SYMBOL, Key.CAPS)]
CHORDS = [(*shifts, key) for shifts in SHIFTS for key in Key if key not in shifts]


def from_file(path):
    """A key map as the ZX-Uno's card has it: two bytes of half-row and columns for each entry."""
    data = path.read_bytes()
    bits = [(byte & 31) << 5 * (byte >> 5) for byte in data]
    codes = [*range(0x80), *range(0xE000, 0xE080)]
    places = [(page, code) for page in range(8) for code in codes]
    return {place: bits[2 * n] | bits[2 * n + 1] for n, place in enumerate(places)}


@pytest.fixture(params=["built-in", "es", "the card's ES", "the card's US"])
def key_map(request):
    if request.param in UNO_KEY_MAPS:
        return UNO_KEY_MAPS[request.param]
    path = request.getfixturevalue("esxdos_folder") / "SYS/KEYMAPS" / request.param[-2:]
    if not path.exists():
        pytest.skip("RIG_ESXDOS is not a ZX-Uno's card")
    return from_file(path)


@pytest.mark.slow
def test_every_key_and_every_shifted_key_arrives_and_leaves(new_board, key_map):
    bench, adapter = connected(new_board, Interface.PS2_UNO, uno_key_map=key_map)
    for chord in CHORDS:
        bench.analyser.changes.clear()
        adapter.press([Stroke(chord, hold_ms=8, gap_ms=8)])
        adapter.wait_idle()
        wanted = sum(1 << key.value for key in chord)
        seen = [matrix for _, matrix in bench.analyser.trace(Signal.MATRIX)]
        assert wanted in seen, chord
        assert (seen[-1], [matrix for matrix in seen if matrix & ~wanted]) == (0, []), chord


def test_its_reset_chord_resets_and_leaves_no_key_down(new_board, key_map):
    bench, adapter = connected(new_board, Interface.PS2_UNO, uno_key_map=key_map)
    adapter.reset()
    adapter.wait_idle()
    assert [value for _, value in bench.analyser.trace(Signal.RESET)] == [1, 0]
    assert bench.analyser.matrix == 0
