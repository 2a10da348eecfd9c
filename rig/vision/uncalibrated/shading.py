"""Works out how the light falls off across a photograph, from the colours in it."""

import numpy as np

from rig.screen.screen import Colour
from rig.vision.geometry import DEGREES, Floats, terms
from rig.vision.planes import to_bgr
from rig.vision.uncalibrated.palette import Swatches

_EVEN_BORDER = 0.06
_FEWEST_SWATCHES = 48
_USUAL_STRAY = 0.03
"""A swatch much further than this from the fit is BRIGHT, or misnamed."""
_RESTRAINT = 0.3
_MOST_CHANGE = 0.7


def border_is_even(swatches: Swatches) -> bool:
    hues = swatches.hues()[swatches.on_border]
    values, counts = np.unique(hues, return_counts=True)
    commonest = swatches.colours[swatches.on_border][hues == values[counts.argmax()]]
    low, high = np.percentile(to_bgr(commonest).max(axis=1), (5, 95))
    return bool(high - low < _EVEN_BORDER * max(high, 100))


def estimate_shading(swatches: Swatches) -> Floats:
    """As Response.shading: the smooth gain that leaves each colour most nearly at one level."""
    hues = swatches.hues()
    used = swatches.understood & (hues > Colour.BLACK)
    shading: Floats = (DEGREES == 0).astype(float)
    if used.sum() < _FEWEST_SWATCHES:
        return shading
    smooth = (DEGREES == 1) | (DEGREES == 2)
    surface = terms(swatches.places)[:, smooth]
    causes = np.column_stack([surface, hues[:, None] == np.arange(1, 8)])[used]
    levels = np.log(to_bgr(swatches.colours[used]).max(axis=1))
    restraint = np.diag(np.where(np.arange(causes.shape[1]) < smooth.sum(), _RESTRAINT, 1e-9))
    weights = np.ones(len(levels))
    for _ in range(6):
        weighted = causes.T * weights
        fit = np.linalg.solve(weighted @ causes + restraint, weighted @ levels)
        weights = 1 / (1 + np.square((causes @ fit - levels) / _USUAL_STRAY))
    gain = np.exp((surface @ fit[: smooth.sum()]).clip(-_MOST_CHANGE, _MOST_CHANGE))
    shading[:] = np.linalg.lstsq(terms(swatches.places), gain)[0]
    return shading
