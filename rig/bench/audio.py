"""A bench's sound: listening to it, and proving with the test card's tones that it works."""

import math
from collections.abc import Callable
from contextlib import suppress

from rig.drivers.keyboard import Keyboard, Stroke
from rig.errors import BenchFault
from rig.hearing.loudness import SILENCE
from rig.hearing.notes import Note
from rig.hearing.sound import Sound
from rig.spectrum.keys import Key
from rig.wires.adapter import KEY_SLOT_MS
from rig.wires.boundary import LONGEST_SOUND_S, SAMPLE_HZ, AudioInput, Clock

_BEEPER_KEYS = Stroke((Key.T, Key.N), hold_ms=300)
_BEEPER_HZ = 1000
_AY_KEYS = Stroke((Key.T, Key.M), hold_ms=400)
_AY_HZ = {"A": 600, "B": 800, "C": 1200}
_OFF_PITCH = 0.05
"""A 128 is 1.3% faster than a 48K, and a Next's video modes differ by more."""
_QUIET_S = 0.3
_LONGEST_DELAY_S = 1.1
_LEAST_LEVEL = 10 * SILENCE
_TRIES = 5
"""The keys that ask for a tone may be lost, which is no fault of the sound."""


class AudioFault(BenchFault):
    """The sound is dead, noisy, faint or late."""


class WiredAudio:
    """The sound input. Sound reaches it up to `delay_s` after the Spectrum made it."""

    def __init__(
        self, source: AudioInput, clock: Clock, keyboard: Keyboard, delay_s: float, has_ay: bool
    ) -> None:
        self._source = source
        self._clock = clock
        self._keyboard = keyboard
        self._delay_s = delay_s
        self._has_ay = has_ay

    def made_after(self, start_s: float, seconds: float) -> Sound:
        """So much sound, none of which was made before a time. It waits for it if need be."""
        return self.arriving(start_s + self._delay_s, seconds)

    def around(self, start_s: float, end_s: float) -> Sound:
        """All that was made between two times, and perhaps a little on either side."""
        return self.arriving(start_s, end_s - start_s + self._delay_s)

    def arriving(self, start_s: float, seconds: float) -> Sound:
        """So much sound, from its arrival at a time. Nothing that was made later is missed."""
        if start_s < self._clock.now_s() - LONGEST_SOUND_S:
            raise AudioFault(
                f"This sound is over {LONGEST_SOUND_S:g} s old, and is no longer kept. Record for "
                "less long, or on a faster computer."
            )
        return Sound(self._source.samples(start_s, start_s + seconds))

    def check(self) -> str:
        """Say how the test card sounds, or raise AudioFault. The card must be running."""
        quiet = self.made_after(self._clock.now_s(), _QUIET_S)
        if not quiet.silent:
            raise AudioFault(
                f"The sound input is at {_decibels(quiet.level)} while the Spectrum is silent, and "
                f"must be below {_decibels(SILENCE)}. Turn its gain down, and check its ground."
            )
        heard = [_retried(self._check_beeper)]
        if self._has_ay:
            heard.append(_retried(self._check_ay))
        return ", and ".join(heard)

    def _check_beeper(self) -> str:
        sound = self._sound_of(_BEEPER_KEYS)
        tones = _notes_near(_BEEPER_HZ, sound)
        if not tones:
            raise AudioFault(
                f"The test card played a tone of {_BEEPER_HZ} Hz, but the sound input gave "
                f"{sound}. Check the audio lead, audio.device, and that the input is not muted."
            )
        if sound.level < _LEAST_LEVEL:
            raise AudioFault(
                f"The test card's tone is at {_decibels(sound.level)}, and must reach "
                f"{_decibels(_LEAST_LEVEL)} or soft notes would be missed. Turn the gain up."
            )
        delay_ms = max(1000 * tones[0].start_s - KEY_SLOT_MS, 0)
        if delay_ms > 1000 * self._delay_s:
            raise AudioFault(
                f"The sound is {delay_ms:.0f} ms late, and audio.delay_ms allows "
                f"{1000 * self._delay_s:.0f}, so old sound could be judged. Raise that."
            )
        return f"the tone came at {_decibels(sound.level)}, {delay_ms:.0f} ms late"

    def _check_ay(self) -> str:
        """The beeper does not prove the AY, which a socket may give faintly or only in part."""
        sound = self._sound_of(_AY_KEYS)
        levels = {
            channel: max((_level_of(note, sound) for note in _notes_near(hz, sound)), default=0.0)
            for channel, hz in _AY_HZ.items()
        }
        channel, level = min(levels.items(), key=lambda heard: heard[1])
        if level < _LEAST_LEVEL:
            heard = f"is at {_decibels(level)}" if level else "is not"
            raise AudioFault(
                f"The beeper is heard, but the AY's channel {channel} {heard}. It must reach "
                f"{_decibels(_LEAST_LEVEL)}, or a program's music could pass for silence. Turn the "
                "gain up, take both sides of a stereo socket, or take the sound from another place."
            )
        return f"the AY at {_decibels(level)}"

    def _sound_of(self, keys: Stroke) -> Sound:
        """What the card plays for these keys, from when they were sent."""
        sent_s = self._clock.now_s()
        sound = self.arriving(sent_s, self._keyboard.press([keys]) - sent_s + self._delay_s)
        return self.arriving(sent_s, sound.seconds + _LONGEST_DELAY_S) if sound.silent else sound


def _retried(check: Callable[[], str]) -> str:
    for _ in range(_TRIES - 1):
        with suppress(AudioFault):
            return check()
    return check()


def _notes_near(hz: float, sound: Sound) -> list[Note]:
    return [note for note in sound.notes if abs(note.hz / hz - 1) < _OFF_PITCH]


def _level_of(note: Note, sound: Sound) -> float:
    """The level of a note's middle, which is clear of its neighbours and of any click."""
    first, end = (round((note.start_s + share * note.seconds) * SAMPLE_HZ) for share in (0.2, 0.8))
    return float(sound.samples[first:end].std())


def _decibels(level: float) -> str:
    return f"{20 * math.log10(level):.0f} dB"
