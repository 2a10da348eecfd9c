"""Finds the melody of a sound: the stretches in which one steady pitch stands out.

The period is measured every 5 ms, by McLeod and Wyvill's normalised autocorrelation.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.hearing.loudness import BLOCK, SILENCE, loud_places, without_hum
from rig.wires.boundary import SAMPLE_HZ, Samples

SAME_PITCH = 0.02
"""A third of a semitone."""
_FIRST_WINDOWS = 10
_FEWEST_WINDOWS = 3
_LONGEST_GLITCH_WINDOWS = 4
_SHORTEST = SAMPLE_HZ * 15 // 1000
_LEAST_FUNDAMENTAL = 0.01
"""The least share of a note's power that is at its pitch. A chord has none at its period."""

LOWEST_HZ = 80
_WINDOW = SAMPLE_HZ // LOWEST_HZ
"""This many samples are compared with those a period later. It is also the longest period."""

_Floats = NDArray[np.floating]
_LAGS = _WINDOW + 2
_FFT = 1280
_LEAST_ENERGY = _WINDOW * SILENCE**2
_AT_ONCE = 64
_CLEAR = 0.8
_NEARLY_BEST = 0.9
"""Every multiple of a period fits too, so the first that is nearly the best is taken."""
_SMOOTHING = np.hanning(11)[1:-1] / np.hanning(11).sum()
"""Rounds a square wave, whose likeness to itself would otherwise peak between two samples."""


class Note(NamedTuple):
    start_s: float
    """From the start of the sound."""
    seconds: float
    hz: float


class _Span(NamedTuple):
    """A note, in samples."""

    start: int
    end: int
    period: float


@dataclass
class _SteadyPitch:
    """Windows in a row that have one period."""

    first: int
    last: int
    periods: list[float] = field(default_factory=list)

    def takes(self, window: int, period: float) -> bool:
        usual = median(self.periods[:_FIRST_WINDOWS])
        is_near = window - self.last <= _LONGEST_GLITCH_WINDOWS
        return is_near and abs(period / usual - 1) < SAME_PITCH

    def span(self) -> _Span:
        period = median(self.periods)
        return _Span(self.first * BLOCK, self.last * BLOCK + _WINDOW + round(period), period)


def find_melody(samples: Samples) -> tuple[Note, ...]:
    clean = without_hum(samples)
    loud = loud_places(clean)
    runs = (run for run in _runs(_periods(clean)) if len(run.periods) >= _FEWEST_WINDOWS)
    spans = [part for run in runs for part in _sounding_parts(run.span(), loud)]
    spans = [span for span in spans if _is_long_enough(span) and _has_fundamental(span, samples)]
    return tuple(
        Note(
            round(start / SAMPLE_HZ, 4),
            round((end - start) / SAMPLE_HZ, 4),
            round(SAMPLE_HZ / period, 2),
        )
        for start, end, period in filter(_is_long_enough, _without_overlaps(spans))
    )


def _runs(each_period: _Floats) -> list[_SteadyPitch]:
    runs: list[_SteadyPitch] = []
    for window, period in enumerate(each_period.tolist()):
        if math.isnan(period):
            continue
        if not (runs and runs[-1].takes(window, period)):
            runs.append(_SteadyPitch(window, window))
        runs[-1].last = window
        runs[-1].periods.append(period)
    return runs


def _sounding_parts(span: _Span, loud: NDArray[np.intp]) -> Iterator[_Span]:
    """Trim a span to its first and last edges, and cut it at any rest. Windows are too coarse."""
    places = loud[slice(*np.searchsorted(loud, (span.start, span.end)))]
    rests = np.flatnonzero(np.diff(places) > span.period + BLOCK / 2)
    for part in np.split(places, rests + 1):
        if len(part):
            yield _Span(int(part[0]), int(part[-1]), span.period)


def _is_long_enough(span: _Span) -> bool:
    return span.end - span.start >= max(_SHORTEST, 2 * span.period)


def _has_fundamental(span: _Span, samples: Samples) -> bool:
    # A few cycles at a time, so that a pitch that wavers is not cancelled out.
    size = min(round(8 * span.period), span.end - span.start)
    count = (span.end - span.start) // size
    pieces = samples[span.start : span.start + count * size].reshape(count, size)
    window = np.hanning(size) / np.hanning(size).sum()
    wave = np.exp(2j * np.pi * np.arange(size) / span.period)
    power = 2 * np.square(np.abs(pieces @ (window * wave))).mean()
    return bool(power >= _LEAST_FUNDAMENTAL * pieces.var(axis=1).mean())


def _without_overlaps(spans: list[_Span]) -> list[_Span]:
    """Where one note runs into the next, give each half of the overlap."""
    parted: list[_Span] = []
    for span in spans:
        if parted and parted[-1].end > span.start:
            middle = (parted[-1].end + span.start) // 2
            parted[-1], span = parted[-1]._replace(end=middle), span._replace(start=middle)
        parted.append(span)
    return parted


def _periods(samples: Samples) -> _Floats:
    """The period, in samples, of the window at each BLOCK. NaN where there is no clear one."""
    smooth = np.convolve(np.pad(samples, (0, _WINDOW + _LAGS)), _SMOOTHING, "same")
    frames = sliding_window_view(smooth, _WINDOW + _LAGS)[: len(samples) : BLOCK]
    sums = np.cumsum(np.square(np.pad(smooth, (1, 0))))
    energies = (sums[_WINDOW:] - sums[:-_WINDOW])[: len(samples) : BLOCK]
    periods, sounding = np.full(len(frames), np.nan), np.flatnonzero(energies > _LEAST_ENERGY)
    for first in range(0, len(sounding), _AT_ONCE):
        batch = sounding[first : first + _AT_ONCE]
        periods[batch] = _first_peaks(_likeness(frames[batch].astype(np.float32)))
    return periods


def _likeness(frames: _Floats) -> _Floats:
    """How like each window is to itself at each lag, from -1 to 1."""
    spectra = np.fft.rfft(frames, _FFT) * np.fft.rfft(frames[:, :_WINDOW], _FFT).conj()
    products = np.fft.irfft(spectra, _FFT)[:, :_LAGS]
    sums = np.cumsum(np.square(np.pad(frames, ((0, 0), (1, 0)))), axis=1)
    energies = sums[:, _WINDOW : _WINDOW + _LAGS] - sums[:, :_LAGS]
    return np.asarray(2 * products / (energies[:, :1] + energies))


def _first_peaks(likeness: _Floats) -> _Floats:
    before, at, after = likeness[:, :-2], likeness[:, 1:-1], likeness[:, 2:]
    # Any sound is like itself at the smallest lags, so peaks count only after the first trough.
    is_peak = (at > before) & (at >= after) & np.logical_or.accumulate(at < 0, axis=1)
    # A parabola through each peak places it between samples.
    shifts = (before - after) / np.where(is_peak, 2 * (before - 2 * at + after), np.inf)
    heights = np.where(is_peak, at - (before - after) * shifts / 4, 0.0)
    best = heights.max(axis=1)
    first = np.argmax(heights >= _NEARLY_BEST * best[:, None], axis=1)
    return np.where(best >= _CLEAR, first + 1 + shifts[np.arange(len(first)), first], np.nan)
