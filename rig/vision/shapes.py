"""Reads the shape in each cell from its brightness alone."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.display import CELL
from rig.spectrum.font import glyphs
from rig.vision.geometry import Floats
from rig.vision.planes import Cells, Flags, Planes, blocks
from rig.vision.response import Response

BLANK = 0
UNREAD = -1

_LEAD = 10.0
"""By how much chi-squared the best shape must beat the next: odds of about 150 to 1."""
_FLIPPED = 0.6
"""A pixel this far towards the other colour belongs to another shape, unless noise explains it."""
_NOISE_REACH = 4.5
_MOST_MISFIT = 0.25


class Shapes(NamedTuple):
    """One entry for each cell that was read."""

    glyph: NDArray[np.intp]
    """An index into the font, or UNREAD."""
    ink: Floats
    """Cells x 64: 1 where there is ink. In a shape that is no character, it is the lesser part."""
    paper_luma: Floats
    contrast: Floats
    """The ink's brightness less the paper's. 0 where there is no ink."""


@cache
def font_masks() -> Floats:
    return glyphs().reshape(-1, CELL * CELL).astype(np.float32)


def read_shapes(planes: Planes, cells: Cells, response: Response) -> Shapes:
    """Fit every character to every cell, in any two levels, by weighted least squares."""
    luma = blocks(planes.luma, cells).reshape(len(cells), -1)
    noise, *shares = np.square(response.doubt, dtype=np.float32)
    weights = 1 / sum(
        (s * d for s, d in zip(shares, disturbances(planes, cells), strict=True)), noise
    )
    least = np.float32(response.least_contrast)

    total = weights.sum(axis=1, keepdims=True)
    centred = luma - (weights * luma).sum(axis=1, keepdims=True) / total
    masks = font_masks()
    overlap, inked = (weights * centred) @ masks.T, weights @ masks.T
    spread = inked - inked * inked / total + np.float32(1e-9)
    # Ink cannot be fainter than the palette allows, and that is what tells a blank from a dot.
    size = np.abs(overlap)
    contrasts = np.maximum(size / spread, least)
    merits = contrasts * (2 * size - contrasts * spread)

    each, best = np.arange(len(cells)), merits.argmax(axis=1)
    merit = merits[each, best]
    merits[each, best] = -np.inf
    lead = merit - merits.max(axis=1)

    ink = masks[best]
    paper, contrast = _two_levels(luma, weights, ink)
    errors = np.square(luma - paper[:, None] - contrast[:, None] * ink)
    surprises = errors * weights
    misfit = surprises.mean(axis=1)
    step = np.maximum(np.abs(contrast), least)
    flipped = (errors > np.square(_FLIPPED * step)[:, None]) & (surprises > _NOISE_REACH**2)
    close = (misfit < 2) | (errors.mean(axis=1) < np.square(_MOST_MISFIT * step))
    fits = close & ~flipped.any(axis=1)
    if not fits.all():
        ink[~fits] = _lesser_part(luma[~fits])
        paper, contrast = _two_levels(luma, weights, ink)
    sure: Flags = fits & (lead > _LEAD * np.maximum(misfit, 1))
    return Shapes(np.where(sure, best, UNREAD), ink, paper, contrast)


def disturbances(planes: Planes, cells: Cells) -> tuple[Floats, Floats, Floats]:
    """The squares of what each share of a Doubt is a share of. Each is cells x 64."""
    around = blocks(planes.luma, cells, around=1)
    across, down = np.zeros((2, len(cells), CELL, CELL), np.float32)
    for edge, inner, own, beyond in ((0, 1, 1, 0), (-1, -2, -2, -1)):
        across[:, :, edge] = np.square(around[:, 1:-1, own] - around[:, 1:-1, beyond])
        across[:, :, inner] = across[:, :, edge] / 4
        down[:, edge] = np.square(around[:, own, 1:-1] - around[:, beyond, 1:-1])
    change = np.zeros_like(planes.luma)
    for plane in (planes.red, planes.blue):
        change[:, 1:-1] += np.square(plane[:, 2:] - plane[:, :-2])
    flat = (len(cells), CELL * CELL)
    return across.reshape(flat), down.reshape(flat), blocks(change, cells).reshape(flat)


def _two_levels(luma: Floats, weights: Floats, ink: Floats) -> tuple[Floats, Floats]:
    """The paper's level, and the step from it to the ink's."""
    on_ink = weights * ink
    on_paper = weights - on_ink
    ink_weight = on_ink.sum(axis=1)
    paper = (on_paper * luma).sum(axis=1) / on_paper.sum(axis=1)
    level = (on_ink * luma).sum(axis=1) / np.maximum(ink_weight, 1e-9)
    return paper, np.where(ink_weight > 0, level - paper, 0)


def _lesser_part(luma: Floats) -> Flags:
    """Split each cell's pixels into two levels, and take those of which there are fewer."""
    light = luma > luma.mean(axis=1, keepdims=True)
    for _ in range(3):
        dark, step = _two_levels(luma, np.ones_like(luma), light.astype(np.float32))
        light = luma > (dark + step / 2)[:, None]
    lesser: Flags = light ^ (light.mean(axis=1, keepdims=True) > 0.5)
    return lesser
