"""Reads one picture, with or without a calibration."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rig.errors import UsageError
from rig.spectrum.display import HEIGHT, WIDTH, rows_of
from rig.spectrum.screen import UNKNOWN_SHAPE, Screen
from rig.vision.alignment import align
from rig.vision.calibration import Calibration
from rig.vision.geometry import Floats, Geometry, Sampler
from rig.vision.locating import locate
from rig.vision.movement import has_moved
from rig.vision.own_response import own_response
from rig.vision.reader import Reader
from rig.wires.ends import Image

_SMALLEST_SCALE = 0.75
_NUDGES_PX = ((-0.7, 0), (-0.35, 0), (0.35, 0), (0.7, 0), (0, -0.3), (0, 0.3))
"""A television stretches its picture unevenly, by more here and there than a cubic can follow."""
_MOSTLY = 0.7
_AMONG_UNKNOWNS = re.compile(f"[^ ]*{UNKNOWN_SHAPE}[^ ]*")
"""A word that holds an unknown shape."""


@dataclass(frozen=True)
class Still:
    screen: Screen
    geometry: Geometry

    @property
    def corners(self) -> Floats:
        return self.geometry.corners


def read_still(
    image: Image,
    corners: Sequence[tuple[float, float]] | None = None,
    calibration: Calibration | None = None,
) -> Still:
    """`corners` need only be right to within about three of the Spectrum's pixels."""
    if calibration is not None and corners is None:
        return _read_calibrated(image, calibration)
    geometry = locate(image) if corners is None else _from_corners(image, np.array(corners, float))
    if geometry is None:
        raise UsageError(
            "The edges of the paper cannot be found in this picture. Give them with "
            "--corners x,y,x,y,x,y,x,y (clockwise from top left), or give a --calibration."
        )
    response = (
        calibration.response if calibration else own_response(Sampler(geometry).sample(image))
    )
    screen = Reader(Sampler(geometry), response).read(image)
    shapes = "".join(screen.text).replace(" ", "")
    if 0 < shapes.count(UNKNOWN_SHAPE) < len(shapes) / 2:
        nudged = (Sampler(geometry.nudged(step)) for step in _NUDGES_PX)
        screen = _filled_in(screen, [Reader(sampler, response).read(image) for sampler in nudged])
    text = tuple(map(_without_flukes, screen.text))
    border = screen.border if _shows_border(image, geometry) else None
    return Still(replace(screen, text=text, border=border), geometry)


def _shows_border(image: Image, geometry: Geometry) -> bool:
    beside = geometry.to_picture(np.array([(-2, HEIGHT / 2), (WIDTH + 2, HEIGHT / 2)]))[:, 0]
    return bool(((beside > 0) & (beside < image.shape[1])).all())


def _filled_in(screen: Screen, others: Sequence[Screen]) -> Screen:
    """Take unknown characters from other readings, where all that know them agree."""
    text = []
    for own, *theirs in zip(*("".join(reading.text) for reading in (screen, *others)), strict=True):
        known = set(theirs) - {UNKNOWN_SHAPE}
        text.append(known.pop() if own == UNKNOWN_SHAPE and len(known) == 1 else own)
    return replace(screen, text=rows_of("".join(text)))


def _without_flukes(line: str) -> str:
    """In a line of another font, a poor picture makes the odd letter seem the ROM's."""
    if line.count(UNKNOWN_SHAPE) < _MOSTLY * len(line.replace(" ", "")):
        return line
    return _AMONG_UNKNOWNS.sub(lambda match: UNKNOWN_SHAPE * len(match[0]), line)


def _read_calibrated(image: Image, calibration: Calibration) -> Still:
    (height, width), (own_width, own_height) = image.shape[:2], calibration.size
    if (width, height) != calibration.size:
        raise UsageError(
            f"The picture is {width}x{height}, but the calibration is for "
            f"{own_width}x{own_height}. Leave out --calibration."
        )
    reader = calibration.reader()
    screen = reader.read(image)
    if has_moved(screen, reader.planes.luma, calibration.response.palette):
        raise UsageError(
            "The picture has moved since the calibration was made. "
            "Run `rig calibrate` again, or leave out --calibration."
        )
    return Still(screen, calibration.geometry)


def _from_corners(image: Image, corners: Floats) -> Geometry:
    geometry, size = Geometry(corners), np.array(image.shape[1::-1])
    if not geometry.is_sound:
        raise UsageError("The corners must go clockwise from the paper's top left.")
    if (np.abs(corners - size / 2) > 0.55 * size).any():
        raise UsageError(f"A corner lies outside the picture, which is {size[0]}x{size[1]}.")
    if geometry.scale < _SMALLEST_SCALE:
        raise UsageError(
            f"The corners are too close together: the paper has {WIDTH}x{HEIGHT} pixels to be read."
        )
    return align(image, geometry)[0]
