"""What a golden sound must hold, for `expect_sound` to find a stretch of it."""

import numpy as np

from rig.hearing.loudness import loud_places, without_hum
from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ

_QUIET_END_S = 1.0


def golden_sound(sound: Sound, start_s: float, seconds: float) -> Sound:
    """The part to keep of a sound, whose stretch of `seconds` from `start_s` is to be expected.

    A long silence at its end is cut short, or a jingle's last note alone would pass for it.
    """
    last_s = np.max(loud_places(without_hum(sound.samples)), initial=0) / SAMPLE_HZ
    return sound.between(0, max(last_s, start_s + seconds) + _QUIET_END_S)


def why_unfit(golden: Sound, seconds: float) -> str | None:
    """Why no stretch of so many seconds can be expected of it, in words that follow its name."""
    if golden.seconds < seconds - 0.001:
        return f"lasts {golden.seconds:.2f} s, so it has no stretch of {seconds:g} s."
    if golden.silent:
        return "is silent. To expect silence, use `listen` with `silent`."
    return None
