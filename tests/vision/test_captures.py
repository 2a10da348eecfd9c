"""Kept frames and calibrations, so that the reader cannot drift along with the virtual video."""

import json

import pytest

from rig.userfiles.pictures import read_picture
from rig.vision.calibrate.calibration import read_calibration
from rig.vision.uncalibrated.picture import read_any_picture
from tests.support.benches import CAPTURES
from tests.vision.make_captures import FRAMES


@pytest.mark.parametrize("calibrated", [True, False])
@pytest.mark.parametrize("kind", FRAMES)
def test_a_reference_frame_reads_as_the_machines_memory_did(kind, calibrated):
    calibration = read_calibration(CAPTURES / f"{kind}.calibration.json") if calibrated else None
    seen = read_any_picture(
        read_picture(CAPTURES / FRAMES[kind]), None, calibration
    ).screen.to_json()
    truth = json.loads((CAPTURES / "inkwar.json").read_text())
    assert seen["border"] == truth["border"]
    assert seen["paper"][7:17] == truth["paper"][7:17]
    assert seen["text"][2].split() == ["P1:01", "P2:01"]
    for name, unknown in (("text", "\ufffd"), ("paper", "?"), ("ink", "?"), ("bright", "?")):
        cells = zip("".join(seen[name]), "".join(truth[name]), strict=True)
        assert all(one in (right, unknown) for one, right in cells), name
