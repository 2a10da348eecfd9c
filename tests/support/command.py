"""Runs `rig` as a user would."""

import subprocess
import sys


def rig(*arguments, cwd, timeout_s=240, **options):
    command = [sys.executable, "-m", "rig", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, timeout=timeout_s, **options
    )
