"""Runs `rig serve` for as long as a test needs it."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.command import running


@dataclass(frozen=True)
class Serving:
    process: subprocess.Popen
    config: Path
    url: str


@contextmanager
def serving(folder, *options):
    config = folder / "served.yaml"
    command = ["serve", "--json", "--write-config", config, *options]
    with running(*command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        ready = json.loads(process.stdout.readline())
        assert "error" not in ready, ready["error"]
        yield Serving(process, config, ready["url"])
