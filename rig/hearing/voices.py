"""Adds to a sound's melody the pitches of its chords, and those under a louder note.

Each is a sharp peak of the spectrum that lasts, and that is no overtone of a lower one. The sound
is first cut where each note of the melody begins and ends, so that two notes in a row are never
taken for two at once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.hearing.loudness import SILENCE
from rig.hearing.notes import LOWEST_HZ, SAME_PITCH, Note, find_melody
from rig.wires.boundary import SAMPLE_HZ, Samples

_WINDOW, _SHORTEST_WINDOW = 4096, 1536
_HOP = SAMPLE_HZ // 50
_MARGIN = SAMPLE_HZ // 200
"""The ends of a note are known to within so many samples."""
_FFT = 4 * _WINDOW
_BIN_HZ = SAMPLE_HZ / _FFT
_HEARD_HZ = (25, 8000)
"""A tone that is too low to be a note still has overtones, which it must account for."""
_SOFTEST = 0.06
"""Of the strongest peak, which is -24 dB."""
_PROMINENCE = 15
"""How many times a peak must exceed the lowest sixth of the spectrum around it. Noise does not."""
_AROUND_BINS = 40
_OWN_VOICE = 1.6
"""No overtone of a square or pulse wave is so many times stronger than the overtones around it."""
_FRAME_HZ, _OFF_FRAME_HZ = 50, 4
"""A tone that is disturbed in every frame, as by an interrupt, has weaker lines this far apart."""
_SIDEBAND = 0.75
_FEWEST_WINDOWS = 3
_CLOSE = 0.12
"""Two semitones."""

_Floats = NDArray[np.float64]


class _Peak(NamedTuple):
    hz: float
    size: float
    blur_hz: float
    """How far from it the tone that makes it may be."""


@dataclass
class _Voice:
    """Windows in a row that have one pitch."""

    start: int
    end: int
    pitches_hz: list[float]

    def takes(self, start: int, hz: float) -> bool:
        return start <= self.end + _HOP and abs(hz / self.pitches_hz[0] - 1) < SAME_PITCH

    def note(self) -> Note:
        start_s, seconds = self.start / SAMPLE_HZ, (self.end - self.start) / SAMPLE_HZ
        return Note(
            round(start_s, 4), round(seconds, 4), round(float(np.median(self.pitches_hz)), 2)
        )


def find_notes(samples: Samples) -> tuple[Note, ...]:
    """All the notes of a sound, in the order in which they begin."""
    melody = find_melody(samples)
    unexplained = samples.copy()
    for solo in melody.solos:
        unexplained[solo] = 0
    others = _other_voices(unexplained, melody.notes)
    notes = [*(note for note in melody.notes if not _is_a_blend(note, others)), *others]
    return tuple(sorted(notes, key=lambda note: (note.start_s, note.hz)))


def _is_a_blend(note: Note, others: Sequence[Note]) -> bool:
    """Whether it is only the mean of two close pitches that sound together."""
    middle_s = note.start_s + note.seconds / 2
    ratios = [each.hz / note.hz for each in others if 0 < middle_s - each.start_s < each.seconds]
    return len({ratio > 1 for ratio in ratios if abs(ratio - 1) < _CLOSE}) > 1


def _other_voices(samples: Samples, melody: Sequence[Note]) -> list[Note]:
    found: list[_Voice] = []
    for start, end, melody_hz in _stretches(len(samples), melody):
        earlier = [voice for voice in found if voice.end + _HOP >= start]
        for voice in _voices_in(samples, start, end, melody_hz):
            hz = voice.pitches_hz[0]
            if same := next((each for each in earlier if each.takes(voice.start, hz)), None):
                same.end = voice.end
            else:
                found.append(voice)
    return [voice.note() for voice in found]


def _stretches(length: int, melody: Sequence[Note]) -> Iterator[tuple[int, int, float | None]]:
    """The first and last sample of each note, with its pitch, and of each rest."""
    done = 0
    for note in melody:
        start = round(note.start_s * SAMPLE_HZ)
        yield done, start, None
        done = min(start + round(note.seconds * SAMPLE_HZ), length)
        yield start, done, note.hz
    yield done, length, None


def _voices_in(samples: Samples, start: int, end: int, melody_hz: float | None) -> list[_Voice]:
    size = min(_WINDOW, end - start - 2 * _MARGIN)
    if size < _SHORTEST_WINDOW:
        return []
    firsts = range(start + _MARGIN, end - _MARGIN - size + 1, _HOP)
    voices: list[_Voice] = []
    for first in firsts:
        begins = start if first == firsts[0] else first + (size - _HOP) // 2
        ends = end if first == firsts[-1] else first + (size + _HOP) // 2
        for hz in _pitches(samples[first : first + size], melody_hz):
            if same := next((each for each in reversed(voices) if each.takes(begins, hz)), None):
                same.end = ends
                same.pitches_hz.append(hz)
            else:
                voices.append(_Voice(begins, ends, [hz]))
    return [each for each in voices if len(each.pitches_hz) >= min(_FEWEST_WINDOWS, len(firsts))]


def _pitches(window: Samples, melody_hz: float | None) -> list[float]:
    """The pitches that sound in a window, other than the melody's."""
    taper = np.blackman(len(window))
    sizes = 2 * np.abs(np.fft.rfft((window - window.mean()) * taper, _FFT)) / taper.sum()
    width = _FFT / len(window)
    lower_hz = [melody_hz] if melody_hz else []
    for peak in _peaks(sizes, width):
        if peak.size > _OWN_VOICE * sum(_explained(peak, each, sizes) for each in lower_hz):
            lower_hz.append(peak.hz)
    return [hz for hz in lower_hz if hz >= LOWEST_HZ and hz != melody_hz]


