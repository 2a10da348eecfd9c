"""Finds whether a failure may come from the microseconds by which a real adapter's keys are off.

A program that polls the keys just as they move may see them a read sooner or later than on the
reference machine, and go another way from there.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rig.bench.bench import Bench, Sighting
from rig.bench.key_schedule import FIRMWARE_SKEWS
from rig.bench.reference.machines import Reference
from rig.bench.reference.running import ReferenceRun
from rig.errors import BenchFault
from rig.evidence.settled import SettledScreen
from rig.programs.program import Program
from rig.spectrum.display import pixels_at
from rig.testing.matching import Matcher, Picture, VideoTraits, frames_of
from rig.testing.outcome import State


@dataclass(frozen=True)
class FailureWithPresses:
    """A program that had presses, and the picture that its test failed on."""

    reference: Reference
    program: Program
    picture: Picture
    video: VideoTraits

    @classmethod
    def of(cls, bench: Bench, state: State, sighting: Sighting) -> Self:
        """Date the picture. That needs the program's count of frames, which a check ends."""
        assert state.program is not None
        frame, first, last = frames_of(sighting, bench)
        screen = SettledScreen.of(sighting.screen).without(pixels_at(state.lost))
        picture = Picture(screen, frame, max(first, 0), max(last, 0))
        reference = Reference.usual(bench.model, bench.description.joystick)
        return cls(reference, state.program, picture, VideoTraits.of(bench.video))

    def clear_key_timing(self) -> None:
        """Raise BenchFault if the timing of the keys may have caused it.

        The reference runs three times at most, and only as far as the picture's frame.
        """
        exact = ReferenceRun(self.reference, self.program)
        matcher = Matcher(exact, self.video)
        matcher.add(self.picture)
        if not matcher.is_suspicious:
            return
        frames = self.picture.first, self.picture.last
        for skew in FIRMWARE_SKEWS:
            skewed = ReferenceRun(self.reference, self.program, skew)
            pairs = zip(exact.pictures(*frames), skewed.pictures(*frames), strict=True)
            if not all(np.array_equal(one.phases, other.phases) for one, other in pairs):
                raise BenchFault(
                    "The timing of the keys may have caused this failure. A real adapter moves "
                    "them a few microseconds off their time, and on the reference machine that "
                    f"changes what {self.program.name} shows by frame {self.picture.frame}. With "
                    "exact keys, the reference does not show the screen that failed. Run this "
                    "test on the bench `emulator`, or have the program read its keys just after "
                    "an interrupt, as with a HALT in its loop."
                )
