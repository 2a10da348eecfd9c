"""`make bench`: every figure beside its baseline, in one table.

python -m benchmarks [PART ...] measures only those parts.
"""

import os
import platform
import sys
from importlib import import_module

from benchmarks.figure import print_table

PARTS = (
    "emulator",
    "pace",
    "reading",
    "goldens",
    "chains",
    "loading",
    "frame_wire",
    "tapes",
    "cost",
    "benches",
    "hexareversi",
    "diagnosis",
    "action",
    "diffing",
    "exploring",
    "films",
    "recorder",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}. The parts are {', '.join(PARTS)}.")
    print(
        f"On the virtual bench: {os.cpu_count()} cores of {platform.machine()}, "
        f"Python {platform.python_version()}.\n"
    )
    parts = (import_module(f"benchmarks.{name}") for name in sys.argv[1:] or PARTS)
    print_table(figure for part in parts for figure in part.measure())
