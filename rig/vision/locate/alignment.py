"""Aligns a rough geometry with the picture, to a fraction of a pixel.

The ROM characters in the picture give the correction. Where each of the Spectrum's lines is exactly
two of the picture's, the geometry is also put on whole lines, so that the fields can be told apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.font import glyphs
from rig.spectrum.cells import CELL, CELLS, COLUMNS, HEIGHT, ROWS, Cells
from rig.vision.geometry import (
    CELL_CENTRES,
    DEGREES,
    MARGIN,
    PAPER_CORNERS,
    Floats,
    Geometry,
    Sampler,
    grid,
    terms,
)
from rig.vision.locate.characters import Matches, find_characters
from rig.vision.planes import Planes, blocks
from rig.vision.read.shapes import FEWEST_CHARACTERS
from rig.wires.boundary import Image

_LIKELY_PX = np.array([3.0, 3.0, 0.5, 0.2])[DEGREES]
"""The expected size of each term of a correction, so that a few words cannot bend the grid."""
_LIKELY_IF_LEVEL_PX = 0.02
_FEWEST_KINDS = 3
_FEWEST_FOR_WOBBLE = 8
_WOBBLE_REACH_PX = (10, 20)
_MATCH_PX = 0.3
_EDGE_PX = 0.6
_GUESS_PX = 5.0
_SOFTENING = 1.0


_Prior: TypeAlias = list[tuple[Floats, Floats]]
"""For x and for y: what is known of a correction beforehand, as weighted equations."""

_NEARLY_DOUBLED_PX = 0.9
_PAIRED = 0.6
"""Two lines of a pair differ by less than this share of what two pairs do."""
_COMB_LEVELS, _COMB_PIXELS = 16, 40


class _Edges(NamedTuple):
    """Where the sides of the paper were first thought to be."""

    points: Mapping[int, Floats]
    """Points of the picture along each, by its number: top 0, right 1, bottom 2, left 3."""
    shown: Sequence[bool]
    level: bool
    """Whether they follow the picture's rows and columns, as a grabber's do."""

    @classmethod
    def of(cls, geometry: Geometry, shown: Sequence[bool]) -> "_Edges":
        ends = zip(PAPER_CORNERS, np.roll(PAPER_CORNERS, -1, axis=0), strict=True)
        sides = [geometry.to_picture(np.linspace(start, end, 5)) for start, end in ends]
        level = any(shown) and all(np.ptp(points, axis=0).min() < 0.01 for points in sides)
        return cls(dict(enumerate(sides)), shown, level)

    def prior(self, geometry: Geometry) -> _Prior:
        equations: _Prior = []
        for axis in (0, 1):
            likely = _LIKELY_PX.copy()
            if self.level:
                likely[[2 - axis, *range(3, len(likely))]] = _LIKELY_IF_LEVEL_PX
            rows, values = [np.diag(1 / likely)], [np.zeros(len(likely))]
            for side in self.points.keys() & {1 - axis, 3 - axis}:
                places = geometry.to_paper(self.points[side])
                error_px = _EDGE_PX if self.shown[side] else _GUESS_PX
                rows.append(terms(places) / error_px)
                values.append((places[:, axis] - PAPER_CORNERS[side, axis]) / error_px)
            equations.append((np.concatenate(rows), np.concatenate(values)))
        return equations


_NO_EDGES = _Edges({}, (), level=False)


def align(
    image: Image, geometry: Geometry, shown: Sequence[bool] = (False,) * 4
) -> tuple[Geometry, int]:
    """Refine a geometry that is right to half a cell, and count the characters that confirm it.

    Sides that are `shown` (top, right, bottom, left) were seen as edges, and are kept in place.
    """
    edges = _Edges.of(geometry, shown)
    start, agreed = geometry, 0
    for _ in range(6):
        matches = find_characters(Planes.of(Sampler(geometry, density=2).sample(image)).luma, 2)
        if len(matches.cells) < FEWEST_CHARACTERS:
            return start, 0
        shift, agreeing = _consensus(matches, edges.prior(geometry))
        agreed = int(agreeing.sum())
        # A pattern that repeats is as like one character in every cell as it is in the first.
        if agreed < FEWEST_CHARACTERS or len(set(matches.glyph[agreeing])) < _FEWEST_KINDS:
            return start, 0
        geometry = geometry.shifted(shift)
        if np.abs(terms(PAPER_CORNERS) @ shift).max() < 0.6:
            break
    cells, glyph = matches.cells[agreeing], matches.glyph[agreeing]
    return polish(image, geometry, cells, glyph, edges=edges), agreed


def polish(
    image: Image,
    geometry: Geometry,
    cells: Cells,
    glyph: NDArray[np.intp],
    edges: _Edges = _NO_EDGES,
) -> Geometry:
    """Given which characters some cells hold, move the geometry until their blur is even."""
    for _ in range(5):
        offset = _offsets(image, geometry, cells, glyph)
        shift = _fit(CELL_CENTRES[cells], offset, edges.prior(geometry))
        geometry = geometry.shifted(shift)
        if np.abs(terms(PAPER_CORNERS) @ shift).max() < 0.05:
            break
    return snapped_to_lines(image, geometry)


def match_picture(image: Image, geometry: Geometry, ideal: Floats, cells: Cells) -> Geometry:
    """Given the whole picture's brightness, move the geometry until the two fit best.

    Unlike `polish`, it is not misled by sharpening, whose overshoot is clipped on one side.
    """

    def patches(plane: Floats) -> Floats:
        """Each cell at twice the density, softened until only its shape is left."""
        soft = np.asarray(cv2.GaussianBlur(plane, (0, 0), _SOFTENING), np.float32)
        paper = soft[2 * MARGIN : -2 * MARGIN, 2 * MARGIN : -2 * MARGIN]
        values = paper.reshape(ROWS, 2 * CELL, COLUMNS, 2 * CELL).swapaxes(1, 2).reshape(CELLS, -1)
        centred: Floats = values[cells] - values[cells].mean(axis=1, keepdims=True)
        return centred

    fine = ideal.repeat(2, axis=0).repeat(2, axis=1)
    down, across = np.array(np.gradient(fine, 0.5))
    model = np.stack([patches(each) for each in (fine, -across, -down)], axis=2)
    solver = np.linalg.solve(model.mT @ model + np.eye(3), model.mT)
    for _ in range(5):
        luma = Planes.of(Sampler(geometry, density=2).sample(image)).luma
        mix = (solver @ patches(luma)[..., None])[..., 0]
        offset = (mix[:, 1:] / np.maximum(mix[:, :1], 0.1)).clip(-1, 1)
        shift = _fit(CELL_CENTRES[cells], offset, _NO_EDGES.prior(geometry))
        geometry = geometry.shifted(shift)
        if np.abs(terms(PAPER_CORNERS) @ shift).max() < 0.05:
            break
    return snapped_to_lines(image, geometry)


def follow_wobble(image: Image, geometry: Geometry) -> Geometry:
    """Add what a cubic cannot follow, from the characters round each cell."""
    matches = find_characters(
        Planes.of(Sampler(geometry, density=2).sample(image)).luma, 2, most=CELLS
    )
    near = np.abs(matches.offset).max(axis=1, initial=0) <= 1
    cells, glyph = matches.cells[near], matches.glyph[near]
    if len(cells) < _FEWEST_FOR_WOBBLE or len(set(glyph)) < _FEWEST_KINDS:
        return geometry
    apart = (CELL_CENTRES[:, None] - CELL_CENTRES[cells]) / _WOBBLE_REACH_PX
    weights = np.exp(-0.5 * np.square(apart).sum(axis=2))
    weights /= weights.sum(axis=1, keepdims=True) + 0.5
    wobble = np.zeros((ROWS, COLUMNS, 2))
    for _ in range(4):
        wobble = wobble + (weights @ _offsets(image, geometry, cells, glyph)).reshape(wobble.shape)
        geometry = replace(geometry, wobble=wobble)
    return geometry


def _offsets(image: Image, geometry: Geometry, cells: Cells, glyph: NDArray[np.intp]) -> Floats:
    """Cells x 2: how far each character is from its cell, to a fraction of a pixel.

    Each cell is fitted as a mix of its character shifted by a pixel each way. The outermost pixels
    are left out, since they take in the neighbours, which may be of any colour.
    """
    shifted = sliding_window_view(glyphs()[glyph], (3, 3), axis=(1, 2)).reshape(len(cells), -1, 9)
    model = shifted - shifted.mean(axis=1, keepdims=True)
    luma = Planes.of(Sampler(geometry).sample(image)).luma
    seen = blocks(luma, cells)[:, 1:-1, 1:-1].reshape(len(cells), -1, 1)
    mix = np.linalg.solve(model.mT @ model + 0.05 * np.eye(9), model.mT @ seen)[..., 0]
    contrast = mix.sum(axis=1, keepdims=True)
    shifts = grid((1, 0, -1), (1, 0, -1)).reshape(9, 2)
    offsets: Floats = (mix @ shifts * contrast / (contrast * contrast + 1)).clip(-1, 1)
    return offsets


def _consensus(matches: Matches, prior: _Prior) -> tuple[Floats, NDArray[np.bool_]]:
    """Start from the commonest offset, and take in the matches that the fit then explains."""
    points, offset = CELL_CENTRES[matches.cells], matches.offset
    alike = np.abs(offset[:, None] - offset).max(axis=2) <= 1
    agreeing = alike[alike.sum(axis=1).argmax()]
    for tolerance in np.geomspace(1.6, 0.8, 8):
        shift = _fit(points[agreeing], offset[agreeing], prior)
        agreeing = np.abs(terms(points) @ shift - offset).max(axis=1) <= tolerance
    return shift, agreeing


def _fit(points: Floats, offset: Floats, prior: _Prior) -> Floats:
    """The likeliest cubic through the offsets."""
    shift = [
        np.linalg.lstsq(
            np.concatenate([terms(points) / _MATCH_PX, rows]),
            np.concatenate([offset[:, axis] / _MATCH_PX, values]),
        )[0]
        for axis, (rows, values) in enumerate(prior)
    ]
    return np.column_stack(shift)


def snapped_to_lines(image: Image, geometry: Geometry) -> Geometry:
    """Put the paper's top and bottom on whole lines, if the picture's lines come in pairs.

    Anywhere between two like lines looks the same, so the text fixes them only to half a line.
    That is not enough to tell the two fields apart.
    """
    tops = geometry.corners[:, 1] - 2 * PAPER_CORNERS[:, 1]
    if np.abs(tops - tops.mean()).max() > _NEARLY_DOUBLED_PX:
        return geometry
    first = int(np.floor(tops.mean()))
    luma = _paper_luma(image, geometry, first)
    if min(luma.shape) < HEIGHT:
        return geometry
    steps = np.square(np.diff(luma, axis=0)).mean(axis=1)
    within = np.array([steps[0::2].mean(), steps[1::2].mean()])
    if within.min() >= _PAIRED**2 * within.max():
        return geometry
    lines = max(first, 0) + within.argmin() + 2 * PAPER_CORNERS[:, 1]
    return Geometry(np.column_stack([geometry.corners[:, 0], lines]), geometry.bend * (1, 0))


def is_combed(image: Image, geometry: Geometry) -> bool:
    """Whether two fields differ. Within one frame every line is doubled, so none stands alone."""
    if not geometry.has_whole_fields:
        return False
    luma = _paper_luma(image, geometry, round(geometry.corners[0, 1]))
    alone = (luma[1:-1] - luma[:-2]) * (luma[1:-1] - luma[2:]) > _COMB_LEVELS**2
    return bool((alone[:-2] & alone[1:-1] & alone[2:]).sum() > _COMB_PIXELS)


def _paper_luma(image: Image, geometry: Geometry, top: int) -> NDArray[np.int32]:
    left, right = geometry.corners[:2, 0].clip(0).astype(int)
    luma = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[max(top, 0) : top + 2 * HEIGHT, left:right]
    return np.asarray(luma, np.int32)
