"""Notices the cells whose lines have colours of their own, and reads them where the video can.

Any video keeps one line fairly apart from the next, so stripes show as lines that do not fit their
cell. But only digital video keeps colour to a pixel or two along a line, which it takes to name
the colours of so few pixels. On other video a striped cell is unknown.

Stripes come in patches, so less evidence is needed beside a cell that plainly has them.
"""

from functools import lru_cache
from itertools import combinations_with_replacement

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, COLOURS, UNSEEN, Bitmap, Stripes, as_odds
from rig.spectrum.cells import CELL, CELLS, COLUMNS, ROWS, Cells, Flags
from rig.vision.geometry import Floats
from rig.vision.planes import Planes, cell_values, values_beside
from rig.vision.read.colours import Pair, Tint
from rig.vision.response import SMEAR_TAPS, Response

_PLAIN_MISFIT, _WORTH_READING, _SLIGHT_MISFIT = 16.0, 7.0, 2.5
_UNCALIBRATED_MISFIT = 64.0
_PLAIN_PATCH, _POSSIBLE_PATCH = 6.0, 1.5
"""Mean misfits, over a square of cells."""
_PATCH_CELLS, _BENEFIT_OF_DOUBT = 5, 4
"""That square's side, and how many cells that fit perfectly are counted into each mean."""
_PLAIN_GAIN, _SLIGHT_GAIN = 25.0, 8.0
"""The chi-squared by which a pair of colours for each line must beat one pair for the cell."""
_USUAL_COST, _MOST_COST = 8.0, 60.0
"""Of a line. Beyond the second, it is of no two shades at all."""

_ALIKE_PIXELS = 2
"""Neighbours share their errors, so this many pixels count as one measurement."""
_WITHIN_A_CELL = 0.5
"""The share of a tolerance's variance that is left between two lines of one cell."""
_STEP_DEVIATION = 0.05
"""How far a line's colour may be off, as a share of the step between its cell's two."""
_DIGITAL_LEAK, _ANALOGUE_LEAK, _LEAK_OF_SMEAR = 0.03, 0.12, 0.3
"""The same for a cell's first and last lines, as shares of the step to the next cell."""
_CROSS_COLOUR = 0.05
"""The share of fine detail in brightness that a PAL decoder may take for colour."""
_SHARE_DEVIATION = 0.15
"""How far the colour of the strokes on a line may fall short."""
_STRAY_PIXEL = 0.57
"""The share of the least step between colours by which one pixel shows that it has a third."""
_LEAST_BLUR, _BLUR_OF_SMEAR, _CLIPPING_OF_SMEAR = 0.06, 0.4, 0.1
"""How far a pixel may be off, as shares of how much the colour varies round it."""
_UNSMEAR_REACH, _UNSMEAR_DAMPING = 3, 0.01

_ALONG_A_LINE = np.array([1, 2, 3, 3, 3, 3, 3, 2], np.float32) / 20
"""Weights for a line's mean, which are least where the next cells' colours reach."""
_LINE_MEANS = np.kron(np.eye(CELL, dtype=np.float32), _ALONG_A_LINE)
_LINE_SUMS = (_LINE_MEANS > 0).astype(np.float32)
_ENDS = slice(None, None, CELL - 1)
"""A cell's first line and its last."""
_DARK, _LIGHT = np.array(list(combinations_with_replacement(range(COLOURS), 2))).T
"""Every pair of colours that a line can have."""
_IS_FLAT = _DARK == _LIGHT


def luma_misfits(luma: Floats, weights: Floats, light: Floats, response: Response) -> Floats:
    """8 lines x cells: the chi-squared of each line against its cell's two levels."""
    weighted = weights * luma
    weight, total = (_LINE_SUMS @ each for each in (weights, weighted))
    light_weight, light_total = (_LINE_SUMS @ (each * light) for each in (weights, weighted))
    weight = np.maximum([weight - light_weight, light_weight], np.float32(1e-6))
    total = np.array([total - light_total, light_total])
    levels = total.sum(axis=1, keepdims=True) / weight.sum(axis=1, keepdims=True)
    step = (levels[1] - levels[0]) * light_weight.any(axis=0)
    variance = _ALIKE_PIXELS / weight + _WITHIN_A_CELL * response.luma_tolerance**2
    variance += np.square(response.contrast_tolerance * step)
    misfits: Floats = (np.square(total / weight - levels) / variance).sum(axis=0)
    return misfits


