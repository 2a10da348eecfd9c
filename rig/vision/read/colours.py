"""Names each cell's two colours and BRIGHT, once its shape is known.

On composite video no pixel of a thin shape has its true colour. So every pair of shades is tried,
and each is asked what the cell would then have looked like.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rig.screen.bitmap import COLOURS
from rig.spectrum.cells import CELL_PIXELS
from rig.vision.geometry import Floats
from rig.vision.planes import weighted_sum
from rig.vision.response import Response

_USUAL_COST = 8.0
_NO_WEIGHT = 1e-4
_NEVER = np.float32(1e6)
_MIX_DEVIATION, _STEP_DEVIATION = 0.03, 0.12
"""How far the model of smeared colour may be off, as shares of the range, if all of it smears."""
_DARK_SHORTFALL, _LIGHT_SHORTFALL = 0.6, 0.25
"""How far thin strokes usually fall short of their colour, as shares of their deviation."""
_PATCHES = 4
"""A cell has about this many patches of colour that are independent of each other."""
_MOST_EXCUSED = 1.5
"""The most variance that uneven colour may add, as a multiple of the tolerance's."""
_UNSEEN_DEVIATION = 6.0
_ALIKE_PIXELS = 3
"""Neighbours share their noise, so this many pixels count as one measurement."""


class Tint(NamedTuple):
    """The colour in the middle of each cell."""

    mean: Floats
    """2 x cells: the red and the blue difference."""
    light_share: Floats
    """How much of that is the light colour's."""
    step: Floats
    """2 x cells: the light colour less the dark."""
    step_weight: Floats
    """How well the shape shows that step, from 0 to 0.25."""
    unexplained: Floats
    """The variance that is left."""
    varying: Floats
    """64 x cells: how much more of the light colour each pixel has than the mean."""


class CellLevels(NamedTuple):
    """The brightness of each cell's dark pixels and of its light ones, with their variances."""

    low: Floats
    low_variance: Floats
    high: Floats
    high_variance: Floats

    @property
    def apart(self) -> Floats:
        """The chi-squared of their being one level."""
        return np.square(self.high - self.low) / (self.low_variance + self.high_variance)


class Pair(NamedTuple):
    """Each cell's two shades."""

    dark: NDArray[np.intp]
    light: NDArray[np.intp]


_BRIGHT, _DARK, _LIGHT = np.indices((2, COLOURS, COLOURS)).reshape(3, -1)
_PAIRS = Pair(_DARK + COLOURS * _BRIGHT, _LIGHT + COLOURS * _BRIGHT)
_SHADES = np.arange(2 * COLOURS)[:, None]


_MISORDERED, _ALIKE = _DARK > _LIGHT, _DARK == _LIGHT
"""A colour's number is its order of brightness."""


class PairCosts(NamedTuple):
    costs: Floats
    """BRIGHT x dark x light x cells: the chi-squared of each pair of shades."""

    def likeliest(self) -> Pair:
        best = self.costs.reshape(len(_ALIKE), -1).argmin(axis=0)
        return Pair(_PAIRS.dark[best], _PAIRS.light[best])

    def flatness(self) -> Floats:
        """By how much each cell is better explained by one colour than by two."""
        two = np.min(
            [self.costs[:, n, n + 1 :].min(axis=(0, 1)) for n in range(COLOURS - 1)], axis=0
        )
        lead: Floats = two - self.costs.reshape(len(_ALIKE), -1)[_ALIKE].min(axis=0)
        return lead

    def leads(self, most_cost: Floats) -> tuple[Floats, Floats]:
        """A Bitmap's costs of colours and of BRIGHT. A cell that nothing fits rules nothing out."""
        by_dark = self.costs.min(axis=2)
        best = by_dark.min(axis=(0, 1))
        # A poor fit shows that the variances were too small.
        scale = (best < most_cost) / np.maximum(best / _USUAL_COST, 1)
        colours = np.array([by_dark.min(axis=0), self.costs.min(axis=(0, 1))])
        return (colours - best) * scale, (by_dark.min(axis=1) - best) * scale


def read_tint(chroma: Floats, light: Floats, window: Floats, response: Response) -> Tint:
    """Measure each cell's colour. `chroma` is 2 x 64 x cells; the 64 of `window` add up to 1."""
    smeared = response.cell_smear.T @ light
    share = window @ smeared
    varying = smeared - share
    leaning = varying * window[:, None]
    weight = weighted_sum(varying, leaning)
    mean = window @ chroma
    step = np.array([weighted_sum(plane, leaning) for plane in chroma]) / (weight + 1e-6)
    left = (window @ (chroma * chroma) - mean * mean - step * step * weight).sum(axis=0)
    return Tint(mean, share, step, weight, np.maximum(left, 0), varying)


