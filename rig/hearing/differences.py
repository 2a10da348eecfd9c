"""Weighs what a sound lacks of another and what it adds, once the two are in step."""

import math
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
_MOMENT_ROWS, _NOTE_ROWS = 15, 5
_SOFT_NOTE = 0.1
"""Of the loudest. A softer pitch that comes or goes may be only an input's distortion."""
_SOFT_HIDDEN_NOTE, _HIDDEN_NOTE_ROWS = 0.15, 7
_CANCELLED_OVERTONES = 3.6
"""Two voices in unison seldom cancel more of a note's overtones than this, on average."""

_Rows = NDArray[np.float64]
_Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Lack:
    """How much of one sound's peaks another lacks."""

    lacking: _Rows
    """The weight of those peaks in each row."""
    total: _Rows
    weakened: Bands
    """For each row and band, the size of a clear pitch that is much softer, or else 0.

    It is a share of the loudest. Another voice in unison can do that, by its phase."""
    gone: Bands
    """The same, where nothing is left of the pitch or of its first overtone."""
    overtones_gone: Bands
    """For each row, the most overtones of any one note that are gone for as long as it lasts.

    They stand apart from a louder voice's even where the note itself does not."""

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

    @property
    def has_another_note(self) -> _Flags:
        """For each row, whether a note is gone while a new one sounds."""
        return _is_held(self.lost.gone) & _is_held(self.added.gone)

    @property
    def may_have_another_note(self) -> _Flags:
        """For each row, whether a note is gone or new, or one gives way to another."""
        lost, added = self.lost, self.added
        gives_way = _is_held(lost.weakened, _SOFT_NOTE) & _is_held(added.weakened, _SOFT_NOTE)
        is_hidden = np.maximum(lost.overtones_gone, added.overtones_gone) > _CANCELLED_OVERTONES
        is_gone = _is_held(lost.gone, _SOFT_NOTE) | _is_held(added.gone, _SOFT_NOTE)
        return np.asarray(gives_way | is_gone | is_hidden)


def _is_held(sizes: Bands, softest: float = 0) -> _Flags:
    """For each row, whether one band is over a size for as long as a short note lasts."""
    held = ndimage.minimum_filter1d(sizes, _NOTE_ROWS, axis=0, mode="constant")
    return np.asarray(held.max(axis=1) > softest)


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
    clear = other * ((_peaks(other, floor / np.float32(4)) > 0) & _stands_clear(other))
    # Phases that weaken a note in one sound need not weaken its overtones in the other.
    most, notes = other * _GONE, np.maximum(clear, one * (clear > 0))
    for multiple in _OVERTONES:
        up = _bands_up_to(multiple)
        most[:, up:] = np.maximum(most[:, up:], notes[:, :-up] * 2 / multiple)
    most, clear = (ndimage.maximum_filter(each, _NEARBY) for each in (most, clear))
    weights = _peaks(one, floor).astype(np.float64)
    is_weakened = (weights > 0) & (one > most)
    is_lacking = is_weakened & (one > _CANCELLED * clear)
    # An overtone of another voice may cancel a note's own pitch, but leaves the note's overtones.
    first = _OVERTONES[0]
    overtone = np.pad(clear[:, _bands_up_to(first) :], ((0, 0), (0, _bands_up_to(first))))
    sizes = one / max(loud_size(one), 1e-9)
    weakened, gone = (
        ndimage.maximum_filter1d(sizes * which, _NEARBY[1], axis=1)
        for which in (is_weakened, is_lacking & _stands_clear(one) & (overtone < one / (2 * first)))
    )
    return Lack(
        (weights * is_lacking).sum(axis=1),
        weights.sum(axis=1),
        weakened,
        gone,
        _overtones_gone(one, other, floor),
    )


def _overtones_gone(one: Bands, other: Bands, floor: Bands) -> Bands:
    is_gone = (_peaks(one, floor / np.float32(2)) > 0) & (
        one > _GONE * ndimage.maximum_filter(other, 3)
    )
    sizes = ndimage.maximum_filter1d(one * is_gone, _NEARBY[1], axis=1) / max(loud_size(one), 1e-9)
    counts = np.zeros_like(one)
    for multiple in (1, *_OVERTONES):
        up = _bands_up_to(multiple)
        counts[:, : one.shape[1] - up] += sizes[:, up:] * multiple > _SOFT_HIDDEN_NOTE
    held = ndimage.uniform_filter1d(counts, _HIDDEN_NOTE_ROWS, axis=0, mode="constant")
    return np.asarray(held.max(axis=1))


def _stands_clear(bands: Bands) -> _Flags:
    around = ndimage.uniform_filter1d(bands, BANDS_PER_OCTAVE // 2, axis=1)
    return np.asarray(bands > _CLEAR_PEAK * around)


def _bands_up_to(multiple: int) -> int:
    """How many bands an overtone is above its note."""
    return round(BANDS_PER_OCTAVE * math.log2(multiple))
