"""The machine's sound as samples: exactly, or through the virtual bench's sound input.

That input is late, AC coupled, humming, hissing, and set a little high.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rig.virtual.connectors import MachineDevice
from rig.wires.boundary import SAMPLE_HZ, Clock, Samples

DELAY_S = 0.07

_Floats = NDArray[np.float64]
_GAIN = 1.2
"""High enough that the beeper clips until the coupling capacitor has charged."""
_EXACT_GAIN = 0.4
"""Low enough that the beeper and all three voices of the AY together do not clip."""
_COUPLING_HZ = 20
_HUM = {50: 0.008, 100: 0.001, 150: 0.001}
_NOISE = 0.001
_OVERSAMPLING = 4
_MARGIN = 6
"""The samples on each side that the converter's filter takes in."""
_TAPS = np.arange(-_MARGIN * _OVERSAMPLING, _MARGIN * _OVERSAMPLING + 1)
_WINDOWED = (np.sinc(0.75 * _TAPS / _OVERSAMPLING) * np.blackman(len(_TAPS)))[:-1]
_ANTI_ALIAS = (_WINDOWED / _WINDOWED.sum()).reshape(-1, _OVERSAMPLING)
"""The converter's filter, a sample's worth to each row. Its last tap, which is 0, is left out."""
_AT_ONCE = SAMPLE_HZ // 10
"""The samples converted at once: enough for the capacitor to forget all earlier ones."""
_KEPT = 5 * SAMPLE_HZ
_FADING = np.exp(-math.tau * _COUPLING_HZ / SAMPLE_HZ * np.arange(1, _AT_ONCE + 1))
"""The share of the capacitor's charge that is left after each sample."""
_HUM_PERIOD = SAMPLE_HZ // min(_HUM)
_HUM_WAVE = np.sum(
    [
        size * np.sin(math.tau * hz / SAMPLE_HZ * np.arange(_HUM_PERIOD + _AT_ONCE))
        for hz, size in _HUM.items()
    ],
    axis=0,
)


class VirtualAudio:
    """An AudioInput. It works out only the stretches that are asked for."""

    def __init__(
        self, machine: MachineDevice, clock: Clock, *, connected: bool = True, seed: int = 0
    ) -> None:
        self.connected = connected
        self._machine = machine
        self._clock = clock
        self._random = np.random.default_rng(seed)
        self._kept = np.empty(0, np.float32)
        """The samples up to `_next`. The stretches that a test asks for often overlap."""
        self._next = 0
        self._charge = 0.0

    def samples(self, start_s: float, end_s: float) -> Samples:
        self._clock.sleep(max(end_s - self._clock.now_s(), 0))
        first, end = round(start_s * SAMPLE_HZ), round(end_s * SAMPLE_HZ)
        if not (len(self._kept) and self._next - len(self._kept) <= first <= self._next):
            self._convert(first - _AT_ONCE, first)
            self._kept, self._next = self._kept[:0], first
        starts = range(self._next, end, _AT_ONCE)
        pieces = [self._convert(at, min(at + _AT_ONCE, end)) for at in starts]
        known, self._next = np.concatenate([self._kept, *pieces]), max(end, self._next)
        self._kept = known[-_KEPT:].copy()
        return known[len(known) - (self._next - first) :][: end - first]

    def close(self) -> None:
        """There is nothing to let go of."""

    def _convert(self, first: int, end: int) -> Samples:
        gain = _GAIN if self.connected else 0.0
        wave = gain * _filtered(self._machine, first, end, DELAY_S)
        wave, self._charge = _coupled(wave, self._charge)
        wave += _HUM_WAVE[first % _HUM_PERIOD :][: len(wave)]
        wave += _NOISE * self._random.standard_normal(len(wave))
        return wave.clip(-1, 1).astype(np.float32)


def exact_samples(machine: MachineDevice, start_s: float, end_s: float) -> Samples:
    """The machine's own sound between two past times, AC coupled but with none of an input's flaws.

    The capacitor is charged by the sound just before, so stretches that follow on join up.
    """
    first, end = round(start_s * SAMPLE_HZ), round(end_s * SAMPLE_HZ)
    pieces, charge = [], None
    for at in range(first - _AT_ONCE, end, _AT_ONCE):
        wave = _filtered(machine, at, min(at + _AT_ONCE, end), _MARGIN / SAMPLE_HZ)
        wave, charge = _coupled(wave, wave[0] if charge is None else charge)
        pieces.append(wave)
    return (_EXACT_GAIN * np.concatenate(pieces)[_AT_ONCE:]).astype(np.float32)


def _coupled(wave: _Floats, charge: float) -> tuple[_Floats, float]:
    """What passes a capacitor whose charge follows the wave, and the charge that it ends with."""
    fading = _FADING[: len(wave)]
    charges = fading * (charge + (1 - _FADING[0]) * np.cumsum(wave / fading))
    return wave - charges, float(charges[-1])


def _filtered(machine: MachineDevice, first: int, end: int, delay_s: float) -> _Floats:
    places = np.arange((first - _MARGIN) * _OVERSAMPLING, (end + _MARGIN) * _OVERSAMPLING + 1.0)
    levels = machine.sound(places / (_OVERSAMPLING * SAMPLE_HZ) - delay_s)
    if levels.min() == levels.max():
        return np.full(end - first, levels[0])
    # Only the samples that are kept are filtered: each takes one row of taps from each input row.
    rows = _ANTI_ALIAS @ levels.reshape(-1, _OVERSAMPLING).T
    return np.asarray(sum(row[lag:][: end - first] for lag, row in enumerate(rows)))
