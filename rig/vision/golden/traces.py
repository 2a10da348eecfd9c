"""Finds the cells that may hold a change too faint to prove: a dot or a stripe in the next colour.

Such a trace is never held against a program, but a screen that has one does not match. Noise
leaves traces too, which fade as more frames are pooled. The video's own faults leave them all over
a picture, so a trace counts only if it stands out from the picture's usual errors.
"""

import numpy as np

from rig.spectrum.cells import Flags
from rig.vision.geometry import Floats
from rig.vision.golden.rivals import PredictedVideo, Scores

_USUAL_SHARE = 0.98
"""A picture's usual error is the one that this share of its cells stay below."""
_FEWEST_BARE_CELLS = 50
"""So many show what error is usual among them."""
_WORST_CLIPPING = 2.0
"""How many times a picture's mean clipping its worst pixels have."""

_MOST_OF_A_DOT, _MOST_OF_A_STRIPE, _SHARE_OVER_USUAL = 0.64, 0.75, 1.5
"""Shares of the way to a rival, which errors seldom reach and a real change seldom falls short of.
In a rough picture they rise, to a multiple of its usual share."""
_LEAST_OF_A_DOT, _LEAST_OF_A_BARE_DOT = 0.4, 0.2
"""The share that most video leaves of a lone dot, and that hard compression does."""
_LEAST_DOT, _LEAST_BARE_DOT, _LEAST_CHANGE = 16.0, 6.0, 90.0
"""The chi-squared that stands out in a clean picture: towards another colour, the same with no
detail nearby, and in any way."""
_DOT_OVER_USUAL, _CHANGE_OVER_USUAL = 5.0, 6.0
"""The same in a rough picture, as multiples of its usual error. Noise alone reaches 4.5 times."""


def cells_with_traces(
    prediction: PredictedVideo, changes: Floats, variances: Floats, among: Flags
) -> Flags:
    """Those of some cells that lean towards a rival by more than the picture's errors explain."""
    if not among.any() or not (found := _odd_cells(prediction, changes, variances, among)).any():
        return np.zeros_like(among)
    clipping = _WORST_CLIPPING * prediction.clipped_overshoot(changes, variances, among)
    return found & _odd_cells(prediction, changes - clipping, variances, among)


def _odd_cells(
    prediction: PredictedVideo, changes: Floats, variances: Floats, among: Flags
) -> Flags:
    *_, dots = prediction.cells.of_pixels(changes, variances)
    stripes = prediction.cells.of_stripes(changes, variances)
    errors = (np.square(changes) / variances).sum(axis=0)
    usual_error = _usual(errors, among)
    found = (errors >= max(_LEAST_CHANGE, _CHANGE_OVER_USUAL * usual_error)).any(axis=0)
    found |= _stand_out(dots, among, _LEAST_OF_A_DOT, max(_LEAST_DOT, usual_error / 2))
    found |= _come_near(dots, among, _MOST_OF_A_DOT) | _come_near(stripes, among, _MOST_OF_A_STRIPE)
    if np.count_nonzero(bare := prediction.bare & among) >= _FEWEST_BARE_CELLS:
        found |= _stand_out(dots, bare, _LEAST_OF_A_BARE_DOT, _LEAST_BARE_DOT)
    return np.asarray(found & among)


def _stand_out(rivals: Scores, among: Flags, least_share: float, least_leaning: float) -> Flags:
    """The cells that lean far more than most, though the video has weakened what is there."""
    leanings = _leanings(rivals)
    is_odd = leanings >= max(least_leaning, _DOT_OVER_USUAL * _usual(leanings, among))
    return np.asarray((is_odd & (rivals.share > least_share)).any(axis=0) & among)


def _come_near(rivals: Scores, among: Flags, least_share: float) -> Flags:
    """The cells that are most of the way to a rival, though detail beside it lessens the odds."""
    is_near = rivals.share > max(least_share, _SHARE_OVER_USUAL * _usual(rivals.share, among))
    return np.asarray((is_near & (_leanings(rivals) >= _LEAST_DOT)).any(axis=0))


def _leanings(rivals: Scores) -> Floats:
    """The chi-squared by which a picture has moved towards each rival."""
    return np.asarray(np.square(rivals.share.clip(min=0)) * rivals.apart)


def _usual(errors: Floats, among: Flags) -> float:
    return float(np.quantile(errors.max(axis=0)[among], _USUAL_SHARE))
