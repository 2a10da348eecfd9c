"""Reads one picture, with or without a calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD
from rig.screen.layers import screen_from
from rig.screen.screen import Screen
from rig.spectrum.cells import HEIGHT, WIDTH
from rig.vision.calibrate.calibration import Calibration
from rig.vision.geometry import Floats, Geometry, Sampler
from rig.vision.locate.alignment import align, follow_wobble, is_combed
from rig.vision.locate.movement import PicturePlace, placement_of
from rig.vision.locate.paper import locate, locate_in_one_field
from rig.vision.read.reader import read_sampled
from rig.vision.read.shapes import FEWEST_CHARACTERS
from rig.vision.response import Response
from rig.vision.uncalibrated.hues import is_grey, without_colours
from rig.vision.uncalibrated.response import estimate_response
from rig.wires.boundary import Image

_SMALLEST_SCALE = 0.75
_NEARLY_ALL, _CLEARLY_MORE = 0.95, 1.01


@dataclass(frozen=True)
class PictureReading:
    screen: Screen
    geometry: Geometry

    @property
    def corners(self) -> Floats:
        return self.geometry.corners


def read_any_picture(
    image: Image,
    corners: Sequence[tuple[float, float]] | None = None,
    calibration: Calibration | None = None,
) -> PictureReading:
    """Find the paper and read it. `corners` need only be right to about three of its pixels."""
    if calibration is not None and corners is None:
        return _read_calibrated(image, calibration)
    response = None if calibration is None else calibration.response
    if corners is not None:
        return _read_by_corners(image, _checked(image, np.array(corners, float)), response)
    geometry = locate(image) or locate_in_one_field(image)
    if geometry is None:
        raise UsageError(
            "The edges of the paper cannot be found in this picture, or told from those of a box "
            "on it. Give them with "
            "--corners x,y,x,y,x,y,x,y (clockwise from top left), or give a --calibration."
        )
    return _read(image, geometry, response)


def _read(image: Image, geometry: Geometry, response: Response | None) -> PictureReading:
    """Read a picture at a known place. With no `response`, one is estimated."""
    field = 1 if is_combed(image, geometry) else None
    sampler = Sampler(geometry if geometry.is_square_on else follow_wobble(image, geometry), field)
    samples = sampler.sample(image)
    response = response or estimate_response(samples, geometry.is_square_on)
    screen = read_sampled(image, sampler, response)
    # An emulator's exact palette, and a calibration's, have no `papers_seen`.
    if response.papers_seen is not None and is_grey(samples):
        screen = screen_from(without_colours(screen.bitmap), None)
    if not _shows_border(image, geometry):
        screen = screen_from(screen.bitmap, None)
    return PictureReading(screen, geometry)


def _read_by_corners(image: Image, given: Geometry, response: Response | None) -> PictureReading:
    """Read at the corners given, unless the text shows a place nearby that reads as well."""
    as_given = _read(image, given, response)
    aligned, characters = align(image, given)
    if not characters:
        return as_given
    moved = _read(image, aligned, response)
    (letters, pixels), (old_letters, old_pixels) = map(_legibility, (moved.screen, as_given.screen))
    as_legible = letters >= max(FEWEST_CHARACTERS, _NEARLY_ALL * old_letters)
    better = as_legible or (letters >= old_letters and pixels > _CLEARLY_MORE * old_pixels)
    return moved if better else as_given


def _legibility(screen: Screen) -> tuple[int, int]:
    """How many letters and digits are read, and how many pixels."""
    return sum(map(str.isalnum, "".join(screen.text))), int((screen.pixels != UNREAD).sum())


def _shows_border(image: Image, geometry: Geometry) -> bool:
    beside = geometry.to_picture(np.array([(-2, HEIGHT / 2), (WIDTH + 2, HEIGHT / 2)]))[:, 0]
    return bool(((beside > 0) & (beside < image.shape[1])).all())


def _read_calibrated(image: Image, calibration: Calibration) -> PictureReading:
    (height, width), (own_width, own_height) = image.shape[:2], calibration.size
    if (width, height) != calibration.size:
        raise UsageError(
            f"The picture is {width}x{height}, but the calibration is for "
            f"{own_width}x{own_height}. Leave out --calibration."
        )
    reader = calibration.reader()
    screen = reader.read(image)
    if (
        placement_of(screen, reader.view.sharp.luma, reader.view.response.palette)
        != PicturePlace.IN_PLACE
    ):
        raise UsageError(
            "The picture has moved since the calibration was made. "
            "Run `rig calibrate` again, or leave out --calibration."
        )
    return PictureReading(screen, calibration.geometry)


def _checked(image: Image, corners: Floats) -> Geometry:
    geometry, size = Geometry(corners), np.array(image.shape[1::-1])
    if not geometry.is_sound:
        raise UsageError("The corners must go clockwise from the paper's top left.")
    if (np.abs(corners - size / 2) > 0.55 * size).any():
        raise UsageError(f"A corner lies outside the picture, which is {size[0]}x{size[1]}.")
    if geometry.scale < _SMALLEST_SCALE:
        raise UsageError(
            f"The corners are too close together: the paper has {WIDTH}x{HEIGHT} pixels to be read."
        )
    return geometry
