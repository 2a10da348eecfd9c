"""Finds where in a recording a sound lies, and at what tempo and pitch."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from rig.hearing.bands import BANDS_PER_OCTAVE, INPUT_NOISE, Bands, loud_size

_SHIFTS = np.arange(-BANDS_PER_OCTAVE - 2, BANDS_PER_OCTAVE + 3)
_STRIDE = 3
"""The search takes one row in so many."""
_DRIFT_ROWS = 5
"""From one tempo that is tried to the next, the end of the sound moves by so much."""
_WAVER_ROWS = 8
"""How far a note may be from its time, as when a game is busy between notes."""
_WAVER_COST = 0.15


class Placement(NamedTuple):
    likeness: float
    """Up to 1."""
    first_row: int
    """The recording's row at which the sound begins. It may begin before, or end after."""
    tempo: float
    """The sound's, over the recording's."""
    shift: int
    """By how many bands the sound is higher."""


class Scores(NamedTuple):
    """How like the recording a sound is at one tempo, by its first row and its shift."""

    tempo: float
    likeness: NDArray[np.float32]
    first_rows: NDArray[np.intp]
    rows_before: NDArray[np.float64]
    """How many of the sound's rows would lie before the recording's start."""
    rows_after: NDArray[np.float64]

    def best(self, allowed: NDArray[np.bool_], most_shift: float = math.inf) -> Placement:
        shifts = np.abs(_SHIFTS) <= most_shift
        scores = np.where(allowed[:, None], self.likeness[:, shifts], -1)
        row, shift = np.unravel_index(scores.argmax(), scores.shape)
        first_row = int(self.first_rows[row])
        return Placement(
            float(scores[row, shift]), first_row, self.tempo, int(_SHIFTS[shifts][shift])
        )


def outline(bands: Bands) -> Bands:
    """The peaks of a sound, made more even, so that soft voices count beside loud ones."""
    sizes = np.sqrt((bands - INPUT_NOISE).clip(0) / max(loud_size(bands), 1e-9))
    around = ndimage.uniform_filter1d(sizes, BANDS_PER_OCTAVE // 2, axis=1)
    return np.asarray(sizes - 0.8 * around, np.float32)


def tempos_between(slowest: float, fastest: float, rows: int, finest: float = 0) -> list[float]:
    """The tempos to try on a sound of so many rows, from the nearest to 1."""
    step = min(max(_DRIFT_ROWS / rows, finest), 0.0125)
    steps = range(math.ceil(math.log(slowest) / step), math.floor(math.log(fastest) / step) + 1)
    return [math.exp(step * each) for each in sorted(steps, key=abs)]


def search(heard: Bands, recording: Bands, tempos: list[float]) -> Iterator[Scores]:
    """Correlate two outlines at each tempo, at every time and shift at once."""
    heard, recording = (
        ndimage.uniform_filter1d(each, _STRIDE, axis=0) for each in (heard, recording)
    )
    whole = recording[::_STRIDE]
    longest = math.ceil(len(heard) * max(tempos) / _STRIDE)
    shape = [
        fft.next_fast_len(size, True)
        for size in (len(whole) + longest, whole.shape[1] + _SHIFTS[-1])
    ]
    spectrum = fft.rfft2(whole, shape)
    for tempo in tempos:
        part = heard[np.arange(0, len(heard), _STRIDE / tempo).astype(int).clip(max=len(heard) - 1)]
        firsts = np.arange(1 - len(part), len(whole))
        products = fft.irfft2(spectrum * fft.rfft2(part, shape).conj(), shape)[:, -_SHIFTS][firsts]
        energies = _energy(whole, firsts, len(part)) * _energy(part, -firsts, len(whole))
        before, after = (-firsts).clip(0), (firsts + len(part) - len(whole)).clip(0)
        yield Scores(
            tempo,
            products / np.sqrt(energies)[:, None].astype(np.float32),
            firsts * _STRIDE,
            before * _STRIDE / tempo,
            after * _STRIDE / tempo,
        )


def _energy(rows: Bands, firsts: NDArray[np.intp], length: int) -> NDArray[np.float64]:
    """The energy of each stretch of rows. None is quite 0, so that silence is like nothing."""
    sums = np.concatenate([[0], np.square(rows).sum(axis=1).cumsum(dtype=np.float64)])
    return np.asarray(
        sums[(firsts + length).clip(0, len(rows))] - sums[firsts.clip(0, len(rows))] + 1
    )


def shifted(bands: Bands, shift: int) -> Bands:
    """Some bands, raised in pitch."""
    return np.asarray(ndimage.shift(bands, (0, shift), order=0, mode="nearest"))


def follow(heard: Bands, recording: Bands, placement: Placement) -> NDArray[np.intp]:
    """For each row of one outline, the other's row. It may be outside the recording.

    This is dynamic time warping, within a narrow lane around the placement.
    """
    line = placement.first_row + np.round(np.arange(len(heard)) * placement.tempo).astype(np.intp)
    lane = np.arange(-_WAVER_ROWS, _WAVER_ROWS + 1)
    heard = shifted(heard, -placement.shift)
    costs = np.array(
        [
            np.square(heard - recording.take(line + each, axis=0, mode="clip")).sum(axis=1)
            for each in lane
        ]
    ).T
    costs[(line < 0) | (line >= len(recording))] = 0
    moves = _WAVER_COST * np.square(heard).sum(axis=1).mean() * np.abs(lane[:, None] - lane) ** 1.5
    totals, came_from = np.zeros(len(lane)), []
    for cost in costs:
        ways = totals + moves
        came_from.append(ways.argmin(axis=1))
        totals = ways.min(axis=1) + cost
    path = [totals.argmin()]
    for origins in reversed(came_from[1:]):
        path.append(origins[path[-1]])
    return np.asarray(line + lane[path[::-1]])
