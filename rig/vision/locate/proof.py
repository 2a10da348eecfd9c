"""Decides whether a picture proves that a rectangle in it is the whole paper.

Where the paper has the border's colour, a box or a band on it looks just like a paper. But it has
fewer cells. Brightness changes only between pixels, and most often between cells, so the places of
the steps inside the rectangle can tell how many it has. So can those of any ROM characters.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from rig.screen.screen import COLUMNS, ROWS
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, by_cell
from rig.vision.geometry import MARGIN, PAPER, Floats, Geometry, Sampler, grid
from rig.wires.boundary import Image

TELLING_CHARACTERS = 12
"""More than chance finds on a wrong grid."""

_FEWEST_CELLS = 6
_UNZOOMED = 1.02
_DENSITY = 4
"""The samples taken along each Spectrum pixel, and the steps of a pixel in which lengths go."""
_RIM_PX = 2
"""Steps this near to the rectangle's own edge are on every grid, and so prove nothing."""
_LEAST_STEP, _FULL_STEP = 12.0, 60.0

_CLEAR, _CERTAIN = 2.8, 4.5
"""Fits that are evidence for a grid, and proof against another, in standard deviations."""
_BEYOND_CHANCE = 3.6
"""The fit that shows a grid with nothing else to go by. Noise in a blank box can pass _CLEAR."""
_CLEARLY_WORSE, _WORSE = 0.7, 0.97
_FURTHER_PX = 0.8
"""Text rules out a grid whose cells are this much further from it than another's."""

_AS_SQUARE, _SQUARE = 0.02, 0.006
"""The share by which two shapes of pixel may differ and be as likely, or be the same."""
_USUAL_STRETCH = 0.12
"""Grabbers and televisions leave pixels up to this far from square."""
_LEAST_OF_A_CAPTURE = (0.70, 0.66)
"""The paper's share of a grabber's width and height: 256 of 364 pixels, and 192 of 288 lines."""
_LEAST_NOISELESS = 0.4
_OTHER_STRIPE = 60
_BUSY_CELL = 60
_MOST_BETWEEN = 0.03
"""The share of busy cells' pixels that JPEG may leave midway between their two levels."""


class Rectangle(NamedTuple):
    """What may be the paper."""

    geometry: Geometry
    characters: Floats
    """The middle of each ROM character, in Spectrum pixels, measured from the edges that show."""
    has_report: bool
    """Whether it has a report of BASIC's at the bottom left, which marks the paper's corner."""