def _peaks(sizes: _Floats, width: float) -> Iterator[_Peak]:
    """The sharp peaks of a spectrum, from the lowest up, without their sidebands.

    `width` is how many of its bins stand for one that the window can resolve.
    """
    low, high = (round(hz / _BIN_HZ) for hz in _HEARD_HZ)
    below, at, above = (sizes[low + shift : high + shift] for shift in (-1, 0, 1))
    least, around = max(_SOFTEST * at.max(), 2 * SILENCE), round(_AROUND_BINS * width)
    peaks = low + np.flatnonzero((at > below) & (at >= above) & (at >= least))
    for peak in peaks:
        sidebands = peaks[np.abs(np.abs(peaks - peak) * _BIN_HZ - _FRAME_HZ) < _OFF_FRAME_HZ]
        nearby = np.sort(sizes[max(peak - around, 0) : peak + around])
        left, top, right = sizes[peak - 1 : peak + 2].tolist()
        if top >= max(
            _PROMINENCE * nearby[len(nearby) // 6], _SIDEBAND * sizes[sidebands].max(initial=0)
        ):
            # A parabola through the peak places it between bins.
            hz = float(peak + (left - right) / (2 * (left - 2 * top + right))) * _BIN_HZ
            blur_hz = _FRAME_HZ if len(sidebands) > 1 else width * _BIN_HZ
            yield _Peak(hz, top, max(blur_hz, SAME_PITCH * hz))


def _explained(peak: _Peak, lower_hz: float, sizes: _Floats) -> float:
    """How strong an overtone a lower pitch may have at a peak, to judge by its others."""
    multiple = round(peak.hz / lower_hz)
    # A disturbance grows with the multiple, until a sideband is all that is left of an overtone.
    blur_hz = max(peak.blur_hz, _FRAME_HZ + _OFF_FRAME_HZ) if multiple > 2 else peak.blur_hz
    if not multiple or abs(peak.hz - multiple * lower_hz) > blur_hz:
        return 0

    def size_at(number: int) -> float:
        middle, reach = round(number * lower_hz / _BIN_HZ), round(peak.blur_hz / _BIN_HZ)
        return float(sizes[max(middle - reach, 0) : middle + reach + 1].max(initial=0))

    neighbours = [size_at(number) for number in (multiple - 1, multiple + 1) if number > 1]
    return min(max(size_at(1) / multiple, *neighbours), size_at(1))
