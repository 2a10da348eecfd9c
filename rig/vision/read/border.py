"""Reads the border beside the paper, and notices when the paper has strayed into it."""

import numpy as np

from rig.screen.screen import Colour
from rig.spectrum.cells import HEIGHT, WIDTH
from rig.vision.geometry import MARGIN, PAPER, Floats
from rig.vision.planes import Planes

_LEFT, _RIGHT = slice(MARGIN - 9, MARGIN - 5), slice(MARGIN + WIDTH + 6, MARGIN + WIDTH + 10)
"""Where the border is sampled: clear of the paper's colour, which smears more to the right."""
_LINES = slice(MARGIN - 8, MARGIN + HEIGHT + 8)
_NEARER = 0.6
_FEWEST_KNOWN = 0.9
_CLEAR_STEP = 0.08
"""The least step that counts as an edge, as a share of the range from black to white."""
_INTRUSION = 0.4
_FEWEST_INTRUDING = 24


def read_border(planes: Planes, palette: Floats) -> Colour | None:
    """The border's colour, or None unless it is one colour from above the paper to below it."""
    lines = np.array([np.concatenate(_sides(plane[_LINES])) for plane in planes])
    # A border is never BRIGHT, but a palette worked out from one picture may not know which is.
    distances = np.square(lines[:, None] - palette.T[..., None]).sum(axis=0)
    distances = np.minimum(distances[:8], distances[8:])
    clear = (distances * _NEARER**2 < distances.min(axis=0) + 1e-3).sum(axis=0) == 1
    colours = distances.argmin(axis=0)[clear]
    if clear.mean() < _FEWEST_KNOWN or (colours != colours[0]).any():
        return None
    return Colour(colours[0])


def has_a_border(luma: Floats) -> bool:
    """Whether most lines are alike to the left and the right, allowing for uneven light."""
    left, right = _sides(luma[_LINES])
    return bool((np.abs(left - right) < 10 + 0.2 * (left + right)).mean() > 0.85)


def paper_has_strayed(luma: Floats, palette: Floats) -> bool:
    """Whether what should be border, right beside the paper, is something else.

    A Spectrum's border may change from line to line, but along a line it is all one colour, except
    on the line where it changes. Paper that has the border's brightness can stray unseen.
    """
    clear = _CLEAR_STEP * np.ptp(palette[:, 0])
    rows, columns = PAPER
    left, right = _sides(luma)
    if (np.abs(left - right)[rows] > 2 * clear).mean() > 0.6:
        return True
    above, below = rows.start - 1, rows.stop
    edges = [
        (luma[rows, columns.start - 1], luma[rows, columns.start + 1], left[rows], right[rows]),
        (luma[rows, columns.stop], luma[rows, columns.stop - 2], left[rows], right[rows]),
        (luma[above, columns], luma[above + 1, columns], left[above], right[above]),
        (luma[below, columns], luma[below - 1, columns], left[below], right[below]),
    ]
    for outside, inside, one, other in edges:
        step = np.minimum(np.abs(inside - one), np.abs(inside - other))
        astray = np.minimum(np.abs(outside - one), np.abs(outside - other))
        telling = step > clear
        intruding = np.count_nonzero(telling & (astray > np.maximum(_INTRUSION * step, clear)))
        if intruding >= max(_FEWEST_INTRUDING, np.count_nonzero(telling) / 2):
            return True
    return False


def _sides(plane: Floats) -> tuple[Floats, Floats]:
    """The border's level on each line, left and right."""
    quarter = np.full(4, 0.25, np.float32)
    return plane[:, _LEFT] @ quarter, plane[:, _RIGHT] @ quarter
