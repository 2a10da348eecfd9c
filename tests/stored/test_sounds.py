"""Golden sounds must open whole in every later release. Never edit these samples."""

from pathlib import Path

import pytest

from rig.hearing.wav import read_wav


def test_a_golden_sound_has_its_length_and_its_samples():
    sound = read_wav(Path(__file__).with_name("sounds") / "golden.wav")
    assert sound.seconds == 0.6
    assert sound.samples[3000:9000].max() == pytest.approx(0.22, abs=0.001)
