"""Measures how far a picture is from what a golden screen would look like on the same video.

Reading a screen blind must weigh every faint speck against the odds that there is nothing there.
Testing one known screen need not, and so it is both surer and more sensitive.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS
from rig.spectrum.cells import CELL_PIXELS, Flags
from rig.vision.geometry import Floats
from rig.vision.planes import ALL_CELLS, Planes, weighted_sum
from rig.vision.read.colours import Pair, pair_costs, read_levels, read_tint
from rig.vision.read.noise import variances
from rig.vision.read.smear import unsmear
from rig.vision.response import Response

_OWN_STRAY = 0.3
"""How far any pixel may be off, as a share of how far a thin stroke may."""
_FITTED_PIXELS = 6
"""With this many of each colour, a cell's contrast is measured and not taken from the palette."""


class Dissent(NamedTuple):
    """The evidence against a golden screen, as chi-squared."""

    pixel: Floats
    """64 x cells: of each pixel that is nearer to another colour than to its own, and else 0."""
    colours: Floats
    """For each cell, of its two colours."""
    bright: Floats
    """By how much BRIGHT beats plain."""


def measure_dissent(
    planes: Planes, colours: NDArray[np.uint8], bright: Flags, given: Flags, response: Response
) -> Dissent:
    """Measure a picture against `colours`, which is by cell and has at most two to a cell.

    `bright` need only be a good guess.
    """
    dark, lighter = colours.min(axis=0).astype(np.intp), colours.max(axis=0).astype(np.intp)
    light = (colours > dark).astype(np.float32)
    pair = Pair(dark + COLOURS * bright, lighter + COLOURS * bright)
    values = planes.by_cell(ALL_CELLS)
    doubts = variances(planes, ALL_CELLS, response.noise_model)
    low, high = (response.palette.T.astype(np.float32).take(shade, axis=1) for shade in pair)
    if response.keeps_colour_sharp:
        dark_levels, window, used = response.luma_levels, response.colour_window, 3
        least_step = response.least_colour_step
    else:
        values, stretch, dark_levels = unsmear(values, planes, light, pair, response)
        doubts *= stretch * stretch
        window, used, least_step = response.wide_window, 1, response.least_contrast
    step = (high - low)[:used]
    size = np.linalg.norm(step, axis=0)
    weights = 1 / (doubts + np.square(_OWN_STRAY * response.contrast_tolerance * size))
    errors = np.array([_errors(*each, light, weights) for each in zip(values, step, strict=False)])
    squares = (errors * errors).sum(axis=0)
    far = squares > np.square(np.maximum(size, least_step) / 2)

    response = response.for_pooled_frames()
    levels = read_levels(values[0], 2 / doubts, light, response)
    tint = read_tint(values[1:], light, window, response)
    costs = pair_costs(levels, dark_levels, tint, levels.apart, response).costs
    plain, brighter = costs[:, dark, lighter, ALL_CELLS]
    return Dissent(
        # Errors have long tails, and most of them end within one colour's step.
        squares * weights * (far & given) * np.minimum(np.sqrt(squares) / (2 * least_step), 1),
        np.minimum(plain, brighter),
        plain - brighter,
    )


def _errors(values: Floats, step: Floats, light: Floats, weights: Floats) -> Floats:
    """What is left of one plane once the shape is taken out of it, at whatever level it has."""
    shares = weights / weights.sum(axis=0)
    values, shape = (each - weighted_sum(each, shares) for each in (values, light))
    count = light.sum(axis=0)
    fitted = weighted_sum(values, shape * shares) / (weighted_sum(shape, shape * shares) + 1e-6)
    many = np.minimum(count, CELL_PIXELS - count) >= _FITTED_PIXELS
    errors: Floats = values - shape * np.where(many, fitted, step)
    return errors
