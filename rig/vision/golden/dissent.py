"""Measures how far a picture is from what a golden screen would look like on the same video.

Reading a screen blind must weigh every faint speck against the odds that there is nothing there.
Testing one known screen need not. Each of its rivals differs from it in one thing: a pixel, a
cell's ink or paper, or its BRIGHT. The picture is placed on the line from the screen to each rival.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS
from rig.screen.screen import Colour
from rig.spectrum.cells import CELL_PIXELS, CELLS, Cells, Flags, by_line
from rig.vision.geometry import MARGIN, Floats
from rig.vision.imitation import Imitation, causes_of, slopes_of
from rig.vision.planes import ALL_CELLS, Planes, clipped
from rig.vision.read.border import border_lines
from rig.vision.read.drift import View

LEGIBLE_STEP = 2
"""A pass must rule out the rivals whose colour is at least so many numbers from the right one."""

_LEAST_DEVIATION = 0.08
"""No picture is placed more surely than this share of the way to a rival."""
_STROKE_DEVIATION = 0.15
_MOST_DRIFT = np.array([0.3, 0.3, 2.0], np.float32)
"""In pixels across and down, and as a multiple of what clipping at black would add."""
_MOST_GAIN = 0.4
"""The gain that is put down to drift, as a share of the way from plain to BRIGHT."""
_ALIKE_PIXELS = 3
"""Neighbours share their errors, so this many pixels count as one measurement."""
_MEDIAN_SQUARE = 0.455
"""That of a normal error with a variance of 1."""
_MIDDLE = 36
"""A pixel in the middle of a cell."""
_RIVALS = np.arange(COLOURS)[:, None]


class Dissent(NamedTuple):
    """How a picture stands towards some rivals."""

    share: Floats
    """How far it is from the golden screen, at 0, to each rival, at 1."""
    apart: Floats
    """The chi-squared between the two: how well this video can tell them apart."""

    @property
    def evidence(self) -> Floats:
        """The chi-squared by which each rival beats the golden screen."""
        evidence: Floats = (2 * self.share - 1) * self.apart
        return evidence


class Residual(NamedTuple):
    """What is left of a frame once the prediction is taken away. Each is 3 x 64 x cells."""

    plain: Floats
    changes: Floats
    """As `Imitation.pixel_changes` gives them."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """How a screen should look in one view of the video. Arrays are by cell."""

    imitation: Imitation
    view: View
    colours: NDArray[np.uint8]
    bright: Flags
    border: Colour | None
    picture: Floats
    """3 x 216 x 280."""
    unclipped: Floats
    causes: Floats

    @classmethod
    def of(
        cls,
        imitation: Imitation,
        view: View,
        colours: NDArray[np.uint8],
        bright: Flags,
        border: Colour | None,
    ) -> "Prediction":
        palette = view.response.palette.T.astype(np.float32)
        # The border is not compared, but it runs into the paper, so it is taken as it is seen.
        ideal = border_lines(view.planes)[..., None].repeat(view.planes.luma.shape[1], axis=2)
        if border is not None:
            ideal[:] = palette[:, border, None, None]
        ideal[:, MARGIN:-MARGIN, MARGIN:-MARGIN] = palette[:, by_line(colours + COLOURS * bright)]
        unclipped = imitation.unclipped(ideal, view.sampler.geometry)
        causes = _cells(causes_of(ideal))
        picture = clipped(unclipped)
        return cls(imitation, view, colours, bright, border, picture, _cells(unclipped), causes)

    def is_of(
        self, view: View, colours: NDArray[np.uint8], bright: Flags, border: Colour | None
    ) -> bool:
        return (
            border is not None
            and (self.view.sampler, self.view.response) == (view.sampler, view.response)
            and self.border is border
            and np.array_equal(self.colours, colours)
            and np.array_equal(self.bright, bright)
        )

    def residual(self, planes: Planes, given: Flags, agreeing: Flags) -> Residual:
        """Take this from a frame, with any slight drift that the `agreeing` cells show."""
        left = np.array(planes) - self.picture
        used = _spread(given & agreeing, False)
        lit, causes = self._drifts
        inputs = causes[:, used]
        normal = inputs @ inputs.T + np.eye(len(causes)) * 1e4
        gain, *others = np.linalg.solve(normal, inputs @ left[0][used]).astype(np.float32)
        if abs(np.log(max(1 + gain, 0.1))) < _MOST_GAIN * np.log(self.view.response.bright_gain):
            left -= gain * lit
        left[0] -= np.tensordot(np.clip(others, -_MOST_DRIFT, _MOST_DRIFT), causes[1:], 1)
        left *= _spread(given, True)
        return Residual(_cells(left), _cells(self.imitation.pixel_changes(left)))

    @cached_property
    def _drifts(self) -> tuple[Floats, Floats]:
        """What more gain adds to the picture; and to its brightness that, a shift, and clipping.

        A television clips before a camera sees it, so not at the camera's own black.
        """
        black = self.view.response.palette[0].astype(np.float32)[:, None, None]
        lit = self.picture - black
        lift = cv2.blur(clipped(lit)[0] - lit[0], (3, 3))
        return lit, np.array([lit[0], *slopes_of(self.picture[0]), lift])

    def variances(self, residual: Residual, frames: int, agreeing: Flags) -> Floats:
        """3 x 64 x cells. They are raised if this picture fits worse than the test card did."""
        variances = self.imitation.variances(self.causes, frames)
        busy = agreeing & (self.causes[1] > self.view.response.least_contrast**2)
        if np.count_nonzero(busy) > CELL_PIXELS:
            squares = np.square(residual.changes[:, busy]) / variances[:, busy]
            variances *= np.maximum(np.median(squares, axis=1) / _MEDIAN_SQUARE, 1)[:, None, None]
        return variances

    def of_pixels(self, residual: Residual, variances: Floats) -> tuple[Dissent, Flags, Dissent]:
        """Test each pixel against its cell's other colour, or in a flat cell against all others.

        Gives the dissent for the nearest legible rival, where there is one; which cells have one;
        and the dissent for the likeliest rival of all.
        """
        flat, steps, flat_steps = self._pixel_steps
        nearest = _dissent(residual.changes, variances, steps)
        likeliest = Dissent(nearest.share.copy(), nearest.apart.copy())
        changes, variances = (each.take(flat, axis=2) for each in (residual.changes, variances))
        every = _dissent(changes[:, None], variances[:, None], flat_steps)
        is_legible = (np.abs(_RIVALS - self.colours[0, flat]) >= LEGIBLE_STEP)[:, None]
        nearest.share[:, flat] = np.where(is_legible, every.share, -np.inf).max(axis=0)
        nearest.apart[:, flat] = np.where(is_legible, every.apart, np.inf).min(axis=0)
        best = every.evidence.argmax(axis=0)[None]
        for whole, part in zip(likeliest, every, strict=True):
            whole[:, flat] = np.take_along_axis(part, best, 0)[0]
        return nearest, np.ptp(self.colours, axis=0) != LEGIBLE_STEP - 1, likeliest

    @cached_property
    def _pixel_steps(self) -> tuple[Cells, Floats, Floats]:
        """The flat cells, each pixel's step to its other colour, and theirs to every colour."""
        lowest, highest = self.colours.min(axis=0), self.colours.max(axis=0)
        own, flat = self._shades(self.colours), np.flatnonzero(lowest == highest)
        steps = self._shades(lowest + highest - self.colours) - own
        flat_steps = (self._shades(_RIVALS) - own[:, None, _MIDDLE])[:, :, None, flat]
        middles = self.unclipped[:, None, None, _MIDDLE][..., flat]
        return (
            flat,
            self._after_clipping(steps, self.unclipped),
            self._after_clipping(flat_steps, middles),
        )

    def of_colours(
        self, residual: Residual, variances: Floats, given: Flags
    ) -> tuple[Dissent, Dissent]:
        """Test each cell's dark and light colour (2 x 8 x cells), and its BRIGHT."""
        pair = np.array([self.colours.min(axis=0), self.colours.max(axis=0)])
        light = self.colours > pair[0]
        masks = np.array([~light & given, light & given], np.float32)
        shapes = self.imitation.cell_blur[:, None] @ masks * given
        energy = np.square(shapes).sum(axis=2) + 1e-6
        offsets = (shapes * residual.plain[:, None]).sum(axis=2) / energy
        response = self.view.response
        tolerance = np.array([response.luma_tolerance, *[response.chroma_tolerance] * 2])
        # One pixel's variance, less what the blur of that one pixel adds to it.
        single = np.square(self.imitation.cell_blur[:, :, _MIDDLE]).sum(axis=1)
        pixels = np.maximum(masks.sum(axis=1), 1)
        level = np.einsum("pic,sic->psc", variances, masks) / pixels * single[:, None, None]
        doubts = level * np.minimum(pixels, _ALIKE_PIXELS) / energy
        doubts += np.square(tolerance)[:, None, None]

        own = self._shades(pair)
        steps = self._shades(_RIVALS)[:, None] - own[:, :, None]
        colours = _dissent(offsets[:, :, None], doubts[:, :, None], steps)
        steps = (shapes * self._bright_step[:, None]).sum(axis=2) / energy
        # How much of a thin stroke's colour survives varies more than BRIGHT changes it.
        lost = (1 - energy / pixels).clip(0, 1) * np.ptp(own, axis=1, keepdims=True)
        doubts += np.square(_STROKE_DEVIATION * lost)
        bright = _dissent(*(each.reshape(-1, CELLS) for each in (offsets, doubts, steps)))
        return colours, bright

    @cached_property
    def _bright_step(self) -> Floats:
        """What each cell would gain from the other BRIGHT. Overshoot may be clipped in only one."""
        step = self._shades(self.colours, flipped=True) - self._shades(self.colours)
        return clipped(self.unclipped + self.imitation.cell_blur @ step) - clipped(self.unclipped)

    def _shades(self, colours: NDArray[np.integer], flipped: bool = False) -> Floats:
        palette = self.view.response.palette.T.astype(np.float32)
        return palette.take(colours + COLOURS * (self.bright ^ flipped), axis=1)

    def _after_clipping(self, steps: Floats, unclipped: Floats) -> Floats:
        """Correct steps for clipping, which hides some of a dark pixel within a strong colour."""
        own = self.imitation.own_share.reshape(3, *[1] * (steps.ndim - 1))
        steps[0] = (clipped(unclipped + own * steps)[0] - clipped(unclipped)[0]) / own[0]
        return steps


def _dissent(changes: Floats, variances: Floats, steps: Floats) -> Dissent:
    weighted = steps / variances
    apart = (weighted * steps).sum(axis=0)
    share = (weighted * changes).sum(axis=0) / (apart + 1e-6)
    return Dissent(share, apart / (1 + _LEAST_DEVIATION**2 * apart))


def _cells(picture: Floats) -> Floats:
    return Planes(*picture).by_cell(ALL_CELLS)


def _spread(by_cells: Flags, margin: bool) -> Flags:
    return np.pad(by_line(by_cells), MARGIN, constant_values=margin)
