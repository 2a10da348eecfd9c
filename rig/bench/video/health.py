"""How healthy a bench is: the presses that it loses or doubles, and the frames that come late."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from rig.bench.video.camera import CalibratedCamera
from rig.bench.video.faults import VideoFault, refuse_no_signal
from rig.bench.video.testcard import LONGEST_LATENCY_S, KeyCount, Latency
from rig.loading.link import SetBorder
from rig.screen.screen import Colour
from rig.spectrum.keys import Control

_PRESSES = 600
"""A bench that spoils 1% of its presses gets through so many once in 400 times."""
_UNCERTAINTY_S = 0.02
"""By how much two measurements of one latency may differ."""
_BORDERS = (Colour.CYAN, Colour.MAGENTA) * 3
"""The receiver begins in magenta. Red, green and yellow are its verdicts."""
_RECALIBRATE = "Check that this computer is not overloaded, or run `rig calibrate`."


@dataclass(frozen=True)
class Health:
    """What the test card measured."""

    keys: Mapping[Control, KeyCount]
    late_share: float
    """Of the frames, those that were older than the calibration allows."""

    @property
    def total(self) -> KeyCount:
        return KeyCount(*(sum(count[part] for count in self.keys.values()) for part in range(3)))

    def chance_of_trouble(self, presses: Mapping[Control, int], looks: int = 0) -> float:
        """The chance that the bench spoils one of so many presses or looks. 0 if it is sound."""
        sent, lost, doubled = self.total
        pooled = by_key = 1.0
        if lost or doubled:
            # The keys may all be a little bad, or one of them very bad. The worse of the two holds.
            pooled = max(0, 1 - (lost + doubled + 1) / sent) ** sum(presses.values())
            by_key = math.prod(
                max(0, 1 - (count.lost + count.doubled) / count.sent) ** presses.get(key, 0)
                for key, count in self.keys.items()
            )
        return 1 - min(pooled, by_key) * (1 - self.late_share) ** looks

    def __str__(self) -> str:
        sent, lost, doubled = self.total
        if lost or doubled:
            share = (lost + doubled) / sent
            keys = f"{lost} lost and {doubled} doubled of {sent} key presses ({share:.1%}), and "
        else:
            keys = f"none of {sent} key presses lost or doubled, and " * bool(sent)
        late = f"{self.late_share:.0%} of the frames late" if self.late_share else "video on time"
        return keys + late


def presses_each(keys: int) -> int:
    """How often a strict check presses each of so many keys."""
    return math.ceil(_PRESSES / keys)


def late_share(latency: Latency, allowed_s: float) -> float:
    """The share of the frames that came later than allowed. Raises VideoFault if most did."""
    limit_s, usual_s = allowed_s + _UNCERTAINTY_S, median(latency.each_s)
    if usual_s > limit_s:
        raise VideoFault(
            f"The video is {usual_s * 1000:.0f} ms late, and was at most {allowed_s * 1000:.0f} ms "
            f"when the bench was calibrated. {_RECALIBRATE}"
        )
    return sum(each_s > limit_s for each_s in latency.each_s) / len(latency.each_s)


def border_trouble(camera: CalibratedCamera, set_border: SetBorder) -> VideoFault | None:
    """Change the border until the video shows a change on time. If it never does, say why."""
    # A source that queues frames only while it is being read must have begun to.
    camera.look()
    for colour in _BORDERS:
        by_s = set_border(colour)
        sighting = first = camera.settled_look(by_s)
        while sighting.screen.border is not colour:
            if sighting.shown_s > by_s + LONGEST_LATENCY_S:
                refuse_no_signal(sighting.frame.image)
                return sighting.fault or VideoFault(
                    "The Spectrum took the program, but the video did not show it loading. Check "
                    "that the grabber has a signal, is on this Spectrum, and has not frozen."
                )
            sighting = camera.look()
        if sighting is first:
            return None
    return VideoFault(
        f"The video is about {(sighting.shown_s - by_s) * 1000:.0f} ms later than when the bench "
        f"was calibrated, so old frames could be judged. {_RECALIBRATE}"
    )
