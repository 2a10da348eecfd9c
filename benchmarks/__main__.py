"""`make bench`: every figure beside its baseline, in a table for each part.

python -m benchmarks [PART ...] measures only those parts. It fails if a part cannot be measured.
"""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

SIDE_BY_SIDE = {
    "many_games": "cost:measure_many_games",
    "frame_wire": "frame_wire:measure",
    "diffing": "diffing:measure",
    "chains": "chains:measure",
    "exploring": "exploring:measure",
    "goldens": "goldens:measure",
    "link_margins": "link_margins:measure",
    "films": "films:measure",
    "diagnosis": "diagnosis:measure",
    "pace": "pace:measure",
    "tunes": "tunes:measure",
    "hexareversi": "hexareversi:measure",
    "action": "action:measure",
    "emulator": "emulator:measure",
    "reading": "reading:measure",
    "loading": "loading:measure",
    "tapes": "tapes:measure",
}
"""These measure bench time, accuracy or CPU time, so each core takes one. The longest are first."""
ALONE = {
    "cost": "cost:measure",
    "recorder": "recorder:measure",
    "benches": "benches:measure",
    "served": "frame_wire:measure_served",
}
"""These depend on the wall clock, and need an idle host."""
PARTS = ALONE | SIDE_BY_SIDE
CORES = len(os.sched_getaffinity(0))
_MEASURE = """
import pkgutil, sys
from benchmarks.figure import print_table
print_table(pkgutil.resolve_name(f"benchmarks.{sys.argv[1]}")())
"""


class Measured(NamedTuple):
    part: str
    process: subprocess.CompletedProcess[str]
    wall_s: float


def _measure(part: str) -> Measured:
    began_s, command = time.monotonic(), [sys.executable, "-c", _MEASURE, PARTS[part]]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    return Measured(part, process, time.monotonic() - began_s)


def _as_they_end(parts: Sequence[str]) -> Iterator[Measured]:
    yield from map(_measure, [part for part in parts if part in ALONE])
    with ThreadPool(CORES) as pool:
        yield from pool.imap_unordered(_measure, [part for part in parts if part not in ALONE])


def main(parts: Sequence[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}. The parts are {', '.join(sorted(PARTS))}.")
    print(f"{CORES} cores of {platform.machine()}, Python {platform.python_version()}.", flush=True)
    failed = []
    for part, process, wall_s in _as_they_end(parts):
        ended = "measured in"
        if process.returncode:
            ended = "FAILED after"
            failed.append(part)
        said = f"\n## {part}, {ended} {wall_s:.0f} s\n\n{process.stdout}\n{process.stderr}"
        print(said.rstrip(), flush=True)
    if failed:
        sys.exit(f"\nThese parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
