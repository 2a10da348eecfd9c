"""Looks for the ROM's characters near the cells, where the grid may be a little out."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import COLUMNS
from rig.spectrum.cells import CELL, Cells
from rig.vision.geometry import MARGIN, Floats
from rig.vision.planes import blocks

_REACH = CELL // 2
_MOST_PROBES = 160
_RUN = 4
_GOOD_MATCH = 0.8
_SOFTNESS_PX = 0.55
_FEATURELESS = set(" .,:;'\"-_|=/\\!~()<>[]LTIl1")
"""Edges, corners and scraps of other characters look like these."""


class Matches(NamedTuple):
    """Cells near which a character was found."""

    cells: Cells
    glyph: NDArray[np.intp]
    offset: Floats
    """Cells x 2: how far from its cell it is, in Spectrum pixels."""


def find_characters(
    luma: Floats, density: int = 1, among: Cells | None = None, most: int = _MOST_PROBES
) -> Matches:
    """Try every character at every offset of up to half a cell, in a spread of busy cells."""
    if among is None:
        busyness = blocks(luma[::density, ::density]).std(axis=(1, 2))
        among = np.flatnonzero(busyness > max(4, 0.2 * busyness.max()))
    starts = np.linspace(0, max(len(among) - _RUN, 0), most // _RUN).astype(int)
    cells = among[np.intersect1d(np.add.outer(starts, np.arange(_RUN)), np.arange(len(among)))]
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
    cells = cells[good]
    # A narrower font's letters may match too, but each at another offset than its neighbour.
    apart = np.abs(cells[:, None] - cells)
    in_step = (apart > 0) & (apart <= 2) & (np.abs(offset[:, None] - offset).max(axis=2) <= 0.5)
    confirmed = in_step.any(axis=1)
    return Matches(cells[confirmed], choices[which[confirmed]], offset[confirmed])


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
