"""Runs `rig` as a user would, in a process of its own."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from rig.cli.app import main

# Importing is half of what a short command costs, so most are forked from one that has done it.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["rig.cli.app", "rig.cli.reporting", "rig.workbench", "rig.virtual.world"]
)


def rig(*arguments, cwd, timeout_s=240, **options):
    """With any `options` for subprocess.run, such as `env`, Python starts from cold."""
    arguments = list(map(str, arguments))
    if options:
        command = [sys.executable, "-m", "rig", *arguments]
        return subprocess.run(
            command, cwd=cwd, capture_output=True, text=True, timeout=timeout_s, **options
        )
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_run, args=(arguments, cwd, dict(os.environ), outputs))
        process.start()
        try:
            process.join(timeout_s)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(arguments, timeout_s)
        finally:
            process.kill()
        texts = [path.read_text() for path in outputs]
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


@contextmanager
def running(*arguments, **options):
    """Start `rig` for a test to watch or signal, and kill it if the test ends first."""
    command = [sys.executable, "-m", "rig", *map(str, arguments)]
    # A shell's background job ignores SIGINT, and a child inherits that unless we handle it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        process = subprocess.Popen(command, **options)
    finally:
        signal.signal(signal.SIGINT, before)
    with process:
        try:
            yield process
        finally:
            process.kill()


def _run(arguments, cwd, environment, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["rig", *arguments]
    main()
