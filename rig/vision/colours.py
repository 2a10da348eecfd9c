"""Names each cell's paper, ink and BRIGHT, once its shape is known.

On composite video no pixel of a character has the ink's colour, and few have the paper's. So all
128 attributes are tried, and each is asked what the cell would then have looked like.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.vision.geometry import Floats
from rig.vision.planes import Cells, Planes, blocks
from rig.vision.response import Response
from rig.vision.shapes import UNREAD, Shapes

_MOST_COST = 50.0
"""The chi-squared beyond which a cell is of no attribute at all, such as a blend of two frames."""
_LEAD = 9.0
_PAPER_STRAY, _INK_STRAY = 0.05, 0.14
"""How far each level may be off, as a share of the contrast: thin strokes never reach theirs."""
_MIX_STRAY, _STEP_STRAY = 0.06, 0.25
_EVEN_SPLIT = 0.48
"""With this much ink in a shape that is not a character, neither colour is behind the other."""


class Colours(NamedTuple):
    """One entry for each cell that was read. UNREAD is unknown."""

    paper: NDArray[np.intp]
    ink: NDArray[np.intp]
    bright: NDArray[np.intp]


class Tint(NamedTuple):
    """The colour in the middle of each cell."""

    mean: Floats
    """2 x cells: the red and the blue difference."""
    ink_share: Floats
    """How much of that is the ink's."""
    step: Floats
    """2 x cells: the ink's less the paper's."""
    step_weight: Floats
    """How well the shape shows that step, from 0 to 0.25."""


class _Clue(NamedTuple):
    """Says that `seen` is paper x `of_paper` + ink x `of_ink`."""

    seen: Floats
    of_paper: Floats | float
    of_ink: Floats | float
    weight: Floats


def read_tint(planes: Planes, cells: Cells, ink: Floats, response: Response) -> Tint:
    window = response.colour_window
    chroma = np.stack([blocks(p, cells).reshape(len(cells), -1) for p in (planes.red, planes.blue)])
    smeared = ink @ response.cell_smear
    share = smeared @ window
    varying = smeared - share[:, None]
    weight = np.square(varying) @ window
    return Tint(chroma @ window, share, (chroma * varying) @ window / (weight + 1e-6), weight)


def read_colours(planes: Planes, cells: Cells, shapes: Shapes, response: Response) -> Colours:
    tint = read_tint(planes, cells, shapes.ink, response)
    costs = _costs(_clues(shapes, tint, response), response.palette)
    by_paper, by_ink = costs.min(axis=2), costs.min(axis=(0, 1))
    plausible = by_ink.min(axis=0) < _MOST_COST
    paper, ink, bright = (
        np.where(plausible, _clear_winner(choices), UNREAD)
        for choices in (by_paper.min(axis=0), by_ink, by_paper.min(axis=1))
    )
    even = shapes.ink.mean(axis=1) > _EVEN_SPLIT
    undecided = even & (shapes.glyph == UNREAD) & (ink != paper)
    paper[undecided] = UNREAD
    ink[undecided | (shapes.contrast == 0) | (ink == paper)] = UNREAD
    return Colours(paper, ink, bright)


def _clues(shapes: Shapes, tint: Tint, response: Response) -> list[list[_Clue]]:
    """For each of the three planes."""
    contrast, inked = shapes.contrast, shapes.contrast != 0
    luma_doubt, chroma_doubt = response.luma_tolerance**2, response.chroma_tolerance**2
    paper_weight = 1 / (luma_doubt + np.square(_PAPER_STRAY * contrast))
    ink_weight = inked / (2 * luma_doubt + np.square(_INK_STRAY * contrast))
    full = np.ptp(response.palette[:, 1:])
    mean_weight = 1 / (chroma_doubt + np.square(_MIX_STRAY * full) * tint.ink_share)
    step_weight = 1 / (chroma_doubt / (tint.step_weight + 1e-9) + (_STEP_STRAY * full) ** 2)
    luma = [
        _Clue(shapes.paper_luma, 1, 0, paper_weight),
        _Clue(shapes.paper_luma + contrast, 0, 1, ink_weight),
    ]
    chroma = (
        [
            _Clue(mean, 1 - tint.ink_share, tint.ink_share, mean_weight),
            _Clue(step, -1, 1, step_weight),
        ]
        for mean, step in zip(tint.mean, tint.step, strict=True)
    )
    return [luma, *chroma]


def _costs(clues: list[list[_Clue]], palette: Floats) -> Floats:
    """BRIGHT x paper x ink x cells. Multiplied out, all the squared errors are one product."""
    of_cells, of_attributes = [], []
    for plane, levels in zip(clues, palette.T.reshape(3, 2, 8), strict=True):
        paper, ink = np.broadcast_arrays(levels[:, :, None], levels[:, None, :])
        of_attributes += [paper * 0 + 1, -2 * paper, -2 * ink, paper**2, 2 * paper * ink, ink**2]
        products = (
            (w * seen * seen, w * seen * p, w * seen * i, w * p * p, w * p * i, w * i * i)
            for seen, p, i, w in plane
        )
        of_cells += [one + other for one, other in zip(*products, strict=True)]
    attributes = np.array(of_attributes, np.float32).reshape(len(of_attributes), -1)
    costs: Floats = attributes.T @ np.array(of_cells, np.float32)
    return costs.reshape(2, 8, 8, -1)


def _clear_winner(costs: Floats) -> NDArray[np.intp]:
    rivals = (costs < costs.min(axis=0) + _LEAD).sum(axis=0)
    return np.where(rivals == 1, costs.argmin(axis=0), UNREAD)
