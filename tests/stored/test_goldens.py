"""Golden screens, and the calibrations that they need, must open whole in every later release.

Never edit these samples.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from rig.vision.calibrate.calibration import calibration_file, read_calibration
from rig.vision.golden.files import read_golden

STORED = Path(__file__).with_name("goldens")


def test_a_png_of_format_1_has_its_flash_and_bright():
    golden = read_golden(STORED / "format-1.png")
    assert golden.holds_flash.all()
    assert np.flatnonzero(golden.flashing).tolist() == [0, 1, 2, 3, 4]
    assert np.flatnonzero(golden.bright.all(axis=0)).tolist() == [0, 1, 2, 3, 4]
    assert golden.picture()[0, [0, 255]].tolist() == [[255, 0, 0], [205, 205, 205]]
    assert golden.border is None
    assert not golden.striped.any()


def test_a_png_of_format_2_has_its_stripes_and_its_border():
    golden = read_golden(STORED / "format-2.png")
    assert np.flatnonzero(golden.striped).tolist() == [0, 1, 2, 3, 4]
    assert golden.colours[9:56:8, 0].tolist() == [2, 3, 4, 5, 6, 7]
    assert golden.bright[9:56:8, 0].tolist() == [0, 0, 0, 1, 1, 1]
    assert np.flatnonzero(golden.colours != golden.flashed).tolist() == [
        768 * pixel for pixel in range(16, 24)
    ]
    assert golden.border[:100:20, 0].tolist() == [7, 6, 5, 4, 3]


@pytest.mark.parametrize("number", [4, 5])
def test_a_measured_calibration(number):
    path = STORED / f"calibration-{number}.json"
    calibration = read_calibration(path)
    assert json.loads(calibration_file(calibration)) == json.loads(path.read_text())
    assert (calibration.measure().border is None) == (number == 4)
