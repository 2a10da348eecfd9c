"""Brings a rough geometry to a fraction of a pixel, by the ROM characters in the picture."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.spectrum.display import CELL
from rig.spectrum.font import CHARACTERS, glyphs
from rig.spectrum.screen import COLUMNS
from rig.vision.geometry import (
    CELL_CENTRES,
    DEGREES,
    MARGIN,
    PAPER_CORNERS,
    Floats,
    Geometry,
    Sampler,
    terms,
)
from rig.vision.planes import Cells, Planes, blocks
from rig.wires.ends import Image

FEWEST_CHARACTERS = 6
"""Fewer than this may be found in any picture by chance."""

_REACH = CELL // 2
_MOST_PROBES = 160
_GOOD_MATCH = 0.8
_SOFTNESS_PX = 0.55
_FEATURELESS = set(" .,:;'\"-_|=/\\!~()<>[]LTIl1")
"""Edges, corners and scraps of other characters look like these."""
_LIKELY_PX = np.array([3.0, 3.0, 0.5, 0.2])[DEGREES]
"""How large each term of a correction is expected to be. It keeps a few words from bending all."""
_MATCH_PX = 0.3
_EDGE_PX = 0.6


class Matches(NamedTuple):
    """Cells near which a character was found."""

    cells: Cells
    glyph: NDArray[np.intp]
    offset: Floats
    """Cells x 2: how far from its cell it is, in Spectrum pixels."""


def align(
    image: Image, geometry: Geometry, solid: Sequence[bool] = (False,) * 4
) -> tuple[Geometry, int]:
    """The better geometry, and how many characters vouch for it. It must start within half a cell.

    Sides that are `solid` (top, right, bottom, left) were seen as edges, and are held to.
    """
    anchors = _anchors(geometry, solid)
    start, agreed = geometry, 0
    for _ in range(4):
        matches = find_characters(Planes.of(Sampler(geometry, density=2).sample(image)).luma, 2)
        if len(matches.cells) < FEWEST_CHARACTERS:
            return start, 0
        shift, agreeing = _consensus(matches, _held(geometry, anchors))
        if (agreed := int(agreeing.sum())) < FEWEST_CHARACTERS:
            return start, 0
        geometry = geometry.shifted(shift)
        if np.abs(terms(PAPER_CORNERS) @ shift).max() < 1:
            break
    cells, glyph = matches.cells[agreeing], matches.glyph[agreeing]
    return polish(image, geometry, cells, glyph, anchors=anchors), agreed


def polish(
    image: Image,
    geometry: Geometry,
    cells: Cells,
    glyph: NDArray[np.intp],
    field: int | None = None,
    anchors: Sequence[tuple[int, Floats]] = (),
) -> Geometry:
    """Given which characters some cells hold, slide the geometry down the slope of the error."""
    soft = _soft_glyphs()[glyph]
    slopes = np.gradient(soft, axis=(2, 1))
    # The outermost pixels take in the neighbours, which may be of any colour.
    model = np.stack([soft * 0 + 1, soft, *slopes], axis=-1)[:, 1:-1, 1:-1].reshape(
        len(cells), -1, 4
    )
    unmix = np.linalg.pinv(model)
    for _ in range(3):
        luma = Planes.of(Sampler(geometry, field).sample(image)).luma
        seen = blocks(luma, cells)[:, 1:-1, 1:-1].reshape(len(cells), -1, 1)
        _, contrast, *moved = (unmix @ seen)[..., 0].T
        offset = (-np.array(moved) / np.where(np.abs(contrast) < 1, 1, contrast)).T.clip(-1, 1)
        shift = _fit(CELL_CENTRES[cells], offset, _held(geometry, anchors))
        geometry = geometry.shifted(shift)
        if np.abs(terms(PAPER_CORNERS) @ shift).max() < 0.1:
            break
    return geometry


def find_characters(
    luma: Floats, density: int = 1, among: Cells | None = None, most: int = _MOST_PROBES
) -> Matches:
    """Try every character at every offset of up to half a cell, in a spread of busy cells."""
    if among is None:
        busyness = blocks(luma[::density, ::density]).std(axis=(1, 2))
        among = np.flatnonzero(busyness > max(4, 0.2 * busyness.max()))
    cells = among[np.linspace(0, len(among) - 1, min(most, len(among))).astype(int)]
    steps = np.arange(-_REACH * density, _REACH * density)
    if density > 1:
        luma = np.asarray(cv2.blur(luma, (density, density), anchor=(0, 0)))
    windows = sliding_window_view(luma, (CELL * density,) * 2)[..., ::density, ::density]
    top, left = ((place * CELL + MARGIN) * density for place in divmod(cells, COLUMNS))
    seen = windows[(top[:, None] + steps)[:, :, None], (left[:, None] + steps)[:, None, :]]
    seen = seen.reshape(-1, CELL * CELL)
    seen -= seen.mean(axis=1, keepdims=True)
    seen /= np.linalg.norm(seen, axis=1, keepdims=True) + 8
    choices, templates = _templates()
    shape = (len(steps), len(steps), len(choices))
    scores = np.abs(seen @ templates.T).reshape(len(cells), int(np.prod(shape)))
    good = scores.max(axis=1) > _GOOD_MATCH
    down, across, which = np.unravel_index(scores.argmax(axis=1)[good], shape)
    offset = np.column_stack([steps[across], steps[down]]) / density
    return Matches(cells[good], choices[which], offset)


def _consensus(
    matches: Matches, held: Sequence[tuple[int, Floats, Floats]]
) -> tuple[Floats, NDArray[np.bool_]]:
    """Start from the commonest offset, and take in the matches that the fit then explains."""
    points, offset = CELL_CENTRES[matches.cells], matches.offset
    alike = np.abs(offset[:, None] - offset).max(axis=2) <= 1
    agreeing = alike[alike.sum(axis=1).argmax()]
    for tolerance in (1.5, 1.2, 1.0, 0.8, 0.8):
        shift = _fit(points[agreeing], offset[agreeing], held)
        agreeing = np.abs(terms(points) @ shift - offset).max(axis=1) <= tolerance
    return shift, agreeing


def _fit(points: Floats, offset: Floats, held: Sequence[tuple[int, Floats, Floats]]) -> Floats:
    """The likeliest cubic through the offsets."""
    shift = []
    for axis in (0, 1):
        rows = [terms(points) / _MATCH_PX, np.diag(1 / _LIKELY_PX)]
        values = [offset[:, axis] / _MATCH_PX, np.zeros(len(DEGREES))]
        for along, places, wanted in held:
            if along == axis:
                rows.append(terms(places) / _EDGE_PX)
                values.append(wanted / _EDGE_PX)
        shift.append(np.linalg.lstsq(np.concatenate(rows), np.concatenate(values))[0])
    return np.column_stack(shift)


def _anchors(geometry: Geometry, solid: Sequence[bool]) -> list[tuple[int, Floats]]:
    """For each solid side, its number and some points of the picture along it."""
    ends = zip(PAPER_CORNERS, np.roll(PAPER_CORNERS, -1, axis=0), strict=True)
    sides = enumerate(np.linspace(start, end, 5) for start, end in ends)
    return [(side, geometry.to_picture(points)) for side, points in sides if solid[side]]


def _held(
    geometry: Geometry, anchors: Sequence[tuple[int, Floats]]
) -> list[tuple[int, Floats, Floats]]:
    """For each anchored side: the axis across it, its points, and the shift that they ask for."""
    held = []
    for side, points in anchors:
        axis, places = 1 - side % 2, geometry.to_paper(points)
        held.append((axis, places, places[:, axis] - PAPER_CORNERS[side, axis]))
    return held


@cache
def _soft_glyphs() -> Floats:
    return np.array(
        [
            cv2.GaussianBlur(shape, (3, 3), _SOFTNESS_PX, borderType=cv2.BORDER_CONSTANT)
            for shape in glyphs().astype(np.float32)
        ]
    )


@cache
def _templates() -> tuple[NDArray[np.intp], Floats]:
    choices = np.flatnonzero([character not in _FEATURELESS for character in CHARACTERS])
    shapes = _soft_glyphs()[choices].reshape(len(choices), -1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return choices, shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
