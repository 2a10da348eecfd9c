"""A bench measures what it can see, and gives a golden screen no pass that it has not earned."""

import json
import shutil

import cv2
import numpy as np
import pytest

from rig import BenchFault, ScreenMismatch
from rig.bench.video.camera import VideoFault
from rig.screen.font import compose
from rig.spectrum.display import attribute
from rig.vision.calibrate.calibration import read_calibration
from rig.workbench import Workbench
from tests.support.benches import CAPTURES, virtual_bench
from tests.support.showing import showing
from tests.support.tampering import tampered_bench
from tests.testing.conftest import judged, session_on

pytestmark = pytest.mark.slow

TITLE, OTHER = (compose([text], attribute(0, 7)) for text in ("PRESS FIRE", "PRESS FINE"))


@pytest.fixture
def title(tmp_path):
    (tmp_path / "title.scr").write_bytes(TITLE)
    (tmp_path / "other.scr").write_bytes(OTHER)
    return showing(tmp_path / "title.sna", TITLE)


def test_a_bench_that_cannot_show_bright_passes_only_what_asks_for_less(title):
    with tampered_bench(calibrated=False, name="virtual-next") as (wired, tampered):
        tampered.change = lambda image: cv2.convertScaleAbs(image, alpha=1.3)
        assert "cannot show BRIGHT" in str(wired.video.acuity())
        bench = Workbench(session_on(wired))
        bench.load(title)
        with pytest.raises(BenchFault, match=r"could not have failed .* brightness down"):
            bench.expect_screen(title.with_suffix(".scr"))
        bench.expect_screen(title.with_suffix(".scr"), detail="characters")
        with pytest.raises(ScreenMismatch):
            bench.expect_screen(title.with_name("other.scr"), timeout_s=0, detail="characters")


def test_an_older_calibration_is_measured_at_the_first_load_and_kept(title, tmp_path):
    path = shutil.copy(CAPTURES / "unmeasured.calibration.json", tmp_path / "lab.json")
    before = json.loads(path.read_text())
    with virtual_bench("virtual-next", video="composite", calibration=path) as rigged:
        rigged.bench.video._keep = True  # As on a real bench.
        bench = Workbench(session_on(rigged.bench))
        bench.load(title)
        bench.expect_screen(title.with_suffix(".scr"), timeout_s=0)
    after = json.loads(path.read_text())
    assert (after["format"], after["palette"]) == (5, before["palette"])
    assert all(read_calibration(path).measure().acuity)


def test_a_gain_that_has_drifted_is_followed_and_a_fault_is_still_the_programs(title):
    with tampered_bench(name="virtual-next") as (wired, tampered):
        tampered.change = lambda image: cv2.convertScaleAbs(image, alpha=0.88)
        bench = Workbench(session := session_on(wired))
        bench.load(title)
        bench.expect_screen(title.with_suffix(".scr"), timeout_s=0)
        with pytest.raises(ScreenMismatch), judged(session):
            bench.expect_screen(title.with_name("other.scr"), timeout_s=0)


def paler(image):
    grey = image.mean(axis=2, keepdims=True)
    return (0.8 * image + 0.2 * grey).astype(np.uint8)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (paler, "colours have changed"),
        (lambda image: cv2.convertScaleAbs(image, alpha=0.88), "unseen"),
    ],
)
def test_the_check_notices_a_palette_that_moved_while_a_program_ran(title, change, cause):
    with tampered_bench(name="virtual-next") as (wired, tampered):
        Workbench(session_on(wired)).load(title)
        tampered.change = change
        with pytest.raises(VideoFault, match=cause):
            wired.video.check()
