"""Measures how far a picture is from what a golden screen would look like on the same video.

Reading an unknown screen must weigh every faint speck against the odds that there is nothing there.
Testing one known screen need not. Each of its rivals differs from it in one thing: a pixel, a
cell's ink or paper, or its BRIGHT; or the same on one line of a cell. The picture is placed on the
way from the screen to each rival.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, UNREAD
from rig.spectrum.cells import CELL, CELL_PIXELS, Cells, Flags, by_line, cell_lines, cells_with
from rig.vision.geometry import MARGIN, PAPER, Floats
from rig.vision.imitation import Imitation, causes_of, slopes_of
from rig.vision.planes import ALL_CELLS, Planes, clipped
from rig.vision.read.border import border_lines
from rig.vision.read.drift import FrameView
from rig.vision.response import Response

LEGIBLE_STEP = 2
"""A pass must rule out the rivals whose colour is at least so many numbers from the right one."""

_LEAST_DEVIATION = 0.08
"""No picture is placed more surely than this share of the way to a rival."""
_STROKE_DEVIATION = 0.15
_MOST_DRIFT = np.array([0.3, 0.3, 2.0], np.float32)
"""In pixels across and down, and as a multiple of what clipping at black would add."""
_MOST_GAIN = 0.4
"""The gain that is put down to drift, as a share of the way from plain to BRIGHT."""
_OVERSHOOT, _OVERSHOOT_DEVIATION = 0.25, 0.15
"""The share of an edge's step by which video may overshoot, and how much of that may be clipped."""
_ALIKE_PIXELS = 3
"""Neighbours share their errors, so this many pixels count as one measurement."""
_MEDIAN_SQUARE = 0.455
"""That of a normal error with a variance of 1."""
_RIVALS = np.arange(COLOURS)[:, None]

_Value = TypeVar("_Value", bound=np.generic)


class Scores(NamedTuple):
    """How near a picture is to each of some rivals, against the golden screen."""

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
class PredictedVideo:
    """How a screen should look in one view of the video. Arrays are by cell."""

    imitation: Imitation
    view: FrameView
    colours: NDArray[np.uint8]
    bright: Flags
    shades: NDArray[np.int8]
    """216 x 280: what it was made from."""
    picture: Floats
    """3 x 216 x 280."""
    unclipped: Floats
    causes: Floats

    @classmethod
    def of(
        cls,
        imitation: Imitation,
        view: FrameView,
        colours: NDArray[np.uint8],
        bright: Flags,
        shades: NDArray[np.int8],
    ) -> "PredictedVideo":
        """`shades` has the same paper and the border round it. UNREAD is taken as it is seen."""
        ideal = view.response.palette.T.astype(np.float32)[:, shades]
        if (unknown := shades == UNREAD).any():
            seen = border_lines(view.planes)[..., None].repeat(shades.shape[1], axis=2)
            seen[:, *PAPER] = np.array(view.planes)[:, *PAPER]
            np.copyto(ideal, seen, where=unknown)
        unclipped = imitation.unclipped(ideal, view.sampler.geometry)
        causes = _cells(causes_of(ideal))
        picture = clipped(unclipped)
        return cls(imitation, view, colours, bright, shades, picture, _cells(unclipped), causes)

    def is_of(self, view: FrameView, shades: NDArray[np.int8]) -> bool:
        return (
            (self.view.sampler, self.view.response) == (view.sampler, view.response)
            and np.array_equal(self.shades, shades)
            and UNREAD not in shades
        )

    @cached_property
    def beside_unknown(self) -> Flags:
        """For each cell, whether colour runs into it from something that was taken as seen."""
        reached = cv2.dilate((self.shades == UNREAD).view(np.uint8), np.ones((3, CELL + 1)))
        return cells_with(np.asarray(reached, np.bool_)[PAPER]).ravel()

    @cached_property
    def bare(self) -> Flags:
        """For each cell, whether it has one shade, with nothing else within a cell of it."""
        reach = np.ones((2 * CELL + 1,) * 2, np.uint8)
        steps = cv2.morphologyEx(self.shades.view(np.uint8), cv2.MORPH_GRADIENT, reach)
        return ~cells_with(np.asarray(steps, np.bool_)[PAPER]).ravel()

    def residual(self, planes: Planes, given: Flags, agreeing: Flags) -> Residual:
        """Subtract this from a frame, and any slight drift that the `agreeing` cells show."""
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
        """What more gain adds to the picture, and what gain, shifts and clipping add to its luma.

        A television clips before a camera sees it, so not at the camera's own black.
        """
        black = self.view.response.palette[0].astype(np.float32)[:, None, None]
        lit = self.picture - black
        lift = cv2.blur(clipped(lit)[0] - lit[0], (3, 3))
        return lit, np.array([lit[0], *slopes_of(self.picture[0]), lift])

    def clipped_overshoot(self, changes: Floats, variances: Floats, among: Flags) -> Floats:
        """The part of a residual's `changes` that clipping within a pixel explains, in some cells.

        Brightness overshoots beside an edge, for less than a pixel. Where that is clipped, black
        comes out lighter and blue greyer than predicted, which looks like a dot.
        """
        shapes = self._overshoots
        weighted = (shapes * (among / variances)).reshape(len(shapes), -1)
        normal = weighted @ shapes.reshape(len(shapes), -1).T
        normal += np.eye(len(shapes)) / _OVERSHOOT_DEVIATION**2
        return np.tensordot(np.linalg.solve(normal, weighted @ changes.ravel()), shapes, 1)

    @cached_property
    def _overshoots(self) -> Floats:
        """What clipping adds to the changes, after an edge and before one, sharp and smeared."""
        luma = self.view.response.luma_levels[self.shades, 0]
        shapes = []
        for way in (1, -1):
            over = self.picture.copy()
            over[0] += _OVERSHOOT * (luma - np.roll(luma, way, axis=1))
            added = clipped(over) - over
            shapes += [added, np.array([cv2.blur(each, (3, 1)) for each in added])]
        return np.array([_cells(self.imitation.pixel_changes(each)) for each in shapes])

    def variances(self, residual: Residual, frames: int, agreeing: Flags) -> Floats:
        """3 x 64 x cells. They are raised if this picture fits worse than the test card did."""
        variances = self.imitation.variances(self.causes, frames)
        busy = agreeing & (self.causes[1] > self.view.response.least_contrast**2)
        if np.count_nonzero(busy) > CELL_PIXELS:
            squares = np.square(residual.changes[:, busy]) / variances[:, busy]
            variances *= np.maximum(np.median(squares, axis=1) / _MEDIAN_SQUARE, 1)[:, None, None]
        return variances

    @cached_property
    def cells(self) -> "Groups":
        """Each cell as one group. That is right only for those that have no stripes."""
        return self._groups(self.colours, self.bright[0], self.unclipped, self.imitation.cell_blur)

    def lines(self, cells: Cells) -> "Groups":
        """Each line of some cells as a group of its own."""
        bright, unclipped = as_lines(self.bright, cells)[0], as_lines(self.unclipped, cells)
        return self._groups(
            as_lines(self.colours, cells), bright, unclipped, self.imitation.line_blur
        )

    def _groups(
        self, colours: NDArray[np.uint8], bright: Flags, unclipped: Floats, blur: Floats
    ) -> "Groups":
        return Groups(
            colours, bright, unclipped, blur, self.imitation.own_share, self.view.response
        )


