"""`rig record` as a command. tests/recording has the rest."""

import json

import pytest

from tests.support.builds import PROGRAMS
from tests.support.command import rig
from tests.support.recorder import recording
from tests.support.served import serving

PROGRAM = PROGRAMS / "key-border.asm"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["missing.tap"], "There is no file missing.tap"),
        ([PROGRAM, "-o", "out.txt"], "End its name in .yaml or .py"),
        ([PROGRAM, "--poke", "lives=1"], "lives"),
    ],
)
def test_a_mistake_is_told_before_any_address(tmp_path, arguments, said):
    ran = rig("record", *arguments, "--json", cwd=tmp_path)
    assert ran.returncode == 2
    assert said in json.loads(ran.stdout)["error"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_it_holds_the_lock_until_it_is_stopped_and_then_leaves_no_empty_draft(tmp_path):
    with serving(tmp_path) as served:
        bench = ("--config", served.config, "--bench", "served")
        with recording(tmp_path, PROGRAM, *bench) as process:
            second = rig("record", PROGRAM, *bench, cwd=tmp_path)
            assert (second.returncode, f"process {process.pid}" in second.stderr) == (3, True)
            process.terminate()
            assert (process.wait(60), process.stdout.read()) == (0, "")
    assert list(tmp_path.glob("*suite*")) == []
