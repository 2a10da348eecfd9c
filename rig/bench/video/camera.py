"""Reads a calibrated camera, and gives out nothing that it has reason to doubt."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from rig.bench.bench import Sighting
from rig.errors import BenchFault
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.vision.calibrate.calibration import Calibration
from rig.vision.locate.movement import PicturePlace, is_between_pixels, placement_of
from rig.vision.no_signal import (
    could_be_no_signal,
    has_lost_colour,
    no_signal,
    shows_grabbers_words,
)
from rig.vision.read.border import is_a_spectrums_border
from rig.vision.read.drift import NO_DRIFT, Drift
from rig.vision.read.reader import NOTHING
from rig.wires.boundary import Camera, Frame, Image

_MOVED_S = 0.5
"""A picture may jump for a moment as a television finds its sync after a reset."""
_FROZEN_S = 2.0
_FROZEN_FRAMES = 20
_RECENT_FRAMES = 4
_CURE = "since the bench was calibrated. Put it back, or run `rig calibrate`."


class VideoFault(BenchFault):
    """There is no picture, or it is frozen, late or unreadable."""


class NoSignal(VideoFault):
    def __init__(self, shown: str) -> None:
        super().__init__(
            f"The video shows only {shown}: the grabber has no signal. "
            "Check that the Spectrum is on, and the grabber's cable and input."
        )


class NoColour(VideoFault):
    def __init__(self) -> None:
        super().__init__(
            "The video has lost its colour. Check that the grabber is still set to PAL, and its "
            "cable. An old Spectrum's colour may also drift as it warms up."
        )


class PictureMoved(VideoFault):
    """The picture no longer fits the calibration."""


class KeysDead(BenchFault):
    """The test card is running and can be seen, but keys do not reach it as they should."""


def refuse_no_signal(image: Image) -> None:
    """Raise NoSignal if the picture is only black, blue or bars."""
    if shown := no_signal(image):
        raise NoSignal(shown)


class CalibratedCamera:
    """Turns a camera's frames into Sightings, and notices when the video freezes or moves."""

    def __init__(self, camera: Camera, calibration: Calibration, drift: Drift = NO_DRIFT) -> None:
        self.calibration = calibration
        self._camera = camera
        self._reader = calibration.reader(drift)
        self._arrived_s = float("-inf")
        self._recent: deque[Sighting] = deque(maxlen=_RECENT_FRAMES)
        self.latest: Sighting | None = None
        self._moved_s: float | None = None

    @property
    def drift(self) -> Drift:
        return self._reader.drift

    def look(self, after_s: float | None = None) -> Sighting:
        """Read a frame not read before; with `after_s`, one that was drawn later than that."""
        latency_s = self.calibration.latency_s
        frame = self._fresh_frame(self._arrived_s if after_s is None else after_s + latency_s)
        return self._take(frame)

    def every_frame(self, after_s: float, seconds: float) -> Iterator[Sighting]:
        """Read every frame that is drawn in a stretch of time to come, but for known repeats."""
        first_s = after_s + self.calibration.latency_s
        for frame in self._camera.frames(first_s, first_s + seconds):
            if not self._is_repeat(frame.image):
                yield self._take(frame)

    def _take(self, frame: Frame) -> Sighting:
        self._arrived_s = frame.arrived_s
        read = self._same_as(frame) or self._sight(frame)
        shown_s = frame.arrived_s - self.calibration.latency_s
        self.latest = replace(read, frame=frame, shown_s=shown_s)
        if not isinstance(read.fault, PictureMoved):
            self._moved_s = None
        elif self._moved_s is None:
            self._moved_s = frame.arrived_s
        elif frame.arrived_s - self._moved_s > _MOVED_S:
            raise read.fault
        return self.latest

    def settled_look(self, after_s: float | None = None) -> Sighting:
        """Look, and wait to learn whether a picture that is out of place will stay so."""
        sighting = self.look(after_s)
        while isinstance(sighting.fault, PictureMoved):
            sighting = self.look()
        return sighting

    def _fresh_frame(self, after_s: float) -> Frame:
        """Take and read the next frame that is not a repeat.

        In noisy video, a frame just like the last is a repeat, and older than it seems.
        """
        first = frame = self._camera.frame(max(after_s, self._arrived_s))
        repeats = 0
        while self._is_repeat(frame.image):
            repeats += 1
            if repeats > _FROZEN_FRAMES and frame.arrived_s - first.arrived_s > _FROZEN_S:
                raise VideoFault(
                    f"The video is frozen: it has shown the same frame for {_FROZEN_S:.0f} s. "
                    "Check the grabber's cable, or plug it in afresh."
                )
            frame = self._camera.frame(frame.arrived_s)
        return frame

    def _is_repeat(self, image: Image) -> bool:
        # A picture of one colour may be clipped so hard that it has no noise left.
        if not self.calibration.noisy or self.latest is None or _is_plain(self.latest.screen):
            return False
        return _identical(image, self.latest.frame.image)

    def _same_as(self, frame: Frame) -> Sighting | None:
        """A recent sighting of the very same pixels, as digital video gives of a still screen."""
        # The very same array is the cheapest to recognise, so it is sought first.
        recent = sorted(self._recent, key=lambda seen: seen.frame.image is not frame.image)
        return next((seen for seen in recent if _identical(seen.frame.image, frame.image)), None)

    def _sight(self, frame: Frame) -> Sighting:
        try:
            screen, doubtful = self._read(frame.image)
        except VideoFault as fault:
            self._recent.append(Sighting(frame, NOTHING, 0.0, fault=fault))
        else:
            self._recent.append(Sighting(frame, screen, 0.0, doubtful=doubtful))
        return self._recent[-1]

    def _read(self, image: Image) -> tuple[Screen, bool]:
        """Read a picture, and tell whether a fault of the video could have made it.

        Raises VideoFault if it is no Spectrum's, or misfits the calibration.
        """
        (height, width), (old_width, old_height) = image.shape[:2], self.calibration.size
        if (width, height) != self.calibration.size:
            refuse_no_signal(image)
            raise PictureMoved(
                f"The video has gone from {old_width}x{old_height} to {width}x{height} {_CURE}"
            )
        screen = self._reader.read(image)
        planes, response = self._reader.view.sharp, self._reader.view.response
        if screen.border is None and could_be_no_signal(screen):
            refuse_no_signal(image)
        if not self.calibration.noisy and shows_grabbers_words(screen):
            if is_between_pixels(
                image, self.calibration.geometry, self.calibration.field, response
            ):
                raise PictureMoved(f"The picture has moved {_CURE}")
            raise NoSignal("some words of its own")
        if has_lost_colour(planes, response.palette):
            raise NoColour
        placement = placement_of(screen, planes.luma, response.palette)
        if placement is PicturePlace.MOVED:
            raise PictureMoved(f"The picture has moved {_CURE}")
        is_blank = could_be_no_signal(screen) and not is_a_spectrums_border(
            planes, self.calibration.response
        )
        return screen, is_blank or placement is PicturePlace.TEXT_ASTRAY


def _identical(image: Image, other: Image) -> bool:
    if image is other:
        return True
    # A few lines tell most pictures apart.
    alike = image.shape == other.shape and np.array_equal(image[::37], other[::37])
    return alike and not cv2.norm(image, other, cv2.NORM_L1)


def _is_plain(screen: Screen) -> bool:
    """Whether nothing is known to stand out from the border, as when a grabber has no signal."""
    border = "" if screen.border is None else str(screen.border.value)
    papers, text = "".join(screen.paper), "".join(screen.text)
    return not papers.strip(border + UNKNOWN) and not text.strip(" " + UNKNOWN_SHAPE)
