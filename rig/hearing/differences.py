"""Weighs what one sound lacks of another, and what it adds, once they are in step."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from rig.hearing.bands import INPUT_NOISE, Bands, loud_size


@dataclass(frozen=True)
class Differences:
    lost: float
    added: float

    @property
    def are_slight(self) -> bool:
        return max(self.lost, self.added) < 0.05


def differences(heard: Bands, expected: Bands) -> Differences:
    weights = np.sqrt(heard * expected)
    strong = weights > weights.max() / 30
    if not strong.any():
        return Differences(1, 1)
    ratios = heard[strong] / expected[strong]
    gain = np.quantile(ratios, 0.5, weights=weights[strong], method="inverted_cdf")
    expected = expected * gain
    floor = np.maximum(loud_size(expected) * 0.03, max(gain, 1) * INPUT_NOISE)
    return Differences(_lacking(expected, heard, floor), _lacking(heard, expected, floor))


def _lacking(one: Bands, other: Bands, floor: Bands) -> float:
    is_peak = one >= ndimage.maximum_filter1d(one, 5, axis=1)
    weights = is_peak * (np.sqrt(one) - np.sqrt(floor)).clip(0)
    lacking = weights[one > 2.5 * ndimage.maximum_filter(other, (5, 3))]
    return float(lacking.sum() / weights.sum()) if weights.any() else 1.0
