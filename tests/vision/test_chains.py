"""Video that we did not model. `python -m benchmarks chains` tries every chain."""

import pytest

from tests.vision import reel
from tests.vision.chains import capture, recording
from tests.vision.judging import judge
from tests.vision.real_goldens import judge_captures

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
