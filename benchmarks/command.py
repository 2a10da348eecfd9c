"""Runs a command as a user would, and says what it cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RIG = str(Path(sys.executable).with_name("rig"))


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_mb: float
    output: bytes

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def cost_of(*command: object) -> Cost:
    """It runs in an empty folder, and must succeed."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        began_s = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began_s
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Cost(wall_s, usage.ru_maxrss / 1024, output.read())
