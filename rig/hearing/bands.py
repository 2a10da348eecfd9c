"""A sound as the size of each band of pitch in each 10 ms, which is what two are compared by."""

from functools import cache, cached_property
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from rig.hearing.loudness import SILENCE, without_hum
from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ, Samples

Bands: TypeAlias = NDArray[np.float32]
"""Rows of time by columns of pitch. A sine's band holds its amplitude."""

ROWS_PER_S = 100
BANDS_PER_SEMITONE = 4
BANDS_PER_OCTAVE = 12 * BANDS_PER_SEMITONE
_BANDS_HZ = 90 * 2 ** (np.arange(6 * BANDS_PER_OCTAVE) / BANDS_PER_OCTAVE)
"""Below these, inputs differ by their coupling and hum. Above, they differ by their filters."""
_INPUT_NOISE = np.where(_BANDS_HZ < 200, 1.5 * SILENCE, SILENCE / 4).astype(np.float32)
"""The most that each band holds on an input that passes for silent, with its hum and hiss."""

_WINDOW, _FFT = 3072, 4096
_BIN_HZ = SAMPLE_HZ / _FFT
_STEPS_HZ = _BANDS_HZ * (2 ** (1 / BANDS_PER_OCTAVE) - 1)
_WIDTHS_HZ = np.maximum(_STEPS_HZ, _BIN_HZ)
_AT_ONCE = 500


class Analysis:
    """A sound, with the bands of pitch by which it is compared."""

    def __init__(self, sound: Sound) -> None:
        self.sound = sound
        self.bands = _bands_of(sound.samples)
        usual = np.median(self.bands[::5], axis=0)
        self.noise: Bands = np.clip(3 * usual, 1e-6, _INPUT_NOISE).astype(np.float32)
        """How much of each band may be hum or hiss, which are there all the time."""

    @cached_property
    def outline(self) -> Bands:
        """Its peaks, whatever the gain. They are made more even, so that soft voices count."""
        sizes = np.sqrt((self.bands - self.noise).clip(0) / max(loud_size(self.bands), 1e-9))
        around = ndimage.uniform_filter1d(sizes, BANDS_PER_OCTAVE // 2, axis=1)
        return np.asarray(sizes - 0.8 * around, np.float32)


def _bands_of(samples: Samples) -> Bands:
    padded = np.pad(without_hum(samples), _WINDOW // 2)
    windows = sliding_window_view(padded, _WINDOW)[: len(samples) : SAMPLE_HZ // ROWS_PER_S]
    taper, weights = (2 * np.hanning(_WINDOW) / (_WINDOW / 2)).astype(np.float32), _weights()
    rows = []
    for first in range(0, len(windows), _AT_ONCE):
        spectra = fft.rfft(windows[first : first + _AT_ONCE] * taper, _FFT)[:, : len(weights)]
        rows.append(np.sqrt(np.square(np.abs(spectra)) @ weights))
    return np.concatenate(rows)


def loud_size(bands: Bands) -> float:
    """The size of a sound's strongest bands, leaving out its few loudest moments and its rests."""
    peaks = bands.max(axis=1)
    return float(np.quantile(peaks[peaks >= peaks.max() / 20], 0.8))


def power_of(bands: Bands) -> Bands:
    """Each band's own part of a sound's power. The low bands overlap, and so count for less."""
    return np.asarray(np.square(bands) * _STEPS_HZ / _WIDTHS_HZ, np.float32)


@cache
def _weights() -> NDArray[np.float32]:
    """How much of the power in each bin of a spectrum goes to each band."""
    bins_hz = np.arange(0, _BANDS_HZ[-1] + _WIDTHS_HZ[-1], _BIN_HZ)
    return (1 - np.abs(bins_hz[:, None] - _BANDS_HZ) / _WIDTHS_HZ).clip(0).astype(np.float32)
