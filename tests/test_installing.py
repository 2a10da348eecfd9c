"""The rig works once installed, far from its checkout."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.docs import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.needs("git")]


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_wheel_and_a_git_url_install_the_same_rig_which_plays(tmp_path):
    source, empty = tmp_path / "source", tmp_path / "empty"
    empty.mkdir()
    ignored = shutil.ignore_patterns(".*", "__pycache__", "captures", "tests", "docs")
    shutil.copytree(ROOT, source, ignore=ignored)
    git = ("git", "-c", "user.name=rig", "-c", "user.email=rig@example.invalid")
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step, cwd=source)
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=source)
    run(sys.executable, "-m", "venv", "new", cwd=tmp_path)
    pip, rig = tmp_path / "new/bin/pip", tmp_path / "new/bin/rig"
    [wheel] = tmp_path.glob("*.whl")

    for install in ([wheel], ["--no-deps", "--force-reinstall", f"git+{source.as_uri()}"]):
        run(pip, "install", "--no-compile", *install, cwd=empty)
        result = json.loads(run(rig, "play", "--difficulty", "hard", "--json", cwd=empty))
        assert (result["verdict"], len(result["games"][0]["moves"])) == ("pass", 64)
        assert (empty / result["folder"] / "report.html").exists()
        assert list(tmp_path.glob("new/lib/*/site-packages/rig/_sources/firmware/main.c"))
