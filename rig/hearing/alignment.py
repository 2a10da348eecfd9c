"""Finds where in a recording a sound lies, and at what tempo and pitch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from rig.hearing.bands import BANDS_PER_OCTAVE, BANDS_PER_SEMITONE, Bands

_SAME_TEMPO = 1.032
"""A 128's clock is 1.3% faster than a 48K's, and its contention can double that for a beeper."""
_SAME_SHIFT = BANDS_PER_SEMITONE // 2
_NEARLY_SAME_TEMPO, _FARTHEST_TEMPO = 1.12, 2.05
_SHIFTS = np.arange(-BANDS_PER_OCTAVE - _SAME_SHIFT, BANDS_PER_OCTAVE + _SAME_SHIFT + 1)
_COARSEST_STEP = 0.0125
_DRIFT_ROWS = 5
"""From one tempo that is tried to the next, the end of the sound moves by at most so much."""
_STRIDE = 3
"""The search takes one row in so many."""
_REFINED = 3
_OVERHANG_ROWS = 30
"""So much of a stretch may lie beyond the recording's ends, since benches hear late."""
_LEAST_OVERLAP_ROWS = 20
_WAVER_ROWS = 8
"""How far a note may be from its time, as when a game is busy between notes."""
_WAVER_COST = 0.15
_CLEARLY_LIKER = (0.004, 0.03)
"""The least gain in likeness that counts: for a sound that is very like already, and for any."""
_LEAST_DRIFT_S = 0.06


class Alignment(NamedTuple):
    likeness: float
    """Up to 1."""
    first_row: int
    """The recording's row at which the sound begins. It is negative if that is before the first."""
    tempo: float
    """The sound's, over the recording's."""
    shift: int
    """By how many bands the sound is higher."""

    @property
    def keeps_tempo(self) -> bool:
        return 1 / _SAME_TEMPO <= self.tempo <= _SAME_TEMPO

    @property
    def keeps_key(self) -> bool:
        return abs(self.shift) <= _SAME_SHIFT

    def is_moved_from(self, in_tune: "Alignment", seconds: float) -> bool:
        """Whether it puts a sound of that length at another tempo or key, and is clearly better."""
        if self.keeps_key and (self.keeps_tempo or abs(self.tempo - 1) * seconds < _LEAST_DRIFT_S):
            return False
        least = np.clip((1 - in_tune.likeness) / 4, *_CLEARLY_LIKER)
        return bool(self.likeness > in_tune.likeness + least)


class _Scores(NamedTuple):
    """How like the recording a sound is at one tempo, for each first row and each shift."""

    tempo: float
    likeness: NDArray[np.float32]
    first_rows: NDArray[np.intp]
    rows_outside: NDArray[np.float64]
    """How many of the sound's rows would lie beyond the recording's ends."""


