"""Boots under the stand-in for esxDOS, and under the real one if RIG_ESXDOS names a folder."""

import pytest

from rig.loading.settings import BootStep
from rig.spectrum.models import ZX48, ZX128
from rig.virtual.machine.esxdos import Esxdos
from rig.virtual.machine.standin import EsxdosStandIn
from tests.support.loading import LoadingBench, slow
from tests.support.no_signal import Unplugged
from tests.support.snapshots import random_snapshot, sparse

SNAPSHOT = random_snapshot(1, sparse)
TYPED_BLIND = (BootStep(wait_s=2), BootStep(keys="SYMBOL+M R I G ENTER"))


@pytest.fixture(params=["stand-in", "real"])
def firmware(request):
    if request.param == "real":
        return Esxdos.read(request.getfixturevalue("esxdos_folder"))
    return EsxdosStandIn()


def divmmc(firmware, card_s=0, **options):
    machine = {"firmware": firmware, "card_s": card_s}
    options.setdefault("beforehand_s", (6 + card_s,))
    return LoadingBench(ZX48, "dot", "keys", machine=machine, **options)


def seconds_to_basic(bench):
    """Until the copyright line is on a white screen."""
    start_s = bench.clock.now_s()
    bench.clock.sleep(1)
    while bench.machine.peek(0x5AFF) != b"\x38" and bench.clock.now_s() < start_s + 10:
        bench.clock.sleep(0.02)
    return bench.clock.now_s() - start_s


def test_the_stand_in_and_the_real_one_start_alike(firmware):
    bench = divmmc(firmware, card_s=0.5, relay=True)
    bench.adapter.power_cycle()
    bench.adapter.wait_idle()
    assert seconds_to_basic(bench) == pytest.approx(5.76 + 0.5, abs=0.15)
    bench.adapter.reset()
    bench.adapter.wait_idle()
    assert seconds_to_basic(bench) == pytest.approx(1.8, abs=0.1)


@pytest.mark.parametrize("card_s", [*slow(0, 0.5), 1])
def test_a_cold_start_waits_for_the_card(firmware, card_s):
    bench = divmmc(firmware, card_s, relay=True)
    bench.load_exactly(SNAPSHOT)
    assert bench.count("reset") == 1


@pytest.mark.slow
@pytest.mark.parametrize(("model", "link"), [(ZX48, "keys"), (ZX128, "ay"), (ZX128, "uno")])
def test_one_warm_load_follows_another(firmware, model, link):
    bench = LoadingBench(model, "dot", link, machine={"firmware": firmware})
    for seed in (2, 3):
        bench.load_exactly(random_snapshot(seed, sparse, paged=model.has_paging))
    assert bench.count("reset") == 2


@pytest.mark.parametrize("link", ["keys", *slow("uno")])
def test_a_reset_in_mid_start_spoils_plain_boots_until_space_is_held(firmware, link):
    bench = LoadingBench(
        ZX128, "dot", link, machine={"firmware": firmware}, beforehand_s=(1.0, 3.0, 3.0)
    )
    bench.load_exactly(SNAPSHOT)
    assert (bench.count("reset"), len(bench.loader.workarounds)) == (2, 1)
    bench.load_exactly(SNAPSHOT)
    assert (bench.count("reset"), bench.loader.workarounds) == (3, [])


def test_a_configs_own_steps_are_typed_on_time_and_then_later(firmware):
    bench = divmmc(firmware, card_s=0.5, relay=True, settings={"steps": TYPED_BLIND})
    bench.load_exactly(SNAPSHOT)
    assert bench.count("reset") == 2


@pytest.mark.parametrize("video", slow("hdmi", "composite", "camera"))
def test_the_start_shows_in_any_video(video):
    bench = divmmc(EsxdosStandIn(), card_s=2, relay=True, video=video)
    start_s = bench.load_exactly(SNAPSHOT).seconds - bench.link_phase_s
    assert (bench.count("reset"), 7.76 < start_s < 9.3) == (1, True)


@pytest.mark.slow
def test_a_picture_that_tells_nothing_is_watched_only_once():
    bench = LoadingBench(ZX128, "dot", "uno", rewire_camera=lambda it: Unplugged(it, "black"))
    first, second = (bench.load_exactly(SNAPSHOT).seconds for _ in range(2))
    assert (bench.count("reset"), second < first / 2) == (2, True)
