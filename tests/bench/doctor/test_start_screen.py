"""Telling start screens apart by what keys do to them."""

import pytest

from rig.bench.doctor.probes import ChangeMeter, KeyProbe, StartScreen
from tests.support.benches import virtual_bench


@pytest.mark.parametrize(
    ("name", "screen"), [("virtual-48k", StartScreen.EDITOR), ("virtual", StartScreen.MENU)]
)
def test_the_flicker_of_a_redraw_is_not_taken_for_a_keys_effect(name, screen):
    with virtual_bench(name) as rigged:
        clock = rigged.bench.clock
        probe = KeyProbe(rigged.bench.keyboard, ChangeMeter(rigged.far.camera, clock), clock)
        assert [probe.start_screen(2 + late_s) for late_s in (0, 0.013)] == [screen] * 2