def colour_misfits(
    chroma: Floats, tint: Tint, pair: Pair, planes: Planes, cells: Cells, response: Response
) -> Floats:
    """8 lines x cells: the chi-squared of each line against the shades that its cell was given."""
    seen = _LINE_MEANS @ chroma
    dark, light = (response.palette.T.astype(np.float32).take(each, axis=1) for each in pair)
    step, shares = (light - dark)[1:], _LINE_MEANS @ tint.varying
    left = seen - tint.mean[:, None] - step[:, None] * shares
    variance = _STEP_DEVIATION**2 + np.square(_SHARE_DEVIATION * shares)
    variance *= np.square(step).sum(axis=0)
    variance += _WITHIN_A_CELL * response.chroma_tolerance**2
    if not response.shows_stripes:
        variance += np.square(_CROSS_COLOUR * (light[0] - dark[0]))
    least_leak = _DIGITAL_LEAK if response.shows_stripes else _ANALOGUE_LEAK
    leak = least_leak + _LEAK_OF_SMEAR * (1 - float(response.smear_down.max()))
    beyond = np.array([values_beside(plane, cells) for plane in planes[1:]])
    variance[_ENDS] += leak**2 * np.square(_ALONG_A_LINE @ beyond - seen[:, _ENDS]).sum(axis=0)
    misfits: Floats = np.square(left).sum(axis=0) / variance
    if not response.keeps_colour_sharp:
        return misfits
    # A third colour may be on a single pixel, which the line's mean would hide.
    left = step[:, None] * tint.varying
    left += tint.mean[:, None]
    left -= chroma
    furthest = np.einsum("pic,pic->ic", left, left).max(axis=0)
    stray = _STRAY_PIXEL * response.least_colour_step * response.cell_smear[0, 0]
    return np.asarray(np.maximum(misfits, _WORTH_READING * (furthest > stray**2)))


def with_stripes(
    bitmap: Bitmap, cells: Cells, misfits: Floats, planes: Planes, response: Response
) -> Bitmap:
    """Read again, or else make unknown, those of some cells just read that may be striped.

    `misfits` is that of each one's worst line.
    """
    worst = np.zeros(CELLS, np.float32)
    worst[cells], worst[bitmap.stripes.cells] = misfits, _PLAIN_MISFIT
    if response.papers_seen is None:
        suspected = (worst > _PLAIN_MISFIT) | _in_patches(worst, bitmap)
    else:
        suspected = worst > _UNCALIBRATED_MISFIT
    if not response.shows_stripes:
        return bitmap.with_cells_of(UNSEEN, suspected) if suspected.any() else bitmap
    cells = cells[(suspected | (worst >= _WORTH_READING) | ~bitmap.has_colours)[cells]]
    return _with_lines_read(bitmap, cells, planes, response) if len(cells) else bitmap


def _in_patches(misfits: Floats, bitmap: Bitmap) -> Flags:
    """On a screen that plainly has stripes, the cells with any detail near any sign of them."""
    if misfits.max() < _PLAIN_PATCH:
        return np.zeros(CELLS, np.bool_)
    telling = (bitmap.lightness.max(axis=0) > 0) | (misfits > _SLIGHT_MISFIT)
    total = _sum_around(np.minimum(misfits, _PLAIN_MISFIT) * telling, _PATCH_CELLS)
    mean = total / (_sum_around(telling, _PATCH_CELLS) + _BENEFIT_OF_DOUBT)
    is_near = _sum_around(mean > _POSSIBLE_PATCH) > 0
    return np.asarray(telling & is_near & (mean.max() >= _PLAIN_PATCH))


