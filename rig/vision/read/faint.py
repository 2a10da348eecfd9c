"""Looks again at the cells that seem blank, for a character in the colour next to the paper's.

Such ink is hardly lighter or darker, and clipping or JPEG may take away most of that. Its colour
is smeared, but far from the paper's. So each character is tried in brightness and colour together,
against the cell's own scatter, which no model of the video need foresee.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS
from rig.screen.font import glyphs
from rig.spectrum.cells import CELL_PIXELS, Flags
from rig.vision.geometry import Floats
from rig.vision.planes import clipped
from rig.vision.response import Response

_MEASUREMENTS = 48, 12
"""How many independent measurements a cell's brightness amounts to, and its colour."""
_LEAST_SCATTER, _FINEST_SCATTER = (2.0, 3.0), (1.0, 3.0)
"""Of brightness and colour, in levels: in the test for a whole character, and for a trace."""
_LEAST_TRACE = 0.3, 0.0
"""How little of a character's brightness, and of its colour, the video may leave."""
_LIKELY, _TRACE, _RULED_OUT = 4.0, 2.0, -48.0
"""Each is the chi-squared by which a character beats a blank."""
_DISTURBED, _LEAST_DISTURBED = 3.0, 4.0
"""A cell is disturbed if it scatters so many times more than the border, and by so many levels."""
_STROKE = 27, 28, 35, 36
"""The pixels of a dot in the middle of a cell."""


class _Rivals(NamedTuple):
    sharp: Floats
    """Characters x 64, each less its mean."""
    smeared: Floats
    steps: Floats
    """3 x darker and lighter x 16 papers: the step to the next colour, as the video leaves it."""


class _Fit(NamedTuple):
    """Each rival against each cell, in brightness or in colour. All are variances."""

    scatter: Floats
    overlap: Floats
    energy: Floats


def may_hold_a_character(
    values: Floats, papers: NDArray[np.intp], quiet: float, response: Response
) -> Flags:
    """For each of 3 x 64 x cells, whether it is unsafe to call it blank.

    `papers` are the cells' shades, and `quiet` is the variance of a flat colour in this frame.
    """
    sharp, smeared, steps = _rivals(response)
    weights = response.wide_window.astype(np.float32)[:, None]
    offsets = values - (values * weights).sum(axis=1, keepdims=True)
    scatter = (offsets * offsets * weights).sum(axis=(0, 1))
    cells = np.flatnonzero(scatter > max(_LEAST_DISTURBED**2, _DISTURBED * quiet))
    fits = []
    for planes, shapes in ((slice(1), sharp), (slice(1, 3), smeared)):
        seen, step = offsets[planes].take(cells, axis=2), steps[planes][..., papers[cells]]
        overlap = shapes @ np.einsum("pic,prc->ric", seen * weights, step)
        energy = (shapes * shapes) @ weights * (step * step).sum(axis=0)[:, None]
        fits.append(_Fit((seen * seen * weights).sum(axis=(0, 1)), overlap, energy))
    whole = _evidence(fits, (1.0, 1.0), _LEAST_SCATTER)
    trace = _evidence(fits, _LEAST_TRACE, _FINEST_SCATTER)
    is_disturbed = scatter[cells] > _DISTURBED**2 * quiet
    unsafe = np.zeros(len(papers), np.bool_)
    unsafe[cells] = (whole > _LIKELY) | is_disturbed & (trace > _TRACE) & (whole > _RULED_OUT)
    return unsafe


def _evidence(fits: list[_Fit], least: tuple[float, float], floors: tuple[float, float]) -> Floats:
    """For each cell, that of its likeliest character, at no less than these shares of strength."""
    total = np.zeros_like(fits[0].overlap)
    for fit, share, floor, count in zip(fits, least, floors, _MEASUREMENTS, strict=True):
        strength = (fit.overlap / (fit.energy + 1e-6)).clip(share, 1)
        added = strength * (strength * fit.energy - 2 * fit.overlap)
        total -= count * np.log1p(added / (fit.scatter + floor * floor))
    best: Floats = total.max(axis=(0, 1))
    return best


@lru_cache(maxsize=4)
def _rivals(response: Response) -> _Rivals:
    weights = response.wide_window.astype(np.float32)[:, None]
    # An underline keeps to the cell's rim, and so does what leaks in from the cell below.
    sharp = glyphs()[glyphs()[:, 1:-1].any(axis=(1, 2))].reshape(-1, CELL_PIXELS).astype(np.float32)
    smeared = sharp @ response.cell_smear
    palette = response.palette.T.astype(np.float32)
    colour, bright = np.arange(2 * COLOURS) % COLOURS, np.arange(2 * COLOURS) & COLOURS
    # Black and white have only one neighbour.
    inks = np.array([np.abs(colour - 1), COLOURS - 1 - np.abs(COLOURS - 2 - colour)]) + bright
    papers = palette[:, None]
    steps = palette[:, inks] - papers
    kept = np.array([1, *[response.cell_smear[_STROKE, _STROKE[0]].sum()] * 2], np.float32)
    steps[0] = clipped(papers + steps * kept[:, None, None])[0] - papers[0]
    return _Rivals(sharp - sharp @ weights, smeared - smeared @ weights, steps)