class _Side:
    """How well the steps along a rectangle's width (axis 0) or height fit each number of cells."""

    def __init__(self, luma: Floats, rectangle: Rectangle, axis: int) -> None:
        self.cells = (COLUMNS, ROWS)[axis]
        self._characters = rectangle.characters[:, axis]
        steps, counts = _steps(luma, rectangle.geometry, axis), range(self.cells + 1)
        self._spectrum = np.fft.rfft(steps, _DENSITY * len(steps))
        chance_of_cells = self._chance(self.cells // 2, 2 * self.cells)
        self._chance_of_pixels = self._chance(4 * self.cells, 9 * self.cells)
        # Steps between cells are in phase with the rectangle's own edges, to within a pixel.
        waves = self._spectrum[: _DENSITY * len(counts) : _DENSITY]
        astray = (np.abs(np.angle(waves)) - 2 * np.pi / CELL).clip(0)
        self._cell_fits = np.abs(waves) * np.cos(astray) * np.sqrt(2) / chance_of_cells
        self._pixel_fits = [self._fit_of_pixels(CELL * count, slack_px=1) for count in counts]

    def possible_counts(self, share: float) -> list[int]:
        """The numbers of cells that it may have, given its share of the picture's own side."""
        # A box's paper, and a cell of border at each end of that, must have room in the picture.
        fewer = (n for n in range(_FEWEST_CELLS, self.cells) if n > share * (self.cells + 2))
        return [*(n for n in fewer if not self._rules_out(n)), self.cells]

    def shows_a_grid(self) -> bool:
        best = max(self._cell_fits[self.cells], self._pixel_fits[self.cells])
        return len(self._characters) > 0 or bool(best > _BEYOND_CHANCE)

    def fits_fewer(self) -> bool:
        """Whether a smaller number of cells fits far better than the paper's.

        Half as many, or fewer, may do so only because the screen is made of large tiles.
        """
        return any(
            self._beats(count, self.cells, _CERTAIN) and not self._beats(self.cells, count, _CLEAR)
            for count in range(self.cells // 2 + 1, self.cells)
        )

    def is_some_pixels_out(self) -> bool:
        """Whether it holds a few pixels too few, as when ink is taken for the paper's edge."""
        exact, near = (self._fit_of_pixels(CELL * self.cells, slack_px) for slack_px in (0.75, 4))
        return near > _CLEAR and exact < _WORSE * near

    def _rules_out(self, count: int) -> bool:
        return self._beats(self.cells, count, _CLEAR) and not self._beats(count, self.cells, _CLEAR)

    def _beats(self, count: int, rival: int, least: float) -> bool:
        """Whether the text, the pixels or the cells fit one count clearly better than another."""

        def is_better(fit: float, rivals_fit: float) -> bool:
            return fit > least and rivals_fit < _CLEARLY_WORSE * fit

        # Halves of larger letters can pass for a few characters.
        is_text = len(self._characters) >= TELLING_CHARACTERS or 3 * rival > 2 * count
        if is_text and self._misfit_px(count) + _FURTHER_PX < self._misfit_px(rival):
            return True
        if is_better(self._pixel_fits[count], self._pixel_fits[rival]):
            return True
        # Likewise, the middles of larger cells can pass for edges.
        return count % rival != 0 and is_better(self._cell_fits[count], self._cell_fits[rival])

    def _misfit_px(self, count: int) -> float:
        """How far the characters are from the middles of so many cells."""
        pitch_px = CELL * self.cells / count
        errors = self._characters % pitch_px - pitch_px / 2
        return float(np.sqrt(np.square(errors).mean())) if len(errors) else 0.0

    def _fit_of_pixels(self, pixels: int, slack_px: float) -> float:
        first, last = (round(_DENSITY * (pixels + way * slack_px)) for way in (-1, 1))
        return float(
            np.abs(self._spectrum[max(first, 0) : last + 1]).max() / self._chance_of_pixels
        )

    def _chance(self, lowest: int, highest: int) -> float:
        """The usual strength of the waves that repeat between so many times along the side."""
        waves = self._spectrum[_DENSITY * lowest : _DENSITY * highest]
        return float(np.sqrt(np.square(np.abs(waves)).mean())) + 1e-6


def is_whole_paper(image: Image, rectangle: Rectangle) -> bool:
    """Whether the picture rules out every box of fewer cells that is as likely as the paper."""
    geometry = rectangle.geometry
    luma = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.float32)
    border = Sampler(geometry).sample(image)[PAPER[0], : MARGIN // 2]
    is_rendered = _is_rendered(image, geometry, border)
    size = np.linalg.norm(np.diff(geometry.corners[:3], axis=0), axis=1)
    shares = size / luma.shape[::-1]
    # A grabber's frame has no room for a larger paper and the border that goes with it.
    spans_capture = (shares > _LEAST_OF_A_CAPTURE) & (geometry.is_square_on and not is_rendered)
    if spans_capture.all() and _is_striped(border):
        return True

    sides = [_Side(luma, rectangle, axis) for axis in (0, 1)]
    if any(side.fits_fewer() for side in sides):
        return False
    across, down = (
        [side.cells] if spans else side.possible_counts(share)
        for side, share, spans in zip(sides, shares, spans_capture, strict=True)
    )
    boxes = set(product(across, down)) - {(COLUMNS, ROWS)}
    own = _stretch(size, COLUMNS, ROWS)
    least = min((_stretch(size, *box) for box in boxes), default=np.inf)
    if rectangle.has_report:  # It stands, unless a box would have an emulator's square pixels.
        return not (is_rendered and least < _SQUARE < own)
    # Unless it is one for one both ways, the picture's own pixels would pass for the Spectrum's.
    is_one_for_one = np.abs(size - (WIDTH, HEIGHT)).max() < 1
    if geometry.scale < _UNZOOMED and not is_one_for_one and not len(rectangle.characters):
        return False
    # Text has put the grid in its exact place already.
    if (
        is_rendered
        and not len(rectangle.characters)
        and any(side.is_some_pixels_out() for side in sides)
    ):
        return False
    return least > max(own + _AS_SQUARE, _USUAL_STRETCH) and any(
        side.shows_a_grid() for side in sides
    )


def has_two_levels_to_a_cell(paper: Image) -> bool:
    """Whether a picture of 256 x 192 is the paper pixel for pixel, and not something shrunk."""
    cells = by_cell(np.asarray(cv2.cvtColor(paper, cv2.COLOR_BGR2GRAY), np.float32))
    busy = cells[:, np.ptp(cells, axis=0) > _BUSY_CELL]
    levels = (busy - busy.min(axis=0)) / np.ptp(busy, axis=0)
    return bool(busy.size and (np.abs(levels - 0.5) < 0.15).mean() < _MOST_BETWEEN)


def _stretch(size: Floats, columns: int, rows: int) -> float:
    """How far from square the pixels are, if a rectangle of this size has so many cells."""
    return float(abs(np.log(size[0] / columns / (size[1] / rows))))


def _steps(luma: Floats, geometry: Geometry, axis: int) -> Floats:
    """How much the brightness steps at each place across (axis 0) or down the rectangle."""
    length, breadth = (WIDTH, HEIGHT) if axis == 0 else (HEIGHT, WIDTH)
    along, lines = np.arange(length * _DENSITY) / _DENSITY, np.arange(1, breadth - 1) + 0.5
    points = grid(along, lines) if axis == 0 else grid(lines, along).swapaxes(0, 1)
    x, y = np.moveaxis(geometry.to_picture(points) - 0.5, -1, 0).astype(np.float32)
    seen = cv2.remap(luma, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    slope = np.abs(np.roll(seen, -1, axis=1) - np.roll(seen, 1, axis=1)) * _DENSITY / 2
    steepest = (slope >= np.roll(slope, 1, axis=1)) & (slope >= np.roll(slope, -1, axis=1))
    # Ringing and JPEG leave lesser steps beside a great one.
    nearby = cv2.dilate(slope, np.ones((1, 4 * _DENSITY + 1), np.uint8))
    real = steepest & (slope > np.maximum(_LEAST_STEP, 0.4 * nearby))
    steps: Floats = (real * np.minimum(slope, _FULL_STEP)).sum(axis=0)
    steps[(along < _RIM_PX) | (along > length - _RIM_PX)] = 0
    # One long line must not outvote many short ones.
    return steps / np.sqrt(np.convolve(steps, np.ones(_DENSITY + 1), "same") + _FULL_STEP)


def _is_rendered(image: Image, geometry: Geometry, border: Image) -> bool:
    """Whether the border is free of noise, as an emulator's mostly is even in a JPEG."""
    outside = np.ones(image.shape[:2], np.uint8)
    cv2.fillConvexPoly(outside, geometry.corners.round().astype(np.int32), 0)
    colours = image[::3, ::3][outside[::3, ::3] > 0] @ np.array([1, 1 << 8, 1 << 16])
    commonest = np.unique(colours, return_counts=True)[1].max(initial=0)
    lines_are_alike = (border[1:] == border[:-1]).all(axis=2).mean() > _LEAST_NOISELESS
    return bool(lines_are_alike and commonest > _LEAST_NOISELESS * len(colours))


def _is_striped(border: Image) -> bool:
    """Whether the border changes colour beside the paper, as it does while a tape loads."""
    return bool(
        np.ptp(np.percentile(border[:, -1], (10, 90), axis=0), axis=0).max() > _OTHER_STRIPE
    )