def _sum_around(values: Floats | Flags, size: int = 3) -> Floats:
    """For each cell, the sum over a square of cells with it in the middle."""
    grid, square = values.reshape(ROWS, COLUMNS).astype(np.float32), (size, size)
    sums = cv2.boxFilter(grid, -1, square, normalize=False, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(sums, np.float32).ravel()


def _with_lines_read(bitmap: Bitmap, cells: Cells, planes: Planes, response: Response) -> Bitmap:
    """Find the best pair of shades for each line, and keep the cells that need more than one."""
    costs = _shade_costs(planes, cells, response)
    pairs = _pair_costs(costs)
    best = pairs.min(axis=(0, 1))
    # A poor fit shows that the variances were too small.
    scale = 1 / np.maximum(best / _USUAL_COST, 1)
    gains = np.zeros(CELLS, np.float32)
    gains[cells] = ((pairs - best) * scale).sum(axis=2).min(axis=(0, 1))
    is_likely = (_sum_around(bitmap.striped | (gains > _PLAIN_GAIN)) > 0) | ~bitmap.has_colours
    kept = ((gains > _SLIGHT_GAIN) & is_likely)[cells]
    if not kept.any():
        return bitmap
    scale *= best < _MOST_COST
    costs, scale = costs.compress(kept, axis=-1), scale.compress(kept, axis=-1)
    pairs = pairs.compress(kept, axis=-1) + _cost_of_having_both(costs)
    return bitmap.with_stripes(*_lines(cells[kept], costs, pairs, scale))


def _pair_costs(costs: Floats) -> Floats:
    """BRIGHT x pairs x lines x cells, if each pixel has whichever of the pair suits it."""
    by_dark = (np.minimum(costs[:, n, None], costs[:, n:]).sum(axis=3) for n in range(COLOURS))
    return np.concatenate([*by_dark], axis=1)


def _cost_of_having_both(costs: Floats) -> Floats:
    """What that adds if a line of two colours must have at least a pixel of each."""
    leads = (costs[:, n, None] - costs[:, n:] for n in range(COLOURS))
    by_dark = (np.maximum(each.min(axis=3), -each.max(axis=3)) for each in leads)
    return np.concatenate([*by_dark], axis=1).clip(min=0)


def _lines(
    cells: Cells, costs: Floats, pairs: Floats, scale: Floats
) -> tuple[NDArray[np.int8], Stripes]:
    """The odds on the pixels and the colours of each line, as `Bitmap.with_stripes` takes them."""
    bright, pair = np.divmod(pairs.reshape(-1, *scale.shape).argmin(axis=0), len(_DARK))
    pairs = (pairs - pairs.min(axis=(0, 1))) * scale
    either, colours = pairs.min(axis=0), range(COLOURS)
    of_dark = np.array([either[colour == _DARK].min(axis=0) for colour in colours])
    of_light = np.array(
        [either[(colour == _LIGHT) & ~_IS_FLAT].min(axis=0, initial=CERTAIN) for colour in colours]
    )
    of_light *= ~_IS_FLAT[pair] & (scale > 0)

    own = np.where(bright[:, None] == 1, costs[1], costs[0])
    as_dark, as_light = (
        np.take_along_axis(own, side[pair][None, :, None], 0)[0] for side in (_DARK, _LIGHT)
    )
    # On a line of one colour, a pixel's rival is any other.
    np.put_along_axis(own, _DARK[pair][None, :, None], np.inf, 0)
    lightness = as_dark - np.where(_IS_FLAT[pair][:, None], own.min(axis=0), as_light)
    lightness *= scale[:, None] * _ALIKE_PIXELS
    colour_costs, bright_costs = as_odds(np.array([of_dark, of_light])), as_odds(pairs.min(axis=1))
    return as_odds(lightness), Stripes(cells, colour_costs, bright_costs)


def _shade_costs(planes: Planes, cells: Cells, response: Response) -> Floats:
    """BRIGHT x 8 colours x 8 lines x 8 pixels x cells: the chi-squared of each shade."""
    around = [cell_values(planes.luma, cells, 1)]
    for plane in planes[1:]:
        around.append(
            _filtered(cell_values(plane, cells, 1 + _UNSMEAR_REACH), *_unsmears(response))
        )
    of_luma, of_red, of_blue = (
        _filtered(each * each, _NEARBY, _NEARBY) - np.square(_filtered(each, _NEARBY, _NEARBY))
        for each in around
    )
    smeared = 1 - float(response.cell_smear[0, 0])
    luma_variance = response.contrast_tolerance**2 * of_luma + response.noise_model.noise**2
    luma_variance += (_CLIPPING_OF_SMEAR * smeared) ** 2 * (of_red + of_blue)
    luma_variance += _WITHIN_A_CELL * response.luma_tolerance**2
    chroma_variance = (_LEAST_BLUR + _BLUR_OF_SMEAR * smeared) ** 2 * (of_red + of_blue)
    chroma_variance += _WITHIN_A_CELL * response.chroma_tolerance**2
    luma, red, blue = (
        np.square(each[1:-1, 1:-1] - levels[:, None, None, None])
        for each, levels in zip(around, response.palette.T.astype(np.float32), strict=True)
    )
    costs: Floats = (luma / luma_variance + (red + blue) / chroma_variance) / _ALIKE_PIXELS
    return costs.reshape(2, COLOURS, *costs.shape[1:])


@lru_cache(maxsize=4)
def _unsmears(response: Response) -> tuple[Floats, Floats]:
    """The filters, down and across, that undo as much of the smear as is safe."""
    down, across = (
        _as_matrix(_inverse(smear), CELL + 2)
        for smear in (response.smear_down, response.smear_across)
    )
    return down, across


def _inverse(smear: Floats) -> Floats:
    """Wiener's filter."""
    spectrum = np.fft.rfft(np.roll(np.pad(smear, (0, SMEAR_TAPS + 6)), -(SMEAR_TAPS // 2)))
    taps = np.fft.irfft(spectrum.conj() / (np.abs(spectrum) ** 2 + _UNSMEAR_DAMPING))
    near: Floats = np.roll(taps, _UNSMEAR_REACH)[: 2 * _UNSMEAR_REACH + 1]
    return near / float(near.sum())


def _as_matrix(taps: Floats, outputs: int) -> Floats:
    return np.array([np.pad(taps, (n, outputs - 1 - n)) for n in range(outputs)], np.float32)


_NEARBY = _as_matrix(np.full(3, 1 / 3), CELL)


def _filtered(patches: Floats, down: Floats, across: Floats) -> Floats:
    """Filter lines x pixels x cells, with a matrix for each direction."""
    return np.asarray(np.tensordot(down, across @ patches, 1), np.float32)
