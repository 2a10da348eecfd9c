"""What is heard of the beeper and the AY, through an input with all of its faults."""

import numpy as np
import pytest
from scipy.signal import resample_poly

from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ
from tests.hearing.playing import AY_HZ, NOISE_ON, ay_tone, ay_tune, beeped, errors, on_the_ay


def assert_true_to(sound, played):
    assert len(sound.notes) == len(played), sound
    pitch, length_s = errors(sound, played)
    assert pitch < 0.01
    assert length_s < 0.02


def test_beeps_have_the_pitch_and_length_that_the_manual_gives(tmp_path):
    notes = [(-16.6, 0.2), (-5, 0.1), (0, 0.3), (0, 0.1), (1, 0.05), (24, 0.1), (47.2, 0.1)]
    assert_true_to(*beeped(tmp_path, notes))


def test_a_beep_that_the_ula_disturbs_is_no_chord(tmp_path):
    notes = [(46.69, 0.2), (34.87, 0.05)] * 4
    assert_true_to(*beeped(tmp_path, notes))


@pytest.mark.parametrize(("rest_s", "volume"), [(0, 15), (0.02, 15), (0.1, 5)])
def test_ay_notes_have_those_of_the_data_sheet(rest_s, volume):
    pitches = [100, 106, 200, 440, 880, 831, 4000, 3700, 130, 2500]
    assert_true_to(*ay_tune([(hz, 0.12) for hz in pitches], rest_s, volume))


def test_a_short_rest_parts_two_notes_of_one_pitch():
    assert_true_to(*ay_tune([(1000, 0.1)] * 3, rest_s=0.01))


def test_hum_hiss_and_a_steady_level_are_silence():
    sound = on_the_ay([({7: 0x3F}, 1)])
    assert (sound.silent, sound.notes, str(sound)) == (True, (), "silence")
    assert np.abs(sound.samples).max() > 0.005


@pytest.mark.parametrize("period", [1, 10, 31])
def test_noise_is_neither_silence_nor_notes(period):
    sound = on_the_ay([({6: period, 7: NOISE_ON, 8: 15}, 2)])
    assert (sound.silent, sound.notes) == (False, ())


def test_nor_are_clicks_in_every_frame_or_a_buzz_that_is_too_low():
    clicks = on_the_ay([({7: 0x3F, 8: 15}, 0.0002), ({8: 0}, 0.0198)] * 30)
    for sound in (clicks, on_the_ay([(ay_tone(60), 0.6)])):
        assert (sound.silent, sound.notes) == (False, ())


def chord(*pitches_hz, volume=15):
    tones = [ay_tone(hz, volume, channel) for channel, hz in enumerate(pitches_hz)]
    return {8: 0, 9: 0, 10: 0} | {key: value for tone in tones for key, value in tone.items()}


@pytest.mark.parametrize(
    "pitches",
    [(400, 500, 600), (262, 330, 392), (110, 165), (196, 247, 294), (220, 440), (1000, 1060)],
    ids=str,
)
@pytest.mark.parametrize("volume", [15, 9])
def test_a_chord_gives_each_of_its_pitches(pitches, volume):
    sound = on_the_ay([(chord(*pitches, volume=volume), 0.5)])
    assert sorted(note.hz for note in sound.notes) == pytest.approx(pitches, rel=0.01)
    assert [note.seconds for note in sound.notes] == pytest.approx([0.5] * len(pitches), abs=0.06)
    assert str(sound).startswith("notes that sound together: ")


@pytest.mark.parametrize(
    "steps",
    [
        [(chord(440), 0.2), (chord(300, 378, 450), 0.08), (chord(880), 0.2)],
        [(chord(hz) | ay_tone(300, 9, channel=1), 0.15) for hz in (440, 523, 659)],
        [(chord(hz, hz * 1.26, hz * 0.75), 0.06) for hz in (523, 587, 659, 698, 784)],
    ],
    ids=["between notes", "under them", "a quick tune in three voices"],
)
def test_no_chord_goes_unheard(steps):
    assert on_the_ay(steps).has_chords


def test_no_tune_in_one_voice_has_a_chord():
    chance = np.random.default_rng(1)
    pitches, lengths_s = 100 * 2 ** chance.uniform(0, 5, 60), chance.uniform(0.02, 0.2, 60)
    assert not ay_tune(list(zip(pitches, lengths_s, strict=True)), rest_s=0)[0].has_chords


def square_wave(hz):
    """A square wave that has a pitch for each eighth of a sample. At 0 Hz it stands still."""
    levels = np.where((hz / (8 * SAMPLE_HZ)).cumsum() % 1 < 0.5, 0.4, -0.4)
    return Sound(np.pad(resample_poly(levels, 1, 8), 2000).astype(np.float32))


EIGHTHS_S = np.arange(2 * SAMPLE_HZ) / (8 * SAMPLE_HZ)


@pytest.mark.parametrize(("hz", "stall_ms"), [(663, 1.1), (682, 0.7), (1930, 0.8), (455, 9)])
def test_a_tone_that_stalls_in_every_frame_is_one_note(hz, stall_ms):
    [note] = square_wave(hz * (stall_ms / 1000 < EIGHTHS_S % 0.02)).notes
    assert (note.hz, note.seconds) == (pytest.approx(hz, rel=0.01), pytest.approx(0.24, abs=0.02))


@pytest.mark.parametrize("hz", [330, 668, 1066])
def test_so_is_one_that_stalls_out_of_turn_too(hz):
    is_stalled = (EIGHTHS_S % 0.02 < 0.0004) | (np.abs(EIGHTHS_S - 0.109) < 0.0005)
    [note] = square_wave(hz * ~is_stalled).notes
    assert (note.hz, note.seconds) == (pytest.approx(hz, rel=0.01), pytest.approx(0.24, abs=0.02))


def test_a_stalled_tone_is_not_cut_in_two_by_one_longer_hitch():
    running = (EIGHTHS_S % 0.02 > 0.0003) & (np.abs(EIGHTHS_S - 0.13) > 0.0005)
    assert len(square_wave(1070 * running).notes) == 1


def test_a_trill_is_its_notes_in_turn_unless_they_are_too_short_to_be_any():
    assert_true_to(*ay_tune([(hz, 0.02) for hz in (523, 659, 784) * 4], rest_s=0))
    assert square_wave(np.where(EIGHTHS_S // 0.005 % 2, 1000, 1260)).notes == ()


@pytest.mark.parametrize(("hz", "pause_us"), [(280, 490), (323, 310), (319, 340), (246, 490)])
def test_a_tone_that_an_interrupt_disturbs_is_no_chord(hz, pause_us):
    times_s = np.arange(SAMPLE_HZ // 4) / SAMPLE_HZ
    running_s = (times_s % 0.02 > pause_us / 1e6).cumsum() / SAMPLE_HZ
    tone = np.tanh(50 * np.sin(2 * np.pi * hz * running_s)) / 2
    assert len(Sound(np.pad(tone, 2000).astype(np.float32)).notes) == 1


def test_an_envelope_takes_as_long_as_the_data_sheet_says():
    period = 2000
    fade_s = 256 * period / AY_HZ
    envelope = {11: period & 255, 12: period >> 8}
    [fading] = on_the_ay([(ay_tone(440, 16) | envelope | {13: 0}, 1)]).notes
    assert 13 / 16 * fade_s < fading.seconds < fade_s
    sawtooth = on_the_ay([(ay_tone(440, 16) | envelope | {13: 8}, 3 * fade_s)]).notes
    assert np.diff([note.start_s for note in sawtooth]) == pytest.approx([fade_s] * 2, abs=0.01)
