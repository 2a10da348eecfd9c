import json

import cv2
import pytest

from rig.vision.calibrate.calibration import read_calibration
from tests.support.command import rig


@pytest.mark.slow
def test_it_saves_a_calibration_and_an_overlay_and_says_where(tmp_path):
    done = rig("calibrate", "--video", "clean", "--json", cwd=tmp_path)
    report, saved = json.loads(done.stdout), tmp_path / "virtual-clean.calibration.json"
    assert (done.returncode, done.stderr) == (0, "")
    assert (report["calibration"], report["hardware"]) == (str(saved), False)
    assert report["corners"][0] + report["corners"][2] == pytest.approx([96, 96, 608, 480], abs=0.2)
    assert read_calibration(saved).latency_s == pytest.approx(report["latency_s"], abs=0.001)
    assert report["sees"] == dict.fromkeys(["pixels", "characters", "colours", "bright"], True)
    assert cv2.imread(report["overlay"]).shape[0] == 864


@pytest.mark.slow
def test_a_damaged_calibration_stops_other_commands_until_it_is_made_again(tmp_path):
    (tmp_path / "virtual-composite.calibration.json").write_text("{")
    refused = rig("look", "--video", "composite", cwd=tmp_path)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "Run `rig calibrate`" in refused.stderr
    done = rig("calibrate", "--video", "composite", cwd=tmp_path)
    assert done.returncode == 0
    assert "720x576, two fields woven" in done.stdout
    assert "shows one wrong pixel, character, colour or BRIGHT" in done.stdout
    assert "Tape Loader" in rig("look", "--video", "composite", cwd=tmp_path).stdout
