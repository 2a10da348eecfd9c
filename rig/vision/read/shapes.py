"""Splits each cell's pixels into dark and light, before anything is known of their colours."""

from math import comb
from typing import NamedTuple

import numpy as np

from rig.screen.font import glyphs
from rig.spectrum.cells import CELL_PIXELS, Flags
from rig.vision.geometry import Floats
from rig.vision.planes import weighted_sum

FEWEST_CHARACTERS = 4
"""Fewer characters than this may be found in any picture by chance."""

_FLAT_FAVOUR = 15.0
"""The cost of any shape. Flat cells are a thousand times commoner than faint shapes."""
_CHOICE_SHARE = 0.8
_CHOICE_COSTS = _CHOICE_SHARE * np.log(
    [float(comb(CELL_PIXELS, n)) for n in range(CELL_PIXELS + 1)], dtype="f4"
)
"""The cost of a shape, by its number of light pixels.

The more ways there are to choose those pixels, the better noise fits.

Real shapes are far from random, so they pay only a share of the whole cost.
"""
_MOST_MISFIT, _ROUGH_MISFIT = 0.25, 0.33
"""The most RMS error that a cell's pixels may have, as a share of its step."""
_ROUNDS = 2
_LONE = 0.8
_TAIL = 8.0
_CHARACTER_COST = 12.0
"""Blank cells are thousands of times commoner than any one faint character."""
_OF_RANGE = 0.65
"""Noise and ringing make a cell's range wider than its step."""


class Split(NamedTuple):
    """The two levels that best suit each cell, even if it is flat, and which each pixel has."""

    light: Floats
    """64 x cells: 1 where a pixel has the upper level."""
    low: Floats
    step: Floats
    """From the lower level to the upper."""
    merit: Floats
    """How sure it is that there are two levels. If negative, that there is one."""


class Shapes(NamedTuple):
    split: Split
    lightness: Floats
    """As in a Bitmap, if the cell has two levels."""
    weights: Floats
    """How far each pixel is to be trusted, now that it is known how well its cell fits."""
    legible: Flags
    has_levels: Flags
    """Whether two levels explain the cell roughly, if not well enough to read its pixels."""


def split_levels(values: Floats, weights: Floats, least_step: float) -> Split:
    """Fit two levels, at least `least_step` apart, by weighted least squares. All is 64 x cells."""
    total = weights.sum(axis=0)
    mean = weighted_sum(values, weights) / total
    # Halfway between the extremes finds a lone pixel, and the mean a patch of them.
    middle = (values.min(axis=0) + values.max(axis=0)) / 2 * _LONE + mean * (1 - _LONE)
    for _ in range(_ROUNDS):
        light = (values > middle).astype(np.float32)
        light_weights = light * weights
        light_weight = light_weights.sum(axis=0)
        spread = light_weight * (1 - light_weight / total)
        overlap = weighted_sum(light_weights, values) - light_weight * mean
        step = np.maximum(overlap / np.maximum(spread, 1e-4 * total), least_step)
        low = mean - step * light_weight / total
        middle = low + step / 2
    gain = step * (2 * overlap - step * spread)
    light *= gain > 0
    merit = np.maximum(gain, 0) - _CHOICE_COSTS[light.sum(axis=0).astype(np.intp)] - _FLAT_FAVOUR
    return Split(light, np.where(gain > 0, low, mean), step, merit)


def character_merit(values: Floats, weights: Floats, least_step: float) -> Floats:
    """Find the merit, as in a Split, of the ROM character that best fits each cell.

    Noise can hide every pixel of a faint character, and still leave the whole of it plain to see.
    """
    masks = glyphs()[1:].reshape(-1, CELL_PIXELS).astype(np.float32)
    total = weights.sum(axis=0)
    overlap = np.abs(masks @ (weights * (values - weighted_sum(values, weights) / total)))
    inked = masks @ weights
    gain = least_step * (2 * overlap - least_step * inked * (1 - inked / total))
    merit: Floats = gain.max(axis=0) - _CHARACTER_COST
    return merit


def read_shapes(values: Floats, variances: Floats, least_step: float, deviation: float) -> Shapes:
    """Rate each pixel. `deviation` is the share of a cell's step by which all may be off."""
    weights = 1 / (variances + np.square(deviation * _OF_RANGE * np.ptp(values, axis=0)))
    light, low, step, merit = split_levels(values, weights, least_step)
    leaning = values - (low + step / 2)
    leaning /= step
    errors = np.square(leaning + 0.5 - light)
    weights_in_steps = weights * (step * step)
    surprises = errors * weights_in_steps
    misfit = np.maximum(surprises.sum(axis=0) / CELL_PIXELS, 1)
    error = np.sqrt(errors.sum(axis=0) / CELL_PIXELS) * (misfit > 2)
    legible = error < _MOST_MISFIT
    # Errors have longer tails than noise has, so a pixel between the levels is less sure.
    surprises *= np.abs(leaning) < 0.5
    surprises += _TAIL * misfit
    lightness = leaning * weights_in_steps / surprises * np.float32(2 * _TAIL)
    # No pixel of an illegible cell is known, but which level is the commoner still is.
    lightness[:, ~legible] = np.sign(leaning[:, ~legible])
    split = Split(light, low, step, np.minimum(merit, merit / misfit))
    return Shapes(split, lightness, weights / misfit, legible, error < _ROUGH_MISFIT)
