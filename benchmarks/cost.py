"""What the rig costs its host, in wall time and memory. Each command starts from cold."""

import compileall
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.command import RIG, Cost, cost_of
from benchmarks.figure import Figure

RELEASE = "28fc144"
_ASSEMBLER_OF_RELEASE = "pyz80==1.3.0"
MOST_MB = 400
LINEAR_WITHIN = 1.1
FLAT_WITHIN = 1.1
WATCHED_S = 5

_RESTLESS = """
start:  ld hl,0
        ld de,0x4000
        ld bc,6144
        ldir
again:  halt
        ld hl,(23672)   ; FRAMES
        ld de,0x5800
        ld bc,768
        ldir
        jr again
"""
"""It shows the ROM as pixels, and gives every cell other colours in every frame."""
_WATCH = f"""
import contextlib, sys, time, rig

with rig.open_bench("virtual", blame=False) as bench:
    bench.load(sys.argv[1])
    began_s = time.process_time()
    with contextlib.suppress(rig.RigError):
        bench.wait_for("NEVER SHOWN", timeout_s={WATCHED_S})
    print(time.process_time() - began_s)
"""


def _released(folder: str) -> tuple[object, ...]:
    """A Python that has the release which is the baseline, from this repository's history."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    subprocess.run([*install, _ASSEMBLER_OF_RELEASE], check=True, capture_output=True)
    compileall.compile_dir(folder, quiet=1)
    return "env", f"PYTHONPATH={folder}", sys.executable


def _one_game() -> Figure:
    def speed(runs: Sequence[Cost]) -> float:
        return median(
            (run.result["load"]["seconds"] + run.result["games"][0]["seconds"]) / run.wall_s
            for run in runs
        )

    compileall.compile_dir(Path(__file__).parents[1] / "rig", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        commands = (RIG,), (*_released(folder), "-m", "rig")
        play = "play", "--difficulty", "hard", "--json"
        pairs = [[cost_of(*rig, *play, "--seed", n) for rig in commands] for n in range(3)]
    ours, released = zip(*pairs, strict=True)
    wall_s, peak_mb = median(run.wall_s for run in ours), max(run.peak_mb for run in ours)
    return Figure(
        "`rig play --difficulty hard` on `virtual`, against real time, median of 3",
        f"{speed(ours):.1f}x, in {wall_s:.1f} s and {peak_mb:.0f} MB",
        f"release 0.1: {speed(released):.1f}x",
        f"twice the release's speed; at most {MOST_MB} MB",
        speed(ours) >= 2 * speed(released) and peak_mb <= MOST_MB,
    )


def _restless_picture() -> Figure:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "restless.asm")).write_text(_RESTLESS)
        pythons = (sys.executable,), _released(folder)
        ours, released = (
            WATCHED_S / float(cost_of(*python, "-c", _WATCH, source).output) for python in pythons
        )
    return Figure(
        "`wait_for` on `virtual` as every cell changes in every frame: CPU, against real time",
        f"{ours:.2f}x",
        f"release 0.1: {released:.2f}x",
        "at least real time",
        ours >= 1,
    )


def _many_games() -> Figure:
    few, many = (cost_of(RIG, "play", "-D", "FAST", "--seed", 0, "--games", n) for n in (10, 100))
    return Figure(
        "100 games in one run, `-D FAST`",
        f"{many.cpu_s:.0f} s of CPU time and {many.peak_mb:.0f} MB",
        f"10 games: {few.cpu_s:.0f} s and {few.peak_mb:.0f} MB",
        f"time linear and memory flat, each within 10%; under {MOST_MB} MB",
        many.cpu_s <= 10 * few.cpu_s * LINEAR_WITHIN
        and many.peak_mb <= min(few.peak_mb * FLAT_WITHIN, MOST_MB),
    )


def _help() -> Figure:
    commands = ((RIG, "--help"), (sys.executable, "-c", "import cv2"))
    pairs = [[cost_of(*command).wall_s for command in commands] for _ in range(15)]
    ours_s, opencv_s = map(median, zip(*pairs, strict=True))
    return Figure(
        "`rig --help`, median of 15",
        f"{1000 * ours_s:.0f} ms",
        f'`python -c "import cv2"`: {1000 * opencv_s:.0f} ms',
        "no slower",
        ours_s <= opencv_s,
    )


def measure() -> Iterator[Figure]:
    yield _one_game()
    yield _restless_picture()
    yield _help()


def measure_many_games() -> Iterator[Figure]:
    yield _many_games()
