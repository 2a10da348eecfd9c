"""Finds the notes of one square wave that plays alone, by the times of its edges.

A tone that an interrupt holds up in every frame has the spectrum of a chord, and so has a quick
trill. But each has only two levels, and its edges keep the beat of one pitch at a time.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.hearing.loudness import SILENCE
from rig.wires.boundary import SAMPLE_HZ, Samples

SHORTEST_REST = SAMPLE_HZ // 400
"""A pause parts two notes of one pitch if it is so many samples longer than their period."""

_SLOPE = np.diff(np.hanning(9)).astype(np.float32) / 2
"""A filter that gives half the size of an edge, and little of the ringing after it."""
_EDGE_REACH = 6
"""An edge's slope is over within so many samples of its middle."""
_NEARBY = SAMPLE_HZ // 80
_SOFTEST_VOICE = 0.06
"""A slope of this share of an edge's, between two edges, is another voice."""
_SAME_SIZE = 0.3
_SAME_PERIOD = 0.015
_LEAST_DUTY = 0.2
"""A beeper engine mixes its voices as pulses that are narrower than this share of a period."""
_FRAME = SAMPLE_HZ // 50
_LONGEST_STALL = _FRAME // 2
_OFF_BEAT = SAMPLE_HZ // 1000

_Floats = NDArray[np.float64]


class SquareTone(NamedTuple):
    """A square wave of one pitch, in samples."""

    start: int
    end: int
    period: float
    is_stalled: bool
    """Whether it is held up for a moment in every frame."""
    is_in_a_trill: bool = False
    """Whether a tone of another pitch comes straight before it or after it."""

    def goes_on_in(self, later: "SquareTone") -> bool:
        """Whether it has the same pitch, after a break that is too short to part two notes."""
        is_next = later.start - self.end < self.period + SHORTEST_REST
        return is_next and abs(later.period / self.period - 1) <= _SAME_PERIOD

    def runs_into(self, later: "SquareTone") -> bool:
        """Whether it has another pitch, and follows with no break."""
        is_next = later.start - self.end < max(self.period, later.period)
        return is_next and abs(later.period / self.period - 1) > _SAME_PERIOD


def square_tones(samples: Samples) -> Iterator[SquareTone]:
    """Each stretch in which one square wave of a steady pitch is all that sounds."""
    tones: list[SquareTone] = []
    for tone in (each for edges in _square_waves(samples) for each in _tones(edges)):
        if tones and tones[-1].goes_on_in(tone):
            is_stalled = tones[-1].is_stalled or tone.is_stalled
            tones[-1] = tones[-1]._replace(end=tone.end, is_stalled=is_stalled)
        else:
            tones.append(tone)
    joins = [False, *(one.runs_into(later) for one, later in pairwise(tones)), False]
    for number, tone in enumerate(tones):
        yield tone._replace(is_in_a_trill=joins[number] or joins[number + 1])


def _square_waves(samples: Samples) -> list[_Floats]:
    """The times of the edges, in each stretch that goes up and down between two levels."""
    slopes = np.convolve(samples, _SLOPE, "same")
    sizes = np.abs(slopes)
    least = np.maximum(_greatest_nearby(sizes) / 2, 2 * SILENCE)
    before, at, after = sizes[:-2], sizes[1:-1], sizes[2:]
    peaks = np.flatnonzero((at > before) & (at >= after) & (at > least[1:-1]))
    if len(peaks) < 2:
        return []
    # A parabola through each peak places it between samples.
    before, at, after = before[peaks], at[peaks], after[peaks]
    times = peaks + 1 + (before - after) / (2 * (before - 2 * at + after))
    on_edges = peaks[:, None] + 1 + np.arange(-_EDGE_REACH, _EDGE_REACH + 1)
    sizes[on_edges.clip(0, len(sizes) - 1)] = 0
    is_flat = np.maximum.reduceat(sizes, peaks)[:-1] < np.maximum(_SOFTEST_VOICE * at[1:], SILENCE)
    steps = slopes[peaks + 1]
    is_undone = np.abs(steps[:-1] + steps[1:]) < _SAME_SIZE * at[1:]
    waves = np.split(times, np.flatnonzero(~(is_flat & is_undone)) + 1)
    return [each for each in waves if len(each) > 4]


def _greatest_nearby(sizes: Samples) -> Samples:
    """For each size, the greatest of the _NEARBY that have it in their middle."""
    greatest, covered = np.pad(sizes, (_NEARBY // 2, (_NEARBY - 1) // 2)), 1
    # Each pass doubles the stretch that a value stands for.
    while step := min(covered, _NEARBY - covered):
        greatest, covered = np.maximum(greatest[:-step], greatest[step:]), covered + step
    return greatest


def _tones(edges: _Floats) -> Iterator[SquareTone]:
    """Cut a square wave where its pitch changes, or it rests other than once in every frame."""
    periods, halves = edges[2:] - edges[:-2], np.diff(edges)
    is_stall = _stalls(edges)
    # A stall lengthens the two periods that it is in.
    usable = np.flatnonzero(~(is_stall[:-1] | is_stall[1:]))
    for run in _steady_runs(usable.tolist(), periods.tolist()):
        period = float(periods[run].mean())
        if len(run) > 2 and _LEAST_DUTY < halves[run[1]] / period < 1 - _LEAST_DUTY:
            is_stalled = bool(is_stall[run[0] : run[-1]].any())
            yield SquareTone(round(edges[run[0]]), round(edges[run[-1] + 2]), period, is_stalled)


def _steady_runs(numbers: list[int], periods: list[float]) -> list[list[int]]:
    """Group the numbers of some periods, so that each is like the first of its group."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and abs(periods[number] / periods[runs[-1][0]] - 1) < _SAME_PERIOD:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def _stalls(edges: _Floats) -> NDArray[np.bool_]:
    """For each half of a period, whether it is too long, as another is a frame before or after."""
    halves = np.diff(edges)
    padded = np.pad(halves, 2, "reflect")
    usual = np.maximum(padded[:-4], padded[4:])
    is_long = (halves > usual * (1 + _SAME_PERIOD) + 1) & (halves < usual + _LONGEST_STALL)
    times, slack = edges[:-1][is_long], usual[is_long] + _OFF_BEAT
    is_paired = np.abs(np.diff(times) - _FRAME) < slack[1:]
    is_long[is_long] = (np.append(is_paired, False) | np.append(False, is_paired))[: len(times)]
    return np.asarray(is_long)
