"""Runs `rig serve` for as long as a test needs it."""

import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Serving:
    process: subprocess.Popen
    config: Path
    url: str


@contextmanager
def serving(folder, *options):
    config = folder / "served.yaml"
    command = [sys.executable, "-m", "rig", "serve", "--json", "--write-config", config, *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = json.loads(process.stdout.readline())
            assert "error" not in ready, ready["error"]
            yield Serving(process, config, ready["url"])
        finally:
            process.kill()
