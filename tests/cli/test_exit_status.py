"""The exit status is true, whatever becomes of the output, the disk or the rig itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("calibrated")
QUICK = ["--bench", "virtual-next", "--video", "clean"]
PLAY = ["play", "--player", "stop", "--out", "run", *QUICK]
SUITE = "cases: [{name: one, player: stop}, {name: two, player: stop, moves: a1}]"

CRAMPED = """
import errno, pathlib
real_open = pathlib.Path.open

def cramped(path, mode="r", *arguments, **options):
    file = real_open(path, mode, *arguments, **options)
    return Cramped(file) if mode in ("wb", "ab") and "run" in path.parts else file

class Cramped:
    def __init__(self, file): self.file = file
    def __getattr__(self, name): return getattr(self.file, name)
    def __enter__(self): return self
    def __exit__(self, *_): self.file.close()
    def writelines(self, pieces): self.write(b"".join(pieces))
    def write(self, data):
        sizes = (path.stat().st_size for path in pathlib.Path("run").rglob("*") if path.is_file())
        if sum(sizes) + len(data) > 80_000:
            raise OSError(errno.ENOSPC, "No space left on device")
        return self.file.write(data)

pathlib.Path.open = cramped
"""


def rig(folder, *arguments, first="", stdout=subprocess.PIPE):
    """Run the command in a process that runs some code `first`."""
    code = f"{first}\nfrom rig.cli.app import main; main()"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(
        command, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=300
    )


def verdict(folder):
    return json.loads((folder / "run" / "result.json").read_text())["verdict"]


@pytest.mark.slow
def test_a_closed_pipe_costs_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = rig(tmp_path, *PLAY, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, verdict(tmp_path)) == (0, "", "pass")


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "status"), [(PLAY, 0), (["doctor", "--list"], 3)])
def test_lost_output_is_an_error_only_if_it_was_all_that_there_was(tmp_path, arguments, status):
    with Path("/dev/full").open("w") as full:
        done = rig(tmp_path, *arguments, stdout=full)
    assert done.returncode == status
    assert done.stderr == "rig: The output could not be written: No space left on device.\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken", "kept"), [("request.prepare", False), ("play.referee_game", True)]
)
def test_a_bug_in_the_rig_gives_3_and_the_json_object(tmp_path, broken, kept):
    module = broken.partition(".")[0]
    bug = f"from rig.boardgames import {module}; {broken} = lambda *_, **__: 1 / 0"
    done = rig(tmp_path, *PLAY, "--json", first=bug)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "error")
    assert done.stderr.startswith("rig: The rig itself failed: ZeroDivisionError")
    assert "Traceback" not in done.stderr
    assert (tmp_path / "run" / "crash.txt").exists() == kept


@pytest.mark.slow
def test_a_suites_verdicts_survive_a_disk_with_80_kb_free(tmp_path):
    (tmp_path / "s.yaml").write_text(SUITE)
    done = rig(tmp_path, "regress", "s.yaml", "--out", "run", *QUICK, first=CRAMPED)
    assert (done.returncode, verdict(tmp_path)) == (0, "pass"), done.stderr
    assert 'tests="2" failures="0" errors="0"' in (tmp_path / "run" / "junit.xml").read_text()
    assert "No space left on device" in done.stdout


def test_a_folder_that_cannot_be_written_is_refused_before_starting(tmp_path):
    (tmp_path / "s.yaml").write_text(SUITE)
    done = rig(tmp_path, "regress", "s.yaml", "--out", "/proc/self", *QUICK)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Cannot write to the folder /proc/self" in done.stderr
