"""The test card's program, against the reader's idea of it."""

import numpy as np
import pytest

from rig.bench.video.testcard import card_snapshot
from rig.screen.layers import screen_of
from rig.spectrum.keys import Key
from rig.virtual.video import CHAINS
from rig.vision import card
from rig.vision.read.reader import NOTHING
from rig.vision.uncalibrated.hues import surrounding_colour
from tests.support.machine import Spectrum
from tests.vision import scenes
from tests.vision.accuracy import layer
from tests.vision.capturing import capture


@pytest.fixture
def zx():
    spectrum = Spectrum(card_snapshot())
    spectrum.run_frames(20)
    return spectrum


def shown(zx):
    return screen_of(zx.raster.display, card.BORDER)


def test_the_program_draws_what_the_reader_expects(zx):
    steady = card.steady_cells().ravel()
    assert zx.border == card.BORDER
    for name in ("text", "paper", "ink", "bright"):
        assert (layer(shown(zx), name) == layer(card.expected(), name))[steady].all()


def test_it_counts_every_frame_and_wraps_round(zx):
    counts = []
    zx.run_frames(card.COUNTER_WRAP - 40)
    for _ in range(40):
        zx.run_frames(1)
        counts.append(card.counters(shown(zx)).frame)
    assert set(np.diff(counts) % card.COUNTER_WRAP) == {1}
    assert counts[-1] < counts[0]


def test_every_key_has_its_own_lamp_and_is_counted(zx):
    for presses, key in enumerate(Key, 1):
        zx.hold(key)
        zx.run_frames(3)
        screen = shown(zx)
        counters = card.counters(screen)
        assert (card.keys_down(screen), counters.presses) == ({key}, presses)
        assert (counters.frame - counters.pressed_in) % card.COUNTER_WRAP <= 2
        zx.release()
    zx.run_frames(3)
    assert (card.keys_down(shown(zx)), card.keys_seen(shown(zx))) == (set(), set(Key))


def test_another_screen_is_not_the_card():
    for screen in (NOTHING, screen_of(*scenes.listing(np.random.default_rng(0)))):
        assert (card.counters(screen), card.keys_down(screen)) == (None, None)


@pytest.mark.parametrize("kind", CHAINS)
def test_each_border_colour_is_named_with_no_calibration(kind):
    chain = CHAINS[kind](0)
    named = [surrounding_colour(capture(chain, card.display(), border)) for border in range(8)]
    assert named == list(range(8))
