"""Runs a command as a user would, and says what it cost."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RIG = str(Path(sys.executable).with_name("rig"))

_METER = """
import resource, subprocess, sys, time
began_s = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
"""Linux counts a parent's memory in its child's peak, so the parent must be a small process."""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def cost_of(*command: object) -> Cost:
    """It runs in an empty folder, and must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        metered = [sys.executable, "-c", _METER, *map(str, command)]
        printed = subprocess.check_output(metered, cwd=folder, text=True)
    output, _, costs = printed.rstrip().rpartition("\n")
    wall_s, cpu_s, peak_mb = map(float, costs.split())
    return Cost(wall_s, cpu_s, peak_mb, output)
