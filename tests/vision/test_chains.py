"""Video that we did not model. `python -m benchmarks chains` tries every chain."""

from itertools import islice

import numpy as np
import pytest

from rig.bench.video.calibrating import learn_picture
from rig.spectrum.display import PAPER_AREA
from rig.vision.golden.comparing import Comparer
from rig.wires.boundary import Frame
from tests.vision import reel
from tests.vision.capturing import random_display
from tests.vision.chains import capture, recording
from tests.vision.judging import Replay, judge
from tests.vision.real_goldens import judge_captures
from tests.vision.striping import bands, golden_for, whole, with_patch

pytestmark = pytest.mark.slow


def check(counts):
    assert counts["right: pass"] == len(reel.scenes())
    assert counts["changes"] > counts["changed: pass"] == 0
    assert counts["wrong characters"] <= 0.001 * counts["characters"]


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize(
    "name",
    ["576-mjpeg-q8", "unsharp-720-q5", "scanlines-50-480", "h264-4M", "bob-shifted", "gain-1.15"],
)
def test_a_chain_of_ffmpegs(name):
    check(judge(*capture(name, reel.pictures()), changes=3))


@pytest.mark.needs("ffmpeg")
def test_levels_that_follow_the_picture_are_never_held_against_the_program():
    counts = judge(*capture("auto-levels", reel.pictures()), changes=3)
    assert counts["right: pass"] > counts["right: failure"] == 0
    assert counts["wrong BRIGHT"] == counts["changed: pass"] == 0


@pytest.mark.parametrize("name", ["ld-pal2d", "ld-measured"])
def test_a_recording_through_a_pal_encoder_and_decoder(name, videos, artwork):
    check(judge(*recording(videos / f"{name}.mkv"), changes=3))


def test_captures_of_a_real_spectrum(videos):
    found = judge_captures(videos / "real", changes=7)
    assert found
    for counts in found.values():
        assert counts["right: pass"] > counts["right: failure"] == counts["changed: pass"] == 0


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("name", ["720-lanczos-mjpeg-q5", "480-bilinear-yuyv"])
def test_stripes_and_bands_through_a_scaler_of_ffmpegs(name):
    random = np.random.default_rng(0)
    picture = whole(with_patch(random_display(random), random), bands())
    card = islice(reel.pictures(), 12)
    wide = reel.in_rgb(np.pad(picture, ((0, 0), (4, 4)), "edge"))
    images, _ = capture(name, [*card, *[wide] * 4])
    calibration = learn_picture(Replay([Frame(each, n + 1.0) for n, each in enumerate(images)]), 0)
    frames = [(images[-1], calibration.reader().read(images[-1]))]
    pixels = frames[0][1].pixels
    assert (pixels < 0).mean() < 0.1
    assert (pixels != picture[PAPER_AREA] % 8)[pixels >= 0].mean() < 0.001
    assert Comparer(golden_for(picture, border=True), calibration).compare(frames).matches
    picture[148:150, 176:184] = (picture[148, 176] + 4) % 8
    assert Comparer(golden_for(picture), calibration).compare(frames).differs
