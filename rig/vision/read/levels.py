"""Follows a video's gain and black level, which drift, and may change with what the picture holds.

The evidence is the picture's flat colours. The border is the best of them, as it is never BRIGHT.
Without it, a plain colour at a high gain can look just like a BRIGHT one at a low gain.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rig.screen.bitmap import COLOURS
from rig.spectrum.cells import CELL, COLUMNS, ROWS
from rig.vision.geometry import PAPER, Floats
from rig.vision.no_signal import has_lost_colour
from rig.vision.planes import Planes, to_bgr, to_planes
from rig.vision.read.border import widest_band
from rig.vision.response import Response

_GAINS = np.exp(np.arange(-36, 41) * 0.0125)
_LIFTS = np.arange(-20.0, 21, 4)
_FITS, _OUTLIER = 3.0, 25.0
"""Chi-squared: of colours that fit the palette, and the most that any one colour can count."""
_GAIN_COST, _LIFT_COST = 3.0, 0.005
"""Of a squared change. They only choose between levels that fit equally."""
_FLAT_SHARE, _DIM_SHARE = 0.08, 0.15
"""Each is a share of the range from black to BRIGHT white."""
_MOST_COLOURS = 24
_BORDER_WEIGHT = 3
_MIDDLE, _INNER = (slice(2, 6), slice(3, 6)), (slice(1, -1), slice(1, -1))
"""The part of a cell that its neighbours' colours reach least, and all of it but its rim."""


class _Colours(NamedTuple):
    """The flat colours of a picture. The first is its border's."""

    values: Floats
    weights: Floats


@dataclass(frozen=True)
class Levels:
    """A video's levels, against those at which it was calibrated."""

    gain: float = 1.0
    lift: float = 0.0
    """What is added to red, green and blue."""
    least_gain: float = 1.0
    most_gain: float = 1.0
    """The two extremes so far."""

    def applied_to(self, response: Response) -> Response:
        return response if (self.gain, self.lift) == (1, 0) else _at(response, self.gain, self.lift)

    def following(self, planes: Planes, response: Response) -> tuple["Levels", bool]:
        """The levels of one more picture, and whether they are sure enough to tell BRIGHT by."""
        now = self.applied_to(response)
        colours = _flat_colours(planes, now)
        levels, cost = self, float(_costs(colours, now.palette, response))
        if cost > _FITS and _shows_its_levels(planes, colours, now):
            costs = _costs(colours, _every_palette(response), response)
            change = _GAIN_COST * np.log(_GAINS / self.gain)[:, None] ** 2
            change = change + _LIFT_COST * (_LIFTS - self.lift) ** 2
            best = np.unravel_index((costs + change).argmin(), costs.shape)
            if costs[best] < min(cost / 2, 2 * _FITS):
                gain, cost = float(_GAINS[best[0]]), float(costs[best])
                least, most = min(self.least_gain, gain), max(self.most_gain, gain)
                levels = Levels(gain, float(_LIFTS[best[1]]), least, most)
        return levels, levels._tells_bright(colours, cost, response)

    def _tells_bright(self, colours: _Colours, cost: float, response: Response) -> bool:
        """Whether these colours rule out each gain so far at which BRIGHT would read otherwise."""
        rivals = (self.least_gain <= _GAINS) & (self.most_gain >= _GAINS)
        rivals &= np.abs(np.log(_GAINS / self.gain)) > np.log(max(response.bright_gain, 1.1)) / 2
        if not rivals.any():
            return True
        costs = _costs(colours, _every_palette(response)[rivals], response)
        return bool(costs.min() > cost + _FITS / 2)


def _shows_its_levels(planes: Planes, colours: _Colours, response: Response) -> bool:
    """Whether it has light to judge by, and is not what a grabber gives when it fails."""
    black, span = response.palette[0, 0], np.ptp(response.palette[:, 0])
    return bool(
        colours.values[:, 0].max() > black + _DIM_SHARE * span
        and np.ptp(planes.luma) > _DIM_SHARE * span
        and not has_lost_colour(planes, response.palette)
    )


def _flat_colours(planes: Planes, response: Response) -> _Colours:
    span = np.ptp(response.palette[:, 0])
    mean, mean_square = (_means(each, *_INNER) for each in (planes.luma, np.square(planes.luma)))
    flat = mean_square - mean * mean < (_FLAT_SHARE * span / 3) ** 2
    middles = [_means(plane, *_MIDDLE) for plane in planes]
    if not response.keeps_colour_sharp:
        # Colour runs in from both sides.
        alike = np.abs(np.diff(middles[1:], axis=2)).max(axis=0) < _FLAT_SHARE * span
        flat[:, 1:-1] &= alike[:, 1:] & alike[:, :-1]
        flat[:, [0, -1]] = False
    # Black dots on blue hardly show in brightness, and make it look like blue at a lower gain.
    is_dim = middles[0] < response.palette[0, 0] + _DIM_SHARE * span
    flat &= ~(is_dim & (middles[2] > _FLAT_SHARE * span))
    values = np.array(middles)[:, flat].T
    keys = np.round(values / (_FLAT_SHARE * span)) @ (1, 100, 10_000)
    _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.array([np.bincount(groups, plane, len(counts)) for plane in values.T]).T
    commonest = np.argsort(-counts)[:_MOST_COLOURS]
    weights = np.append(_BORDER_WEIGHT, np.minimum(np.sqrt(counts[commonest]), _BORDER_WEIGHT))
    if (border := widest_band(planes, float(_FLAT_SHARE * span))) is None:
        # Black fits any gain.
        border = response.palette[0]
    return _Colours(np.vstack([border, (sums / counts[:, None])[commonest]]), weights)


def _means(plane: Floats, lines: slice, columns: slice) -> Floats:
    """24 x 32: the mean over a part of each cell."""
    rows = plane[PAPER].reshape(ROWS, CELL, -1)[:, lines]
    weights = np.zeros(CELL, np.float32)
    weights[columns] = 1
    weights /= weights.sum() * rows.shape[1]
    means: Floats = rows.sum(axis=1).reshape(ROWS, COLUMNS, CELL) @ weights
    return means


def _costs(colours: _Colours, palettes: Floats, response: Response) -> Floats:
    """For each palette, the mean chi-squared of the colours from their nearest shades."""
    scale = 1 / np.array([response.luma_tolerance, *[response.chroma_tolerance] * 2])
    shades, values = palettes * scale, colours.values * scale
    squares = np.square(shades).sum(axis=-1)[..., None] - 2 * shades @ values.T
    squares[..., COLOURS:, 0] = np.inf
    nearest = np.minimum(squares.min(axis=-2) + np.square(values).sum(axis=1), _OUTLIER)
    costs: Floats = nearest @ colours.weights / colours.weights.sum()
    return costs


def _palettes(response: Response, gains: Floats, lifts: Floats) -> Floats:
    shades = to_bgr(response.palette)
    moved = shades[0] + (shades - shades[0]) * gains[:, None, None, None] + lifts[:, None, None]
    return to_planes(moved.clip(0, 255))


@lru_cache(maxsize=2)
def _every_palette(response: Response) -> Floats:
    return _palettes(response, _GAINS, _LIFTS)


@lru_cache(maxsize=16)
def _at(response: Response, gain: float, lift: float) -> Response:
    return replace(response, palette=_palettes(response, np.array([gain]), np.array([lift]))[0, 0])
