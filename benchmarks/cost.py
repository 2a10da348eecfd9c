"""What the rig costs its host, in wall time and memory. Each command starts from cold."""

import sys
from collections.abc import Iterator
from statistics import median

from benchmarks.command import RIG, cost_of
from benchmarks.figure import Figure

MOST_MB = 400
LINEAR_WITHIN = 1.1
FLAT_WITHIN = 1.1


def _one_game() -> Figure:
    runs = [cost_of(RIG, "play", "--difficulty", "hard", "--seed", n, "--json") for n in range(3)]
    results = [run.result for run in runs]
    bench_s = median(r["load"]["seconds"] + r["games"][0]["seconds"] for r in results)
    wall_s, peak_mb = median(run.wall_s for run in runs), max(run.peak_mb for run in runs)
    return Figure(
        "`rig play --difficulty hard`, `hdmi` video, median of 3",
        f"{wall_s:.1f} s and {peak_mb:.0f} MB: {bench_s / wall_s:.1f}x real time",
        f"its load and game: {bench_s:.1f} bench s",
        f"at least 8x; at most 20 s and {MOST_MB} MB",
        bench_s / wall_s >= 8 and wall_s <= 20 and peak_mb <= MOST_MB,
    )


def _many_games() -> Figure:
    few, many = (cost_of(RIG, "play", "-D", "FAST", "--seed", 0, "--games", n) for n in (10, 100))
    return Figure(
        "100 games in one run, `-D FAST`",
        f"{many.wall_s:.0f} s and {many.peak_mb:.0f} MB",
        f"10 games: {few.wall_s:.0f} s and {few.peak_mb:.0f} MB",
        f"time linear and memory flat, each within 10%; under {MOST_MB} MB",
        many.wall_s <= 10 * few.wall_s * LINEAR_WITHIN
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
    yield _help()
    yield _many_games()
