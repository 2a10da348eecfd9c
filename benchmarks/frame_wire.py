"""Whether keys land on their frames through the wires, load after load and for a long run."""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

from benchmarks.figure import Figure
from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.drivers.keyboard import Stroke
from rig.errors import BenchFault
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.models import ZX128
from rig.spectrum.presses import FramePress, Presses
from rig.virtual.adapter.board import Board
from rig.virtual.adapter.twin import Twin
from rig.virtual.adapter.wiring import make_adapter
from rig.wires.adapter import Interface
from tests.firmware.simavr import Simulator
from tests.support.adapter import Replaying
from tests.support.benches import virtual_bench
from tests.support.builds import PROGRAMS, program
from tests.support.frames import random_presses
from tests.support.served import serving

SPACE = Presses.of([FramePress(Key.SPACE, 50, 75)])
RIGHT = "50 25 !"
LOADS = {"virtual": 100, "virtual-48k": 100, "emulator": 100, "firmware": 100}
SERVED_LOADS = 8
"""These are in real time, at about 12 s each."""
_Opened: TypeAlias = AbstractContextManager[Bench]
LONG_RUN_FRAMES, LONG_RUN_PRESSES, CORRUPTION = 30_050, 5000, 0.03
_TIMED_TESTS = """
import pytest

@pytest.mark.parametrize("turn", range(8))
def test_timed(bench, turn):
    bench.load("{}")
    bench.press_timed([("SPACE", 1000, 1510)])
    with open("printed", "a") as file:
        print(bench.wait_for("!").text[0].strip(), file=file)
    bench.wait(0.01 + 0.137 * turn)
"""


@contextmanager
def _virtual(name: str, board: Board | None = None) -> Iterator[Bench]:
    """Its loads are not started afresh, so that each one's timing depends on its history."""
    adapter = board and make_adapter(board=board, frame_s=ZX128.frame_s)
    rewire = partial(replace, start_afresh=None)
    with virtual_bench(name, adapter=adapter, rewire=rewire) as rigged:
        yield rigged.bench


def _openers(folder: Path, stack: ExitStack) -> dict[str, Callable[[], _Opened]]:
    @cache
    def served_config() -> Path:
        config: Path = stack.enter_context(serving(folder, "--video", "clean")).config
        return config

    return {
        "virtual": partial(_virtual, "virtual"),
        "virtual-48k": partial(_virtual, "virtual-48k"),
        "emulator": partial(acquire_bench, BenchChoice("emulator")),
        "firmware": lambda: _virtual("virtual", Simulator(folder).board()),
        "served": lambda: acquire_bench(BenchChoice(config=served_config())),
    }


def _printed(bench: Bench, history: random.Random) -> str:
    bench.load(program("frames.asm"), presses=SPACE)
    bench.frames.wait_for(85)
    printed = bench.video.look(bench.clock.now_s()).screen.text[0].strip()
    bench.frames.check()
    bench.press([Stroke((history.choice(list(Key)),))] * history.randrange(3))
    bench.clock.sleep(history.uniform(0, 0.3))
    return printed


def _loads(name: str, loads: int) -> Figure:
    history, results = random.Random(name), Counter[str]()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        open_bench = _openers(Path(folder), stack)[name]
        while results.total() < loads:
            try:
                with open_bench() as bench:
                    while results.total() < loads:
                        results[_printed(bench, history)] += 1
            except BenchFault as fault:  # A busy host stalls a served bench.
                results["a bench fault"] += 1
                print(f"{fault} So far: {_tally(results)}", file=sys.stderr)
    return Figure(
        f"frames.asm with SPACE down in frames 50 to 75, in {loads} loads on {name}",
        _tally(results),
        "none",
        f"{RIGHT} every time",
        results[RIGHT] == loads,
    )


def _long_run(name: str, new_board: Callable[[Interface], Board]) -> Figure:
    presses = random_presses(1, LONG_RUN_PRESSES, LONG_RUN_FRAMES, CONTROLS)
    replaying = Replaying(new_board, presses, noise=CORRUPTION)
    replaying.bench.clock.sleep((LONG_RUN_FRAMES + 1) * replaying.frame_s)
    replaying.frames.check()
    seen = set(replaying.seen())
    right, leads_us = len(seen & set(presses)), replaying.leads_us()
    return Figure(
        f"{len(list(presses)):,} presses in ten minutes on the {name}, with {CORRUPTION:.0%} of "
        "its bytes corrupted each way",
        f"{right:,} on their frames, {len(seen) - right} others; switches moved "
        f"{min(leads_us):.0f} to {max(leads_us):.0f} us before the interrupt",
        "none",
        "all, and no others",
        seen == set(presses),
    )


def _long_runs() -> Iterator[Figure]:
    yield _long_run("twin", lambda _: Twin())
    with tempfile.TemporaryDirectory() as folder:
        yield _long_run("firmware", Simulator(Path(folder)).board)


def _tests_in_one_run() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_timed.py").write_text(_TIMED_TESTS.format(PROGRAMS / "frames.asm"))
        subprocess.run(
            [sys.executable, "-m", "pytest"], cwd=folder, check=True, capture_output=True
        )
        results = Counter(Path(folder, "printed").read_text().splitlines())
    return Figure(
        "frames.asm with SPACE timed from 1000 to 1510 ms, in eight tests of one pytest run",
        _tally(results),
        "none",
        "the same every time",
        len(results) == 1,
    )


def _tally(results: Counter[str]) -> str:
    return ", ".join(f"{what}: {count}" for what, count in results.most_common())


def measure() -> Iterator[Figure]:
    yield from _long_runs()
    yield _tests_in_one_run()
    yield from (_loads(name, loads) for name, loads in LOADS.items())


def measure_served() -> Iterator[Figure]:
    yield _loads("served", SERVED_LOADS)
