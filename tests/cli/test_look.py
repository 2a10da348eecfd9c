import json
import os
import shutil
import zlib

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from rig.cli.app import app
from rig.errors import UsageError
from tests.support.benches import CAPTURES
from tests.support.command import rig
from tests.vision.real_pictures import EXPECTED, differences

FRAME = CAPTURES / "inkwar-hdmi.png"
TRUTH = json.loads((CAPTURES / "inkwar.json").read_text())


def look(*arguments, **options):
    """In this process, which saves starting Python for each case."""
    arguments = ["look", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options).stdout


def test_a_picture_becomes_one_json_object_and_an_overlay(tmp_path):
    done = rig("look", FRAME, "--json", "--overlay", "new/seen.png", cwd=tmp_path)
    screen = json.loads(done.stdout)["screen"]
    assert (done.returncode, done.stderr) == (0, "")
    assert list(screen) == ["corners", "border", "text", "paper", "ink", "bright"]
    assert [screen[key] for key in ("border", "text", "paper")] == list(TRUTH.values())[:3]
    assert np.ravel(screen["corners"][::2]) == pytest.approx([75, 110.5, 621.5, 476.5], abs=1)
    drawn = cv2.imread(str(tmp_path / "new" / "seen.png"))
    assert drawn[-1, -1].tolist() == [0, 0, 200]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["grab-rom-font-install.jpg", "photo-48k-plus.jpg"])
def test_real_captures(pictures, name):
    expected = EXPECTED[name]
    given = ["--corners", ",".join(map(str, np.ravel(expected.corners)))] * bool(expected.corners)
    screen = json.loads(look(pictures / name, "--json", *given))["screen"]
    assert differences(screen, expected) == ([], [])


def test_a_picture_with_no_edges_exits_2_and_says_what_to_give(pictures, tmp_path):
    done = rig("look", pictures / "grab-no-edge.jpg", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "--corners" in done.stderr


def test_a_terminal_gets_colour_and_a_pipe_gets_digits(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    terminal = {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}
    assert "\x1b[38;2;255;255;255;48;2;255;0;0mP" in look(FRAME, env=terminal)
    piped = look(FRAME, env={"FORCE_COLOR": None}).splitlines()
    assert piped[0].endswith("border red")
    assert piped[3] == f" 2 |{TRUTH['text'][2]}| {TRUTH['paper'][2]}"


def test_the_benchs_video_is_read_with_its_saved_calibration(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CAPTURES / "composite.calibration.json", "virtual-composite.calibration.json")
    assert "Tape Loader" in look("--video", "composite")


@pytest.mark.slow
def test_a_bench_whose_edges_do_not_show_calibrates_and_reads_what_was_there(tmp_path):
    done = rig("look", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    assert "resets the Spectrum" in done.stderr
    assert "?Tape Loader ?" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.png"], "There is no file missing.png"),
        (["."], "is a folder"),
        (["empty.png"], "is not a picture, or is damaged"),
        (["cut.png"], "is not a picture, or is damaged"),
        (["cut.jpg"], "is not a picture, or is damaged"),
        (["vast.png"], "over 64 megapixels"),
        ([FRAME, "--corners", "1,2,3"], "needs eight numbers"),
        ([FRAME, "--corners", "1,2,3,4,5,6,7,nan"], "needs eight numbers"),
        ([FRAME, "--calibration", FRAME], "is not a text file"),
        ([FRAME, "--calibration", CAPTURES / "composite.calibration.json"], "has moved"),
        ([FRAME, "--overlay", "seen.txt"], "End it in .png"),
        (["own.png", "--overlay", "own.png"], "would overwrite"),
        ([FRAME, "--video", "clean"], "not both"),
    ],
)
def test_bad_input_is_named_and_nothing_else_is_said(
    tmp_path, monkeypatch, capfd, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    png = FRAME.read_bytes()
    files = {
        "empty.png": b"",
        "own.png": png,
        "cut.png": png[:5000],
        "cut.jpg": (CAPTURES / "inkwar-composite.jpg").read_bytes()[:30_000],
        "vast.png": vast_png(png),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        look(*arguments)
    assert capfd.readouterr().err == ""


def vast_png(png):
    """A header that promises 30,000 pixels each way."""
    header = b"IHDR" + (30_000).to_bytes(4) * 2 + png[24:29]
    return png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]
