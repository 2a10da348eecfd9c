"""Tunes in three voices with drums, held to a recording."""

from functools import cache

import numpy as np
import pytest

from rig.hearing.comparing import Resemblance, compare
from rig.hearing.golden import golden_sound
from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ
from tests.hearing.playing import ay_tone, on_the_ay

NOTE_S, LOOP = 0.2, 25


def tune(start_s=0, seconds=2, *, seed=0, tempo=1, semitones=0, volumes=(1, 0.7, 0.5), held=None):
    """A stretch of a tune of 5 s that loops. Its voices' phases depend on where it starts."""
    score, chance = np.random.default_rng(seed), np.random.default_rng(round(100 * start_s))
    times_s = start_s + tempo * np.arange(round(seconds * SAMPLE_HZ)) / SAMPLE_HZ
    if held is not None:
        times_s = times_s.clip(max=held)
    notes = (times_s / NOTE_S).astype(int) % LOOP
    wave = chance.normal(0, 0.7, len(notes)) * ((notes % 4 == 0) & (times_s % NOTE_S < 0.05))
    for lowest_hz, volume in zip((523, 262, 131), volumes, strict=True):
        hz = lowest_hz * 2 ** ((score.integers(0, 12, LOOP)[notes] + semitones) / 12)
        wave += volume * np.sign(np.sin(2 * np.pi * (hz.cumsum() / SAMPLE_HZ + chance.random())))
    return Sound((0.1 * wave).astype(np.float32))


@cache
def recording(seconds=4):
    return tune(0, seconds)


def through_an_input(sound, gain):
    times_s = np.arange(len(sound.samples)) / SAMPLE_HZ
    noise = 0.01 * np.sin(100 * np.pi * times_s)
    noise += np.random.default_rng(0).normal(0, 0.001, len(times_s))
    return Sound((gain * sound.samples + noise).clip(-1, 1).astype(np.float32))


def joined(*sounds):
    return Sound(np.concatenate([each.samples for each in sounds]))


def silence(seconds):
    return Sound(np.zeros(round(seconds * SAMPLE_HZ), np.float32))


@pytest.mark.parametrize(("start_s", "gain"), [(0, 1), (0.73, 0.3), (1.91, 3), (1.2, 12)])
def test_a_stretch_is_found_at_any_gain_with_hum_and_clipping(start_s, gain):
    found = compare(through_an_input(tune(start_s), gain), recording())
    assert found.resemblance is Resemblance.SAME
    assert found.start_s == pytest.approx(start_s, abs=0.03)


def test_a_recording_that_was_clipped_serves_too():
    assert compare(tune(1), through_an_input(recording(), 12)).resemblance is Resemblance.SAME


@pytest.mark.parametrize(("tempo", "semitones"), [(1.013, 0.23), (0.975, -0.44), (1, 0.23)])
def test_another_models_clock_is_allowed_for(tempo, semitones):
    found = compare(tune(1, tempo=tempo, semitones=semitones), recording())
    assert found.resemblance is Resemblance.SAME


@pytest.mark.parametrize(("recorded_s", "start_s"), [(5, 4), (5, 4.6), (5, 3.5), (5.9, 4.6)])
def test_a_tune_that_loops_may_go_past_the_recordings_end(recorded_s, start_s):
    assert compare(tune(start_s), recording(recorded_s)).resemblance is Resemblance.SAME


def test_a_recording_as_long_as_the_sound_serves_a_late_bench():
    assert compare(tune(0.2), recording(2)).resemblance is Resemblance.SAME


