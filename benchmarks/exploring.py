"""How much code `rig explore` reaches beside plain random keys, and its memory on a long run."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command import RIG, cost_of
from benchmarks.cost import FLAT_WITHIN
from benchmarks.figure import Figure
from rig.bench.opening import BenchChoice
from rig.exploring.code import is_own
from rig.exploring.exploration import Exploration
from rig.exploring.routes import FRAMES_PER_S
from rig.exploring.run import ExploreRequest, open_subject
from rig.exploring.tracer import Tracer
from rig.exploring.workers import workers
from rig.sources import ASM
from tests.support.planting import random_play

GAMES = ("inkwar", "hexareversi")
SECONDS = 150
_FOR_EVER_S = 10**6


def reach(file: Path) -> tuple[int, int, float]:
    """The instructions run by exploring and by random keys, and the CPU time that each had."""
    subject = open_subject(ExploreRequest(file, SECONDS), BenchChoice())[1]
    exploration, began_s = Exploration(subject, SECONDS * FRAMES_PER_S, 0), time.process_time()
    with workers(1) as submit:
        list(exploration.run(submit, lambda _: None))
    cpu_s, ran = time.process_time() - began_s, set()
    for done in random_play(Tracer(subject.setup, notes_code=True), _FOR_EVER_S, 0):
        ran |= done.code
        if time.process_time() > began_s + 2 * cpu_s:
            break
    return exploration.coverage.instructions, sum(map(is_own, ran)), cpu_s


def _reach(game: str) -> Figure:
    ours, plain, cpu_s = reach(ASM / game / "main.asm")
    return Figure(
        f"`rig explore --seconds {SECONDS}` on {game}: instructions reached",
        f"{ours:,} in {cpu_s:.0f} s of CPU time",
        f"random keys for as long: {plain:,}",
        "more",
        ours > plain,
    )


def _memory() -> Figure:
    explore = (RIG, "explore", ASM / "inkwar/main.asm", "--seed", 0, "--json", "--seconds")
    short, long = (cost_of(*explore, seconds) for seconds in (SECONDS, 10 * SECONDS))
    return Figure(
        f"`rig explore --seconds {10 * SECONDS}` on inkwar",
        f"{long.peak_mb:.0f} MB, in {long.wall_s:.0f} s",
        f"{SECONDS} s: {short.peak_mb:.0f} MB, in {short.wall_s:.0f} s",
        "memory flat, within 10%",
        long.peak_mb <= short.peak_mb * FLAT_WITHIN,
    )


def measure() -> Iterator[Figure]:
    yield from map(_reach, GAMES)
    yield _memory()
