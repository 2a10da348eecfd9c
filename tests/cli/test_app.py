"""What all of the commands share."""

import os
from importlib.metadata import version

import pytest

from tests.support.command import rig


def test_help_is_whole_and_does_not_load_opencv(tmp_path):
    run = rig("--help", cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert run.returncode == 0
    assert "..." not in run.stdout.partition("Commands:")[2]
    assert "typer" in run.stderr
    assert not {"cv2", "numpy", "pydantic"} & set(run.stderr.split())


def test_the_version(tmp_path):
    assert rig("--version", cwd=tmp_path).stdout == f"spectrum-rig {version('spectrum-rig')}\n"


def test_a_misspelt_command_gets_a_hint(tmp_path):
    run = rig("docter", cwd=tmp_path)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 2)
    assert "Did you mean 'doctor'?" in run.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rig tour", ["tournament"]),
        ("rig play --difficulty t", ["t77", "two-player"]),
        ("rig load --bench virtual-n", ["virtual-nearby", "virtual-next"]),
    ],
)
def test_the_shell_completes_commands_and_values(tmp_path, typed, offered):
    (tmp_path / "config.yaml").write_text("benches: {virtual-nearby: {virtual: {like: virtual}}}")
    asking = {
        "_RIG_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }
    assert rig(cwd=tmp_path, env=os.environ | asking).stdout.split() == offered


@pytest.mark.parametrize(
    ("arguments", "status", "prints_json"),
    [
        (["regress", "--nonsense", "--bisect", "--json"], 125, True),
        (["regress", "--update=1", "--wait-for-bench", "x", "--json", "--bisect"], 125, True),
        (["nonsense", "--json"], 2, True),
        (["load", "missing.sna", "--keys", "--json"], 2, False),
        (["load", "--", "--json"], 2, False),
        (["regress", "missing.yaml", "-k", "--bisect"], 2, False),
    ],
)
def test_json_and_bisect_hold_despite_mistakes_but_only_as_flags(
    tmp_path, arguments, status, prints_json
):
    done = rig(*arguments, cwd=tmp_path)
    assert (done.returncode, '"verdict": "error"' in done.stdout) == (status, prints_json)
