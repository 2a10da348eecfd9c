"""The routines that the games share."""

from collections import Counter

import pytest

from rig.spectrum.keys import Key
from tests.support.builds import inkwar
from tests.support.machine import Spectrum

ZERO_FLAG = 0x40
KEY_CODES = {Key.CAPS: 1, Key.SYMBOL: 2, Key.ENTER: 13, Key.SPACE: 32}


@pytest.fixture
def zx():
    return Spectrum(inkwar().snapshot)


def call(zx, routine, **registers):
    return zx.call(inkwar().symbols[routine], **registers)


def test_each_key_is_told_from_all_the_others(zx):
    codes = {key: KEY_CODES.get(key) or ord(str(key)) for key in Key}
    for held in Key:
        zx.release()
        zx.hold(held)
        down = [key for key in Key if not call(zx, "key_down", a=codes[key]).af & ZERO_FLAG]
        assert down == [held]


def test_printing_reaches_every_third_of_the_screen(zx):
    for row, column, address in ((0, 0, 0x4000), (15, 7, 0x48E7), (23, 30, 0x50FE)):
        assert call(zx, "print_two_digits", a=90, b=row, c=column).bc == row * 256 + column + 2
        for place, digit in enumerate(b"90"):
            assert zx.read(address + place, 1793)[::256] == zx.read(0x3C00 + 8 * digit, 8)


@pytest.mark.parametrize(("note", "hertz"), [("note_a3", 220), ("note_c6", 1047)])
def test_a_beep_has_its_pitch_and_length_and_keeps_the_border(zx, note, hertz):
    call(zx, "set_border", a=3)
    call(zx, "beep", b=50, c=inkwar().symbols[note])
    assert zx.last_call_t == pytest.approx(50 * 69888, rel=0.01)
    assert zx.speaker_edges / 2 == pytest.approx(hertz, rel=0.02)
    assert zx.border == 3


def test_random_below_is_even_and_keeps_the_registers(zx):
    kept = {"bc": 0x1234, "de": 0x5678, "hl": 0x9ABC}
    results = [call(zx, "random_below", a=5, **kept) for _ in range(1000)]
    assert {(r.bc, r.de, r.hl) for r in results} == {tuple(kept.values())}
    counts = Counter(result.af >> 8 for result in results)
    assert sorted(counts) == [0, 1, 2, 3, 4]
    assert min(counts.values()) > 160


def test_no_stirring_stops_the_generator(zx):
    zx.poke(inkwar().symbols["random_state"], b"\x2a\0")
    call(zx, "stir_random", a=0x2A)
    assert len({call(zx, "random_byte").af >> 8 for _ in range(20)}) > 10
