"""Where the paper lies in a picture, and how to sample one value for each Spectrum pixel.

Paper coordinates run from (0, 0) to (256, 192), and picture coordinates from the picture's top
left. In both, whole numbers are the edges of pixels, not their centres.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from rig.spectrum.cells import CELL, HEIGHT, WIDTH
from rig.wires.boundary import Image

Floats: TypeAlias = NDArray[np.floating]

MARGIN = 12
"""Pixels of border that are sampled on each side of the paper."""
PAPER = (slice(MARGIN, MARGIN + HEIGHT), slice(MARGIN, MARGIN + WIDTH))
"""The paper's part of what is sampled."""
PAPER_CORNERS = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], float)
DEGREES = np.array([0, 1, 1, 2, 2, 2, 3, 3, 3, 3])
"""The degree of each of `terms`."""

_STRAIGHT_PX = 0.15
_FINE_SCALE = 3.0
"""From this many picture pixels to a Spectrum pixel, four samples of each are averaged."""


def grid(columns: ArrayLike, rows: ArrayLike) -> Floats:
    """Rows x columns x (x, y)."""
    return np.stack(np.meshgrid(np.asarray(columns, float), np.asarray(rows, float)), axis=-1)


def sample_points(density: int = 1, margin: int = MARGIN) -> Floats:
    """The centres of the pixels of the paper and its margin, or of their parts."""
    across, down = (np.arange((size + 2 * margin) * density) + 0.5 for size in (WIDTH, HEIGHT))
    return grid(across / density - margin, down / density - margin)


CELL_CENTRES = grid(np.arange(4, WIDTH, CELL), np.arange(4, HEIGHT, CELL)).reshape(-1, 2)


def terms(points: Floats) -> Floats:
    """The terms of a cubic over the paper, for anything that varies smoothly across it."""
    x, y = points[..., 0] * 2 / WIDTH - 1, points[..., 1] * 2 / HEIGHT - 1
    xx, yy = x * x, y * y
    return np.stack([np.ones_like(x), x, y, xx, x * y, yy, xx * x, xx * y, x * yy, yy * y], axis=-1)


@dataclass(frozen=True, eq=False)
class Geometry:
    """The map from the paper to a picture: a perspective, a bend and a wobble."""

    corners: Floats
    """4 x 2, clockwise from top left. They fix the perspective."""
    bend: Floats = field(default_factory=lambda: np.zeros((len(DEGREES), 2)))
    """What a lens or a curved screen adds to it: a cubic, in Spectrum pixels."""
    wobble: Floats | None = None
    """24 x 32 x 2: what is left at each cell, where a television stretches its picture unevenly."""

    @property
    def scale(self) -> float:
        """Picture pixels to one Spectrum pixel, in the direction that has fewer."""
        top, right, bottom, left = np.linalg.norm(
            self.corners - np.roll(self.corners, -1, 0), axis=1
        )
        return float(min((top + bottom) / WIDTH, (left + right) / HEIGHT) / 2)

    @property
    def is_sound(self) -> bool:
        """Whether the corners go clockwise round an area that has no dent."""
        sides = np.roll(self.corners, -1, axis=0) - self.corners
        following = np.roll(sides, -1, axis=0)
        return bool((sides[:, 0] * following[:, 1] - sides[:, 1] * following[:, 0] > 0).all())

    @property
    def is_square_on(self) -> bool:
        """Whether the sides follow the picture's own, as a grabber's do and a camera's do not."""
        askew = np.abs(self.corners - np.roll(self.corners, -1, axis=0)).min(axis=1)
        return bool(askew.max() < 1.5 * self.scale)

    @property
    def has_whole_fields(self) -> bool:
        """Whether each Spectrum line is two of the picture's. Any scaling mixes woven fields."""
        tops = self.corners[:, 1] - 2 * PAPER_CORNERS[:, 1]
        return bool(np.abs(tops - np.round(tops.mean())).max() < 0.4)

    def to_picture(self, points: Floats) -> Floats:
        bent = points + terms(points) @ self.bend if self.bend.any() else points
        return _project(bent, PAPER_CORNERS, self.corners)

    def to_paper(self, points: Floats) -> Floats:
        bent = _project(points, self.corners, PAPER_CORNERS)
        return bent - terms(bent) @ self.bend

    def shifted(self, shift: Floats) -> "Geometry":
        """Follow a picture that was found displaced from this one by a cubic, 10 x 2."""
        probes = grid(np.linspace(0, WIDTH, 9), np.linspace(0, HEIGHT, 7)).reshape(-1, 2)
        corners, found = (self.to_picture(p + terms(p) @ shift) for p in (PAPER_CORNERS, probes))
        rest = _project(found, corners, PAPER_CORNERS) - probes
        if np.abs(rest).max() < _STRAIGHT_PX:
            return Geometry(corners)
        return Geometry(corners, np.linalg.lstsq(terms(probes), rest)[0])


class Sampler:
    """Straightens pictures: 216 x 280 values, one for each pixel of the paper and its margin."""

    def __init__(
        self, geometry: Geometry, field: int | None = None, density: int = 1, margin: int = MARGIN
    ) -> None:
        """`field` 0 or 1 keeps to the even or the odd lines. `density` gives more to a pixel."""
        self.geometry, self.field = geometry, field
        self._averaged = density == 1 and geometry.scale >= _FINE_SCALE
        places, powers = _sample_places(2 if self._averaged else density, margin)
        bent = places + powers @ geometry.bend
        if geometry.wobble is not None:
            column, row = np.moveaxis(places / CELL - 0.5, -1, 0).astype(np.float32)
            bent += cv2.remap(
                geometry.wobble, column, row, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
        points = Geometry(geometry.corners).to_picture(bent)
        if field is not None:
            points[..., 1] = np.round((points[..., 1] - field - 0.5) / 2) + 0.5
        # Fixed point, in 32nds of a pixel, is more than twice as quick.
        x, y = np.moveaxis(points - 0.5, -1, 0).astype(np.float32)
        self._whole, self._fraction = cv2.convertMaps(x, y, cv2.CV_16SC2)

    def sample(self, image: Image) -> Image:
        lines = image if self.field is None else image[self.field :: 2]
        samples = cv2.remap(
            lines, self._whole, self._fraction, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        if self._averaged:
            samples = cv2.resize(samples, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.asarray(samples)


@cache
def _sample_places(density: int, margin: int) -> tuple[Floats, Floats]:
    """The sample points and their `terms`, which take longer than all the rest of a Sampler."""
    places = sample_points(density, margin)
    return places, terms(places)


def _project(points: Floats, source: Floats, target: Floats) -> Floats:
    matrix = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    return np.asarray(cv2.perspectiveTransform(points.reshape(-1, 1, 2), matrix), float).reshape(
        points.shape
    )
