"""Virtual benches with the far end in view, for ground truth."""

from contextlib import contextmanager
from dataclasses import dataclass

from rig.bench.settings import BenchSettings
from rig.bench.wired import WiredBench, bench_on
from rig.bench.wiring import far_end, wires_to
from rig.virtual.world import FarEnd
from tests.support.docs import ROOT

CALIBRATION = ROOT / "captures" / "hdmi.calibration.json"


@dataclass(frozen=True)
class Rigged:
    bench: WiredBench
    far: FarEnd


def virtual_settings(name="virtual", *, video="hdmi", faults="", **sections):
    """`sections` are laid over the built-in bench's, as in `loader={"baud": 38400}`."""
    settings = BenchSettings.model_validate({"virtual": {"like": name}, **sections})
    return settings.model_copy(update={"virtual": settings.virtual.with_options(video, faults)})


@contextmanager
def virtual_bench(name="virtual", *, seed=0, adapter=None, rewire=lambda wires: wires, **options):
    """No config or calibration is read. `rewire` may change the Wires that the host is handed."""
    settings = virtual_settings(name, **options)
    far = far_end(settings, seed, adapter)
    with bench_on(rewire(wires_to(far)), name, settings) as bench:
        yield Rigged(bench, far)
