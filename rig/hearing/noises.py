"""Compares sounds that are mostly noise, such as drums and explosions.

A noise's peaks are chance, and differ from run to run. What repeats is its contour: how loud each
broad range of pitch is at each moment.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rig.hearing.alignment import SoundSearch, follow, rows_within
from rig.hearing.bands import BANDS_PER_OCTAVE, ROWS_PER_S, Analysis, Bands, loud_size, power_of
from rig.hearing.loudness import without_hum
from rig.hearing.sound import Sound

_RANGE_STARTS = (np.array([0, 3.25, 4.5, 5.25]) * BANDS_PER_OCTAVE).astype(np.intp)
"""The first band of each range. Each is over 700 Hz wide, so that chance moves it by about 1 dB."""
_MOMENT_ROWS, _NEARBY_ROWS, _EDGE_ROWS = 13, 5, 8
_SOFTEST = 0.05
"""Of the loudest range, which is -26 dB."""

_TEXTURE_BANDS = slice(2 * BANDS_PER_OCTAVE, 11 * BANDS_PER_OCTAVE // 2)
_LEAST_ROUGHNESS = 0.34
"""The bands of a noise stray by about 0.39 of their mean. Those of a click are smoother."""
_LATER_ROWS = 5
"""Two rows that are so far apart share almost no samples."""
_LIKE_CYCLE, _REGULAR_CYCLES, _MOST_REGULAR = 0.1, 4, 0.1
"""A wave is regular where so many cycles in a row differ so little. Noise has so small a share."""


class NoiseFit(NamedTuple):
    first_row: int
    """The recording's row at which the sound begins."""
    persistence: float
    """How far peaks last from moment to moment, in either sound: 0 for noise, and 1 for notes."""
    worst_db: float
    """By how much the two contours differ, where they differ most."""
    keeps_tempo: bool
    """False if another tempo fits better, which chance alone can bring about in a long noise."""


def fit_as_noise(heard: Analysis, recording: Analysis) -> NoiseFit | None:
    """Find the stretch of a recording whose contour is most like a sound's.

    None if either of them is not like noise at all, as clicks and sweeps are not.
    """
    if (ours := _persistence(heard.sound, heard.bands)) is None:
        return None
    sketches = _sketch(heard), _sketch(recording)
    search = SoundSearch(*sketches)
    # A noise has no key, and its contour says whether it is too high or too low.
    alignment, freer = (
        each._replace(shift=0) for each in (search.in_tune(), search.nearly_in_tune())
    )
    keeps_tempo = not freer.is_moved_from(alignment, heard.sound.seconds)
    places = follow(*sketches, alignment)
    rows = rows_within(places, len(recording.bands), _EDGE_ROWS)
    if len(rows) < len(places) / 2:
        return None
    first, last = places[rows[[0, -1]]]
    stretch = recording.sound.between(first / ROWS_PER_S, last / ROWS_PER_S)
    if (theirs := _persistence(stretch, recording.bands[first:last])) is None:
        return None
    expected = recording.bands[places[rows]]
    worst_db = _worst_db(heard.bands[rows], expected, heard.noise, recording.noise)
    return NoiseFit(alignment.first_row, max(ours, theirs), worst_db, keeps_tempo)


def _persistence(sound: Sound, bands: Bands) -> float | None:
    """The correlation of a sound's peaks with those a moment later. None if it is unlike noise."""
    around = ndimage.uniform_filter1d(bands, BANDS_PER_OCTAVE // 2, axis=1)[:, _TEXTURE_BANDS]
    peaks = bands[:, _TEXTURE_BANDS] - around
    if np.linalg.norm(peaks) <= _LEAST_ROUGHNESS * np.linalg.norm(around) or _is_regular(sound):
        return None
    # Evened out, so that the chance peaks of one loud moment do not decide.
    peaks /= np.sqrt(np.maximum(around, _SOFTEST * around.max()))
    earlier, later = peaks[:-_LATER_ROWS], peaks[_LATER_ROWS:]
    return float(abs(np.vdot(earlier, later)) / np.vdot(peaks, peaks))


def _is_regular(sound: Sound) -> bool:
    """Whether much of it is one voice. The peaks of a quick sweep do not last either."""
    samples = without_hum(sound.samples)
    rises = np.flatnonzero((samples[:-1] < 0) & (samples[1:] >= 0))
    if len(rises) < _REGULAR_CYCLES:
        return True
    is_like = np.abs(np.diff(np.log(np.diff(rises)))) < _LIKE_CYCLE
    is_regular = ndimage.minimum_filter1d(is_like, _REGULAR_CYCLES, mode="constant")
    energies = np.add.reduceat(np.square(samples), rises)[1:-1]
    return bool(energies[is_regular].sum() > _MOST_REGULAR * energies.sum())


def _sketch(analysis: Analysis) -> Bands:
    """An outline without peaks, by which two noises can be put in step."""
    power = ndimage.uniform_filter(np.square(analysis.bands), (3, BANDS_PER_OCTAVE))
    sizes = np.sqrt(np.sqrt(power.clip(0)) / max(loud_size(analysis.bands), 1e-9))
    return np.asarray(sizes - sizes.mean(axis=0), np.float32)


def _contour(bands: Bands) -> NDArray[np.float32]:
    """The size of each range in the moment around each row."""
    power = np.add.reduceat(power_of(np.atleast_2d(bands)), _RANGE_STARTS, axis=1)
    return np.asarray(np.sqrt(ndimage.uniform_filter1d(power, _MOMENT_ROWS, axis=0).clip(0)))


def _worst_db(heard: Bands, expected: Bands, heard_noise: Bands, expected_noise: Bands) -> float:
    ours, theirs = _contour(heard), _contour(expected)
    gain = ours.sum() / theirs.sum()
    noise = _contour(np.maximum(heard_noise, gain * expected_noise))
    sizes = np.maximum([ours, gain * theirs], np.maximum(_SOFTEST * ours.max(), noise))
    # A drum's start is so steep that being a row out of step would count as a difference.
    others = ndimage.maximum_filter1d(sizes[::-1], _NEARBY_ROWS, axis=1)
    return float(20 * np.log10((sizes / others).max()))
