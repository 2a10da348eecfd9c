"""How much code `rig explore` reaches beside plain random keys, and its memory on a long run."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.command import RIG, cost_of
from benchmarks.cost import FLAT_WITHIN
from benchmarks.figure import Figure
from rig.bench.choice import BenchChoice
from rig.exploring.exploration import Exploration
from rig.exploring.routes import FRAMES_PER_S
from rig.exploring.run import ExploreRequest, open_target
from rig.exploring.tracer import Tracer
from rig.exploring.workers import workers
from rig.programs.code import is_own
from rig.sources import ASM
from tests.support.planting import random_play

GAMES = ("inkwar", "hexareversi")
SECONDS = 150
SEEDS = 9
"""One seed says little: it may reach a fifth less code than the next."""
_FOR_EVER_S = 10**6


def reach(file: Path, seed: int) -> tuple[int, int, float]:
    """The instructions run by exploring and by random keys, and the CPU time that each had."""
    target = open_target(ExploreRequest(file, SECONDS), BenchChoice())[1]
    exploration, began_s = Exploration(target, SECONDS * FRAMES_PER_S, seed), time.process_time()
    with workers(1) as submit:
        list(exploration.run(submit, lambda _: None))
    cpu_s, ran = time.process_time() - began_s, set()
    for done in random_play(Tracer(target.setup, notes_code=True), _FOR_EVER_S, seed):
        ran |= done.code
        if time.process_time() > began_s + 2 * cpu_s:
            break
    return exploration.coverage.instructions, sum(map(is_own, ran)), cpu_s


def _reach(game: str) -> Figure:
    runs = [reach(ASM / game / "main.asm", seed) for seed in range(SEEDS)]
    ours, plain, cpu_s = map(median, zip(*runs, strict=True))
    return Figure(
        f"`rig explore --seconds {SECONDS}` on {game}: instructions reached, median of {SEEDS}",
        f"{ours:,} in {cpu_s:.0f} s of CPU time",
        f"random keys for as long: {plain:,}",
        "more",
        ours > plain,
    )


def _memory() -> Figure:
    # On one core there are no workers, whose memory would not be counted.
    one_core = "taskset", "--cpu-list", min(os.sched_getaffinity(0))
    explore = (RIG, "explore", ASM / "inkwar/main.asm", "--seed", 0, "--json", "--seconds")
    short, long = (cost_of(*one_core, *explore, seconds) for seconds in (SECONDS, 10 * SECONDS))
    return Figure(
        f"`rig explore --seconds {10 * SECONDS}` on inkwar, on one core",
        f"{long.peak_mb:.0f} MB, in {long.cpu_s:.0f} s of CPU time",
        f"{SECONDS} s: {short.peak_mb:.0f} MB, in {short.cpu_s:.0f} s",
        "memory flat, within 10%",
        long.peak_mb <= short.peak_mb * FLAT_WITHIN,
    )


def measure() -> Iterator[Figure]:
    yield from map(_reach, GAMES)
    yield _memory()
