"""Reads the receiver's signals in the border, before anything is known about the picture."""

from rig.spectrum.screen import Colour
from rig.vision.hues import surrounding_colour
from rig.wires.ends import Camera, Clock

_LATENCY_S = 0.3
"""More than grabbers are known to take."""


class BorderWatch:
    def __init__(self, camera: Camera, clock: Clock) -> None:
        self._camera = camera
        self._clock = clock

    def border_after(self, time_s: float) -> Colour | None:
        """The border's colour in a frame drawn after that time. None if it has no one colour."""
        return surrounding_colour(self._camera.frame(time_s + _LATENCY_S).image)
