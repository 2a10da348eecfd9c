"""Drums and other noises, whose samples differ from run to run, held to a recording."""

import numpy as np
import pytest

from rig.hearing.bands import Analysis
from rig.hearing.comparing import Resemblance, compare
from rig.hearing.noises import fit_as_noise
from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ

BEAT = SAMPLE_HZ // 6
RHYTHM = "B.S.BBS.B.S.B.SS"
HELD_SAMPLES = {"B": 9, "S": 2}
"""For how long each drum's random wave keeps its level, as the AY's noise period sets."""


def drums(seed, rhythm=RHYTHM, note_hz=0, tempo=1):
    beat = round(BEAT / tempo)
    chance, fading = np.random.default_rng(seed), np.exp(-3 * np.arange(beat) / beat)
    beats = [
        fading * chance.choice([-1, 1], beat).repeat(HELD_SAMPLES[drum])[:beat]
        if drum in HELD_SAMPLES
        else np.zeros(beat)
        for drum in rhythm
    ]
    wave = np.concatenate(beats)
    wave += 0.04 * np.sign(np.sin(2 * np.pi * note_hz * np.arange(len(wave)) / SAMPLE_HZ))
    return Sound(np.float32(0.2 * wave))


def resemblance(sound, recording):
    return compare(sound.between(0.3, 2.3), recording).resemblance


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_same_drums_with_other_chance_pass(seed):
    found = compare(drums(seed).between(0.3, 2.3), drums(0))
    assert found.resemblance is Resemblance.SAME
    assert found.start_s == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("rhythm", ["B.S.B.S.B.S.B.SS", "B.S.BBB.B.S.B.SS", "B.S.BBSSB.S.B.SS"])
def test_a_drum_that_is_lost_changed_or_added_does_not_pass(rhythm):
    assert resemblance(drums(1, rhythm), drums(0)) is not Resemblance.SAME


@pytest.mark.parametrize(
    ("tempo", "passes"), [(0.975, True), (1.013, True), (0.93, False), (1.07, False), (1.1, False)]
)
def test_drums_pass_on_another_models_clock_but_not_at_a_wrong_tempo(tempo, passes):
    assert (resemblance(drums(1, tempo=tempo), drums(0)) is Resemblance.SAME) == passes


def test_a_soft_note_under_the_drums_is_neither_blamed_nor_overlooked():
    recording = drums(0, note_hz=700)
    right, wrong = (resemblance(drums(1, note_hz=hz), recording) for hz in (700, 800))
    assert right is Resemblance.SAME or right.is_unsure
    assert wrong is not Resemblance.SAME


def test_sweeps_and_clicks_are_not_taken_for_noise():
    times_s = np.arange(2 * SAMPLE_HZ) / SAMPLE_HZ
    sweeps = np.sign(np.sin(2 * np.pi * np.cumsum(300 + 30_000 * (times_s % 0.11)) / SAMPLE_HZ))
    clicks = np.isin(np.arange(len(times_s)), np.arange(1, 9) ** 2 * 1200)
    for wave in (sweeps, clicks):
        analysis = Analysis(Sound(np.float32(0.3 * wave)))
        assert fit_as_noise(analysis, analysis) is None
