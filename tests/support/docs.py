"""The manual's examples, so that the tests can run them."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def installed_example(example, tmp_path):
    """A folder that holds an example package and its entry points, as pip would lay them out."""
    project = tomllib.loads((example / "pyproject.toml").read_text())["project"]
    folder = shutil.copytree(example, tmp_path / "site")
    record = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    [(group, entries)] = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return folder


def readers_environment():
    """The environment of a reader who has the rig on their path."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"}


def run_example(commands, folder):
    """Run shell commands as a reader would, and return the output."""
    command = ["sh", "-ec", commands]
    run = subprocess.run(
        command, cwd=folder, env=readers_environment(), capture_output=True, text=True, timeout=300
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout
