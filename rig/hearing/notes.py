"""Finds the melody of a sound: the stretches in which one steady pitch stands out.

The period is measured every 5 ms, by McLeod and Wyvill's normalised autocorrelation. That needs
about 25 ms of an unbroken tone, so shorter notes and stalled ones are taken from their edges.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.hearing.edges import SHORTEST_REST, SquareTone, square_tones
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

    def overlap(self, other: "_Span") -> float:
        """The share of it that lies within another."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / (self.end - self.start)

    def note(self) -> Note:
        start_s, seconds = self.start / SAMPLE_HZ, (self.end - self.start) / SAMPLE_HZ
        return Note(round(start_s, 4), round(seconds, 4), round(SAMPLE_HZ / self.period, 2))


class Melody(NamedTuple):
    notes: tuple[Note, ...]
    """No two overlap."""
    solos: tuple[slice, ...]
    """The samples in which one voice is known to be alone, whatever their spectrum suggests."""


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


def find_melody(samples: Samples) -> Melody:
    clean = without_hum(samples)
    loud = loud_places(clean)
    runs = (run for run in _runs(_periods(clean)) if len(run.periods) >= _FEWEST_WINDOWS)
    spans = [part for run in runs for part in _sounding_parts(run.span(), loud)]
    spans = [span for span in spans if _is_long_enough(span) and _has_fundamental(span, samples)]
    tones = [tone for tone in square_tones(samples) if _stands_for_a_note(tone)]
    timed = [_span_of(tone) for tone in tones if _needs_its_edges(tone, spans)]
    spans = [span for span in spans if sum(map(span.overlap, timed)) < 1 / 2]
    spans += [span for span in timed if _is_long_enough(span) and span.period <= _WINDOW]
    notes = [span.note() for span in _without_overlaps(sorted(spans)) if _is_long_enough(span)]
    # The cycle in which the pitch changes belongs to neither tone.
    reaches = ((tone.start - round(tone.period), tone.end + round(tone.period)) for tone in tones)
    return Melody(tuple(notes), tuple(slice(max(start, 0), end) for start, end in reaches))


def _span_of(tone: SquareTone) -> _Span:
    return _Span(tone.start, tone.end, tone.period)


def _stands_for_a_note(tone: SquareTone) -> bool:
    return tone.is_in_a_trill or _is_long_enough(_span_of(tone))


def _needs_its_edges(tone: SquareTone, found: list[_Span]) -> bool:
    """Whether a square wave is stalled, or is missing from the notes `found`."""
    same_pitch = (each for each in found if abs(each.period / tone.period - 1) < SAME_PITCH)
    return tone.is_stalled or not any(_span_of(tone).overlap(each) > 1 / 2 for each in same_pitch)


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
    rests = np.flatnonzero(np.diff(places) > span.period + SHORTEST_REST)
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
    smooth = np.convolve(np.pad(samples, (0, _FFT)), _SMOOTHING, "same")
    sums = np.cumsum(np.square(np.pad(smooth, (1, 0))))
    of_each_window = (sums[_WINDOW:] - sums[:-_WINDOW]).astype(np.float32)
    frames, energies = (
        sliding_window_view(values, size)[: len(samples) : BLOCK]
        for values, size in ((smooth.astype(np.float32), _FFT), (of_each_window, _LAGS))
    )
    periods, sounding = np.full(len(frames), np.nan), np.flatnonzero(energies[:, 0] > _LEAST_ENERGY)
    for first in range(0, len(sounding), _AT_ONCE):
        batch = sounding[first : first + _AT_ONCE]
        periods[batch] = _first_peaks(_likeness(frames[batch], energies[batch]))
    return periods


def _likeness(frames: _Floats, energies: _Floats) -> _Floats:
    """How like the window that begins each frame is to itself at each lag, from -1 to 1.

    `energies` has that of the window at each lag.
    """
    windows = np.zeros_like(frames)
    windows[:, :_WINDOW] = frames[:, :_WINDOW]
    # OpenCV's transform is five times as quick as numpy's.
    of_frames, of_windows = (cv2.dft(each, flags=cv2.DFT_ROWS) for each in (frames, windows))
    spectra = cv2.mulSpectrums(of_frames, of_windows, cv2.DFT_ROWS, conjB=True)
    products = cv2.idft(spectra, flags=cv2.DFT_ROWS | cv2.DFT_SCALE)[:, :_LAGS]
    return np.asarray(2 * products / (energies[:, :1] + energies))


def _first_peaks(likeness: _Floats) -> _Floats:
    before, at, after = likeness[:, :-2], likeness[:, 1:-1], likeness[:, 2:]
    # Any sound is like itself at the smallest lags, so peaks count only after the first trough.
    is_peak = (at > before) & (at >= after) & np.logical_or.accumulate(at < 0, axis=1)
    peaks = windows, lags = np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])
    before, at, after = before[peaks], at[peaks], after[peaks]
    # A parabola through each peak places it between samples.
    shifts = (before - after) / (2 * (before - 2 * at + after))
    heights = at - (before - after) * shifts / 4
    best, periods = np.zeros(len(likeness), heights.dtype), np.full(len(likeness), np.nan)
    np.maximum.at(best, windows, heights)
    is_good = (heights >= _NEARLY_BEST * best[windows]) & (best[windows] >= _CLEAR)
    np.fmin.at(periods, windows[is_good], (lags + 1 + shifts)[is_good])
    return periods
