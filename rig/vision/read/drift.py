"""Reads calibrated video, following its picture as it drifts in place and in level."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rig.screen.layers import screen_from
from rig.screen.screen import Screen
from rig.spectrum.cells import Flags
from rig.vision.geometry import Geometry, Sampler
from rig.vision.planes import Planes
from rig.vision.read.changes import RecentFrames
from rig.vision.read.levels import Levels
from rig.vision.read.reader import Reader
from rig.vision.read.shifts import HOME, Shift, busy_cells, find_shifts, shifted_sampler
from rig.vision.response import Response
from rig.wires.boundary import Image

_MOST_CHANGED, _FEWEST_UNCHANGED = 128, 24
_UNFOLLOWED_GAIN = 0.3
"""The change of gain that could mislead if it went unseen, as a share of the way to BRIGHT."""


class Drift(NamedTuple):
    """All that a picture has been seen to do since it was calibrated."""

    levels: Levels = Levels()
    shifts: tuple[Shift, ...] = (HOME,)
    """The latest is first."""

    def goes_beyond(self, earlier: "Drift", response: Response) -> bool:
        """Whether the picture is now somewhere, or at some gain, that it had not been before."""
        slack = max(response.bright_gain, 1.1) ** _UNFOLLOWED_GAIN
        least, most = earlier.levels.least_gain / slack, earlier.levels.most_gain * slack
        return self.shifts[0] not in earlier.shifts or not least <= self.levels.gain <= most


NO_DRIFT = Drift()


@dataclass(frozen=True, eq=False)
class View:
    """One frame, with the place and the levels that it was found to have."""

    sampler: Sampler
    response: Response
    samples: Image
    planes: Planes
    """Evened out, but not sharpened."""
    sharp: Planes
    tells_bright: bool = True
    """False if the gain varies so much that this picture's BRIGHT could be either."""


class Follower:
    """Reads one frame after another, each where it is and at the levels that it has."""

    def __init__(
        self, geometry: Geometry, field: int | None, response: Response, drift: Drift = NO_DRIFT
    ) -> None:
        self._geometry, self._field, self._response = geometry, field, response
        self._reader = Reader(shifted_sampler(geometry, field, HOME), response)
        self._is_square_on = geometry.is_square_on
        self.drift = drift
        self.view: View
        """That of the last frame."""
        self._proved = RecentFrames[Flags]()
        """The frames that were found to have no drift, each with its busy cells."""

    def follow(self, image: Image) -> View:
        response, (levels, shifts) = self._response, self.drift

        @cache
        def at(shift: Shift) -> View:
            sampler = shifted_sampler(self._geometry, self._field, shift)
            planes = response.even_planes(samples := sampler.sample(image))
            return View(sampler, response, samples, planes, response.sharpened(planes))

        if self._is_as_it_was(at(shifts[0])):
            self.view = at(shifts[0])
            return self.view
        # A camera that has moved has also turned, and must be calibrated again.
        if self._is_square_on:
            shifts = find_shifts(lambda shift: at(shift).sharp.luma, response, shifts)
        levels, tells_bright = levels.following(at(shifts[0]).planes, response)
        self.drift = Drift(levels, shifts)
        self.view = replace(
            at(shifts[0]), response=levels.applied_to(response), tells_bright=tells_bright
        )
        if self.drift == NO_DRIFT and response.keeps_colour_sharp:
            self._proved.add(self.view.samples, busy_cells(self.view.sharp.luma, response))
        else:
            self._proved.forget()
        return self.view

    def _is_as_it_was(self, view: View) -> bool:
        """Whether so much detail is exactly as it was that the picture cannot have drifted."""
        if (likest := self._proved.likest(view.samples)) is None:
            return False
        is_busy, changed = likest
        unchanged = int(np.count_nonzero(is_busy) - np.count_nonzero(is_busy[changed]))
        return not len(changed) or (
            len(changed) <= _MOST_CHANGED and unchanged >= max(_FEWEST_UNCHANGED, len(changed))
        )

    def read(self, image: Image) -> Screen:
        view = self.follow(image)
        if (view.sampler, view.response) != (self._reader.sampler, self._reader.response):
            self._reader = Reader(view.sampler, view.response)
        screen = self._reader.read_samples(view.samples, view.sharp)
        if view.tells_bright:
            return screen
        return screen_from(screen.bitmap.without_bright(), screen.border)
