"""Reads calibrated video, following its picture as it drifts in place and in level."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rig.screen.layers import screen_from
from rig.screen.screen import Screen
from rig.spectrum.cells import CELLS, Cells, Flags
from rig.vision.geometry import Geometry, Sampler
from rig.vision.planes import ALL_CELLS, Planes
from rig.vision.read.changes import RecentFrames
from rig.vision.read.levels import Levels
from rig.vision.read.reader import read_planes
from rig.vision.read.shifts import HOME, Shift, find_shifts, landmark_cells, shifted_sampler
from rig.vision.response import Response
from rig.wires.boundary import Image

_MOST_CHANGED, _FEWEST_LANDMARKS = 128, 6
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
class FrameView:
    """One frame, with the place and the levels that it was found to have."""

    sampler: Sampler
    response: Response
    samples: Image
    planes: Planes
    """Evened out, but not sharpened."""
    sharp: Planes
    tells_bright: bool = True
    """False if the gain varies so much that this picture's BRIGHT could be either."""


class _Proof(NamedTuple):
    """What a frame of digital video can prove about the drift of the next ones."""

    landmarks: Flags
    """The cells whose detail shows that nothing has drifted, for as long as they stay the same."""
    changed: Flags
    """The cells that have changed since the drift was measured."""

    def after(self, touched: Cells) -> "_Proof | None":
        """The proof for a frame with these cells touched. None if it must be measured afresh."""
        changed = self.changed.copy()
        changed[touched] = True
        count = np.count_nonzero(changed)
        unmoved = np.count_nonzero(self.landmarks & ~changed)
        holds = count == 0 or (count <= _MOST_CHANGED and unmoved >= _FEWEST_LANDMARKS)
        return _Proof(self.landmarks, changed) if holds else None


@dataclass(eq=False)
class _Remembered:
    """What was found in a recent frame of digital video."""

    sampler: Sampler
    response: Response
    proof: _Proof | None
    screen: Screen | None = None
    """None until it has been read."""

    def was_read_like(self, view: FrameView) -> bool:
        return self.sampler is view.sampler and self.response is view.response


class Follower:
    """Reads one frame after another, each where it is and at the levels that it has.

    In digital video it reads again only the cells that can have changed, with the result of
    reading them all.
    """

    def __init__(
        self, geometry: Geometry, field: int | None, response: Response, drift: Drift = NO_DRIFT
    ) -> None:
        self._geometry, self._field, self._response = geometry, field, response
        self._is_square_on = geometry.is_square_on
        self.drift = drift
        self.view: FrameView
        """That of the last frame."""
        self._recent = RecentFrames[_Remembered]()

    def follow(self, image: Image) -> FrameView:
        """Find a frame's place and levels."""
        self._follow(image)
        return self.view

    def read(self, image: Image) -> Screen:
        frame, earlier, touched = self._follow(image)
        view = self.view
        if earlier and earlier.screen and earlier.was_read_like(view):
            frame.screen = read_planes(view.sharp, view.response, touched, earlier.screen)
        else:
            frame.screen = read_planes(view.sharp, view.response)
        if view.tells_bright:
            return frame.screen
        return screen_from(frame.screen.bitmap.without_bright(), frame.screen.border)

    def _follow(self, image: Image) -> tuple[_Remembered, _Remembered | None, Cells]:
        """Set `view`. Give this frame, the recent one most like it, and the cells touched since."""
        response = self._response

        @cache
        def at(shift: Shift) -> FrameView:
            sampler = shifted_sampler(self._geometry, self._field, shift)
            planes = response.even_planes(samples := sampler.sample(image))
            return FrameView(sampler, response, samples, planes, response.sharpened(planes))

        self.view = unmoved = at(self.drift.shifts[0])
        earlier, touched = self._recent.likest(unmoved.samples) or (None, ALL_CELLS)
        proof = None
        if earlier and earlier.proof and self.drift == NO_DRIFT:
            proof = earlier.proof.after(touched)
        if proof is None:
            proof = self._measure_drift(at)
        if self.view.samples is not unmoved.samples:
            earlier, touched = self._recent.likest(self.view.samples) or (None, ALL_CELLS)
        frame = _Remembered(self.view.sampler, self.view.response, proof)
        if response.keeps_colour_sharp:
            self._recent.add(self.view.samples, frame)
        return frame, earlier, touched

    def _measure_drift(self, at: Callable[[Shift], FrameView]) -> _Proof | None:
        """Set `drift` and `view` from a frame, which `at` gives as sampled at any shift."""
        response, (levels, shifts) = self._response, self.drift
        # A camera that has moved has also turned, and must be calibrated again.
        if self._is_square_on:
            shifts = find_shifts(lambda shift: at(shift).sharp.luma, response, shifts)
        levels, tells_bright = levels.following(at(shifts[0]).planes, response)
        self.drift = Drift(levels, shifts)
        self.view = replace(
            at(shifts[0]), response=levels.applied_to(response), tells_bright=tells_bright
        )
        if self.drift != NO_DRIFT or not response.keeps_colour_sharp:
            return None
        return _Proof(landmark_cells(self.view.sharp.luma, response), np.zeros(CELLS, np.bool_))
