"""`rig font`, and the options with which `rig load` and `rig look` use its work."""

import json

import numpy as np
import pytest

from rig.spectrum.display import shades_of
from tests.support.command import rig
from tests.support.showing import narrow_font, showing
from tests.vision import scenes
from tests.vision.capturing import calibration

pytestmark = pytest.mark.usefixtures("calibrated")
FONT = narrow_font(6)
LINE = "You are in a dark cave. Exits: N, W"
DISPLAY = scenes.printed([LINE], FONT, 0x47)


@pytest.mark.slow
def test_a_font_is_taken_from_a_program_and_reads_its_screen(tmp_path):
    showing(tmp_path / "cave.sna", DISPLAY + bytes(8) + FONT.data)
    found = rig("font", "cave.sna", "-o", "cave.ch8", cwd=tmp_path)
    assert "at 23304. It looks 6 pixels wide" in found.stdout
    assert "--font cave.ch8:6" in found.stdout
    assert (tmp_path / "cave.ch8").read_bytes() == FONT.data

    font = ("--font", "cave.ch8:6")
    outputs = ("--scr", "loaded.scr", "--shot", "frame.png", "--json")
    loaded = rig("load", "cave.sna", "--bench", "virtual-divmmc", *font, *outputs, cwd=tmp_path)
    assert json.loads(loaded.stdout)["screen"]["text"][0] == LINE.ljust(42)
    corners = ",".join(f"{place:.2f}" for place in calibration("hdmi").corners.ravel())
    seen = rig("look", "frame.png", *font, "--corners", corners, "--scr=seen.scr", cwd=tmp_path)
    assert f" 0 |{LINE:42}|" in seen.stdout
    for name in ("loaded.scr", "seen.scr"):
        saved = (tmp_path / name).read_bytes()
        assert np.array_equal(shades_of(saved) % 8, shades_of(DISPLAY) % 8)


def test_a_program_with_no_font_exits_2_and_says_what_to_give(tmp_path):
    done = rig("font", showing(tmp_path / "bare.sna", DISPLAY), "-o", "none.ch8", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "none.ch8").exists()) == (2, False)
    assert "--at" in done.stderr


def test_an_address_may_be_written_as_for_a_poke(tmp_path):
    program = showing(tmp_path / "cave.sna", DISPLAY + bytes(8) + FONT.data)
    assert "The font at 23304." in rig("font", program, "--at", "5B08h", cwd=tmp_path).stdout
