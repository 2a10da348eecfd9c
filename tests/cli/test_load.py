"""`rig load`, as a user runs it."""

import json

import pytest

from rig.programs.formats import sna_bytes
from rig.userfiles.pictures import read_picture
from tests.support.builds import inkwar
from tests.support.command import rig
from tests.support.snapshot_files import szx_bytes, z80_bytes
from tests.support.snapshots import random_snapshot, sparse

pytestmark = pytest.mark.usefixtures("calibrated")
RED_BORDER = " org 0x8000\n ld a,2\n out (0xFE),a\n jr $\n"


@pytest.mark.slow
def test_it_loads_presses_keys_and_reads_the_screen(tmp_path):
    (tmp_path / "INK WAR.Z80").write_bytes(z80_bytes(inkwar().snapshot))
    options = ("--keys", "4 SPACE", "--wait", 3, "--shot", "shots/x.png", "--json")
    done = rig("load", "INK WAR.Z80", *options, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert (result["bench"], result["hardware"]) == ("virtual", False)
    assert 0 < result["load"]["seconds"] <= 11
    assert 0 < len(result["load"]["lost"]) <= 32
    assert "".join(result["screen"]["text"]).count("01") == 2, "each side has claimed a cell"
    assert read_picture(tmp_path / "shots" / "x.png").shape[0] >= 480


@pytest.mark.slow
def test_it_builds_a_source_and_says_what_was_lost(tmp_path):
    (tmp_path / "red.asm").write_text(RED_BORDER)
    done = rig("load", "red.asm", "--bench", "virtual-next", "--video", "clean", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Loaded red.asm on virtual-next" in done.stdout
    assert "border red" in done.stdout
    assert "may have changed 2 bytes" in done.stdout


@pytest.mark.slow
def test_a_line_too_noisy_to_load_over_exits_3(tmp_path):
    (tmp_path / "red.asm").write_text(RED_BORDER)
    options = ("--bench", "virtual-next", "--faults", "serial=0.05", "--json")
    done = rig("load", "red.asm", *options, cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "error")
    assert "on the `next` link at 230400 baud" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("128.szx --bench virtual-48k", "This is a 128K snapshot"),
        ("game.tzx", "game.tzx is a tape"),
        pytest.param("rom.szx --bench virtual-divmmc", "no RAM under it", marks=pytest.mark.slow),
        pytest.param("gone.sna", "There is no file gone.sna", marks=pytest.mark.slow),
        pytest.param("48.sna --keys SPCE", "SPCE", marks=pytest.mark.slow),
        pytest.param("48.sna --wait nan", "--wait takes 0 to 3600", marks=pytest.mark.slow),
        pytest.param("48.sna --shot x.txt", "End it in .png", marks=pytest.mark.slow),
    ],
)
def test_bad_input_exits_2_before_any_load(tmp_path, arguments, message):
    files = {
        "48.sna": sna_bytes(random_snapshot(1, sparse)),
        "128.szx": szx_bytes(random_snapshot(1, sparse, paged=True)),
        "rom.szx": szx_bytes(random_snapshot(1, sparse, sp=0x4000)),
        "game.tzx": b"ZXTape!\x1a\x01\x14",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    done = rig("load", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
