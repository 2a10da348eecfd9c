"""Finds a rate that slow video has got wrong, by recording again on the reference machine.

At 25 frames a second, two pictures that alternate at 50 Hz seem to stand still. Nothing in the
video shows that.
"""

from typing import Any

from rig.errors import BenchFault
from rig.testing.history import StepHistory
from rig.testing.outcome import Outcome


def rates_from_slow_video(history: StepHistory) -> list[Outcome[Any]]:
    """The outcomes of the recordings on slow video whose rates the test has used."""
    return [
        outcome
        for outcome in history.recordings
        if outcome.rate_use
        and outcome.rate_use.is_used
        and not outcome.use.recorded[0].sees_every_frame
    ]


def clear_slow_video(history: StepHistory) -> str:
    """Show that nothing moved too quickly for the video to count, or raise BenchFault."""
    again = {id(then): now for then, now in history.repeat_on_reference()}
    for outcome in rates_from_slow_video(history):
        [slow] = outcome.use.recorded
        if id(outcome) not in again:
            why = "the reference machine could not repeat the steps, to show that it missed nothing"
        elif (exact := again[id(outcome)].use.recorded[0]).was_too_quick_for(slow):
            why = f"the reference machine shows {exact.seen_per_s:.1f}"
        else:
            continue
        raise BenchFault(
            f"The video has only {slow.frames_per_s:.0f} frames a second. It showed "
            f"{slow.seen_per_s:.1f} updates a second, but {why}. Use a grabber, and a video.fps, "
            "of 50 or more."
        )
    return "The video is slow, but on the reference machine nothing moved too quickly for it."