def mean_tint(chroma: Floats, light: Floats, response: Response) -> Tint:
    """As `read_tint`, but only the mean, where the neighbours' colours reach least."""
    mean, share = (
        response.colour_window @ chroma,
        response.cell_smear @ response.colour_window @ light,
    )
    nothing = np.zeros_like(share)
    return Tint(mean, share, np.zeros_like(mean), nothing, nothing + _UNSEEN_DEVIATION**2, nothing)


def read_levels(luma: Floats, weights: Floats, light: Floats, response: Response) -> CellLevels:
    light_weights, total = light * weights, weights.sum(axis=0)
    mean = weighted_sum(luma, weights) / total
    light_weight = light_weights.sum(axis=0)
    excess = weighted_sum(luma, light_weights) - light_weight * mean
    light_weight, dark_weight = np.maximum([light_weight, total - light_weight], _NO_WEIGHT * total)
    low, high = mean - excess / dark_weight, mean + excess / light_weight
    share = light.sum(axis=0) / CELL_PIXELS
    # Thin strokes fall short of their colour, and the lesser colour has the thinner.
    deviation = response.contrast_tolerance * (high - low)
    low_deviation, high_deviation = deviation * share, deviation * (1 - share)
    low, high = low - _DARK_SHORTFALL * low_deviation, high + _LIGHT_SHORTFALL * high_deviation
    variance = response.luma_tolerance**2
    low_variance = variance + low_deviation**2 + _ALIKE_PIXELS / dark_weight
    high_variance = variance + high_deviation**2 + _ALIKE_PIXELS / light_weight
    return CellLevels(low, low_variance, high, high_variance)


def _tint_weights(tint: Tint, response: Response) -> tuple[Floats, Floats]:
    """How far each cell's mean colour is to be trusted, and the step between its two."""
    tolerance = response.chroma_tolerance**2
    variance = tolerance + np.minimum(tint.unexplained / 2, _MOST_EXCUSED * tolerance)
    full = float(np.ptp(response.palette[:, 1:]) * (1 - 0.8 * response.cell_smear[0, 0]))
    share = tint.light_share
    mean_weight = 1 / (
        variance + np.square(_MIX_DEVIATION * full) * 4 * np.abs(share * (1 - share))
    )
    step_weight = 1 / (
        variance / (_PATCHES * tint.step_weight + 1e-9) + (_STEP_DEVIATION * full) ** 2
    )
    return mean_weight, step_weight


def pair_costs(
    levels: CellLevels, dark_levels: Floats, tint: Tint, merit: Floats, response: Response
) -> PairCosts:
    """Add up the squared errors of the two levels, of the tint's mean and of its step.

    `dark_levels` is how light the dark pixels would be in each shade, and `merit` is the cost of
    having one colour. Multiplied out, each term is something of a pair times something of a cell.
    """
    mean, share, step = tint.mean, tint.light_share, tint.step
    mean_weight, step_weight = _tint_weights(tint, response)
    of_dark, of_light = mean_weight * (1 - share), mean_weight * share
    of_cells: list[ArrayLike] = [
        [(mean_weight * mean * mean + step_weight * step * step).sum(axis=0)],
        of_dark * mean - step_weight * step,
        of_light * mean + step_weight * step,
        [of_dark * (1 - share) + step_weight, of_dark * share - step_weight],
        [of_light * share + step_weight],
        np.square(levels.low - dark_levels) / levels.low_variance,
        np.square(levels.high - response.luma_levels) / levels.high_variance,
        [np.maximum(merit, 0) - levels.apart, np.maximum(-merit, 0), np.ones_like(share)],
    ]
    costs = _of_pairs(response) @ np.concatenate(of_cells, dtype=np.float32)
    return PairCosts(costs.reshape(2, COLOURS, COLOURS, -1))


@lru_cache(maxsize=4)
def _of_pairs(response: Response) -> Floats:
    """Pairs x terms: what each term of `pair_costs` is multiplied by, line for line."""
    dark, light = (response.palette.T[1:, shade] for shade in _PAIRS)
    terms: list[ArrayLike] = [
        [np.ones(len(_BRIGHT))],
        -2 * dark,
        -2 * light,
        [(dark * dark).sum(axis=0), 2 * (dark * light).sum(axis=0)],
        [(light * light).sum(axis=0)],
        _PAIRS.dark == _SHADES,
        _PAIRS.light == _SHADES,
        [_ALIKE, ~_ALIKE, _MISORDERED * _NEVER],
    ]
    return np.ascontiguousarray(np.concatenate(terms, dtype=np.float32).T)