@pytest.mark.parametrize(
    "phases",
    [*(np.random.default_rng(seed).uniform(0, 0.42, 2) for seed in range(4)), (0.15, 0.35)],
)
def test_voices_in_unison_match_whatever_their_phases(phases):
    def unison(apart):
        cycles = np.repeat([392, 523, 440, 587, 349], SAMPLE_HZ // 4).cumsum() / SAMPLE_HZ
        waves = (np.sign(np.sin(2 * np.pi * (cycles + each))) for each in (0, apart))
        return Sound((0.1 * sum(waves)).astype(np.float32))

    assert compare(*map(unison, phases)).resemblance is Resemblance.SAME


FAULTS = {
    "another tune": (Resemblance.OTHER_TUNE, lambda: tune(seed=1)),
    "about 6% too fast": (Resemblance.TEMPO, lambda: tune(1, tempo=1.065)),
    "too slow": (Resemblance.TEMPO, lambda: tune(1, tempo=0.5)),
    "1 semitone too high": (Resemblance.KEY, lambda: tune(1, semitones=1)),
    "12 semitones too high": (Resemblance.KEY, lambda: tune(1, semitones=12)),
    "a voice": (Resemblance.LOST_VOICE, lambda: tune(1, volumes=(1, 0.7, 0))),
    "to be lost": (Resemblance.LOST_VOICE, lambda: tune(1, volumes=(0, 0.7, 0.5))),
    "seems to be stuck": (Resemblance.STUCK, lambda: tune(1, held=0.3)),
    "that tune, but stuck": (Resemblance.STUCK, lambda: tune(0, 3, held=1.9)),
    "it is silence": (Resemblance.SILENCE, lambda: through_an_input(silence(2), 1)),
    "but silent from 1.": (Resemblance.SILENCE, lambda: joined(tune(1, 1.4), silence(0.6))),
    "differs from 1.": (
        Resemblance.PASSAGE,
        lambda: joined(tune(1, 1.2), tune(2.2, 0.2, semitones=2), tune(2.4, 0.6)),
    ),
    "differs from 2.": (Resemblance.PASSAGE, lambda: joined(tune(0, 2.2), tune(0, 0.8))),
}


@pytest.mark.slow
@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_named(words):
    resemblance, play = FAULTS[words]
    found = compare(play(), recording())
    assert (found.resemblance, found.resemblance.is_unsure) == (resemblance, False)
    assert words in found.words


@pytest.mark.parametrize("semitones", [2, None], ids=["wrong", "missing"])
def test_one_short_note_of_a_soft_voice_does_not_pass(semitones):
    hz = np.repeat(1000 * 2 ** (np.arange(16) * 5 % 12 / 12), SAMPLE_HZ // 8)
    changed, note = hz.copy(), np.s_[SAMPLE_HZ : SAMPLE_HZ * 9 // 8]
    changed[note] *= 2 ** (semitones / 12) if semitones else 0
    loud = tune(volumes=(0, 1, 0.7)).samples
    right, wrong = (
        Sound(np.float32(loud + 0.03 * np.sign(np.sin(2 * np.pi * each.cumsum() / SAMPLE_HZ))))
        for each in (hz, changed)
    )
    found = compare(wrong, right)
    assert found.resemblance in (Resemblance.PASSAGE, Resemblance.NEARLY)
    assert " 1.1 s" in found.words


@pytest.mark.parametrize(("right_hz", "wrong_hz"), [(196, 185), (220, 196)])
def test_one_wrong_note_beside_a_louder_voice_does_not_pass(right_hz, wrong_hz):
    def duet(hz):
        loud, soft = np.repeat(
            [[262, 330, 208, 294, 349], [523, 440, hz, 587, 494]], SAMPLE_HZ // 6, axis=1
        )
        waves = np.sign(np.sin(2 * np.pi * np.cumsum([loud, soft], axis=1) / SAMPLE_HZ))
        return Sound(np.float32([0.1, 0.035] @ waves))

    assert compare(duet(right_hz), duet(right_hz)).resemblance is Resemblance.SAME
    assert compare(duet(wrong_hz), duet(right_hz)).resemblance is not Resemblance.SAME


def test_a_voice_too_many_is_named():
    found = compare(tune(1), tune(0, 4, volumes=(1, 0, 0.5)))
    assert found.resemblance is Resemblance.ADDED_VOICE


def test_a_tune_that_has_got_past_the_recording_has_no_verdict():
    found = compare(tune(1.7), recording(3))
    assert (found.resemblance, found.resemblance.is_unsure) == (Resemblance.BEYOND_AN_END, True)


def test_an_input_that_drowns_the_soft_voices_gives_no_pass():
    assert compare(through_an_input(tune(1), 0.03), recording()).resemblance.is_unsure


def test_a_jingles_last_note_does_not_pass_for_it():
    golden = golden_sound(joined(tune(0, 2), silence(5)), 0, 2)
    assert compare(joined(tune(0.1, 1.9), silence(0.1)), golden).resemblance is Resemblance.SAME
    assert compare(joined(tune(1.8, 0.2), silence(1.8)), golden).resemblance is not Resemblance.SAME


def test_a_sound_gives_the_pitches_of_a_chord():
    chord = ay_tone(262) | ay_tone(330, channel=1) | ay_tone(392, channel=2)
    sound = on_the_ay([(chord, 0.4), ({9: 0, 10: 0}, 0.3)])
    assert sound.pitches_at(0.3) == pytest.approx((262, 330, 392), rel=0.01)
    assert sound.pitches_at(0.7) == pytest.approx((262,), rel=0.01)
    assert sound.pitches_at(0.02) == ()