class SoundSearch:
    """Correlates the outlines of a sound and a recording, at every time and shift at once."""

    def __init__(self, heard: Bands, recording: Bands) -> None:
        self._heard = ndimage.uniform_filter1d(heard, _STRIDE, axis=0)
        self._recording = ndimage.uniform_filter1d(recording, _STRIDE, axis=0)
        self._overhang = min(_OVERHANG_ROWS, len(heard) / 4)
        step = min(_DRIFT_ROWS / len(heard), _COARSEST_STEP)
        self._in_tempo = list(self._scores(_tempos(_SAME_TEMPO, step)))

    def in_tune(self) -> Alignment:
        """The best place for it within the recording, at that one's own tempo and pitch."""
        return self._best(self._in_tempo, self._is_inside, _SAME_SHIFT)

    def over_the_ends(self) -> tuple[Alignment, Alignment]:
        """The same, if it goes on past the recording's end, and if it begins before its start."""

        def overhangs(each: _Scores) -> NDArray[np.bool_]:
            overlaps = each.rows_outside <= len(self._heard) - _LEAST_OVERLAP_ROWS
            return np.asarray(overlaps & ~self._is_inside(each))

        return (
            self._best(self._in_tempo, lambda s: overhangs(s) & (s.first_rows > 0), _SAME_SHIFT),
            self._best(self._in_tempo, lambda s: overhangs(s) & (s.first_rows < 0), _SAME_SHIFT),
        )

    def nearly_in_tune(self) -> Alignment:
        """The best place for it, at any tempo so close that it might pass for the right one."""
        return self._best(
            self._scores(_tempos(_NEARLY_SAME_TEMPO, _COARSEST_STEP)), self._is_inside
        )

    def anyhow(self) -> Alignment:
        """The best place for most of it, from half to twice the tempo and the pitch."""
        scores = self._scores(_tempos(_FARTHEST_TEMPO, _COARSEST_STEP))
        return self._best(scores, lambda each: each.rows_outside <= len(self._heard) / 3)

    def _best(
        self,
        scores: Iterable[_Scores],
        is_allowed: Callable[[_Scores], NDArray[np.bool_]],
        most_shift: float = math.inf,
    ) -> Alignment:
        columns, alignments = np.abs(_SHIFTS) <= most_shift, []
        for each in scores:
            likeness = np.where(is_allowed(each)[:, None], each.likeness[:, columns], -1)
            row, column = np.unravel_index(likeness.argmax(), likeness.shape)
            first_row, shift = int(each.first_rows[row]), int(_SHIFTS[columns][column])
            alignments.append(Alignment(float(likeness[row, column]), first_row, each.tempo, shift))
        likeliest = sorted(alignments, key=_merit)[-_REFINED:]
        return max(map(self._refined, likeliest), key=_merit)

    def _refined(self, rough: Alignment) -> Alignment:
        """An alignment to the nearest row, with its likeness by every row."""
        heard, alignments = shifted(self._heard, -rough.shift), []
        for first_row in range(rough.first_row - _STRIDE, rough.first_row + _STRIDE + 1):
            rows = _line(rough._replace(first_row=first_row), len(heard))
            is_inside = (rows >= 0) & (rows < len(self._recording))
            ours, theirs = heard[is_inside], self._recording[rows[is_inside]]
            energies = (np.vdot(ours, ours) + 1) * (np.vdot(theirs, theirs) + 1)
            likeness = float(np.vdot(ours, theirs) / np.sqrt(energies))
            alignments.append(rough._replace(likeness=likeness, first_row=first_row))
        return max(alignments)

    def _is_inside(self, scores: _Scores) -> NDArray[np.bool_]:
        return scores.rows_outside <= self._overhang

    def _scores(self, tempos: Sequence[float]) -> Iterator[_Scores]:
        heard, whole = self._heard, self._recording[::_STRIDE]
        longest = math.ceil(len(heard) * max(tempos) / _STRIDE)
        sizes = (len(whole) + longest, whole.shape[1] + _SHIFTS[-1])
        shape = [fft.next_fast_len(size, real=True) for size in sizes]
        spectrum = fft.rfft2(whole, shape)
        for tempo in tempos:
            part = heard.take(np.arange(0, len(heard), _STRIDE / tempo).astype(int), 0, mode="clip")
            firsts = np.arange(1 - len(part), len(whole))
            products = fft.irfft2(spectrum * fft.rfft2(part, shape).conj(), shape)
            energies = _energy(whole, firsts, len(part)) * _energy(part, -firsts, len(whole))
            likeness = products[:, -_SHIFTS][firsts] / np.sqrt(energies, dtype=np.float32)[:, None]
            outside = (-firsts).clip(0) + (firsts + len(part) - len(whole)).clip(0)
            yield _Scores(tempo, likeness, firsts * _STRIDE, outside * _STRIDE / tempo)


def _tempos(farthest: float, step: float) -> list[float]:
    most = math.floor(math.log(farthest) / step)
    return [math.exp(step * each) for each in range(-most, most + 1)]


def _merit(alignment: Alignment) -> float:
    """A held note fits as well at any tempo, and the recording's own is then the likeliest."""
    return alignment.likeness - abs(math.log(alignment.tempo)) / 20


def _line(alignment: Alignment, rows: int) -> NDArray[np.intp]:
    """For each row of a sound that keeps strict time, the recording's row."""
    return alignment.first_row + np.round(np.arange(rows) * alignment.tempo).astype(np.intp)


def _energy(rows: Bands, firsts: NDArray[np.intp], length: int) -> NDArray[np.float64]:
    """The energy of each stretch of rows. None is quite 0, so that silence is like nothing."""
    sums = np.concatenate([[0], np.square(rows).sum(axis=1).cumsum(dtype=np.float64)])
    return np.asarray(
        sums[(firsts + length).clip(0, len(rows))] - sums[firsts.clip(0, len(rows))] + 1
    )


def shifted(bands: Bands, shift: int) -> Bands:
    """Some bands, raised in pitch."""
    return np.asarray(ndimage.shift(bands, (0, shift), order=0, mode="nearest"))


def follow(heard: Bands, recording: Bands, alignment: Alignment) -> NDArray[np.intp]:
    """For each row of one outline, the other's row. It may be outside the recording.

    This is dynamic time warping, within a narrow lane around the alignment.
    """
    line = _line(alignment, len(heard))
    lane = np.arange(-_WAVER_ROWS, _WAVER_ROWS + 1)
    heard = shifted(heard, -alignment.shift)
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


def rows_within(places: NDArray[np.intp], recording_rows: int, edge_rows: int) -> NDArray[np.intp]:
    """The rows of a sound, with these places in a recording, that are clear of the ends of both."""
    rows = np.arange(edge_rows, len(places) - edge_rows)
    return np.asarray(
        rows[(places[rows] >= edge_rows) & (places[rows] < recording_rows - edge_rows)]
    )
