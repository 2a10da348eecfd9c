"""Weighs what a sound lacks of another and what it adds, once the two are in step."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rig.hearing.bands import BANDS_PER_OCTAVE, Bands, loud_size

_SOFTEST = 0.03
"""Of the strongest bands, which is -30 dB."""
_NEARBY = (5, 3)
"""A peak is looked for in so many rows and bands of the other sound."""
_GONE = 2.5
"""A peak is gone if it is so many times larger than all that is near it there."""
_CANCELLED = 8
"""The same, if a clear peak is left. Two voices in unison add or cancel by their phases, which
differ from run to run."""
_CLEAR_PEAK = 2
"""Times the mean of the half octave around it."""
_OVERTONES = range(3, 17, 2)
"""Those of a square wave. Two voices in unison may cancel any of them wholly."""
_MOMENT_ROWS = 15

_Rows = NDArray[np.float64]


@dataclass(frozen=True)
class Lack:
    """How much of one sound's peaks another lacks."""

    lacking: _Rows
    """The weight of those peaks in each row."""
    total: _Rows

    @property
    def share(self) -> float:
        return float(self.lacking.sum() / self.total.sum()) if self.total.any() else 0.0

    @property
    def share_by_row(self) -> _Rows:
        """In the moment around each row. A very soft moment counts for less."""
        lacking, total = (
            ndimage.uniform_filter1d(each, _MOMENT_ROWS) for each in (self.lacking, self.total)
        )
        return np.asarray(lacking / np.maximum(total, self.total.mean() / 2 + 1e-12))


@dataclass(frozen=True)
class Differences:
    lost: Lack
    added: Lack
    drowned: float
    """The share of the expected peaks that are under an input's noise, and so were not compared."""


def differences(
    heard: Bands, expected: Bands, heard_noise: Bands, expected_noise: Bands
) -> Differences | None:
    """None if the two have nothing in common, from which to tell the gain."""
    if not len(heard):
        return None
    ours, theirs = (
        ndimage.maximum_filter1d(each * (_peaks(each, _floor(each, noise)) > 0), 3, axis=1)
        for each, noise in ((heard, heard_noise), (expected, expected_noise))
    )
    if not (is_in_both := (ours > 0) & (theirs > 0)).any():
        return None
    gain = np.median(ours[is_in_both] / theirs[is_in_both])
    expected = expected * gain
    own_floor = _floor(expected, gain * expected_noise)
    floor = np.maximum(own_floor, heard_noise)
    lost, audible = _lack(expected, heard, floor), _peaks(expected, own_floor).sum()
    drowned = 1 - lost.total.sum() / audible if audible else 1
    return Differences(lost, _lack(heard, expected, floor), float(drowned))


def _floor(bands: Bands, noise: Bands) -> Bands:
    """The size below which each band is too soft to compare."""
    return np.maximum(_SOFTEST * loud_size(bands), noise)


def _peaks(bands: Bands, floor: Bands) -> Bands:
    """The weight of each peak. It grows slowly with its size, so that soft voices count."""
    is_peak = bands >= ndimage.maximum_filter1d(bands, 5, axis=1)
    return np.asarray(is_peak * (np.sqrt(bands) - np.sqrt(floor)).clip(0))


def _lack(one: Bands, other: Bands, floor: Bands) -> Lack:
    around = ndimage.uniform_filter1d(other, BANDS_PER_OCTAVE // 2, axis=1)
    is_clear = (_peaks(other, floor / np.float32(4)) > 0) & (other > _CLEAR_PEAK * around)
    most, clear = other * np.where(is_clear, _CANCELLED, _GONE), other * is_clear
    for multiple in _OVERTONES:
        up = round(BANDS_PER_OCTAVE * np.log2(multiple))
        most[:, up:] = np.maximum(most[:, up:], clear[:, :-up] * 2 / multiple)
    most = ndimage.maximum_filter(most, _NEARBY)
    weights = _peaks(one, floor).astype(np.float64)
    return Lack((weights * (one > most)).sum(axis=1), weights.sum(axis=1))
