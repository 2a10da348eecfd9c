"""Takes out of a picture what smeared colour has done to it, given a first guess at its pixels.

Colour runs in from the cell to the left. And where a strong colour runs over dark pixels, red,
green or blue would fall below 0, and is clipped. That makes black on cyan as light as blue is.
"""

from typing import NamedTuple

import numpy as np

from rig.spectrum.cells import CELL, CELLS, COLUMNS, ROWS
from rig.vision.geometry import MARGIN, PAPER, Floats
from rig.vision.planes import ALL_CELLS, LUMA_OF_BGR, Planes, to_bgr, to_planes, weighted_sum
from rig.vision.read.colours import Pair
from rig.vision.response import SMEAR_TAPS, Response

_BGR_OF_CHROMA = to_bgr(np.eye(3)[1:]).T.astype(np.float32)
_CHROMA_OF_BGR = to_planes(np.eye(3)).T[1:].astype(np.float32)
_LUMA_OF_BGR = LUMA_OF_BGR.astype(np.float32)
_BORDER_COLUMNS = [MARGIN - 5, 6 - MARGIN]
"""Left and right of the paper, and clear of its colour."""
_KEEPS_TO_ITS_LINE = 0.95
_LEAST_STEP_LEFT = 0.3
_ZEROS = np.zeros(CELLS, np.float32)
"""Several times quicker for `np.maximum` than a plain 0."""


class Unsmeared(NamedTuple):
    values: Floats
    """3 x 64 x cells: as if each cell stood alone, and nothing were clipped."""
    stretch: Floats
    """64 x cells: the factor by which that has enlarged the noise in brightness."""
    dark_levels: Floats
    """16 x cells: how light the dark pixels would be in `values`, were they of each shade."""


def unsmear(
    values: Floats, planes: Planes, light: Floats, guess: Pair, response: Response
) -> Unsmeared:
    """`light` says which of its cell's two shades each pixel is guessed to have."""
    palette = np.ascontiguousarray(response.palette.T, np.float32)
    low, high = (palette.take(shade, axis=1) for shade in guess)
    step = high - low
    chroma = _smeared(low[1:, None] + step[1:, None] * light, planes, response)
    lost = (-_BGR_OF_CHROMA @ chroma.reshape(2, -1)).reshape(values.shape)
    lost -= low[0]
    lift_if_dark = _lift(np.maximum(lost, _ZEROS, out=lost))
    dark = 1 - light
    clipping = (_CHROMA_OF_BGR @ lost.reshape(3, -1)).reshape(chroma.shape)
    clipping *= dark
    lost -= step[0]
    lift_if_light = _lift(np.maximum(lost, _ZEROS, out=lost))

    result = np.empty_like(values)
    # Both levels are put back, so that a wrong guess at a pixel does not confirm itself.
    left = 1 - (lift_if_dark - lift_if_light) / np.maximum(step[0], 1)
    stretch = 1 / np.maximum(left, _ZEROS + _LEAST_STEP_LEFT)
    result[0] = low[0] + (values[0] - lift_if_dark - low[0]) * stretch

    own = response.cell_smear.T @ light
    np.multiply(step[1:, None], own, out=result[1:])
    result[1:] += low[1:, None]
    result[1:] += values[1:]
    result[1:] -= chroma
    result[1:] -= clipping

    dark /= np.maximum(dark.sum(axis=0), 1)
    mixed = np.array([weighted_sum(plane, dark) for plane in chroma])
    own_share = weighted_sum(1 - response.cell_loss[:, None] - own, dark)
    rivals = mixed[:, None] + own_share * (palette[1:, :, None] - low[1:, None])
    lifts = clipped_levels(rivals, response) - response.luma_levels
    return Unsmeared(result, stretch, palette[0, :, None] + lifts - lifts[guess.dark, ALL_CELLS])


def clipped_levels(chroma: Floats, response: Response) -> Floats:
    """16 x cells: each shade's brightness under a colour, which is 2 x 16 (or 1) x cells."""
    lost = (-_BGR_OF_CHROMA @ chroma.reshape(2, -1)).reshape(3, -1, CELLS)
    return response.luma_levels + _lift(np.maximum(lost - response.luma_levels, _ZEROS))


def _lift(lost: Floats) -> Floats:
    """The brightness that is gained where so much of blue, green and red is lost below 0."""
    return (_LUMA_OF_BGR @ lost.reshape(3, -1)).reshape(lost.shape[1:])


def _smeared(chroma: Floats, planes: Planes, response: Response) -> Floats:
    """What the video does to the cells' colours, 2 x 64 x cells, within the border that is seen."""
    lines = chroma.reshape(2 * CELL, CELL, CELLS)
    smear = _smear_matrix(response.smear_across)
    own, from_left, from_right = (smear[:, n * CELL :][:, :CELL] @ lines for n in (1, 0, 2))
    # What would come round from the row before or after comes from the border instead.
    border = np.array([plane[PAPER[0], _BORDER_COLUMNS] for plane in planes[1:]])
    border = border.reshape(2, ROWS, CELL, 2).transpose(3, 0, 2, 1).reshape(2, 2 * CELL, 1, ROWS)
    from_left[..., COLUMNS - 1 :: COLUMNS] = from_right[..., ::COLUMNS] = 0
    own.ravel()[1:] += from_left.ravel()[:-1]
    own.ravel()[:-1] += from_right.ravel()[1:]
    own[..., ::COLUMNS] += smear[:, :CELL].sum(axis=1, keepdims=True) * border[0]
    own[..., COLUMNS - 1 :: COLUMNS] += smear[:, -CELL:].sum(axis=1, keepdims=True) * border[1]
    if response.smear_down.max() < _KEEPS_TO_ITS_LINE:
        cells = own.reshape(2, CELL, CELL, CELLS)
        above, below = np.roll(cells, COLUMNS, axis=3), np.roll(cells, -COLUMNS, axis=3)
        for side, edge in ((above, slice(COLUMNS)), (below, slice(-COLUMNS, None))):
            side[..., edge] = border.mean(dtype=np.float32, axis=(0, 2, 3)).reshape(2, CELL, 1, 1)
        column = np.concatenate([above, cells, below], axis=1).reshape(2, 3 * CELL, -1)
        own = _smear_matrix(response.smear_down) @ column
    smeared: Floats = own.reshape(chroma.shape)
    return smeared


def _smear_matrix(smear: Floats) -> Floats:
    """8 x 24: how much of each pixel of three cells in a line lands on each of the middle one."""
    taps = np.arange(3 * CELL) - CELL - np.arange(CELL)[:, None] + SMEAR_TAPS // 2
    matrix: Floats = np.where((taps >= 0) & (taps < SMEAR_TAPS), smear[taps % SMEAR_TAPS], 0)
    return matrix.astype(np.float32)
