"""The virtual sound input."""

import numpy as np
import pytest

from rig.virtual.audio import VirtualAudio, exact_samples
from rig.wires.boundary import SAMPLE_HZ
from tests.hearing.playing import MachineClock
from tests.support.machine import Spectrum
from tests.virtual.machine.programs import running

RISING_TONE = "xor 16|out (254),a|dec c|ld b,c|djnz $|jr $-8"


@pytest.mark.parametrize(
    ("start_s", "end_s"), [(0.4, 0.5), (0.45, 0.8), (0.6, 0.7), (0.2, 0.4), (0.7, 0.8), (0.5, 0.5)]
)
def test_a_stretch_sounds_the_same_whatever_was_asked_for_before(start_s, end_s):
    machine = Spectrum(running(RISING_TONE)).machine
    fresh, used = (VirtualAudio(machine, MachineClock(machine)) for _ in range(2))
    used.samples(0.3, 0.6)[:] = 0
    samples = used.samples(start_s, end_s)
    assert len(samples) == round((end_s - start_s) * SAMPLE_HZ)
    assert np.allclose(samples, fresh.samples(start_s, end_s), atol=0.01)


def test_exact_stretches_join_up_and_a_click_leaves_no_level_behind():
    zx = Spectrum(running(f"ld e,200|{RISING_TONE.replace('jr $-8', 'dec e|jr nz,$-9')}|jr $"))
    zx.machine.run_until(0.5)
    whole = exact_samples(zx.machine, 0, 0.5)
    pieces = [exact_samples(zx.machine, *ends) for ends in ((0, 0.05), (0.05, 0.5))]
    assert np.allclose(np.concatenate(pieces), whole, atol=1e-4)
    assert abs(whole[-1000:]).max() < 1e-4 < whole.std()
