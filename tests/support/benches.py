"""Virtual benches with the far end in view, for ground truth."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass

from rig.bench.settings import BUILT_IN, WiredSettings
from rig.bench.wired import WiredBench, bench_on
from rig.bench.wiring import far_end, wires_to
from rig.virtual.video import CHAINS
from rig.virtual.world import FarEnd
from tests.support.docs import ROOT

CAPTURES = ROOT / "captures"


@dataclass(frozen=True)
class Rigged:
    bench: WiredBench
    far: FarEnd


def virtual_settings(name="virtual", *, video="hdmi", faults="", **sections):
    """`sections` are laid over the built-in bench's, as in `loader={"baud": 38400}`."""
    settings = WiredSettings.model_validate({"virtual": {"like": name}, **sections})
    return settings.model_copy(update={"virtual": settings.virtual.with_options(video, faults)})


def stored_calibration(video):
    """Calibrating costs as much as four loads, so only the tests that are about it do it."""
    return CAPTURES / f"{video}.calibration.json"


def store_calibrations(folder):
    """Leave in a folder what `rig calibrate` would, for each built-in bench and kind of video."""
    for name in BUILT_IN:
        for video in CHAINS:
            shutil.copy(stored_calibration(video), folder / f"{name}-{video}.calibration.json")


@contextmanager
def virtual_bench(
    name="virtual", *, seed=0, adapter=None, rewire=lambda wires: wires, calibrated=True, **options
):
    """Open a bench, with no config. `rewire` may change the Wires that the host is handed."""
    if calibrated:
        options.setdefault("calibration", stored_calibration(options.get("video", "hdmi")))
    settings = virtual_settings(name, **options)
    far = far_end(settings, seed, adapter)
    with bench_on(rewire(wires_to(far)), name, settings) as bench:
        yield Rigged(bench, far)
