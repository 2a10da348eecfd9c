"""How far each link's timing can be off before a packet is damaged."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.figure import Figure
from rig.loading.machine_kinds import machine_kind
from rig.loading.settings import LoaderSettings
from rig.spectrum.models import ZX48, ZX128
from tests.support.loading import LoadingBench
from tests.support.snapshots import random_snapshot, sparse, with_bytes

SNAPSHOT = with_bytes(random_snapshot(1, sparse), 5, 0, random.Random(1).randbytes(6912))
"""The screen is contended, and so the slowest place to store a packet."""
SERIAL = {
    "ay": [{"baud": 57600}, {"baud": 19200}, {"baud": 9600}],
    "next": [{"baud": 230400}, {"baud": 115200}, {"baud": 57600}],
    "uno": [{"stop_bits": 1}, {"stop_bits": 2}],
}
LEAST_BAUD_MARGIN = 0.02
LEAST_Z80_MARGIN = 0.1
_BAUD_STEP, _Z80_STEP = 0.0025, 0.02
_MOST_STEPS = 25
"""Any slower, and the ROM misses the keys of the boot."""


class _Stumbled(Exception):
    pass


def _is_clean(bench: LoadingBench) -> bool:
    """Whether it loads exactly with nothing sent twice."""

    def stop_at_trouble(_time_s: float, _channel: str, text: str) -> None:
        if text.startswith(("packet", "trying again")):
            raise _Stumbled

    try:
        with bench.journal.listening(stop_at_trouble):
            bench.load_exactly(SNAPSHOT)
    except _Stumbled:
        return False
    return True


def _furthest(bench_at: Callable[[float], LoadingBench], step: float) -> float:
    """The last multiple of `step` that is clean, by halving."""
    good, bad = 0, _MOST_STEPS + 1
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if _is_clean(bench_at(middle * step)) else (good, middle)
    return good * step


def _with_baud_error(link: str, settings: dict[str, int], error: float) -> LoadingBench:
    return LoadingBench(ZX128, "tape", link, settings=settings, baud_error=error)


def _with_z80_error(link: str, settings: dict[str, int], error: float) -> LoadingBench:
    """By the dot boot, since tape would fail first. A slow ROM needs longer to start."""
    model = replace(ZX128, clock_hz=round(ZX128.clock_hz * (1 + error)))
    usual = machine_kind("128k", LoaderSettings(boot="dot", link=link)).startups["dot"].steps
    steps = [{"wait_s": 5}, *({"keys": key} for step in usual for key in (step.keys or "").split())]
    patient = LoaderSettings(steps=[s for step in steps for s in (step, {"wait_s": 0.3})]).steps
    options = {"settings": settings | {"steps": patient}, "machine": {"model": model}}
    return LoadingBench(ZX128, "dot", link, **options)


def _span(
    name: str, bench_at: Callable[[float], LoadingBench], step: float, least: float
) -> Figure:
    ends = [_furthest(bench_at, way * step) for way in (-1, 1)]
    shown = [
        f"{100 * end:+g}%" + (" or more" if abs(end) == _MOST_STEPS * step else "") for end in ends
    ]
    is_met = min(map(abs, ends)) >= least
    return Figure(name, " to ".join(shown), "none", f"{least:.0%} each way", is_met)


def _keys() -> Figure:
    usual_us = LoaderSettings().nibble_us

    def bench_at(change_us: float) -> LoadingBench:
        settings = {"nibble_us": usual_us + int(change_us)}
        return LoadingBench(ZX48, "tape", "keys", settings=settings)

    least_us = usual_us + _furthest(bench_at, -1)
    return Figure(
        "`keys`: the least `nibble_us` that loads on a contended 48K",
        f"{least_us:g}",
        f"the default: {usual_us}",
        f"{LEAST_Z80_MARGIN:.0%} under the default",
        least_us <= usual_us * (1 - LEAST_Z80_MARGIN),
    )


def measure() -> list[Figure]:
    figures = [_keys()]
    for link, choices in SERIAL.items():
        for settings in choices:
            [(key, value)] = settings.items()
            name = f"`{link}` with {key} {value}: error in"
            bench_at = partial(_with_baud_error, link, settings)
            figures.append(
                _span(f"{name} the host's baud", bench_at, _BAUD_STEP, LEAST_BAUD_MARGIN)
            )
            if link != "ay":  # There the Z80 times the bits, so the two errors are one.
                bench_at = partial(_with_z80_error, link, settings)
                figures.append(
                    _span(f"{name} the Z80's speed", bench_at, _Z80_STEP, LEAST_Z80_MARGIN)
                )
    return figures