@dataclass(frozen=True, eq=False)
class Groups:
    """Some pixels of a PredictedVideo, in groups that each have one attribute: cells or lines."""

    colours: NDArray[np.uint8]
    """Pixels x groups."""
    bright: Flags
    unclipped: Floats
    blur: Floats
    """3 x pixels x pixels: how much of each lands on each other."""
    own_share: Floats
    response: Response

    @property
    def _middle(self) -> int:
        """A pixel in the middle of a group."""
        return len(self.colours) // (2 * CELL) * CELL + CELL // 2

    def of_pixels(self, changes: Floats, variances: Floats) -> tuple[Scores, Flags, Scores]:
        """Test each pixel against its group's other colour, or in a flat group against all.

        Gives the scores for the nearest legible rival, where there is one; which groups have one;
        and the scores for the likeliest rival of all.
        """
        flat, steps, flat_steps = self._pixel_steps
        nearest = _scores(changes, variances, steps)
        likeliest = Scores(nearest.share.copy(), nearest.apart.copy())
        changes, variances = (each.take(flat, axis=2) for each in (changes, variances))
        every = _scores(changes[:, None], variances[:, None], flat_steps)
        is_legible = (np.abs(_RIVALS - self.colours[0, flat]) >= LEGIBLE_STEP)[:, None]
        nearest.share[:, flat] = np.where(is_legible, every.share, -np.inf).max(axis=0)
        nearest.apart[:, flat] = np.where(is_legible, every.apart, np.inf).min(axis=0)
        best = np.where(every.apart > 0, every.evidence, -np.inf).argmax(axis=0)[None]
        for whole, part in zip(likeliest, every, strict=True):
            whole[:, flat] = np.take_along_axis(part, best, 0)[0]
        return nearest, np.ptp(self.colours, axis=0) != LEGIBLE_STEP - 1, likeliest

    @cached_property
    def _pixel_steps(self) -> tuple[Cells, Floats, Floats]:
        """The flat groups, each pixel's step to its other colour, and theirs to every colour."""
        lowest, highest = self.colours.min(axis=0), self.colours.max(axis=0)
        own, flat = self._shades(self.colours), np.flatnonzero(lowest == highest)
        steps = self._shades(lowest + highest - self.colours) - own
        flat_steps = (self._shades(_RIVALS) - own[:, None, self._middle])[:, :, None, flat]
        middles = self.unclipped[:, None, None, self._middle][..., flat]
        return (
            flat,
            self._after_clipping(steps, self.unclipped),
            self._after_clipping(flat_steps, middles),
        )

    def of_stripes(self, changes: Floats, variances: Floats) -> Scores:
        """Test the dark and the light pixels of each line of a cell against the next colours."""
        steps, sides = self._stripe_steps
        weighted = steps / variances[:, None]
        apart, overlap = (
            (cell_lines((weighted * each).sum(axis=0))[:, None] * sides).sum(axis=-2)
            for each in (steps, changes[:, None])
        )
        share = overlap / (apart + 1e-6)
        apart /= sides.sum(axis=-2).clip(1, _ALIKE_PIXELS)
        return Scores(*(each.reshape(-1, each.shape[-1]) for each in (share, _limited(apart))))

    @cached_property
    def _stripe_steps(self) -> tuple[Floats, Floats]:
        """Each pixel's steps to the colours below and above, and each line's dark and light."""
        nearest = (self.colours + np.array([-1, 1])[:, None, None]).clip(0, COLOURS - 1)
        steps = self._shades(nearest) - self._shades(self.colours)[:, None]
        light = cell_lines(self.colours > self.colours.min(axis=0))
        for each in steps.swapaxes(0, 1):
            each[:] = self._after_clipping(each, self.unclipped)
        return steps, np.array([~light, light], np.float32)

    def of_colours(self, plain: Floats, variances: Floats, given: Flags) -> tuple[Scores, Scores]:
        """Test each group's dark and light colour (2 x 8 x groups), and its BRIGHT."""
        pair = np.array([self.colours.min(axis=0), self.colours.max(axis=0)])
        light = self.colours > pair[0]
        masks = np.array([~light & given, light & given], np.float32)
        shapes = self.blur[:, None] @ masks * given
        energy = np.square(shapes).sum(axis=2) + 1e-6
        offsets = (shapes * plain[:, None]).sum(axis=2) / energy
        response = self.response
        tolerance = np.array([response.luma_tolerance, *[response.chroma_tolerance] * 2])
        # One pixel's variance, less what the blur of that one pixel adds to it.
        single = np.square(self.blur[:, :, self._middle]).sum(axis=1)
        pixels = np.maximum(masks.sum(axis=1), 1)
        level = np.einsum("pic,sic->psc", variances, masks) / pixels * single[:, None, None]
        doubts = level * np.minimum(pixels, _ALIKE_PIXELS) / energy
        doubts += np.square(tolerance)[:, None, None]

        own = self._shades(pair)
        steps = self._shades(_RIVALS)[:, None] - own[:, :, None]
        colours = _scores(offsets[:, :, None], doubts[:, :, None], steps)
        steps = (shapes * self._bright_step[:, None]).sum(axis=2) / energy
        # How much of a thin stroke's colour survives varies more than BRIGHT changes it.
        lost = (1 - energy / pixels).clip(0, 1) * np.ptp(own, axis=1, keepdims=True)
        doubts += np.square(_STROKE_DEVIATION * lost)
        bright = _scores(*(each.reshape(-1, len(self.bright)) for each in (offsets, doubts, steps)))
        return colours, bright

    @cached_property
    def _bright_step(self) -> Floats:
        """What each would gain from the other BRIGHT. Overshoot may be clipped in only one."""
        step = self._shades(self.colours, flipped=True) - self._shades(self.colours)
        return clipped(self.unclipped + self.blur @ step) - clipped(self.unclipped)

    def _shades(self, colours: NDArray[np.integer], flipped: bool = False) -> Floats:
        palette = self.response.palette.T.astype(np.float32)
        return palette.take(colours + COLOURS * (self.bright ^ flipped), axis=1)

    def _after_clipping(self, steps: Floats, unclipped: Floats) -> Floats:
        """Correct steps for clipping, which hides some of a dark pixel within a strong colour."""
        own = self.own_share.reshape(3, *[1] * (steps.ndim - 1))
        steps[0] = (clipped(unclipped + own * steps)[0] - clipped(unclipped)[0]) / own[0]
        return steps


def as_lines(pixels: NDArray[_Value], cells: Cells) -> NDArray[_Value]:
    """Lay out 64 x cells as 8 pixels x the lines of some of them: all first lines, and so on."""
    lines = cell_lines(pixels.take(cells, axis=-1)).swapaxes(-3, -2)
    return lines.reshape(*pixels.shape[:-2], CELL, -1)


def _scores(changes: Floats, variances: Floats, steps: Floats) -> Scores:
    weighted = steps / variances
    apart = (weighted * steps).sum(axis=0)
    share = (weighted * changes).sum(axis=0) / (apart + 1e-6)
    return Scores(share, _limited(apart))


def _limited(apart: Floats) -> Floats:
    return np.asarray(apart / (1 + _LEAST_DEVIATION**2 * apart))


def _cells(picture: Floats) -> Floats:
    return Planes(*picture).by_cell(ALL_CELLS)


def _spread(by_cells: Flags, margin: bool) -> Flags:
    return np.pad(by_line(by_cells), MARGIN, constant_values=margin)
