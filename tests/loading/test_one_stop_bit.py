"""A cable that sends one stop bit, however many it is asked for."""

import pytest

from rig.spectrum.models import ZX128
from tests.support.loading import LoadingBench
from tests.support.snapshots import random_snapshot, sparse


@pytest.mark.slow
@pytest.mark.parametrize("boot", ["dot", "tape"])
def test_the_ay_link_slows_down_with_no_new_boot_or_card(boot):
    bench = LoadingBench(ZX128, boot, "ay", stop_bits=1)
    for seed in (1, 2):
        bench.load_exactly(random_snapshot(seed, sparse, paged=True))
    assert (bench.count("reset"), bench.count("one stop bit"), bench.count("packet")) == (2, 2, 0)
    assert "19200 baud" in bench.loader.workarounds[0]


@pytest.mark.parametrize(("stop_bits", "baud"), [(2, 57600), (1, 19200)])
def test_a_line_that_works_keeps_its_speed(stop_bits, baud):
    bench = LoadingBench(ZX128, "dot", "ay", stop_bits=stop_bits, settings={"baud": baud})
    bench.load_exactly(random_snapshot(1, sparse))
    assert (bench.count("one stop bit"), bench.loader.workarounds) == (0, [])
