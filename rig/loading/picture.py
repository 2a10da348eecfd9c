"""What a load can see in the video, which may not have been calibrated yet."""

import numpy as np

from rig.screen.screen import Colour
from rig.vision.uncalibrated.hues import surrounding_colour
from rig.wires.boundary import Camera, Clock

_LATENCY_S = 0.3
"""Longer than the latency of any known grabber."""
_NEWEST_S = 0.05
_EVERY = 8
_WHITE_SHARE = 0.6
"""The share of the brightest white that plain white reaches under any shading."""


class UncalibratedVideo:
    """Tells the border's colour, and whether the machine has started, with no calibration."""

    def __init__(self, camera: Camera, clock: Clock) -> None:
        self._camera = camera
        self._clock = clock

    def border_after(self, time_s: float) -> Colour | None:
        """The border's colour in a frame drawn after that time. None if it has no one colour."""
        return surrounding_colour(self._camera.frame(time_s + _LATENCY_S).image)

    def shows_start_screen(self) -> bool:
        """Whether the newest frame is white on white, as BASIC's editor and the menus are.

        Until then esxDOS shows a black screen, and the ROM's test of the memory a black paper.
        """
        image = self._camera.frame(self._clock.now_s() - _NEWEST_S).image
        whiteness = image[::_EVERY, ::_EVERY].min(axis=2)
        rows, columns = (length // 3 for length in whiteness.shape)
        middle = np.median(whiteness[rows:-rows, columns:-columns])
        is_lit = bool(middle > _WHITE_SHARE * np.percentile(whiteness, 95))
        return is_lit and surrounding_colour(image) is Colour.WHITE
