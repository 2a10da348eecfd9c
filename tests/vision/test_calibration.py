import json
import re

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.virtual.video import CHAINS
from rig.vision import card
from rig.vision.calibrate.calibration import read_calibration, write_calibration
from rig.vision.calibrate.learning import learn_from_card
from rig.vision.locate.paper import locate
from tests.support.benches import CAPTURES
from tests.support.docs import ROOT
from tests.vision.capturing import calibrate, calibration, capture, random_display
from tests.vision.real_pictures import corners_of

KEPT = (CAPTURES / "unmeasured.calibration.json").read_text()
MEASURED = json.loads((CAPTURES / "composite.calibration.json").read_text())


@pytest.mark.parametrize("seed", range(3))
def test_the_geometry_is_learnt_to_a_fraction_of_a_pixel_in_perspective(seed):
    paper = corners_of((96, 96, 608, 480))
    corners = paper + np.random.default_rng(seed).uniform(-25, 25, (4, 2))
    # OpenCV counts from a pixel's centre, and the rig from its edge.
    matrix = cv2.getPerspectiveTransform(np.float32(paper - 0.5), np.float32(corners - 0.5))
    image = cv2.warpPerspective(capture(CHAINS["clean"](0), card.display()), matrix, (704, 576))
    geometry, _ = learn_from_card(image, locate(image), None)
    assert np.abs(geometry.corners - corners).max() < 0.3


@pytest.mark.parametrize("seed", range(8))
def test_woven_lines_are_found_exactly_whatever_the_noise(seed):
    """Half a line out, and one field's lines would be taken from the wrong pixels."""
    assert calibrate(CHAINS["composite"](seed)).corners[:, 1].tolist() == [96, 96, 480, 480]


def test_a_saved_calibration_reads_as_the_one_in_memory(tmp_path):
    path = tmp_path / "new folder" / "lab.json"
    write_calibration(path, calibration("camera"))
    image = capture(CHAINS["camera"](1), random_display(np.random.default_rng(0)))
    assert read_calibration(path).reader().read(image) == calibration("camera").reader().read(image)
    assert read_calibration(path).measure().acuity == calibration("camera").measure().acuity
    assert list(path.parent.iterdir()) == [path]


def test_format_1_is_read_and_saved_again_as_format_2(tmp_path):
    old = read_calibration(CAPTURES / "unmeasured.calibration.json")
    write_calibration(tmp_path / "new.json", old)
    saved, kept = json.loads((tmp_path / "new.json").read_text()), json.loads(KEPT)
    assert (kept.pop("format"), saved.pop("format")) == (1, 2)
    assert saved == {key: value for key, value in kept.items() if key != "strokes"}


def test_the_manual_lists_every_key_of_the_file(tmp_path):
    write_calibration(tmp_path / "c.json", calibration("hdmi"))
    keys = list(json.loads((tmp_path / "c.json").read_text()))
    page = (ROOT / "docs/reference/file-formats.md").read_text()
    section = page.split("## The calibration file")[1]
    first_columns = "".join(re.findall(r"(?m)^\|(.*?)\|", section.split("\n## ")[0]))
    assert re.findall(r"`(\w+)`", first_columns) == keys


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_is_read(tmp_path, encoding):
    (tmp_path / "c.json").write_bytes(KEPT.replace("\n", "\r\n").encode(encoding))
    assert read_calibration(tmp_path / "c.json").size == (720, 576)


def changed(**values):
    return json.dumps(json.loads(KEPT) | values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is not JSON"),
        (KEPT.replace("true,", "true"), "it is not JSON at line 6"),
        ("[" * 100_000, "it is not JSON"),
        ("[1]", "it is not a JSON object"),
        ("{}", "format: Field required"),
        (changed(format=3), "has format 3; this rig reads 1, 2, 4 and 5"),
        (changed(format=4), "line_gains: Field required"),
        (json.dumps(MEASURED | {"errors": [0] * 18}), "errors are those of no video"),
        (json.dumps(MEASURED | {"blur": [0]}), "blur: List should have at least 130"),
        (changed(palette=[[0, 0, 0]]), "palette: List should have at least 16"),
        (changed(latency_s=float("nan")), "latency_s"),
        (changed(latency_s=-1), "latency_s"),
        (changed(colour=1), "colour: Extra inputs"),
        (changed(corners=[[0, 0]] * 4), "its corners make no paper"),
        (changed(palette=[[0, 0, 0]] * 16), "its palette has no range"),
        (changed(smear_across=[0] * 13), "smear_across does not add up to about 1"),
        (changed(sharpen=[1e4] * 35), "sharpen does not add up to about 1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_with_its_cause_and_cure(tmp_path, text, cause):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(UsageError, match=f"c.json.*{cause}.*rig calibrate"):
        read_calibration(tmp_path / "c.json")


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match=r"Cannot write .*lab\.json"):
        write_calibration(tmp_path / "file" / "lab.json", calibration("hdmi"))
